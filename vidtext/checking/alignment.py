"""Lines up two masters of one programme, in time and in the picture, from a coarse outline of each frame."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import WHOLE, Box
from vidtext.core.records.events import seconds
from vidtext.core.records.frames import Frame, Size

CELLS = 16, 9
COMPARED_CELLS = 100  # those that differ least, since text may be in the rest
LEAST_CONTRAST = 2  # levels of 255: a flatter frame, such as black, is no evidence
SAME_BELOW = 0.35  # of a frame's contrast
PEAKS, MOST_SHIFTS = 4, 12
SHORTEST_RUN_S, LEAST_GAIN = 1.0, 0.15
LEAST_SHARED = 0.5  # of the shorter master


@dataclass(frozen=True)
class Run:
    """What one master shows from `start` to `end`, the other shows `offset` seconds later."""

    start: float
    end: float
    offset: float

    @property
    def flipped(self) -> Run:
        return Run(self.start + self.offset, self.end + self.offset, -self.offset)


def counterpart_s(runs: Iterable[Run], time_s: float) -> float | None:
    return next((time_s + run.offset for run in runs if run.start <= time_s + 1e-4 < run.end), None)


class Alignment(NamedTuple):
    """`alike` are the parts of `runs` whose pictures agree. `areas` show the same view, in each master's fractions."""

    runs: list[Run]
    alike: list[Run]
    areas: tuple[Box, Box]
    shared: float


def areas_in(size: Size, other: Size) -> list[Box]:
    """Where the other's picture may be: stretched over all of this one, or in its middle, as between black bars."""
    ratio = (other[0] / other[1]) / (size[0] / size[1])
    return [WHOLE] if abs(ratio - 1) < 0.01 else [WHOLE, WHOLE.grown(min(0, ratio - 1) / 2, min(0, 1 / ratio - 1) / 2)]


class Outline:
    def __init__(self, frames: Iterable[Frame], areas: Sequence[Box]) -> None:
        self.areas, self.end_s = areas, 0.0
        self.times_s: list[float] = []
        self._cells: list[list[NDArray[np.uint8]]] = [[] for _ in areas]
        for frame in frames:
            self.times_s.append(frame.time_s)
            self.end_s = frame.time_s + frame.duration_s
            for area, cells in zip(areas, self._cells, strict=True):
                grey = cv2.cvtColor(frame.picture.crop(area, (8 * CELLS[0], 8 * CELLS[1])), cv2.COLOR_RGB2GRAY)
                cells.append(cv2.resize(grey, CELLS, interpolation=cv2.INTER_AREA).ravel().astype(np.uint8))

    def sampled(self, area: Box, step_s: float) -> Floats:
        """A row for each step from the first frame on, less its median."""
        times_s = np.arange(self.times_s[0] + min(step_s, self.end_s - self.times_s[0]) / 2, self.end_s, step_s)
        rows = np.array(self._cells[self.areas.index(area)], np.float32)
        rows = rows[np.searchsorted(self.times_s, times_s, "right") - 1]
        return np.asarray(rows - np.median(rows, axis=1, keepdims=True))


def aligned(first: Outline, second: Outline, step_s: float) -> Alignment | None:
    """None if they are not the same programme."""
    views = [(a, b) for a, b in product(first.areas, second.areas) if WHOLE in (a, b)]
    fits = {view: Fit(first.sampled(view[0], step_s), second.sampled(view[1], step_s)) for view in views}
    areas, fit = min(fits.items(), key=lambda item: item[1].costs.sum())
    for _ in range(MOST_SHIFTS):
        if not fit.improve(max(1, round(SHORTEST_RUN_S / step_s))):
            break

    def runs_where(wanted: Iterable[bool]) -> Iterator[Run]:
        start_s = first.times_s[0]
        for (shift, is_wanted), steps in groupby(zip(fit.shifts.tolist(), wanted, strict=True)):
            end_s, offset_s = start_s + step_s * len(list(steps)), second.times_s[0] - first.times_s[0] + shift * step_s
            if is_wanted:
                yield Run(seconds(start_s), seconds(end_s), seconds(offset_s))
            start_s = end_s

    runs, alike = list(runs_where(fit.inside(fit.shifts))), list(runs_where(fit.costs < 1))
    return Alignment(runs, alike, areas, fit.shared) if fit.shared >= LEAST_SHARED else None


