"""One line of text, as it is followed.

    tentative --verified--> confirmed <--> hidden --out of patience--> ended
        \\--rejected--> clutter --changed or long gone--> ended

Clutter is followed by its place alone, and only so that it is not asked about again.
"""

from collections import Counter, deque
from dataclasses import replace
from statistics import median
from typing import Literal

import cv2
import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import WHOLE, Box
from vidtext.core.records.events import Glimpse, Region
from vidtext.core.records.kinds import Kind
from vidtext.core.records.looks import Edge
from vidtext.core.records.paths import MOST_WAYPOINTS, Waypoint, box_at, thinned
from vidtext.core.records.scoring import Line, Verdict
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.motion import Shift, shifted
from vidtext.core.tracking.step import Step, View
from vidtext.core.verifying import log_odds, revised, revised_overlay

UNSENT_GLIMPSES = 5  # of a line that has no track yet


class Followed:
    """Boxes are in pixels of the network's input. `anchor` is the view that later looks are compared with."""

    def __init__(self, number: int, found: Line, step: Step) -> None:
        self.number, self.box, self.height_px = number, found.box, found.height_px
        self.is_confirmed = self.is_clutter = self.is_hidden = self.has_ended = self.is_by_place = False
        self.track: int | None = None
        self.kind: Kind | None = None  # its track's

        self.begin, self.finish = step.after.at, Edge.after(step.frames[-1])
        self.away = Edge(0, 0), Edge(0, 0)  # when a fixture last went out of sight, and came back
        self.earliest: Edge | None = None  # the end of a line that it may be the remnant of, as in a wipe
        self.arrival: Step | None = step  # until it is dated
        self.came: Literal["before", "at a cut", "alone"] | None = None
        self.left: Literal["at a cut", "alone"] | None = None
        self.seen_s = self.detected_s = self.changed_s = self.moved_s = step.now_s

        self.first = self.anchor = self.latest = self.best = self._view(step)
        self.sharpness = self.moving_s = 0.0
        self.velocity: Shift = 0  # a second
        self.travel: Shift = 0
        self.events: Counter[str] = Counter()  # what tells its kind

        self.verdicts: list[Verdict] = []
        self.blocks = self.peaks = np.zeros_like(found.share)

        self._boxes = deque([found.box], maxlen=p.OBSERVATIONS_KEPT)
        self._scores: deque[float] = deque(maxlen=p.SCORES_SMOOTHED)
        self._overlays: deque[float] = deque(maxlen=p.OBSERVATIONS_KEPT)
        self._trail: list[Waypoint] = []
        self._unsent: deque[Glimpse] = deque(maxlen=UNSENT_GLIMPSES)
        self.detect(found, step)

    @property
    def is_column(self) -> bool:
        return self.box.height > p.COLUMN_FROM * self.box.width

    @property
    def across_px(self) -> float:
        """The height of its letters."""
        return self.box.width if self.is_column else min(self.box.height, 1.5 * self.height_px)

    @property
    def length(self) -> float:
        return max(self.box.width, self.box.height) / self.across_px

    @property
    def duration_s(self) -> float:
        return self.finish.time_s - self.begin.time_s

    @property
    def is_scenery(self) -> bool:
        return self.kind == "scene" if self.kind else self.overlay_odds < p.SCENERY_BELOW

    @property
    def is_fixture(self) -> bool:
        """A logo or a clock, and seen for long enough to be trusted as one."""
        return self.kind in ("logo", "clock") and self.duration_s >= p.ESTABLISHED_S

    @property
    def is_ticking(self) -> bool:
        return self.events["ticked"] >= max(p.TICKS_OF_A_CLOCK, p.TICKS_PER_S * self.duration_s)

    @property
    def is_in_motion(self) -> bool:
        return abs(self.velocity) >= p.STILL_BELOW_PX_PER_S

    @property
    def has_crisp_edges(self) -> bool:
        return not (self.is_in_motion or self.is_scenery)

    @property
    def is_moving(self) -> bool:
        """As a whole: a title that slides in and stays is not."""
        is_far = abs(self.travel) >= min(p.MOVING_FROM * self.across_px, p.MOVING_FROM_PX)
        return is_far and self.moving_s > 0.5 * (self.seen_s - self.begin.time_s)

    @property
    def undetected_s(self) -> float:
        """How long it is followed by its letters alone."""
        if self.is_confirmed and not self.is_in_motion:
            return p.UNDETECTED_S + self.detected_s - self.begin.time_s
        return p.UNDETECTED_MOVING_S

    @property
    def place(self) -> Box:
        """In fractions of the picture."""
        return self.latest.look.fractions(self.box).clamped(WHOLE)

    @property
    def path(self) -> list[Waypoint]:
        """A line that never moved has its final box throughout."""
        first = self._trail[0][1:] if self._trail else self.place
        between = (point for point in self._trail if self.begin.time_s < point[0] < self.finish.time_s)
        return [(self.begin.time_s, *first), *between, (self.finish.time_s, *self.place)]

    def is_shown_at(self, frame: int) -> bool:
        return self.begin.frame <= frame < self.finish.frame and not self.away[0].frame <= frame < self.away[1].frame

    def age_s(self, step: Step) -> float:
        """Since it was first detected."""
        return step.now_s - self.first.look.at.time_s

    def is_typing(self, step: Step) -> bool:
        has_changed = self.changed_s > self.first.look.at.time_s
        return step.now_s - self.changed_s <= (p.TYPING_PAUSE_S if has_changed else p.TYPING_START_S)

    def follows(self, other: Followed) -> bool:
        """Whether it has come up as the next words of a line that is still there."""
        may_be_misnamed = other.kind == "logo" and other.duration_s < p.TICKS_KNOWN_S
        if other.kind not in ("subtitle", "caption") and not may_be_misnamed:
            return False
        is_level = max(abs(self.box.y0 - other.box.y0), abs(self.box.y1 - other.box.y1)) < 0.25 * other.box.height
        is_next = is_level and abs(self.box.x0 - other.box.x1) < 0.6 * other.box.height and self.length > 1.2
        is_steady = not (
            self.is_in_motion or self.is_scenery or self.is_hidden or other.is_in_motion or other.is_hidden
        )
        return is_next and is_steady and self.came == "alone" and not other.has_ended

    def region_at(self, time_s: float) -> Region:
        box = box_at(self._trail, time_s) if self._trail and time_s < self._trail[-1][0] else self.place
        return Region(box.rounded(4), round(float(self.blocks.max()), 3), self.track, self.kind)

    def glimpse(self, step: Step) -> None:
        bounds, box = step.after.bounds, step.after.fractions(self.box)
        travel = self.travel.real / bounds.width, self.travel.imag / bounds.height
        self._unsent.append(Glimpse(0, self.number, step.frames[-1], box, travel, self.changed_s))

    def take_glimpses(self) -> list[Glimpse]:
        track = self.track
        return [replace(self._unsent.popleft(), track=track) for _ in range(len(self._unsent))] if track else []

    def detect(self, found: Line, step: Step) -> None:
        self._scores.append(found.score)
        if found.overlay is not None:
            self._overlays.append(found.overlay)
        self.detected_s, self.height_px = step.now_s, (self.height_px + found.height_px) / 2
        profile = found.share * step.after.blocks / found.score
        self._profile: Floats = profile * (profile >= p.OWN_BLOCK_FROM)
        self._revise()

    def hear(self, verdict: Verdict) -> None:
        self.verdicts.append(verdict)
        self._revise()

    def _revise(self) -> None:
        """`overlay_odds` is in log-odds, by its look alone."""
        self.first_score = median(self._scores)
        self.score = revised(self.first_score, self.verdicts)
        overlay = revised_overlay(median(self._overlays) if self._overlays else None, self.verdicts)
        self.overlay_odds = p.OVERLAY_PRIOR if overlay is None else log_odds(overlay)

    def vote_for(self, box: Box) -> None:
        """On the extent of a still line."""
        self._boxes.append(box)
        self.box = Box(*map(median, zip(*self._boxes, strict=True)))
        if self.box.iou(self.anchor.box) < 0.8:
            self.anchor = View(self.anchor.look, self.box, self.is_column)

    def set_box(self, box: Box) -> None:
        self.box = box
        self._boxes.clear()
        self._boxes.append(box)

    def move(self, shift: Shift, step: Step) -> None:
        """By `shift` from its anchor."""
        since_s, was = step.now_s - self.anchor.look.at.time_s, self.velocity
        self.velocity = shift / since_s if since_s else 0
        if not shift:
            return
        if self.is_in_motion:
            self.moved_s = step.now_s
            self.events[
                "steady" if abs(self.velocity - was) < p.STEADY_WITHIN * abs(self.velocity) else "unsteady"
            ] += 1
        if not self._trail or self._trail[-1][0] < self.seen_s:
            self._trail.append((self.seen_s, *self.place))
        self.travel, self.moving_s = self.travel + shift, self.moving_s + min(since_s, 1)
        self.box = shifted(self.box, shift)
        self._boxes = deque((shifted(box, shift) for box in self._boxes), maxlen=p.OBSERVATIONS_KEPT)
        if not self.is_in_motion:
            self.anchor = self._view(step)

    def stay(self, step: Step, is_new_anchor: bool) -> None:
        """Closes a step in which it was seen."""
        self.is_hidden, self.left, self.latest = False, None, self._view(step)
        self.seen_s, self.finish = step.now_s, Edge.after(step.frames[-1])
        if is_new_anchor:
            self.anchor = self.latest
            self._trail.append((step.now_s, *self.place))
            self._trail = thinned(self._trail) if len(self._trail) > 2 * MOST_WAYPOINTS else self._trail

    def rewrite(self, step: Step) -> None:
        """Its words have grown or ticked."""
        self.anchor = self.latest = self._view(step)
        self.changed_s, self.sharpness = step.now_s, 0

    def weigh(self, threshold: float) -> None:
        """Gives it its block scores, which stay at the threshold for as long as it is there."""
        self.blocks = self._profile * np.float32(max(self.score, threshold))
        self.peaks = np.maximum(self.peaks, self.blocks)
        grey = self.latest.look.grey()[self.box.slices]
        if grey.size and (sharpness := cv2.norm(cv2.Laplacian(grey, cv2.CV_16S))) > self.sharpness:
            self.best, self.sharpness = self.latest, sharpness

    def _view(self, step: Step) -> View:
        return View(step.after, self.box, self.is_column)
