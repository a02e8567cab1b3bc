"""Makes broadcast-like clips over real footage, each with exact answers in a JSON file beside it.

    python -m pipelines.broadcast.make FOOTAGE OUT --seeds 0 300

FOOTAGE is a folder of videos without text. The fonts are Debian's fonts-noto-core, fonts-noto-cjk, fonts-liberation,
fonts-roboto-unhinted, fonts-open-sans, fonts-lato and fonts-dejavu-core. A seed gives the same clip for the same
footage, fonts and Faker.

Each of the answers' `items` has a `kind`, `tags`, `first_frame`, `last_frame`, `start`, `end`, `slack` (the frames by
which each edge is open to doubt), a `box`, a `point` on its lettering in `point_frame`, and its `lines` of words. One
that moves has a `path` of [frame, *box]. Places are shares of the picture. The lines of a crawl or a roll include
those that are partly or never on screen, and a clock's are its last reading. An item that cannot be made out is
`optional`.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from random import Random
from typing import Any

import av
import cv2
import numpy as np

from pipelines.broadcast.genres import GENRES, social
from pipelines.broadcast.layers import Stage
from pipelines.broadcast.shots import Shot
from pipelines.broadcast.words import Language

SIZES = {(640, 360): 14, (480, 360): 1.5, (426, 240): 1.5, (320, 240): 0.5, (854, 480): 1.5, (1280, 720): 0.7}
RATES = (Fraction(24000, 1001), Fraction(24), Fraction(25), Fraction(25), Fraction(30000, 1001), Fraction(30))
QUALITIES = {"good": 23, "fair": 28, "poor": 34}  # x264's CRF


def set_stage(rng: Random, portrait: bool) -> Stage:
    width, height = (360, 640) if portrait else rng.choices(list(SIZES), list(SIZES.values()))[0]
    fps = rng.choice(RATES)
    return Stage(rng, Language(rng), Language(rng, "en_US"), width, height, fps, round(rng.triangular(3, 14, 4) * fps))


def pictures(stage: Stage, shots: Sequence[Shot]) -> Iterator[np.ndarray]:
    for shot in shots:
        for number, picture in zip(shot.frames, shot.render(), strict=True):
            showing = [layer for layer in stage.layers if number in layer.frames]
            for layer in showing:
                if layer.kind == "scene":
                    layer.draw(picture, number)
            picture = shot.smear(picture, number)
            picture[: stage.letterbox_px] = picture[stage.height - stage.letterbox_px :] = 0
            for layer in showing:
                if layer.kind != "scene":
                    layer.draw(picture, number)
            yield picture


def encode(stage: Stage, shots: Sequence[Shot], path: Path, crf: int) -> None:
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", stage.fps, {"preset": "veryfast", "crf": str(crf), "threads": "1"})
        stream.cctx.width, stream.cctx.height = stage.width, stage.height
        for picture in pictures(stage, shots):
            planes = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        file.mux(stream.encode())


def items(stage: Stage, shots: Sequence[Shot]) -> list[dict[str, Any]]:
    answers = [layer.answer((stage.width, stage.height), stage.fps) for layer in stage.layers if layer.marks]
    for item in answers:
        crossed = [shot for shot in shots if item["first_frame"] < shot.frames.start <= item["last_frame"]]
        item["tags"] += ["across-cut"] * bool(crossed) + ["washed-out"] * any(shot.washed_out for shot in crossed)
    return answers


def lay_out(seed: int, footage: Sequence[Path]) -> tuple[Stage, Sequence[Shot]]:
    rng, genre = Random(seed), GENRES[seed % len(GENRES)]
    stage = set_stage(rng, portrait=genre is social and rng.random() < 0.8)
    return stage, genre(stage, footage)


def make(seed: int, footage: Sequence[Path], folder: Path) -> Path:
    (stage, shots), genre = lay_out(seed, footage), GENRES[seed % len(GENRES)]
    quality = stage.rng.choices(list(QUALITIES), [4, 4, 2])[0]
    path = folder / f"{seed:04}_{genre.__name__}.mp4"
    encode(stage, shots, path, QUALITIES[quality])
    answers = {
        "tags": [genre.__name__, f"{stage.width}x{stage.height}", quality] + ["letterbox"] * bool(stage.letterbox_px),
        "fps": float(stage.fps),
        "frames": stage.length,
        "cuts": [shot.frames.start for shot in shots[1:]],  # the footage may have more of its own
        "items": items(stage, shots),
    }
    path.with_suffix(".json").write_text(json.dumps(answers, ensure_ascii=False), "utf-8")
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("footage", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 60), metavar=("FIRST", "STOP"))
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    arguments.out.mkdir(parents=True, exist_ok=True)
    for seed in range(*arguments.seeds):
        print(make(seed, sorted(arguments.footage.iterdir()), arguments.out), flush=True)
