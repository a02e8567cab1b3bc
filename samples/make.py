"""Draws the sample clips and writes their answers: `python samples/make.py`. The tests draw theirs with it too."""

import json
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

RATE = 25


class Cue(NamedTuple):
    """The text's centre and size are fractions of the picture."""

    first_frame: int
    last_frame: int
    text: str
    x: float = 0.5
    y: float = 0.88
    size: float = 0.07


CLIPS = {
    "subtitles.mp4": [
        Cue(13, 49, "OVER THE HILLS", y=0.3, size=0.16),
        Cue(77, 121, "We set out before the sun was up."),
        Cue(143, 148, "Wait!"),
        Cue(171, 224, "Camera 2, north ridge", x=0.16, y=0.07, size=0.04),
    ],
    "channel.mp4": [
        Cue(0, 349, "HILL TV", x=0.9, y=0.08, size=0.06),
        Cue(13, 74, "OVER THE HILLS", y=0.3, size=0.16),
        Cue(50, 109, "We set out before the sun was up."),
        Cue(110, 164, "We set out before the sun was high."),
        Cue(180, 229, "Nobody had brought a map."),
        *(Cue(n, n, "Fog lifts on the north ridge by noon", x=1.2 - (n - 240) / 110, y=0.92) for n in range(240, 350)),
    ],
    "no_text.mp4": [],
}


def landscape(number: int, width: int, height: int) -> Image.Image:
    """Hills that drift past under a sun."""
    sky = np.linspace((70, 120, 200), (240, 200, 160), height).astype(np.uint8)
    picture = Image.fromarray(sky[:, None]).resize((width, height))
    draw = ImageDraw.Draw(picture)
    draw.circle((0.8 * width, (0.45 - number % 250 / 1000) * height), 0.07 * height, (255, 240, 200))
    x = np.linspace(0, 1, 80)
    for layer, colour in enumerate([(110, 130, 150), (70, 110, 90), (35, 75, 45)], 1):
        phase = x * (3 + 2 * layer) + number * layer / 100 + layer
        y = 0.42 + 0.12 * layer + 0.05 * np.sin(phase) + 0.015 * np.sin(3.7 * phase)
        draw.polygon([(0, height), *zip(x * width, y * height, strict=True), (width, height)], colour)
    return picture


def draw_frame(number: int, cues: Sequence[Cue], width: int = 640, height: int = 360) -> Image.Image:
    picture = landscape(number, width, height)
    for cue in cues:
        if cue.first_frame <= number <= cue.last_frame:
            font, at = ImageFont.load_default(cue.size * min(width, height)), (cue.x * width, cue.y * height)
            ImageDraw.Draw(picture).text(at, cue.text, "white", font, "mm", stroke_width=1, stroke_fill="black")
    return picture


def write_clip(path: Path, pictures: Iterable[Image.Image]) -> Path:
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"crf": "26", "g": str(RATE), "preset": "veryfast"})
        for number, picture in enumerate(pictures):
            if not number:
                stream.cctx.width, stream.cctx.height = picture.size
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return path


def answers_of(cues: Sequence[Cue]) -> list[dict[str, float | str]]:
    """Moving text is a cue for each frame, and one answer."""
    runs = (list(run) for _, run in groupby(cues, lambda cue: cue.text))
    return [answer(run[0]._replace(last_frame=run[-1].last_frame)) for run in runs]


def answer(cue: Cue) -> dict[str, float | str]:
    times = {"start": cue.first_frame / RATE, "end": (cue.last_frame + 1) / RATE}
    return {**times, "first_frame": cue.first_frame, "last_frame": cue.last_frame, "text": cue.text}


if __name__ == "__main__":
    folder = Path(__file__).parent
    for name, cues in CLIPS.items():
        write_clip(
            folder / name,
            (draw_frame(number, cues) for number in range(max([10 * RATE, *(cue.last_frame + 1 for cue in cues)]))),
        )
    answers = {name: answers_of(cues) for name, cues in CLIPS.items()}
    (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")
