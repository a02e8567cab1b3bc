"""Over HTTP, and in Chromium."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
import urllib3
from playwright.sync_api import expect

from tests.camera import free_port
from tests.clips import ROOT
from vidtext import Notice, OutputError, UsageError
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import ArrayPicture
from vidtext.core.records.notices import AlertStatus, OpenTrack, Status
from vidtext.sinks.overview import Overview
from vidtext.sinks.status_page import MOST_CONNECTIONS, serving

HOSTILE = "</script><img src=x onerror=\"document.title='run'\">"
TOKEN = "correct-horse-battery"
PATHS = "/", "/status.json", "/pictures/a.jpg"


@pytest.fixture
def status():
    picture = ArrayPicture(np.random.default_rng(0).integers(0, 255, (720, 1280, 3), np.uint8))
    return Status(HOSTILE, "connected", slug="a", picture=picture)


@pytest.fixture
def tab(browser):
    """Fails the test on a script's error, or on a request that leaves this machine."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request))
    expect.set_options(timeout=30_000)
    yield page
    page.close()
    assert not faults


def get(port, path, **headers):
    return urllib3.request("GET", f"http://127.0.0.1:{port}{path}", headers=headers, retries=False)


def test_the_page_follows_a_watch_by_itself(camera, tab, tmp_path):
    server, port = camera(ROOT / "samples/channel.mp4", login="me:hunter2").start(), free_port()
    url = server.url.replace("//", "//me:hunter2@")
    (config := tmp_path / "a.toml").write_text(f'[streams."Tür 1"]\nurl = "{url}"\nforbid.logo.pattern = "hill tv"')
    command = [sys.executable, "-m", "vidtext", "watch", "--config", config, "--http", str(port)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=os.environ | {"VIDTEXT_HTTP_TOKEN": TOKEN}, **pipes) as process:
        try:
            process.stdout.readline()
            tab.goto(f"http://127.0.0.1:{port}/?token={TOKEN}")
            expect(tab.locator(".tracks")).to_contain_text("logoHILL TV")
            expect(tab.locator(".alerts .alarm")).to_contain_text("logo: forbidden since")
            expect(tab.locator(".events")).to_contain_text("forbiddenlogo: HILL TV")
            expect(tab.locator("img")).to_have_js_property("naturalWidth", 640)
            view, box = tab.locator("img").bounding_box(), tab.locator(".line[title=logo]").bounding_box()
            assert (box["x"] + box["width"] / 2 - view["x"]) / view["width"] == pytest.approx(0.9, abs=0.02)
            assert get(port, "/health").status == 200
            server.kill()
            expect(tab.locator(".state")).to_contain_text("connecting: Connection refused")
            assert get(port, "/health").status == 503
            answer = get(port, f"/status.json?token={TOKEN}").data
        finally:
            process.terminate()
        shown = answer + process.stdout.read()
    expect(tab.locator("#summary")).to_contain_text("does not answer")
    assert process.returncode == 0 and b"hunter2" not in shown and TOKEN.encode() not in shown


def test_names_and_words_stay_text(status, tab):
    notice = Notice("forbidden", HOSTILE, 1, "2027-01-04T14:18:45.838+00:00", alert=HOSTILE, text=HOSTILE)
    status.tracks = (OpenTrack("", 1, "caption", 0, (Box(0, 0, 1, 1),), HOSTILE),)
    status.alerts = (AlertStatus(HOSTILE, "b", "forbid", (0, 0, 1, 1), notice),)
    (overview := Overview([status])).write(notice)
    with serving(overview, "127.0.0.1", port := free_port(), None):
        tab.goto(f"http://127.0.0.1:{port}")
        for selector in "h2", ".alerts", ".tracks", ".events":
            expect(tab.locator(selector)).to_contain_text(HOSTILE)
    assert tab.locator("img").count() == 1 and "run" not in tab.title()


def test_without_a_token_it_answers_only_to_this_machines_own_names(status):
    with serving(Overview([status]), "127.0.0.1", port := free_port(), None):
        for host, code in {"localhost": 200, "[::1]": 200, "example.org": 403, "127.0.0.1.example.org": 403}.items():
            assert [get(port, path, Host=f"{host}:{port}").status for path in PATHS] == [code] * 3
        assert get(port, "/pictures/b.jpg").status == 404
        with pytest.raises(OutputError, match="in use"), serving(Overview([]), "127.0.0.1", port, None):
            pass
    for host, token in ("0.0.0.0", None), ("", ""), ("127.0.0.1", "short"):
        with pytest.raises(UsageError, match="token"), serving(Overview([]), host, port, token):
            pass


def test_a_token_is_needed_for_all_but_the_health_check(status, caplog):
    basic = urllib3.make_headers(basic_auth=f"anyone:{TOKEN}")["authorization"]
    with serving(Overview([status]), "127.0.0.1", port := free_port(), TOKEN):
        for given, code in {basic: 200, f"Bearer {TOKEN}": 200, "": 401, "Bearer ü": 401, "Basic ?": 401}.items():
            assert [get(port, path, Authorization=given, Host="tv").status for path in PATHS] == [code] * 3
        assert get(port, "/health").json() == {"healthy": True, "streams": 1, "working": 1}
        with socket.create_connection(("127.0.0.1", port)) as client:
            client.sendall(f"GET /?token={TOKEN} oops\r\n\r\n".encode())
            assert b" 400 " in client.recv(100)
    assert TOKEN not in caplog.text


def test_clients_that_never_read_or_never_ask_are_cut_and_hold_up_no_other(status):
    with serving(Overview([status]), "127.0.0.1", port := free_port(), None), ExitStack() as stack:
        idle = stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=30))
        for number in range(MOST_CONNECTIONS + 10):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            client.sendall(b"GET /pictures/a.jpg HTTP/1.1\r\nHost: localhost\r\n\r\n" * (200 if number < 3 else 1))
            assert get(port, "/health", Connection="close").status == 200
        assert idle.recv(1) == b""


def test_a_flood_of_events_keeps_the_alerts_and_a_stall_is_unhealthy(status):
    overview = Overview([status])
    for number in range(1000):
        overview.write(Notice("track_text" if number else "missing", HOSTILE, number, "", text="a" * 10_000))
    assert json.loads(overview.to_json())["streams"][0]["events"][0]["event"] == "missing"
    assert len(overview.to_json()) < 20_000 and overview.health()["healthy"]
    status.frame_epoch_s = 1
    assert not overview.health()["healthy"]
