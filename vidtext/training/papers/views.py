"""MSP-Net's augmentation: ten crops of each image that keep its aspect, rotated and flipped.

View `n` depends on the seed and `n` alone, which is what makes a run repeatable and resumable.
"""

from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import Any

import cv2
import numpy as np
from torch.utils.data import Dataset

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import Pixels, resize
from vidtext.datasets.examples import Example
from vidtext.networks.papers.classifier import Classifier
from vidtext.training.papers.labels import Labels, block_labels

CROPS_AN_IMAGE = 10
SMALLEST_CROP = 0.6  # of each side
MOST_ROTATION_DEGREES = 15


@lru_cache(2)
def epoch_order(count: int, seed: int, epoch: int) -> list[int]:
    return Random(f"{seed}/epoch {epoch}").sample(range(count), count)


def drawn(number: int, count: int, seed: int) -> int:
    """Which of `count` things comes at place `number`, when each comes once before any comes again."""
    return epoch_order(count, seed, number // count)[number % count]


class Views(Dataset[tuple[Pixels, Labels]]):
    """Without `by_blocks` a view has the image's own label, and is not cropped, as that could cut all its text off."""

    def __init__(self, examples: Sequence[Example], network: Classifier[Any], by_blocks: bool, seed: int) -> None:
        self._examples, self._by_blocks, self._seed = examples, by_blocks, seed
        self._input_size, self._grids = network.input_size, network.grids

    def __getitem__(self, number: int) -> tuple[Pixels, Labels]:
        index, rng = drawn(number, len(self._examples), self._seed), Random(f"{self._seed}/{number}")
        example = self._examples[index]
        pixels = example.read()
        whole = np.array(pixels.shape[1::-1])
        size = self._input_size(pixels.shape[1::-1])

        crop_rng = Random(f"{self._seed}/{index}/crop {rng.randrange(CROPS_AN_IMAGE)}")
        share = crop_rng.uniform(SMALLEST_CROP, 1) if self._by_blocks else 1
        centre = [crop_rng.uniform(share / 2, 1 - share / 2) for _ in size]
        scaled = resize(pixels, (round(size[0] / share), round(size[1] / share)))  # warping alone would alias
        scaled_size = np.array(scaled.shape[1::-1])

        degrees = rng.uniform(-MOST_ROTATION_DEGREES, MOST_ROTATION_DEGREES) * rng.choice([0, 1])
        linear = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] * [rng.choice([-1, 1]), 1]
        shift = np.subtract(size, 1) / 2 - linear @ ((scaled_size - 1) * centre)
        view = cv2.warpAffine(scaled, np.column_stack([linear, shift]), size, borderValue=cv2.mean(scaled))
        if not self._by_blocks:
            return view, np.array([example.has_text], np.int64)

        def moved(polygons: Sequence[Floats]) -> list[Floats]:
            return [np.asarray((polygon * scaled_size / whole) @ linear.T + shift, np.float32) for polygon in polygons]

        return view, block_labels(moved(example.text), moved(example.ignore), size, self._grids)
