"""One step of the engine, from a look to the next, and what can be asked about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Frame, Pixels, cut, resize
from vidtext.core.records.looks import Look
from vidtext.core.tracking.comparer import Comparer, Likeness, Window
from vidtext.core.tracking.motion import CAMERA_HALVINGS, Camera, Shift, camera_between, shifted
from vidtext.core.tracking.parameters import CALM_BELOW, CUT_FROM_LEVELS, OWN_OVERLAP


@dataclass(frozen=True)
class View:
    """A line in one look."""

    look: Look
    box: Box
    is_column: bool

    @cached_property
    def window(self) -> Window:
        return Window.around(self.box, self.is_column)

    @cached_property
    def patch(self) -> Pixels:
        return self.patch_in(self.look)

    def patch_in(self, other: Look | Frame, shift: Shift = 0) -> Pixels:
        area, size = self.window
        if not isinstance(other, Look):
            return other.picture.crop(self.look.fractions(shifted(area, shift)), size)
        if shift or area.within(other.bounds) != area or not area.area:
            return cut(other.pixels, other.fractions(shifted(area, shift)), size)
        return resize(other.pixels[area.slices], size)

    def is_calm_in(self, other: Look) -> bool:
        """Whether it differs too little, in any half of a letter, to be worth comparing."""
        if not self._pixels.size:
            return False
        change = cv2.subtract(self._pixels, other.pixels[self._slices], dtype=cv2.CV_16S)
        return bool(self._energies(change).max() <= self._calm_energy)

    @cached_property
    def _slices(self) -> tuple[slice, slice]:
        step = max(1, round(min(self.box.width, self.box.height) / 20))
        rows, columns = self.box.grown(1, 1).slices
        return slice(rows.start, rows.stop, step), slice(columns.start, columns.stop, step)

    @cached_property
    def _pixels(self) -> Pixels:
        return np.ascontiguousarray(self.look.pixels[self._slices])

    @cached_property
    def _calm_energy(self) -> float:
        return CALM_BELOW * float(self._energies(self._pixels.astype(np.int16)).mean())

    def _energies(self, pixels: Pixels) -> Floats:
        edges = cv2.Laplacian(pixels, cv2.CV_16S).astype(np.float32)
        along = cv2.reduce(edges * edges, int(self.is_column), cv2.REDUCE_SUM).ravel()
        window = np.ones(3 * max(1, min(pixels.shape[:2]) // 2), np.float32)
        return np.asarray(np.convolve(along, window, "valid"))


@dataclass(frozen=True)
class Step:
    """`frames` come after `before`, and the last of them is that of `after`. The first step has one look for both."""

    before: Look
    after: Look
    frames: Sequence[Frame]
    comparer: Comparer

    @property
    def now_s(self) -> float:
        return self.after.at.time_s

    @cached_property
    def camera(self) -> Camera | None:
        return camera_between(self.before, self.after)

    @cached_property
    def change_levels(self) -> float:
        was, now = self.before.grey(CAMERA_HALVINGS), self.after.grey(CAMERA_HALVINGS)
        return cv2.norm(was, now, cv2.NORM_L1) / was.size

    @property
    def is_cut(self) -> bool:
        return self.change_levels >= CUT_FROM_LEVELS and not self.camera

    def detects(self, box: Box, least_iou: float) -> bool:
        return any(box.iou(found.box) >= least_iou for found in self.after.lines)

    def covers(self, box: Box) -> bool:
        """Whether any detection is there, however far beyond it reaches."""
        return any(box.overlap(found.box) > OWN_OVERLAP for found in self.after.lines)

    def compare(self, view: View, other: Look | Frame | None = None, shift: Shift = 0) -> Likeness:
        """By default, with the new look."""
        return self.comparer.compare(view.patch, view.patch_in(other or self.after, shift), view.is_column)
