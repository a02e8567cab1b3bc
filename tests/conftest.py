import os
import shlex
import shutil
import subprocess
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        from vidtext.scorers.devices import driver_sees_gpu

        if not driver_sees_gpu():
            pytest.skip("no CUDA device")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("gpu"):
        report.outcome, report.longrepr = "failed", f"only GPU tests may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def vidtext_cli():
    def run(*arguments, **options):
        command = [sys.executable, "-m", "vidtext", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Four seconds of H.264 with a key frame every second, and the text of `CUES`."""
    from samples.make import draw_frame, write_clip
    from tests.clips import CUES

    return write_clip(tmp_path_factory.mktemp("clip") / "clip.mp4", (draw_frame(n, CUES) for n in range(100)))


@pytest.fixture
def ffmpeg(tmp_path, clip):
    """Converts `clip`, or another source, with the ffmpeg program."""

    def convert(name, options="", source=clip, input_options=""):
        words = [*shlex.split(input_options), "-i", source, *shlex.split(options), f"file:{tmp_path / name}"]
        subprocess.run(["ffmpeg", "-v", "error", "-nostdin", *words], check=True)
        return tmp_path / name

    return convert


@pytest.fixture(scope="session")
def scorer():
    from vidtext import open_scorer

    return open_scorer(device="cpu")


@pytest.fixture(scope="session")
def scanned(clip, scorer):
    from vidtext import scan

    return scan(clip, scorer=scorer)


@pytest.fixture
def camera(clip):
    """Makes servers, not yet started, and kills them afterwards."""
    from tests.camera import Camera

    made = []
    yield lambda clip=clip, **options: made.append(Camera(clip, **options)) or made[-1]
    for server in made:
        server.kill()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, or on a request for anything but a file."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda said: said.type == "error" and "NOT_FOUND" not in said.text and faults.append(said.text))
    page.on("request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request))
    yield page
    page.close()
    assert not faults
