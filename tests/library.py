"""A small library of videos, and what a batch must make of it."""

import csv
import json
import shutil
import time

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
    assert not list(out.glob(".work/*"))


def wait_for(condition, seconds=120):
    deadline_s = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.02)
    return answer


def results_in(out):
    return list(out.glob("shelf*/*.json"))


def workers_of(process):
    return [child for child in psutil.Process(process.pid).children() if "popen_loky" in " ".join(child.cmdline())]
