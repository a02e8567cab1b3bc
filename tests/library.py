"""A small library of videos, and what a batch must make of it."""

import csv
import json
import shutil
import time
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from threading import Thread

import psutil


def make_library(folder, clip, count):
    """Equal names in several folders. Every tenth video is broken."""
    for number in range(count):
        (path := folder / f"shelf {number // 5}" / f"{number % 5}.mp4").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"<html>") if number % 10 == 9 else shutil.copy(clip, path)
    return folder


def rows_in(out):
    with open(out / "summary.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def assert_as_scanned(out, count, scanned):
    rows, expected = rows_in(out), json.loads(scanned.to_json())
    assert sorted(row["status"] for row in rows) == ["complete"] * (count - count // 10) + ["failed"] * (count // 10)
    for row in rows:
        if row["result"]:
            expected["source"]["path"] = row["path"]
            assert json.loads((out / row["result"]).read_bytes()) == expected
        else:
            assert "not a video" in row["error"]
    assert not (out / ".work").exists()


def wait_for(condition, seconds=120):
    deadline_s = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.02)
    return answer


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def changes(before, folder):
    """The outputs that have come, gone or changed. Stills count as their folder."""
    after = contents(folder)
    names = {name.partition("/")[0] for name in before | after if before.get(name) != after.get(name)}
    return names - {".done"}


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def results_in(out):
    return list(out.glob("shelf*/*.json"))


def workers_of(process):
    return [child for child in psutil.Process(process.pid).children() if "popen_loky" in " ".join(child.cmdline())]
