"""One step of the engine, from a look to the next, and what can be asked about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2

from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Frame, Pixels, cut
from vidtext.core.records.looks import Look
from vidtext.core.tracking.comparer import Comparer, Likeness, Window, is_calm
from vidtext.core.tracking.motion import CAMERA_HALVINGS, Camera, Shift, camera_between, shifted
from vidtext.core.tracking.parameters import CUT_FROM_LEVELS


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
        area = self.look.fractions(shifted(self.window.area, shift))
        if isinstance(other, Look):
            return cut(other.pixels, area, self.window.size)
        return other.picture.crop(area, self.window.size)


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
        return any(box.overlap(found.box) and box.iou(found.box) >= least_iou for found in self.after.lines)

    def is_calm(self, view: View) -> bool:
        return is_calm(view.patch, view.patch_in(self.after), view.is_column)

    def compare(self, view: View, other: Look | Frame | None = None, shift: Shift = 0) -> Likeness:
        """By default, with the new look."""
        return self.comparer.compare(view.patch, view.patch_in(other or self.after, shift), view.is_column)
