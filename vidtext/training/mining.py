"""Runs the first stage over labelled pictures, to learn where it errs and to gather what the verifier will be shown."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from vidtext.core.lines import find_lines
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import ArrayPicture, Pixels, cut, resize
from vidtext.core.records.scoring import CROP_SIZE, MAP_STRIDE, Line, Scorer, Scores
from vidtext.core.verifying import crop_area
from vidtext.datasets.examples import Example
from vidtext.training.canvas import LEGIBLE_HEIGHT, Sample, line_height_px
from vidtext.training.samples import Spot, labelled

LEAST_SCORE = 0.04  # far under any threshold: near misses are many, and teach as much
MISTAKE_FROM = 0.3
MOST_LINES = 8  # of a kind in one picture, so that a page of text or a patterned wall does not drown the rest
SHAPES = np.array([(16, 9), (4, 3), (1, 1), (3, 4), (9, 16)])  # few, since each size costs a compilation
PATCH_SIZE = 256, 80  # a crop with room to shift, turn and shrink


class Patch(NamedTuple):
    jpeg: Pixels
    is_text: bool | None
    origin: float  # as in `Sample`
    score: float  # the first stage's

    def pixels(self) -> Pixels:
        return np.asarray(cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR))


class Mined(NamedTuple):
    patches: list[Patch]
    mistakes: list[Spot]


def mine_examples(scorer: Scorer, examples: Iterable[Example]) -> Mined:
    """The patches have the images' own resolution."""
    mined, short_side_px = Mined([], []), scorer.model.short_side_px
    for example in examples:
        pixels = example.read()
        whole = np.array(pixels.shape[1::-1])
        shape = SHAPES[np.abs(np.log(SHAPES[:, 0] / SHAPES[:, 1] * whole[1] / whole[0])).argmin()]
        width, height = (np.round(shape * short_side_px / shape.min() / 8).astype(int) * 8).tolist()
        scale = (width, height) / whole
        picture = resize(pixels, (width, height))
        sample = labelled(picture, example, np.eye(2, 3, dtype=np.float32) * scale[:, None], short_side_px).sample()
        [scores] = scorer.score([ArrayPicture(picture)])
        for line, is_text, origin in judged(scores, sample):
            box = line.box.scaled(*(1 / scale))
            mined.patches.append(Patch(patch_of(pixels, box, line.height_px / scale[1]), is_text, origin, line.score))
            if is_text is False and line.score >= MISTAKE_FROM:
                mined.mistakes.append(Spot(example, np.reshape(box, (2, 2)).mean(axis=0)))
        missed = [polygon for polygon in example.text if is_missed(polygon * scale.astype(np.float32), scores)]
        mined.mistakes.extend(Spot(example, polygon.mean(axis=0)) for polygon in missed[:1])
    return mined


def is_missed(polygon: Pixels, scores: Scores) -> bool:
    cells = Box(*polygon.min(axis=0), *polygon.max(axis=0)).scaled(1 / MAP_STRIDE, 1 / MAP_STRIDE).slices
    is_clear = line_height_px(polygon) > 2 * LEGIBLE_HEIGHT * MAP_STRIDE * min(scores.text_map.shape)
    return is_clear and bool(scores.text_map[cells].max(initial=0) < 1 - MISTAKE_FROM)


def mine_samples(scorer: Scorer, samples: Iterable[Sample]) -> Iterator[Patch]:
    least_height_px = 1.3 * LEGIBLE_HEIGHT * scorer.model.short_side_px  # there are no more pixels to read it by
    for sample in samples:
        for line, is_text, origin in judged(scorer.score([ArrayPicture(sample.picture)])[0], sample):
            if not is_text or line.height_px >= least_height_px:
                yield Patch(patch_of(sample.picture, line.box, line.height_px), is_text, origin, line.score)


def judged(scores: Scores, sample: Sample) -> Iterator[tuple[Line, bool | None, float]]:
    """Each line, whether the labels make it text, and its origin."""
    counts = dict.fromkeys([True, False, None], 0)
    for line in sorted(find_lines(scores, LEAST_SCORE), key=lambda line: line.box.x0 % 1):  # in no telling order
        cells = line.box.scaled(1 / MAP_STRIDE, 1 / MAP_STRIDE).slices
        ink = scores.text_map[cells] / scores.text_map[cells].sum()
        on_text, known = (ink * (sample.height[cells] > 0)).sum(), (ink * sample.text_weight[cells]).sum()
        is_text = True if on_text > 0.45 else False if on_text < 0.01 and known > 0.95 else None
        counts[is_text] += 1
        if counts[is_text] <= MOST_LINES:
            yield line, is_text, float((ink * sample.origin[cells]).sum() / on_text) if is_text else 0


def patch_of(pixels: Pixels, box: Box, height_px: float) -> Pixels:
    area, is_column = crop_area(box, height_px)
    size, crop_size = (size[::-1] if is_column else size for size in (PATCH_SIZE, CROP_SIZE))
    area = area.grown(*np.multiply((area.width, area.height), np.divide(size, crop_size) - 1) / 2)
    patch = cut(pixels, area.scaled(1 / pixels.shape[1], 1 / pixels.shape[0]), size)
    return cv2.imencode(".jpg", np.rot90(patch, int(is_column)), [cv2.IMWRITE_JPEG_QUALITY, 95])[1]
