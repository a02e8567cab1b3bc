"""Scans of files, through each interface."""

import shutil
from pathlib import Path
from statistics import geometric_mean

from pipelines.bench.clips import Bench
from pipelines.bench.measuring import heading, in_turn, measure, peer, python, row, vidtext
from vidtext.cores import usable_cores

IN_ONE_PROCESS = """
import contextlib, sys, vidtext
scorer = vidtext.open_scorer(device=sys.argv[1])
for video in sys.argv[2:]:
    with contextlib.suppress(vidtext.SourceError):
        vidtext.scan(video, scorer=scorer)
"""
BATCH_FILES, LOOPED_FILES, LISTED_FILES = 500, 20, 100_000


def scans(bench: Bench) -> None:
    heading("Video", "Decoding, s", "Scan, s", "Times decoding", "Times the peer's speed", "MB")
    ratios = []
    for video in bench.footage(120):
        bare, scan = in_turn(peer("bare", video), vidtext("scan", video, "--device", bench.device), rounds=bench.rounds)
        ratios.append((scan.seconds / bare.seconds, measure(peer("detector", video)).seconds / scan.seconds))
        row(video.stem, bare.seconds, scan.seconds, *ratios[-1], round(scan.peak_mb))
    row("geometric mean", "", "", *map(geometric_mean, zip(*ratios, strict=True)), "")


def start_up(bench: Bench) -> None:
    imports = python("-c", "import os; os.environ['OPENVINO_TELEMETRY_OPTOUT'] = '1'; import av, cv2, openvino")
    scan = vidtext("scan", video := bench.footage(5)[0], "--device", bench.device)
    loading, scanning, helping = (cost.seconds for cost in in_turn(imports, scan, vidtext("--help"), rounds=5))
    first = measure(["env", f"XDG_CACHE_HOME={bench.scratch / 'cache'}", *scan]).seconds
    heading("Importing av, cv2 and openvino, s", f"Scanning {video.stem}", "Ratio", "With no cache, s", "--help, s")
    row(loading, scanning, scanning / loading, first, helping)


def long_video(bench: Bench) -> None:
    heading("Video", "Scan, s", "MB")
    for seconds in 30, 300:
        cost = measure(vidtext("scan", video := bench.footage(seconds)[0], "--device", bench.device))
        row(video.stem, cost.seconds, round(cost.peak_mb))


def parts(bench: Bench) -> None:
    heading("Video", "--parts", "Seconds", "CPU s")
    for video in bench.footage(600):
        for count in sorted({1, 2, max(2, usable_cores() // 4)}):
            cost = measure(vidtext("scan", video, "--device", bench.device, "--parts", str(count)))
            row(video.stem, count, cost.seconds, cost.cpu_seconds)


def interfaces(bench: Bench) -> None:
    video, out = bench.footage(30)[0], bench.scratch / "out"
    ways = {"scan": [], "--fast": ["--fast"], "--every-frame": ["--every-frame"], "--ocr": ["--ocr"]}
    ways |= {option: [option, f"{out}{option}"] for option in ("--stills", "--masks")}
    ways |= {suffix: ["--out", out.with_suffix(suffix)] for suffix in (".html", ".mp4")}
    ways["--per-frame"] = ["--out", out.with_suffix(".csv"), "--per-frame"]
    heading(video.stem, "Seconds")
    row("the API", measure(python("-c", IN_ONE_PROCESS, bench.device, video)).seconds)
    row("watch", measure(vidtext("watch", video, "--device", bench.device)).seconds)
    for name, words in ways.items():
        row(name, measure(vidtext("scan", video, "--device", bench.device, *words)).seconds)


def library(folder: Path, clip: Path, count: int) -> list[Path]:
    folder.mkdir()
    videos = [folder / f"{number:03}.mp4" for number in range(count)]
    for number, video in enumerate(videos):
        video.write_bytes(b"broken") if number % 10 == 9 else shutil.copy(clip, video)
    return videos


def batches(bench: Bench) -> None:
    def batch(given: Path, *words: str) -> float:
        out = given.with_name(f"{given.name} {' '.join(words)}.out")
        return measure(vidtext("batch", given, "--out-dir", out, "--device", bench.device, *words), [3]).seconds

    videos = library(short := bench.scratch / "short", bench.clip(360, 5), BATCH_FILES)
    loop_s = sum(measure(vidtext("scan", v, "--device", bench.device), [0, 1]).seconds for v in videos[:LOOPED_FILES])
    heading(f"{BATCH_FILES} clips of 5 s, a tenth broken", "Seconds")
    row("batch", batch(short))
    row("batch again, all done", batch(short))
    row("scans in one process", measure(python("-c", IN_ONE_PROCESS, bench.device, *videos)).seconds)
    row(f"a process for each, from the first {LOOPED_FILES}", loop_s * BATCH_FILES / LOOPED_FILES)
    (listing := bench.scratch / "list.txt").write_text("\n".join([str(videos[0]), *map(str, range(LISTED_FILES))]))
    until_first = "import os, sys, vidtext; vidtext.scan_many(*sys.argv[1:], progress=lambda *_: os._exit(0))"
    row(
        f"the first outcome of a list of {LISTED_FILES:,}",
        measure(python("-c", until_first, listing, f"{listing}.out")).seconds,
    )
