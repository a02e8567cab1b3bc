"""Follows each line of text from one scored frame to the next, and reports it as a `Sighting` when it ends.

A line ends when it is gone for the maximum gap, or when its strokes change after holding steady. Text that never holds
steady, such as a running timecode or a sign in a shaking shot, is followed by its place alone.
"""

import math
from collections import deque
from itertools import count

import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import Box, enclosing
from vidtext.core.records.events import Reading, Sighting, seconds
from vidtext.core.records.looks import Look
from vidtext.core.records.scoring import Line
from vidtext.core.records.settings import SHORTEST_TEXT_S, TIME_SLACK_S
from vidtext.core.records.spans import Levels, Span
from vidtext.core.tracking.strokes import Match, likeness, match, match_anew, sharpness

WHOLLY_CHANGED = 0.5  # of a line's length
ALIKE_ABOVE = 0.6
LONGEST_DISSOLVE_S, CHECK_EVERY_S = 1, 0.5
STILL_WITHIN_PX = 0.7
SLOWEST_PX_PER_S = 1  # over an hour, a logo's jitter adds up too
RESTLESS_CHANGES, RESTLESS_HOLD_S = 3, 0.6  # such text can look the same twice by chance
TICKS_OF_A_CLOCK = 3
REMEMBERED_LINES, BOXES_KEPT = 32, 64


class Followed:
    """`anchor` is an earlier view of the same words, against which a dissolve shows."""

    def __init__(self, span: Span, line: Line, scores: Floats, number: int, series: int, ticks: int) -> None:
        self.number, self.series, self.ticks = number, series, ticks
        self.first = self.last = self.best = self.anchor = span
        self.line = self.anchor_line = line
        self.scores, self.sharpness = scores, sharpness(line, span.look)
        self.boxes = deque([line.box], maxlen=BOXES_KEPT)
        self.path, self.drift_px = line.box, (0.0, 0.0)
        self.same_since_s = self.anchored_s = self.checked_s = span.start_s
        self.moved_s, self.changes = -math.inf, 0

    @property
    def moving(self) -> bool:
        least_px = max(min(self.line.height_px, 20), SLOWEST_PX_PER_S * (self.last.end_s - self.first.start_s))
        return math.hypot(*self.drift_px) > least_px

    def compare(self, span: Span) -> Match | None:
        """None if the words have changed."""
        if span.look.grey.shape != self.last.look.grey.shape:
            return None
        step = match(self.line, self.last.look, span.look)
        if step.changed and self.moved_s <= self.anchor.start_s < self.last.start_s:
            step = match_anew(self.line, self.last.look, span.look, earlier=self.anchor.look)
        if step.changed or span.start_s - self.checked_s > CHECK_EVERY_S:
            self.checked_s = span.start_s
            from_anchor = match(self.anchor_line, self.anchor.look, span.look)
            if not from_anchor.changed:  # which also shows a drift too slow to see from one look to the next
                self.anchored_s = span.start_s
                return from_anchor
            if from_anchor.changed > WHOLLY_CHANGED and self.moved_s < self.anchor.start_s:
                step = from_anchor
        needed_s = SHORTEST_TEXT_S if self.changes < RESTLESS_CHANGES else RESTLESS_HOLD_S
        seen_whole = self.first is not self.last or self.last.first_frame == self.last.last_frame
        held = seen_whole and self.last.end_s - self.same_since_s >= needed_s - TIME_SLACK_S
        in_place = span.start_s - self.moved_s > 2 * SHORTEST_TEXT_S
        if not self.changes and self.first is not self.last and in_place and step.changed > WHOLLY_CHANGED:
            return None  # however briefly it held
        return None if held and step.changed > (0 if in_place else WHOLLY_CHANGED) else step

    def extend(self, span: Span, line: Line, scores: Floats, step: Match) -> None:
        self.last, self.line, self.scores = span, line, np.maximum(self.scores, scores)
        self.boxes.append(line.box)
        self.path = enclosing([self.path, line.box])
        if moved := math.hypot(*step.shift_px) >= STILL_WITHIN_PX:
            self.moved_s = span.start_s
            self.drift_px = self.drift_px[0] + step.shift_px[0], self.drift_px[1] + step.shift_px[1]
        if step.changed:
            self.same_since_s, self.changes = span.start_s, self.changes + 1
        sharp = sharpness(line, span.look)
        clearer = sharp > 1.2 * self.sharpness
        if sharp > self.sharpness:
            self.best, self.sharpness = span, sharp
        if moved or clearer or step.changed or span.start_s - self.anchored_s > LONGEST_DISSOLVE_S:
            self.anchor, self.anchor_line, self.anchored_s = span, line, span.start_s

    def sighting(self) -> Sighting:
        height, width = self.first.look.grey.shape
        box = self.path if self.moving else Box(*np.median(self.boxes, axis=0).tolist())
        return Sighting(
            start=seconds(self.first.start_s),
            end=seconds(self.last.end_s),
            first_frame=self.first.first_frame,
            last_frame=self.last.last_frame,
            block_scores=self.scores,
            box=box.scaled(1 / width, 1 / height),
            line_height=self.line.height_px / height,
            moving=self.moving,
            best_time=seconds(self.best.start_s),
            sharpness=self.sharpness,
            series=self.series,
            number=self.number,
        )


