"""One step of the engine, from a look to the next, and what can be asked about it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, cast

import cv2
import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import CELL_PX, Frame, Pixels, cut, resize
from vidtext.core.records.looks import Look
from vidtext.core.tracking.comparer import Comparer, Likeness, Window
from vidtext.core.tracking.motion import CAMERA_HALVINGS, Camera, Located, Shift, camera_between, locate, shifted
from vidtext.core.tracking.parameters import CALM_BELOW, CUT_FROM_LEVELS, HINTED_FROM, OWN_OVERLAP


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
    # Of the pixels of `after`, which may be matched before it is searched and again afterwards.
    _answers: dict[tuple[object, ...], Any] = field(default_factory=dict)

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

    def hints_at(self, box: Box) -> bool:
        """Whether the scout sees text there, in a look that only it has seen."""
        if self.after.is_searched:
            return False
        return bool(self.after.hints[box.scaled(1 / CELL_PX, 1 / CELL_PX).slices].max(initial=0) >= HINTED_FROM)

    def is_calm(self, view: View) -> bool:
        return self._once(lambda: view.is_calm_in(self.after), "calm", view)

    def locate(self, view: View, guess: Shift, reach_px: float) -> Located:
        find = partial(locate, view.box, view.look, self.after, guess, reach_px)
        return self._once(find, "place", view, guess, reach_px)

    def compare(self, view: View, other: Look | Frame | None = None, shift: Shift = 0) -> Likeness:
        """By default, with the new look."""
        if other and other is not self.after:
            return self._compare(view, other, shift)
        return self._once(partial(self._compare, view, self.after, shift), "likeness", view, shift)

    def _compare(self, view: View, other: Look | Frame, shift: Shift) -> Likeness:
        return self.comparer.compare(view.patch, view.patch_in(other, shift), view.is_column)

    def _once[Answer](self, ask: Callable[[], Answer], *question: object) -> Answer:
        if question not in self._answers:
            self._answers[question] = ask()
        return cast(Answer, self._answers[question])
