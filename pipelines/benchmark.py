"""Times a scan beside a bare decoding loop, and the network beside RapidOCR's detector, in one run.

    pip install '.[ocr]'
    python pipelines/benchmark.py [VIDEO...] [--device cuda] [--ocr]

With no video, it makes two minutes of 1080p H.264 at 5 Mb/s from a sample, which needs the ffmpeg program.
With --ocr, it instead times reading the videos' subtitles, beside RapidOCR on two frames a second.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import median

SAMPLE = Path(__file__).parents[1] / "samples" / "subtitles.mp4"
ROUNDS = 3
BARE_LOOP = """
import av, sys
container = av.open(sys.argv[1])
container.streams.video[0].cctx.thread_type = "AUTO"
for frame in container.decode(video=0): pass
"""
WITHOUT_TRACKS = """
from vidtext.cli.main import main
from vidtext.core import detector, looks
detector.look_at = lambda pixels, scores, least_score: looks.Look(scores.blocks)
main()
"""
OCR_TWICE_A_SECOND = """
import av, sys
from vidtext.scorers.reader import EngineType, RapidOCR
params = {f"{part}.engine_type": EngineType.OPENVINO for part in ("Det", "Rec")}
read, due_s = RapidOCR(params=params | {"Global.use_cls": False}), 0
container = av.open(sys.argv[1])
container.streams.video[0].cctx.thread_type = "AUTO"
for frame in container.decode(video=0):
    if frame.time >= due_s:
        read(frame.to_ndarray(format="bgr24"))
        due_s = frame.time + 0.499
"""


def make_1080p(path: Path) -> Path:
    encode = shlex.split("-vf scale=1920:1080,noise=alls=6:allf=t -c:v libx264 -preset veryfast -b:v 5M")
    subprocess.run(["ffmpeg", "-v", "error", "-i", SAMPLE, *encode, once := path.with_stem("once")], check=True)
    subprocess.run(["ffmpeg", "-v", "error", "-stream_loop", "11", "-i", once, "-c", "copy", path], check=True)
    return path


def measure(*arguments: str | Path) -> tuple[float, float]:
    """A whole Python process's wall seconds and peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {arguments}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def time_scans(videos: list[Path], device: str) -> None:
    print("| Video | Bare decoding, s | Scan, s | Ratio | Of which tracks add | Peak memory, MB |")
    print("|---|---|---|---|---|---|")
    for video in videos:
        scan = "scan", video, "--device", device
        rounds = [
            (
                measure("-c", BARE_LOOP, video)[0],
                measure("-c", WITHOUT_TRACKS, *scan)[0],
                *measure("-m", "vidtext", *scan),
            )
            for _ in range(ROUNDS)
        ]
        bare_s, plain_s, scan_s, peak_mb = map(median, zip(*rounds, strict=True))
        times = f"{bare_s:.2f} | {scan_s:.2f} | {scan_s / bare_s:.2f} | {scan_s / plain_s - 1:.0%}"
        print(f"| {video.name} | {times} | {peak_mb:.0f} |", flush=True)


def time_reading(videos: list[Path]) -> None:
    peer_s = sum(measure("-c", OCR_TWICE_A_SECOND, video)[0] for video in videos)
    own_s = sum(measure("-m", "vidtext", "scan", video, "--ocr")[0] for video in videos)
    print(
        f"RapidOCR twice a second {peer_s:.1f} s, vidtext scan --ocr {own_s:.1f} s: {peer_s / own_s:.1f} times faster"
    )


def time_networks(device: str) -> None:
    """Each side gets a 640-pixel RGB picture and one thread, and gives its score map. Second looks count."""
    import av  # only now: a child's peak memory starts at its parent's
    import numpy as np

    from vidtext import open_scorer
    from vidtext.core.frames import ArrayPicture
    from vidtext.scorers.cpu import ov

    with av.open(SAMPLE) as container:
        samples = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)][::16]
    pixels = samples[0]
    scorer = open_scorer(device=device)
    batch = [ArrayPicture(sample) for sample in samples]
    jobs = {f"vidtext on {scorer.device}, 640x360": (lambda: scorer.score(batch), len(batch))}
    if (peer := find_spec("rapidocr")) and peer.origin:
        core = ov.Core()
        graph = core.read_model(Path(peer.origin).parent / "models" / "PP-OCRv6_det_small.onnx")
        graph.reshape([1, 3, 352, 640])
        planes = np.ascontiguousarray(pixels[None, :352].transpose(0, 3, 1, 2) / np.float32(127.5) - 1)
        for precision in dict.fromkeys([core.get_property("CPU", "INFERENCE_PRECISION_HINT"), ov.Type.f32]):
            detector = core.compile_model(
                graph, "CPU", {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": precision}
            )
            jobs[f"RapidOCR's detector, {precision.get_type_name()}, 640x352"] = (lambda run=detector: run(planes), 1)
    times_ms: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(20):
        for name, (job, frames) in jobs.items():
            for _ in range(10):
                started = time.perf_counter()
                job()
                times_ms[name].append(1000 * (time.perf_counter() - started) / frames)
    print("\n| Network | ms a frame |\n|---|---|")
    for name, times in times_ms.items():
        print(f"| {name} | {median(times):.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", nargs="*", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--ocr", action="store_true")
    options = parser.parse_args()
    if options.ocr:
        time_reading(options.videos or [SAMPLE])
        sys.exit()
    with tempfile.TemporaryDirectory() as folder:
        time_scans(options.videos or [make_1080p(Path(folder, "made_1080p.mp4"))], options.device)
    time_networks(options.device)