class Tracker:
    def __init__(self, levels: Levels, max_gap_s: float) -> None:
        self._levels, self._max_gap_s = levels, max_gap_s
        self._followed: list[Followed] = []
        self._ended: deque[Followed] = deque(maxlen=REMEMBERED_LINES)
        self._numbers = count()

    @property
    def on_screen(self) -> list[Sighting]:
        return [followed.sighting() for followed in self._followed if self._is_sure(followed)]

    def push(self, reading: Reading) -> list[Sighting]:
        span, text_scores = reading.span, reading.text_scores
        scores = {line.box: line.share * text_scores for line in span.look.lines}
        free = [line for line in span.look.lines if scores[line.box].max() >= self._levels.low]
        kept: list[Followed] = []
        ended: list[Followed] = []
        for followed in self._followed:
            goes_on = not free or self._follow(followed, span, free, scores)
            missed = followed.last is not span and span.end_s - followed.last.end_s >= self._max_gap_s - TIME_SLACK_S
            (kept if goes_on and not missed else ended).append(followed)
        sightings = self._end(ended)
        self._followed = kept + [self._begin(span, line, scores[line.box]) for line in free]
        return sightings

    def flush(self) -> list[Sighting]:
        ended, self._followed = self._followed, []
        return self._end(ended)

    def _follow(self, followed: Followed, span: Span, free: list[Line], scores: dict[Box, Floats]) -> bool:
        """Takes its lines out of `free`. False if other text has taken its place."""
        if not (step := followed.compare(span)):
            return False
        box = followed.line.box.shifted(*step.shift_px)
        if not (lines := [line for line in free if line.box.overlap(box) > 0.5]):
            return True
        whole = lines[0]._replace(box=enclosing(line.box for line in lines))
        engulfed = whole.box.height > 2 * box.height and whole.box.width > 2 * box.width
        if (step.changed or engulfed) and not self._is_sure(followed):
            return False  # it was clutter, and must not lend its start to the text that has come
        if engulfed and not step.changed:  # other text has come up against it
            whole = followed.line._replace(box=box)
        else:
            free[:] = [line for line in free if line.box.overlap(box) <= 0.5]
        followed.extend(span, whole, np.max([scores[line.box] for line in lines], axis=0), step)
        return True

    def _is_sure(self, followed: Followed) -> bool:
        return bool(followed.scores.max() >= self._levels.high)

    def _end(self, ended: list[Followed]) -> list[Sighting]:
        sure = list(filter(self._is_sure, ended))
        self._ended.extend(followed for followed in sure if not followed.moving)
        return [followed.sighting() for followed in sure]

    def _begin(self, span: Span, line: Line, scores: Floats) -> Followed:
        """A line that mostly repeats an earlier one in its place carries on that one's series, as a clock does."""
        number = next(self._numbers)
        for earlier in reversed(self._ended):
            if is_next_tick(earlier, span, line.box) or is_mostly_repeated(earlier, span.look, line):
                return Followed(span, line, scores, number, earlier.series, earlier.ticks + 1)
        return Followed(span, line, scores, number, number, 0)


def is_next_tick(earlier: Followed, span: Span, box: Box) -> bool:
    """A known clock stays one when all of its digits turn over."""
    at_once = earlier.last.last_frame + 1 == span.first_frame
    return at_once and earlier.ticks >= TICKS_OF_A_CLOCK and earlier.line.box.iou(box) > 0.7


def is_mostly_repeated(earlier: Followed, look: Look, line: Line) -> bool:
    if earlier.line.box.overlap(line.box) < 0.6:
        return False
    return likeness(enclosing([earlier.line.box, line.box]), line.height_px, earlier.last.look, look) > ALIKE_ABOVE
