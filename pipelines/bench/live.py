"""`watch`, against an RTSP server on the same cores, and the element."""

import json
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from statistics import quantiles

import psutil

from pipelines.bench.clips import LOOP_S, SUBTITLE_FRAMES, Bench
from pipelines.bench.measuring import heading, in_turn, measure, row, vidtext
from tests.camera import Camera

WATCHED_S, OUTAGES = 42, 50
STREAM_COUNTS = 1, 16, 20, 24


def element(bench: Bench) -> None:
    home = ["env", f"HOME={bench.scratch}"]
    measure([*home, *vidtext("gst", "install")])
    heading("Video", "Pipeline, s", "With the element, s", "Adds", "With overlay, s")
    for video in bench.footage(120):
        source = [
            *home,
            "gst-launch-1.0",
            "filesrc",
            f"location={video}",
            *["!", "decodebin", "!", "videoconvert", "!", "queue"],
        ]
        middles = (
            [],
            ["!", "vidtext", f"device={bench.device}"],
            ["!", "vidtext", f"device={bench.device}", "overlay=true"],
        )
        plain, own, drawn = (cost.seconds for cost in in_turn(*([*source, *m, "!", "fakesink"] for m in middles)))
        row(video.stem, plain, own, f"{own / plain - 1:.0%}", drawn)


@contextmanager
def watching(bench: Bench, camera: Camera, count: int, *words: str) -> Iterator[subprocess.Popen[bytes]]:
    command = vidtext("watch", *[camera.start().url] * count, "--device", bench.device, *words)
    try:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            try:
                yield process
            finally:
                process.terminate()
    finally:
        camera.kill()


def streams(bench: Bench) -> None:
    cues = [(250 * n + first, 250 * n + last) for n in range(WATCHED_S // LOOP_S) for first, last in SUBTITLE_FRAMES]
    heading("Streams of 720p at 25 fps", "Cues missed", "Frames dropped", "Delay at the 95th percentile, s", "MB")
    for count in STREAM_COUNTS:
        events, peak_bytes = [], 0
        with watching(
            bench, Camera(bench.clip(720, 60, codec="camera")), count, "--duration", str(WATCHED_S)
        ) as process:
            for line in process.stdout:
                event = json.loads(line)
                events.append(event | {"delay_s": time.time() - datetime.fromisoformat(event["wall_time"]).timestamp()})
                peak_bytes = max(peak_bytes, psutil.Process(process.pid).memory_info().rss)
        ends = [(round(25 * e["start"]), round(25 * e["time"]) - 1) for e in events if e["event"] == "text_end"]
        missed = count * len(cues) - sum(any(abs(a - x) <= 1 >= abs(b - y) for x, y in cues) for a, b in ends)
        delay_s = quantiles([e["delay_s"] for e in events if e["event"] == "text_start"], n=20, method="inclusive")[-1]
        dropped = sum(event.get("dropped_frames", 0) for event in events)
        row(count, f"{missed} of {count * len(cues)}", dropped, delay_s, peak_bytes >> 20)


def holdings(process: subprocess.Popen[bytes]) -> tuple[int, ...]:
    own = psutil.Process(process.pid)
    return len(own.children()), own.num_threads(), own.num_fds(), own.memory_info().rss >> 20


def outages(bench: Bench) -> None:
    camera = Camera(bench.clip(360, 120, codec="camera"))
    heading("Kills and freezes of the server, in turn", "Child processes", "Threads", "Descriptors", "MB")
    with watching(bench, camera, 1) as process:

        def until(event: str) -> None:
            next(line for line in process.stdout if json.loads(line)["event"] == event)

        for number in range(OUTAGES + 1):
            until("text_start")
            if number in (0, OUTAGES):
                row(number, *holdings(process))
            if number % 2:
                camera.process.send_signal(signal.SIGSTOP)
                until("disconnected")
                camera.process.send_signal(signal.SIGCONT)
            else:
                camera.kill()
                until("disconnected")
                camera.start()
        started = time.perf_counter()
        process.terminate()
        process.communicate()
        print(f"\nSIGTERM closed it in {time.perf_counter() - started:.2f} s.")
