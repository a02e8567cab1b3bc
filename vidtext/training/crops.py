"""What the verifier and the letters' network learn from. As with frames, crop `n` depends on the seed and `n` alone."""

from collections.abc import Sequence
from itertools import accumulate
from random import Random

import cv2
import numpy as np
from torch.utils.data import Dataset

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import Pixels, resize
from vidtext.core.records.scoring import CROP_SIZE, LETTERS_LINE_PX
from vidtext.datasets.examples import Example
from vidtext.training.artefacts import degrade, recolour, swap_light_for_hue
from vidtext.training.canvas import Canvas, log_uniform
from vidtext.training.fonts import Fonts
from vidtext.training.mining import PATCH_SIZE, Patch
from vidtext.training.samples import photo
from vidtext.training.synthetic import add_lookalike, add_words, backdrop

SMOOTHING = 0.005  # labels have slips
LETTERS_SIZE = 160, 64
GROUND_SHORT_SIDE_PX = 600


class VerifierCrops(Dataset[tuple[Pixels, Floats, Floats]]):
    """A crop, the targets for writing and for overlaid, and their weights.

    Each group of patches has an equal share, and in it text and the rest have half each. Of either, those on which the
    first stage is furthest out come up most.
    """

    def __init__(self, groups: Sequence[Sequence[Patch]], seed: int) -> None:
        kinds = [[patch for patch in group if patch.is_text is kind] for group in groups for kind in (True, False)]
        self._kinds, self._seed = [kind for kind in kinds if kind], seed
        self._odds = [list(accumulate(0.25 + abs(p.score - bool(p.is_text)) for p in kind)) for kind in self._kinds]

    def patch(self, number: int) -> Patch:
        rng = Random(f"patch/{self._seed}/{number}")
        kind = rng.randrange(len(self._kinds))
        return rng.choices(self._kinds[kind], cum_weights=self._odds[kind])[0]

    def __getitem__(self, number: int) -> tuple[Pixels, Floats, Floats]:
        rng, patch = Random(f"crop/{self._seed}/{number}"), self.patch(number)
        crop, is_level = view_of(rng, patch)
        targets = np.clip([bool(patch.is_text), patch.origin > 0], SMOOTHING, 1 - SMOOTHING, dtype=np.float32)
        overlay_weight = abs(patch.origin) * (is_level or patch.origin < 0)
        return crop, targets, np.array([1, overlay_weight], np.float32)


def view_of(rng: Random, patch: Patch, gently: bool = False) -> tuple[Pixels, bool]:
    """And whether it has kept its angle. `gently` is only as another frame of the same video might show it."""

    def chance(share: float) -> bool:
        return not gently and rng.random() < share

    turn = 180 * chance(0.04 if patch.is_text else 0.3) + chance(0.25) * rng.gauss(0, 8)
    linear = cv2.getRotationMatrix2D((0, 0), turn, log_uniform(rng, 0.7, 1.25))[:, :2].astype(float)
    linear[:, 0] *= (-1 if chance(0.02 if patch.is_text else 0.5) else 1) * log_uniform(rng, 0.85, 1.2)
    centre = np.divide(PATCH_SIZE, 2) + np.array([rng.uniform(-14, 14), rng.gauss(0, 2.5)])
    warp = np.column_stack([linear, np.divide(CROP_SIZE, 2) - linear @ centre])
    crop = cv2.warpAffine(patch.pixels(), warp, CROP_SIZE, borderMode=cv2.BORDER_REPLICATE)
    if chance(0.08):
        crop = swap_light_for_hue(rng, crop)
    elif chance(0.6):
        crop = recolour(rng, crop)
    if chance(0.2):
        scale = rng.uniform(0.33, 0.7)
        crop = resize(resize(crop, (round(CROP_SIZE[0] * scale), round(CROP_SIZE[1] * scale))), CROP_SIZE)
    return crop, not turn


class LetterCrops(Dataset[tuple[Pixels, Floats]]):
    """Made lines over text-free photos, after a codec, and the masks of their letters."""

    def __init__(self, examples: Sequence[Example], fonts: Fonts, seed: int) -> None:
        self._grounds = [example for example in examples if example.has_text is False and not example.ignore]
        self._fonts, self._seed = fonts, seed

    def __getitem__(self, number: int) -> tuple[Pixels, Floats]:
        rng = Random(f"letters/{self._seed}/{number}")
        while not (canvas := self._draw(rng)).height.any():  # illegible
            pass
        assert canvas.letters is not None
        letters = np.stack([resize(mask, LETTERS_SIZE) for mask in canvas.letters]) / np.float32(255)
        letters[1] = np.minimum(1, 2.5 * letters[1])  # even a faint shadow shows
        return resize(canvas.picture, LETTERS_SIZE), letters

    def _draw(self, rng: Random) -> Canvas:
        zoom = log_uniform(rng, 1, 2.2) if rng.random() < 0.35 else 1  # a small line is enlarged by whoever asks
        width, height = (4 * round(side / zoom / 4) for side in LETTERS_SIZE)
        if self._grounds and rng.random() < 0.92:
            ground = photo(rng, rng.choice(self._grounds), (width, height), GROUND_SHORT_SIDE_PX).picture
        else:
            ground = backdrop(rng, (width, height))
        canvas = Canvas(ground, GROUND_SHORT_SIDE_PX, weight=1)
        canvas.letters = np.zeros((2, height, width), np.uint8)
        if rng.random() < 0.3:
            add_lookalike(rng, canvas, self._fonts)
        em_px = LETTERS_LINE_PX * log_uniform(rng, 0.65, 1.7) / zoom
        add_words(rng, canvas, self._fonts, em_px, in_scene=rng.random() < 0.08)
        degrade(rng, canvas)
        return canvas