class Fit:
    """For each step of the first master: how many steps later the second shows it, and from 0 to 1 how unlike."""

    def __init__(self, first: Floats, second: Floats) -> None:
        self._first, self._second, self._steps = first, second, np.arange(len(first))
        self._contrasts = spread(first), spread(second)
        likely = [0, len(second) - len(first), *self._likely_shifts(np.ones(len(first), np.float32))]
        shift, self.costs = min(((shift, self._costs_at(shift)) for shift in likely), key=lambda tried: tried[1].sum())
        self.shifts = np.full(len(first), shift)

    @property
    def shared(self) -> float:
        first, second = (contrasts > LEAST_CONTRAST for contrasts in self._contrasts)
        if first.any() and second.any():
            return min(1, float(np.sum(first & (self.costs < 1)) / min(first.sum(), second.sum())))
        return float(np.sum(self.costs < 1) / min(len(first), len(second)))

    def inside(self, shifts: NDArray[np.int_] | int) -> NDArray[np.bool_]:
        return (self._steps + shifts >= 0) & (self._steps + shifts < len(self._second))

    def improve(self, shortest: int) -> bool:
        """Gives another shift to the stretches that it suits clearly better, as after a break of another length."""
        taken, here = np.ones(len(self._second), np.float32), self.inside(self.shifts)
        np.minimum.at(taken, (self._steps + self.shifts)[here], self.costs[here])
        tried = {shift: self._costs_at(shift) for shift in self._likely_shifts(self.costs**2)}
        for shift, costs in tried.items():  # a step of the second stays with the step that it is most like
            costs[costs > taken.take(self._steps + shift, mode="clip") + LEAST_GAIN / 3] = 1
        shift, better = max(
            ((shift, stretches(self.costs - costs - LEAST_GAIN, shortest)) for shift, costs in tried.items()),
            key=lambda found: (self.costs - tried[found[0]])[found[1]].sum(),
        )
        self.shifts[better], self.costs[better] = shift, tried[shift][better]
        return bool(better.any())

    def _costs_at(self, shift: int) -> Floats:
        costs, here = np.ones(len(self._first), np.float32), self._steps[self.inside(shift)]
        contrasts = np.maximum(self._contrasts[0][here], self._contrasts[1][here + shift])
        apart = spread(self._first[here] - self._second[here + shift])
        costs[here] = np.minimum(1, apart / (SAME_BELOW * contrasts + LEAST_CONTRAST / 2))
        return costs

    def _likely_shifts(self, weights: Floats) -> list[int]:
        """The peaks of the pictures' correlation, and of their changes', which is sharper where anything moves."""
        pictures = self._first, self._second
        length, shifts = cv2.getOptimalDFTSize(sum(map(len, pictures))), []
        for first, second in pictures, [np.diff(rows, axis=0, prepend=rows[:1]) for rows in pictures]:
            cells = zip((unit(first) * weights[:, None]).T, unit(second).T, strict=True)
            spectrum = sum(np.fft.rfft(a, length).conj() * np.fft.rfft(b, length) for a, b in cells)
            peaks = np.argsort(-np.fft.irfft(spectrum, length))[:PEAKS].tolist()
            shifts += [peak if peak < len(second) else peak - length for peak in peaks]
        return list(dict.fromkeys(shifts))


def spread(rows: Floats) -> Floats:
    return np.asarray(np.partition(np.abs(rows), COMPARED_CELLS)[:, :COMPARED_CELLS].mean(axis=1))


def unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 5))


def stretches(gains: Floats, shortest: int) -> NDArray[np.bool_]:
    """The steps in runs of at least `shortest` that gain, where a step or two that do not gain break no run."""
    closed = cv2.morphologyEx((gains > 0).astype(np.uint8)[None], cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8))
    kernel = np.ones((1, shortest | 1), np.uint8)
    return np.asarray(cv2.morphologyEx(closed, cv2.MORPH_OPEN, kernel, borderValue=0)[0] > 0)
