"""The parts that only real footage can time: a batch of many different clips, and redaction."""

import subprocess
import sys
from itertools import chain, islice, zip_longest
from pathlib import Path
from random import Random

from pipelines.bench.clips import Bench, ffmpeg
from pipelines.bench.measuring import Cost, heading, in_turn, measure, peer, row, vidtext

CLIP_S, SHORTEST_S, LONGEST_S, FROM_EACH_S = 5, 4, 6.5, 60
RATIOS = "Ratio", "Ratio of CPU seconds"


def ratios(top: Cost, bottom: Cost) -> tuple[float, float]:
    return top.seconds / bottom.seconds, top.cpu_seconds / bottom.cpu_seconds


def pieces_of(video: Path, folder: Path) -> list[Path]:
    """Cut at key frames and not encoded again, so that they cost what the published file does to decode."""
    if not (listing := folder / "pieces.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        cutting = f"-t {FROM_EACH_S} -an -c copy -f segment -segment_time {CLIP_S} -reset_timestamps 1".split()
        try:
            ffmpeg("-i", video, *cutting, "-segment_list", listing, folder / "%02d.mp4")
        except subprocess.CalledProcessError:  # MP4 does not take its codec
            return []
    pieces = (line.split(",") for line in listing.read_text().splitlines())
    return [folder / name for name, start, end in pieces if SHORTEST_S <= float(end) - float(start) <= LONGEST_S]


def library(bench: Bench) -> None:
    """Every video gives a clip before any gives a second."""
    videos, pieces = Random(0).sample(bench.videos, len(bench.videos)), []
    for video in videos:
        if len(pieces) < bench.count and (
            own := pieces_of(video, bench.clips / f"{video.name} {video.stat().st_size}")
        ):
            pieces.append(own)
    clips = list(islice(filter(None, chain(*zip_longest(*pieces))), bench.count))
    if len(clips) < bench.count:
        sys.exit(f"these videos give {len(clips)} clips of about {CLIP_S} s: name more, or lower --count")
    theirs = measure(peer("detector", *clips))
    ours = measure(vidtext("batch", *clips, "--out-dir", bench.scratch / "library", "--device", bench.device), [0, 3])
    heading("Clips", "From videos", "Detector in one process, s", "batch, s", *RATIOS)
    row(len(clips), len(pieces), theirs.seconds, ours.seconds, *ratios(theirs, ours))


def redaction(bench: Bench) -> None:
    heading("Video", "--redact", "Encoding again, s", "Redacting, s", *RATIOS)
    for video in bench.videos:
        styles = "blur", "inpaint"
        words = "scan", video, "--out", bench.scratch / "clean.mp4", "--codec", "h264", "--device", bench.device
        plain, *ours = in_turn(peer("encode", video), *(vidtext(*words, "--redact", one) for one in styles), rounds=1)
        for style, cost in zip(styles, ours, strict=True):
            row(video.stem, style, plain.seconds, cost.seconds, *ratios(cost, plain))
