"""Times a GPU beside the same machine's CPU, on the measures of docs/cuda.md.

    python -m pipelines.bench.gpu [VIDEO...] [--copies N] [--only PART...]

Each VIDEO is real footage, at best 1080p. With none, it draws a clip, which costs little to decode.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import vidtext
from pipelines.bench.measuring import heading, measure, row
from pipelines.bench.measuring import vidtext as command
from samples.make import CLIPS, draw_frame, write_clip
from vidtext.core.records.frames import ArrayPicture, Picture, input_size
from vidtext.sources.video import Video

WAYS = ["cpu"], ["cuda"], ["cuda", "--nvdec"]
PICTURES, WARM_UPS, CALLS = 256, 4, 9


def seconds_for(job: Callable[[], object]) -> float:
    times_s = []
    for _ in range(WARM_UPS + CALLS):
        started = time.perf_counter()
        job()
        times_s.append(time.perf_counter() - started)
    return median(times_s[WARM_UPS:])


def scoring(videos: Sequence[Path], *_: object) -> None:
    """From pictures to the first stage's maps in the host's memory."""
    scorer = vidtext.open_scorer(device="cuda")

    def time_scoring(name: str, pictures: Sequence[Picture]) -> None:
        row(name, round(len(pictures) / seconds_for(partial(scorer.score, pictures))))

    heading("Scored from", "Frames a second")
    for gpu in None, 0:
        video = Video(str(videos[0]), nvdec_gpu=gpu)
        decoded = [frame.picture for frame in islice(video.read(), PICTURES)]
        if gpu is None:
            size = input_size(video.size, scorer.model.short_side_px)
            time_scoring("RGB at the network's size", [ArrayPicture(picture.rgb(size)) for picture in decoded])
        time_scoring(f"the planes of {video.decoder}", decoded)


def scans(videos: Sequence[Path], _: int, scratch: Path) -> None:
    heading(f"A scan of {videos[0].name} on", "Decoder", "Seconds")
    for way in WAYS:
        cost = measure(command("scan", videos[0], "--out", out := scratch / "scan.json", "--device", *way))
        run = vidtext.read_result(out).run
        row(run.device, run.decoder, cost.seconds)


def batches(videos: Sequence[Path], copies: int, scratch: Path) -> None:
    (folder := scratch / "videos").mkdir()
    for number, video in enumerate(islice(cycle(videos), copies)):
        (folder / f"{number:04}{video.suffix}").symlink_to(video.resolve())
    heading(f"A batch of {copies} files on", "Decoder", "Seconds", "Frames a second")
    for way in WAYS:
        out = scratch / " ".join(way)
        cost = measure(command("batch", folder, "--out-dir", out, "--device", *way))
        results = [vidtext.read_result(path) for path in out.glob("[0-9]*.json")]
        frames, decoders = sum(one.source.frames for one in results), sorted({one.run.decoder for one in results})
        row(results[0].run.device, ", ".join(decoders), cost.seconds, round(frames / cost.seconds))


PARTS = {"scans": scans, "batches": batches, "scoring": scoring}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", nargs="*", type=Path)
    parser.add_argument("--copies", type=int, default=240, help="the files in a batch")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        drawn = (draw_frame(number, CLIPS["subtitles.mp4"], 1920, 1080) for number in range(PICTURES))
        videos = options.videos or [write_clip(Path(scratch, "drawn.mp4"), drawn)]
        for part in options.only:
            PARTS[part](videos, options.copies, Path(scratch))
