"""Training frames: one to four photos side by side, with made text and look-alikes on top.

Frame `n` depends on the seed and `n` alone, which is what makes a run repeatable and resumable.
"""

from collections.abc import Sequence
from random import Random

import cv2
import numpy as np
from torch.utils.data import Dataset

from vidtext.core.records.frames import CELL_PX, Size, input_size, resize
from vidtext.datasets.examples import Example
from vidtext.training.artefacts import degrade, recolour
from vidtext.training.canvas import Canvas, Sample, log_uniform
from vidtext.training.fonts import Fonts
from vidtext.training.synthetic import add_lookalike, add_text, backdrop

# Labellers of text photos skip some of the text, so their background is trusted less than a text-free photo's.
BESIDE_TEXT_WEIGHT = 0.3


class Samples(Dataset[Sample]):
    def __init__(self, examples: Sequence[Example], fonts: Fonts, short_side_px: int, seed: int) -> None:
        kinds = [
            ([e for e in examples if e.text], 35),
            ([e for e in examples if e.has_text is False], 45),
            ([e for e in examples if e.has_text is not False and not e.text], 60),
        ]
        self._kinds = [kind for kind, _ in kinds if kind]
        self._shares = [share for kind, share in kinds if kind]
        self._fonts, self._short_side_px, self._seed = fonts, short_side_px, seed
        self._size = input_size((16, 9), short_side_px)

    def __getitem__(self, number: int) -> Sample:
        rng = Random(f"{self._seed}/{number}")
        canvas = Canvas(np.zeros((*self._size[::-1], 3), np.uint8), self._short_side_px, weight=1)
        for x, y, width, height in tiles(rng, self._size):
            canvas.paste(self._tile(rng, (width, height)), x, y)
        for _ in range(rng.choice([0, 0, 1, 1, 2])):
            add_lookalike(rng, canvas, self._fonts)
        for _ in range(rng.choice([0, 0, 2, 4, 6, 9, 12])):
            add_text(rng, canvas, self._fonts)
        degrade(rng, canvas)
        return canvas.sample()

    def _tile(self, rng: Random, size: Size) -> Canvas:
        if rng.random() < 0.04:
            return Canvas(backdrop(rng, size), self._short_side_px, weight=1)
        return photo(rng, rng.choice(rng.choices(self._kinds, self._shares)[0]), size, self._short_side_px)


def tiles(rng: Random, size: Size) -> list[tuple[int, int, int, int]]:
    """`(x, y, width, height)` of each photo. What they leave uncovered is a black bar."""
    width, height = size

    def share(side: int, low: float, high: float) -> int:
        return CELL_PX * round(side * rng.uniform(low, high) / CELL_PX)

    layout, x = rng.random(), share(width, 0.35, 0.65)
    if layout < 0.08:
        x, y = rng.choice([(share(width, 0.08, 0.3), 0), (0, share(height, 0.05, 0.15))])
        return [(x, y, width - 2 * x, height - 2 * y)]
    if layout < 0.5:
        return [(0, 0, width, height)]
    if layout < 0.85:
        return [(0, 0, x, height), (x, 0, width - x, height)]
    y = share(height, 0.4, 0.6)
    return [(0, 0, x, y), (x, 0, width - x, y), (0, y, x, height - y), (x, y, width - x, height - y)]


def photo(rng: Random, example: Example, size: Size, short_side_px: int) -> Canvas:
    """A random view of a photo: around one of its lines of text, if it has any."""
    pixels = example.read()
    text_free = example.has_text is False
    turn = rng.choice([-90, 90, 180]) if rng.random() < (0.15 if text_free else 0.03) else 0
    whole = np.array(pixels.shape[1::-1], float)
    view = np.array(size[::-1] if abs(turn) == 90 else size, float)
    zoom = rng.choices(
        [1, log_uniform(rng, 1, 1.8), log_uniform(rng, 1.5, 4), log_uniform(rng, 0.65, 1)], [3, 4, 1, 2]
    )[0]
    scale = (view / whole).max() * zoom
    reach = np.minimum(view / scale, whole) / 2
    centre = np.array([rng.uniform(r, side - r) for r, side in zip(reach, whole, strict=True)])
    if example.text:
        offset = reach * [rng.uniform(-0.8, 0.8), rng.uniform(-0.8, 0.8)]
        centre = np.clip(rng.choice(example.text).mean(axis=0) + offset, reach, whole - reach)

    angle = turn + (rng.gauss(0, 10) if rng.random() < 0.25 else 0)
    mirror = -1 if rng.random() < (0.5 if text_free else 0.08) else 1
    linear = cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2] * [mirror * log_uniform(rng, 0.87, 1.15), 1]
    shift = np.divide(size, 2) - linear @ centre
    if scale < 0.6:  # warping alone would alias
        pixels = resize(pixels, (max(1, round(whole[0] * scale)), max(1, round(whole[1] * scale))))
    warp = np.column_stack([linear * (whole / pixels.shape[1::-1]), shift])
    border = cv2.BORDER_REFLECT if text_free else cv2.BORDER_CONSTANT
    picture = recolour(rng, cv2.warpAffine(pixels, warp, size, borderMode=border))

    canvas = Canvas(picture, short_side_px, weight=1 if text_free else BESIDE_TEXT_WEIGHT if example.text else 0)
    for polygons, mark in (example.ignore, canvas.mark_unknown), (example.text, canvas.mark_text):
        for polygon in polygons:
            mark(np.asarray(polygon @ linear.T + shift, np.float32))
    return canvas
