import json
import os
import pty
import signal
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.camera import free_port
from tests.clips import ROOT
from vidtext import Notice
from vidtext.core.records.notices import OpenTrack, Status
from vidtext.sinks import webhook
from vidtext.sinks.board import text_now

CHANNEL = ROOT / "samples" / "channel.mp4"


def events_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@contextmanager
def receiver(statuses=(), gate=None, takes_s=0, retry_after=None):
    """Answers with `statuses` and then with 200, and keeps what it accepted."""
    statuses, accepted = list(statuses), []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if gate:
                gate.wait()
            time.sleep(takes_s)
            if not statuses:
                accepted.append(body | {"auth": self.headers["Authorization"]})
            self.send_response(statuses.pop(0) if statuses else 200)
            if retry_after:
                self.send_header("Retry-After", retry_after)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hook", accepted
        server.shutdown()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_every_sink_gets_the_events_and_a_signal_closes_them(camera, tmp_path, number):
    url, port = camera(CHANNEL, login="me:hunter2").start().url.replace("//", "//me:hunter2@"), free_port()
    with receiver([503]) as (hook, posted):
        sinks = ["--webhook", hook.replace("//", "//a:b@"), "--snapshots", tmp_path, "--metrics-port", str(port)]
        command = [sys.executable, "-m", "vidtext", "watch", url, "--duration", "60", *sinks]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            lines = [process.stdout.readline() for _ in range(5)]
            with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as answer:
                metrics = answer.read().decode()
            process.send_signal(number)
            lines += process.stdout.readlines()
            errors = process.stderr.read()
    events = [json.loads(line) for line in lines]
    assert (process.returncode, errors) == (0, "")
    assert [e["interrupted"] for e in events if e["event"] == "text_end" and e["id"] == events[1]["id"]] == [True]
    assert posted == [event | {"auth": "Basic YTpi"} for event in events]
    assert cv2.imread(events[1]["snapshot"]).shape == (360, 640, 3)
    values = {family.name: family.samples[0].value for family in text_string_to_metric_families(metrics)}
    assert values["vidtext_connected"] == values["vidtext_text"] == 1 and values["vidtext_frames"] > 10
    assert "hunter2" not in "".join([*lines, metrics, *os.listdir(tmp_path)])


def test_the_metrics_show_kinds_and_alerts_whatever_events_are_chosen(camera, tmp_path):
    port, config = free_port(), tmp_path / "a.toml"
    rules = "expect.left = { area = [0, 0, 0.2, 0.1], within = 1 }\nexpect.any.within = 1"
    config.write_text(f'[streams.one]\nurl = "{camera(CHANNEL).start().url}"\n{rules}')
    words = "watch", "--config", config, "--events", "missing", "--metrics-port", str(port), "--duration", "60"
    with subprocess.Popen([sys.executable, "-m", "vidtext", *words], stdout=subprocess.PIPE) as process:
        event = json.loads(process.stdout.readline())
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as answer:
            metrics = answer.read().decode().splitlines()
        process.terminate()
        assert (event["alert"], event["time"], process.stdout.read()) == ("left", 0, b"")
    assert {
        'vidtext_alert{alert="left",stream="one"} 1.0',
        'vidtext_alert{alert="any",stream="one"} 0.0',
        'vidtext_alerts_total{alert="left",stream="one"} 1.0',
        'vidtext_tracks{kind="logo",stream="one"} 1.0',
        'vidtext_tracks{kind="roll",stream="one"} 0.0',
    } <= set(metrics)


def test_the_table_names_the_kinds_in_view():
    tracks = tuple(OpenTrack("", 1, kind, 0, (), None) for kind in ("logo", "caption", "caption"))
    statuses = Status("a", "connected", tracks=tracks), Status("a", "connected"), Status("a")
    assert list(map(text_now, statuses)) == ["caption x2, logo", "none", "unknown"]


def test_a_stalled_webhook_loses_the_oldest_events_and_counts_them(monkeypatch):
    monkeypatch.setattr(webhook, "WAITING_EVENTS", 3)
    with receiver(gate=(gate := threading.Event())) as (url, posted):
        hook = webhook.Webhook(url)
        for number in range(10):
            hook.write(Notice("connected", "a", number, ""))
        gate.set()
        hook.close()
    assert [event["time"] for event in posted][-3:] == [7, 8, 9] and hook.lost == 10 - len(posted) >= 6


