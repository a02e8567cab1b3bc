"""Pictures that know where their text is, and a scorer that asks them, so that the engine is tested without a model."""

from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from vidtext import Detector, Frame, Settings, build_tracks
from vidtext.core.records.blocks import FINEST, reduce_blocks
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import ArrayPicture
from vidtext.core.records.scoring import ModelInfo, Scores, Verdict

WIDTH, HEIGHT = 480, 272


class Text(NamedTuple):
    """Placed by its centre, in pixels. `score` and `overlay` are what the scorer says of it."""

    words: str = "We set out early"
    x: float = WIDTH / 2
    y: float = 240
    size: int = 20
    opacity: float = 1
    fill: tuple = (255, 255, 255)
    score: float = 1
    overlay: float = 0.99
    anchor: str = "centre"


@cache
def lettering(words, size, fill):
    font = ImageFont.load_default(size)
    page = Image.new("RGBA", (round(font.getlength(words)) + 4, size + 4))
    ImageDraw.Draw(page).text((2, page.height / 2), words, fill, font, "lm", stroke_width=1, stroke_fill="black")
    return np.asarray(page)


@cache
def country(seed):
    """Blotches, larger than the picture, with corners enough to follow the camera by."""
    rng = np.random.default_rng(seed)
    return cv2.resize(rng.integers(40, 180, (40, 120, 3), np.uint8), (4 * WIDTH, 640), interpolation=cv2.INTER_CUBIC)


def ground(pan=0, shot=0):
    return country(shot)[100 : 100 + HEIGHT, round(pan) : round(pan) + WIDTH]


@dataclass(frozen=True)
class Staged(ArrayPicture):
    found: tuple = ()


def staged(*texts, on=None):
    pixels, found = np.array(ground() if on is None else on), []
    for text in filter(None, texts):
        art = lettering(text.words, text.size, text.fill)
        height, width = art.shape[:2]
        x, y = text.x - width / 2 * (text.anchor == "centre"), text.y - height / 2
        layer = cv2.warpAffine(art, np.array([[1.0, 0, x], [0, 1, y]]), pixels.shape[1::-1])
        alpha = layer[..., 3] * np.float32(text.opacity / 255)
        pixels = cv2.blendLinear(np.ascontiguousarray(layer[..., :3]), pixels, alpha, 1 - alpha)
        box = Box(x, y + 4, x + width, y + height - 4).within(Box(0, 0, *pixels.shape[1::-1]))
        if min(box.width, box.height) > 6 and text.score:
            found.append((box, text))
    return Staged(pixels, tuple(found))


class Oracle:
    """With `writing`, it has a verifier that says so of every crop."""

    device = "cpu"

    def __init__(self, batch_size=1, writing=None):
        self.batch_size, self.writing, self.verified = batch_size, writing, []
        self.model = ModelInfo("oracle", "", HEIGHT, 0.6, 0.3, has_verifier=writing is not None)

    def score(self, pictures):
        return [self._scores(picture) for picture in pictures]

    def verify(self, crops):
        self.verified.append(len(crops))
        return [Verdict(self.writing, None) for _ in crops]

    def _scores(self, picture):
        width, height = picture.size
        text_map, heights, overlays = np.zeros((3, height // 4, width // 4), np.float32)
        for box, text in picture.found:
            cells = box.scaled(0.25, 0.25).rounded(0).slices
            text_map[cells] = text.score
            around = box.grown(4, 4).scaled(0.25, 0.25).slices
            heights[around], overlays[around] = (text.size - 2) / min(picture.size), text.overlay
        blocks = reduce_blocks(text_map, np.max) * FINEST
        return Scores(blocks, text_map, heights[::2, ::2], overlays[::2, ::2], picture.pixels)


def frames_of(pictures, durations=None):
    durations = durations or [0.04] * len(pictures)
    times = accumulate(durations[:-1], initial=0)
    return [Frame(n, time_s, durations[n], pictures[n]) for n, time_s in enumerate(times)]


def events_of(pictures, durations=None, scorer=None, glimpses=False, **settings):
    detector = Detector(scorer or Oracle(), Settings(**settings), glimpses=glimpses)
    return [event for frame in frames_of(pictures, durations) for event in detector.push(frame)] + detector.flush()


def played(scene, count, scorer=None, **settings):
    """The tracks and segments of `scene(0)`, `scene(1)` and so on, at 25 frames a second."""
    return build_tracks(events_of([scene(n) for n in range(count)], scorer=scorer, **settings), 0, Settings(**settings))


def spans(found):
    return [(each.first_frame, each.last_frame) for each in found]


@cache
def shown(bottom, top=0):
    """A line in either place, if it has a score."""
    return staged(Text(score=bottom) if bottom else None, Text("Top left", 50, 20, score=top) if top else None)
