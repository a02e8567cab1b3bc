"""Training frames: one to four photos side by side, with made text and look-alikes on top.

Frame `n` depends on the seed and `n` alone, which is what makes a run repeatable and resumable.
"""

from collections.abc import Sequence
from itertools import zip_longest
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from torch.utils.data import Dataset

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import CELL_PX, Pixels, Size, input_size, resize
from vidtext.datasets.examples import Example
from vidtext.training.artefacts import degrade, recolour
from vidtext.training.canvas import Canvas, Sample, log_uniform
from vidtext.training.fonts import Fonts
from vidtext.training.synthetic import add_lookalike, add_short_subtitle, add_text, add_words, backdrop

# Labellers of text photos skip some of the text, so their background is trusted less than a text-free photo's.
BESIDE_TEXT_WEIGHT = 0.3
MISTAKES_SHARE = 0.3  # of photos


class Spot(NamedTuple):
    example: Example
    centre: Floats  # in its pixels


class Samples(Dataset[Sample]):
    """`mistakes` are shown more often, and at about the scale at which they were made."""

    def __init__(
        self, examples: Sequence[Example], fonts: Fonts, short_side_px: int, seed: int, mistakes: Sequence[Spot] = ()
    ) -> None:
        kinds = [
            ([e for e in examples if e.text], 50),
            ([e for e in examples if e.has_text is False], 45),
            ([e for e in examples if e.has_text is not False and not e.text], 60),
        ]
        self._kinds = [kind for kind, _ in kinds if kind]
        self._shares = [share for kind, share in kinds if kind]
        self._fonts, self._short_side_px, self._seed = fonts, short_side_px, seed
        self._mistakes = mistakes
        self._size = input_size((16, 9), short_side_px)

    def __getitem__(self, number: int) -> Sample:
        rng = Random(f"{self._seed}/{number}")
        canvas = Canvas(np.zeros((*self._size[::-1], 3), np.uint8), self._short_side_px, weight=1)
        for x, y, width, height in tiles(rng, self._size):
            canvas.paste(self._tile(rng, (width, height)), x, y)
        if rng.random() < 0.2:  # first, while there may be room for it
            add_words(rng, canvas, self._fonts, log_uniform(rng, 0.3, 1.1) * self._short_side_px, rng.random() < 0.5)
        for _ in range(rng.choice([0, 0, 1, 1, 2])):
            add_lookalike(rng, canvas, self._fonts)
        for _ in range(rng.choice([0, 0, 1, 3, 5, 8, 12])):
            add_text(rng, canvas, self._fonts)
        for _ in range(rng.choice([0, 1, 3, 6])):
            add_short_subtitle(rng, canvas, self._fonts)
        degrade(rng, canvas)
        return canvas.sample()

    def _tile(self, rng: Random, size: Size) -> Canvas:
        if rng.random() < 0.06:
            return Canvas(backdrop(rng, size), self._short_side_px, weight=1)
        if self._mistakes and rng.random() < MISTAKES_SHARE:
            example, centre = rng.choice(self._mistakes)
            return photo(rng, example, size, self._short_side_px, centre)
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
    if layout < 0.4:
        return [(0, 0, width, height)]
    if layout < 0.75:
        return [(0, 0, x, height), (x, 0, width - x, height)]
    y = share(height, 0.4, 0.6)
    return [(0, 0, x, y), (x, 0, width - x, y), (0, y, x, height - y), (x, y, width - x, height - y)]


def photo(rng: Random, example: Example, size: Size, short_side_px: int, focus: Floats | None = None) -> Canvas:
    """A random view of a photo: around `focus`, or else around one of its lines of text, if it has any."""
    pixels = example.read()
    text_free = example.has_text is False
    turn = rng.choice([-90, 90, 180]) if rng.random() < (0.15 if text_free else 0.03) else 0
    whole = np.array(pixels.shape[1::-1], float)
    view = np.array(size[::-1] if abs(turn) == 90 else size, float)
    zoom = rng.choices(
        [1, log_uniform(rng, 1, 1.8), log_uniform(rng, 1.5, 4), log_uniform(rng, 0.65, 1)], [3, 4, 1, 2]
    )[0]
    scale = (view / whole).max() * zoom
    if focus is not None or rng.random() < 0.4:
        scale = short_side_px / whole.min() * log_uniform(rng, 0.75, 1.3)
    reach = np.minimum(view / scale, whole) / 2
    centre = np.array([rng.uniform(r, side - r) for r, side in zip(reach, whole, strict=True)])
    if focus is None and example.text:
        focus = rng.choice(example.text).mean(axis=0)
    if focus is not None:
        offset = reach * [rng.uniform(-0.8, 0.8), rng.uniform(-0.8, 0.8)]
        centre = np.clip(focus + offset, reach, whole - reach)

    angle = turn + (rng.gauss(0, 12) if rng.random() < (0.06 if any(example.overlaid) else 0.25) else 0)
    mirror = -1 if rng.random() < (0.5 if text_free else 0.05) else 1
    linear = cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2] * [mirror * log_uniform(rng, 0.87, 1.15), 1]
    shift = np.divide(size, 2) - linear @ centre
    if scale < 0.6:  # warping alone would alias
        pixels = resize(pixels, (max(1, round(whole[0] * scale)), max(1, round(whole[1] * scale))))
    warp = np.column_stack([linear * (whole / pixels.shape[1::-1]), shift])
    border = cv2.BORDER_REFLECT if text_free and not example.ignore else cv2.BORDER_CONSTANT
    picture = recolour(rng, cv2.warpAffine(pixels, warp, size, borderMode=border))
    return labelled(picture, example, np.column_stack([linear, shift]), short_side_px)


def labelled(picture: Pixels, example: Example, warp: Floats, short_side_px: int) -> Canvas:
    """`picture` is the example's, through the affine `warp`."""
    all_known = example.has_text is False or example.complete
    canvas = Canvas(picture, short_side_px, weight=1 if all_known else BESIDE_TEXT_WEIGHT if example.text else 0)
    for polygon in example.ignore:
        canvas.mark_unknown(cv2.transform(polygon[None], warp)[0])
    is_level = abs(warp[0, 1]) < 1e-6
    for polygon, overlaid in zip_longest(example.text, example.overlaid):
        origin = 0 if overlaid is None else is_level if overlaid else -1
        canvas.mark_text(cv2.transform(polygon[None], warp)[0], float(origin))
    return canvas
