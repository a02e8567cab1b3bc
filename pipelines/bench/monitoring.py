"""`watch` as an operator runs it: with words, alerts, MQTT and the status page, against servers on the same cores."""

import json
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from statistics import quantiles
from urllib.request import urlopen

import psutil

from pipelines.bench.clips import LOOP_S, Bench
from pipelines.bench.live import holdings
from pipelines.bench.measuring import heading, row, vidtext
from tests.broker import Broker
from tests.camera import Camera, free_port

STREAMS, WATCHED_S, SOAK_MINUTES = 8, 62, 60
ALERTS = """
[expect.logo]
area = [0.75, 0, 1, 0.2]
within = 2
[expect.clock]
area = [0, 0, 0.25, 0.2]
changing = true
[expect.subtitles]
kind = "subtitle"
within = 120
[forbid.slate]
pattern = "media offline"
"""


@contextmanager
def monitoring(bench: Bench, clip: Path, count: int, port: int, *words: str) -> Iterator[subprocess.Popen[bytes]]:
    with ExitStack() as stack:
        camera, broker, config = Camera(clip).start(), Broker(bench.scratch).start(), bench.scratch / "streams.toml"
        stack.callback(camera.kill)
        stack.callback(broker.kill)
        config.write_text(ALERTS + "".join(f'[streams.{n}]\nurl = "{camera.url}"\n' for n in range(count)))
        options = ["--config", config, "--ocr", "--http", str(port), "--mqtt", broker.url, "--device", bench.device]
        process = stack.enter_context(subprocess.Popen(vidtext("watch", *options, *words), stdout=subprocess.PIPE))
        stack.callback(process.terminate)
        yield process


def monitored(bench: Bench) -> None:
    """Words are timed from the arrival of a text's first frame. Those of the first seconds wait for the start-up."""
    from playwright.sync_api import sync_playwright

    names = "Frames dropped", "Texts", "Words at the 95th percentile, s", "Alerts", "Cores", "MB"
    heading(f"{STREAMS} streams of 720p", *names)
    real = [bench.as_camera(video, WATCHED_S + LOOP_S) for video in bench.videos]
    for clip in bench.clip(720, WATCHED_S + LOOP_S, "channel", "camera"), *real:
        port, events = free_port(), []
        with sync_playwright() as playwright, ExitStack() as stack:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1920, "height": 1200})  # which shows every picture
            process = stack.enter_context(monitoring(bench, clip, STREAMS, port, "--duration", str(WATCHED_S)))
            own = psutil.Process(process.pid)
            for line in process.stdout:
                if not events:
                    page.goto(f"http://127.0.0.1:{port}", wait_until="commit")
                events.append(json.loads(line) | {"came_epoch_s": time.time()})
                if events[-1]["time"] < WATCHED_S - 5:
                    held_mb, cores = own.memory_info().rss >> 20, sum(own.cpu_times()[:2]) / events_span_s(events)
            assert page.locator("img[src]").count() == STREAMS
        dropped = sum(event.get("dropped_frames", 0) for event in events)
        alerts = sum(event["event"] in ("missing", "forbidden") for event in events)
        delays_s = word_delays_s(events)
        row(
            clip.stem, dropped, len(delays_s), quantiles(delays_s, n=20, method="inclusive")[-1], alerts, cores, held_mb
        )


def events_span_s(events: list[dict]) -> float:
    return max(1, events[-1]["came_epoch_s"] - events[0]["came_epoch_s"])


def word_delays_s(events: list[dict]) -> list[float]:
    """To the first words of each subtitle and caption."""
    began = {e["id"]: datetime.fromisoformat(e["wall_time"]) for e in events if e["event"] == "track_start"}
    first = {e["id"]: e for e in reversed(events) if e["event"] == "track_text"}
    still = {id: event for id, event in first.items() if event["kind"] in ("subtitle", "caption")}
    return [event["came_epoch_s"] - began[id].timestamp() for id, event in still.items()]


def soak(bench: Bench) -> None:
    """The page's JSON and picture are fetched each second, as its script does."""
    heading("Minutes of watching a stream", "Child processes", "Threads", "Descriptors", "MB", "Cores")
    clip, port = bench.clip(360, 60 * SOAK_MINUTES + 60, "channel", "camera"), free_port()
    with monitoring(bench, clip, 1, port, "--out", str(out := bench.scratch / "soak.jsonl")) as process:
        began_s = time.monotonic()
        time.sleep(30)
        for minute in 1, *range(5, SOAK_MINUTES + 1, 5):
            while time.monotonic() < began_s + 60 * minute:
                for path in "status.json", "pictures/0.jpg":
                    with urlopen(f"http://127.0.0.1:{port}/{path}") as answer:
                        answer.read()
                time.sleep(1)
            row(minute, *holdings(process), sum(psutil.Process(process.pid).cpu_times()[:2]) / (60 * minute))
    print("\nEvents:", dict(Counter(json.loads(line)["event"] for line in out.read_text().splitlines())))
