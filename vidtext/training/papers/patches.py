"""Regions of the training images, labelled as text or background by the images' boxes."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from torch.utils.data import Dataset

from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import ArrayPicture, Pixels, Size, input_size
from vidtext.datasets.examples import Example
from vidtext.errors import DataError
from vidtext.networks.papers.regions import cut_patches, find_regions
from vidtext.training.papers.labels import Labels, line_heights_px

LEAST_INSIDE = 0.8  # of a text region's box
LEAST_OF_LINE_HEIGHT = 0.4  # smaller regions are dots and the holes of letters
TEXT_SHARE = 0.4  # of the patches that the CNN sees


class Patches(NamedTuple):
    text: Pixels
    background: Pixels


def as_scored(example: Example, short_side_px: int) -> tuple[Pixels, list[Floats], list[Floats]]:
    """The image at the size that a scorer gives it, with its text and ignored polygons."""
    picture = ArrayPicture(example.read())
    size = input_size(picture.size, short_side_px)
    scale = np.divide(size, picture.size, dtype=np.float32)
    return picture.rgb(size), [p * scale for p in example.text], [p * scale for p in example.ignore]


def sort_regions(
    regions: Sequence[Box], text: Sequence[Floats], ignore: Sequence[Floats], size: Size
) -> tuple[list[Box], list[Box]]:
    """Text and background. A region that only touches text is neither."""
    heights_px, marked_px = line_heights_px(text, size), line_heights_px([*text, *ignore], size)

    def is_text(box: Box) -> bool:
        under = heights_px[box.slices]
        large = max(box.width, box.height) >= LEAST_OF_LINE_HEIGHT * under.max()
        return bool(large and np.count_nonzero(under) >= LEAST_INSIDE * under.size)

    return [box for box in regions if is_text(box)], [box for box in regions if not marked_px[box.slices].any()]


def labelled_patches(examples: Sequence[Example], short_side_px: int, most_an_image: int, rng: Random) -> Patches:
    """Of each kind. An image with text but no boxes gives none."""
    found = []
    for example in examples:
        if example.text or not example.has_text:
            pixels, text, ignore = as_scored(example, short_side_px)
            kinds = sort_regions(find_regions(pixels), text, ignore, pixels.shape[1::-1])
            found.append([cut_patches(pixels, rng.sample(kind, min(len(kind), most_an_image))) for kind in kinds])
    patches = Patches(*map(np.concatenate, zip(*found, strict=True)))
    if not (len(patches.text) and len(patches.background)):
        raise DataError("MSER must find regions both inside and outside the images' text boxes, and did not")
    return patches


class PatchSamples(Dataset[tuple[Pixels, Labels]]):
    """Text patches with their `classes`, and background. Each pool of background is drawn from equally often."""

    def __init__(self, text: Pixels, classes: Labels, backgrounds: Sequence[Pixels], seed: str) -> None:
        self._text, self._classes, self._seed = text, classes, seed
        self._backgrounds = [pool for pool in backgrounds if len(pool)]

    def __getitem__(self, number: int) -> tuple[Pixels, Labels]:
        rng = Random(f"{self._seed}/{number}")
        if rng.random() < TEXT_SHARE:
            index = rng.randrange(len(self._text))
            return self._text[index], self._classes[index : index + 1]
        pool = rng.choice(self._backgrounds)
        return pool[rng.randrange(len(pool))], np.zeros(1, np.int64)