def test_a_slow_receiver_gets_every_event_of_a_file(vidtext_cli, clip):
    with receiver(takes_s=0.2) as (url, posted):
        done = vidtext_cli("watch", clip, "--webhook", url)
    assert done.stderr == "" and len(posted) == len(done.stdout.splitlines()) >= 10


def post(count, *arguments, **options):
    hook = webhook.Webhook(*arguments, **options)
    for number in range(count):
        hook.write(Notice("connected", "a", number, ""))
    hook.close()
    return hook.lost


def test_files_wait_for_room_in_the_queue(monkeypatch):
    monkeypatch.setattr(webhook, "WAITING_EVENTS", 2)
    with receiver(takes_s=0.01) as (url, posted):
        assert post(10, url, can_wait=True) == 0
    assert [event["time"] for event in posted] == list(range(10))


@pytest.mark.parametrize("retry_after", ["0.5", "86400", "Fri, 31 Dec 2100 23:59:59 GMT", "soon", "nan", "-1"])
def test_no_retry_after_loses_or_stalls_an_event(monkeypatch, retry_after):
    monkeypatch.setattr(webhook, "LONGEST_ASKED_WAIT_S", 0.1)
    with receiver([429], retry_after=retry_after) as (url, posted):
        assert (post(2, url), len(posted)) == (0, 2)


def test_the_end_waits_neither_for_a_failing_receiver_nor_after_a_signal(monkeypatch):
    monkeypatch.setattr(webhook, "RETRY_WAITS_S", [0.5])
    with receiver([503] * 10) as (url, _):
        assert post(100, url) == 100
    (stop := threading.Event()).set()
    with receiver(gate=(gate := threading.Event())) as (url, _):
        assert post(3, url, stop) == 3
        gate.set()


def test_events_are_appended_and_other_files_are_left_alone(vidtext_cli, clip, tmp_path):
    (out := tmp_path / "events.jsonl").write_text('{"event": "connected"}')
    assert vidtext_cli("watch", clip, "--out", out).returncode == 0
    assert [event["event"] for event in events_in(out)][:3] == ["connected", "connected", "text_start"]
    before = clip.read_bytes()
    assert vidtext_cli("watch", clip, "--out", clip).returncode == 1 and clip.read_bytes() == before


def test_snapshots_stay_under_their_limit_and_spare_other_files(vidtext_cli, tmp_path):
    (tmp_path / "0.jpg").write_bytes(b"mine")
    for _ in range(2):
        vidtext_cli("watch", CHANNEL, "--snapshots", tmp_path, "--snapshots-mb", 0.1)
    sizes = [path.stat().st_size for path in tmp_path.glob("2*.jpg")]
    assert len(sizes) >= 2 and sum(sizes) <= 100_000 and (tmp_path / "0.jpg").read_bytes() == b"mine"


def test_a_stream_that_was_never_seen_is_a_failure(vidtext_cli, camera):
    done = vidtext_cli("watch", camera(login="me:right").start().url.replace("//", "//me:hunter2@"))
    assert done.returncode == 1 and "password" in done.stderr and "hunter2" not in done.stdout + done.stderr
    assert vidtext_cli("watch", camera().url, "--duration", 1).returncode == 1
    assert vidtext_cli("watch", "no such file.mp4").returncode == 1


@pytest.mark.parametrize(
    "words", ["scan a.mp4 URL", "scan a.mp4 --start URL", "export URL --out a.srt", "batch URL --out-dir out"]
)
def test_no_command_repeats_a_password(vidtext_cli, words, tmp_path):
    done = vidtext_cli(*words.replace("URL", "rtsp://me:hunter2@127.0.0.1:1/a").split(), cwd=tmp_path)
    assert done.returncode and done.stderr and "hunter2" not in done.stderr


def test_a_terminal_gets_a_table(clip):
    ours, theirs = pty.openpty()
    command, shown = [sys.executable, "-m", "vidtext", "watch", clip.name], b""
    with subprocess.Popen(command, cwd=clip.parent, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}):
        os.close(theirs)
        with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while part := terminal.read(4096):
                shown += part
    assert all(word in shown for word in (b"text now", b"ended", b"text_start")) and b'"event"' not in shown
