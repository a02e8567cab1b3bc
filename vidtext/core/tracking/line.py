"""One line of text, as it is followed.

    tentative --verified--> confirmed <--> hidden --out of patience--> ended

A line that the verifier rejects stays tentative, and is still followed, so that it is not asked about again.
"""

from collections import Counter, deque
from dataclasses import replace
from statistics import median

import cv2
import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import WHOLE, Box
from vidtext.core.records.events import Glimpse, Region
from vidtext.core.records.frames import Pixels
from vidtext.core.records.kinds import Kind
from vidtext.core.records.looks import Edge
from vidtext.core.records.paths import MOST_WAYPOINTS, Waypoint, box_at, thinned
from vidtext.core.records.scoring import Line, Verdict
from vidtext.core.tracking.motion import Shift, shifted
from vidtext.core.tracking.parameters import BOXES_KEPT, ESTABLISHED_S, MOVING_FROM, STILL_BELOW_PX_PER_S
from vidtext.core.tracking.step import Step, View
from vidtext.core.verifying import log_odds, revised, revised_overlay

COLUMN_FROM = 1.8  # height over width
UNSENT_GLIMPSES = 2  # of a line that has no track yet


class Followed:
    """Boxes are in pixels of the network's input. `anchor` is the view that later looks are compared with."""

    def __init__(self, number: int, found: Line, step: Step) -> None:
        self.number, self.box, self.height_px = number, found.box, found.height_px
        self.begin, self.finish = step.after.at, Edge.after(step.frames[-1])
        self.arrival: Step | None = step  # until the line is dated
        self.is_confirmed = self.is_hidden = self.has_ended = False
        self.track: int | None = None
        self.kind: Kind | None = None  # its track's
        self.unsent: deque[Glimpse] = deque(maxlen=UNSENT_GLIMPSES)
        self.boxes = deque([found.box], maxlen=BOXES_KEPT)
        self.first = self.anchor = self.latest = self.view(step)
        self.velocity: Shift = 0  # a second
        self.travel: Shift = 0
        self.seen_s = self.detected_s = self.changed_s = self.best_s = step.now_s
        self.moving_s = self.sharpness = 0.0
        self.events: Counter[str] = Counter()  # what tells its kind
        self.crops: list[Pixels] = []
        self.verdicts: list[Verdict] = []
        self.verified_score: float | None = None  # the first stage's, when the verifier was asked
        self.contrast = 0.0
        self._scores: deque[float] = deque(maxlen=3)
        self._overlays: deque[float] = deque(maxlen=BOXES_KEPT)
        self._trail: list[Waypoint] = []
        self.peaks: Floats = np.zeros_like(found.share)
        self.detect(found, step)
        self.stay(step)

    @property
    def is_column(self) -> bool:
        return self.box.height > COLUMN_FROM * self.box.width

    @property
    def across_px(self) -> float:
        """The height of its letters."""
        return self.box.width if self.is_column else min(self.box.height, 1.5 * self.height_px)

    @property
    def duration_s(self) -> float:
        return self.finish.time_s - self.begin.time_s

    @property
    def first_score(self) -> float:
        """Smoothed over time."""
        return median(self._scores)

    @property
    def score(self) -> float:
        return revised(self.first_score, self.verdicts)

    @property
    def overlay_odds(self) -> float | None:
        """In log-odds, by its look alone."""
        overlay = revised_overlay(median(self._overlays) if self._overlays else None, self.verdicts)
        return None if overlay is None else log_odds(overlay)

    @property
    def is_fixture(self) -> bool:
        """A logo or a clock, and seen for long enough to be trusted as one."""
        return self.kind in ("logo", "clock") and self.duration_s >= ESTABLISHED_S

    @property
    def is_in_motion(self) -> bool:
        return abs(self.velocity) >= STILL_BELOW_PX_PER_S

    @property
    def is_moving(self) -> bool:
        """As a whole: a title that slides in and stays is not."""
        far = abs(self.travel) >= min(MOVING_FROM * self.across_px, 24)
        return far and self.moving_s > 0.5 * (self.seen_s - self.begin.time_s)

    @property
    def path(self) -> list[Waypoint]:
        """In fractions of the picture. A line that never moved has its final box throughout."""
        box = self.latest.look.fractions(self.box).within(WHOLE)
        first = self._trail[0][1:] if self._trail else box
        return [
            (self.begin.time_s, *first),
            *(p for p in self._trail if p[0] > self.begin.time_s),
            (self.finish.time_s, *box),
        ]

    def region_at(self, time_s: float) -> Region:
        is_past = self._trail and time_s < self._trail[-1][0]
        box = box_at(self._trail, time_s) if is_past else self.latest.look.fractions(self.box).within(WHOLE)
        return Region(box.rounded(4), round(float(self.blocks.max()), 3), self.track, self.kind)

    def glimpse(self, step: Step) -> None:
        bounds = step.after.bounds
        travel = self.travel.real / bounds.width, self.travel.imag / bounds.height
        self.unsent.append(
            Glimpse(0, self.number, step.frames[-1], step.after.fractions(self.box), travel, self.changed_s)
        )

    def take_glimpses(self) -> list[Glimpse]:
        track = self.track
        return [replace(self.unsent.popleft(), track=track) for _ in range(len(self.unsent))] if track else []

    def view(self, step: Step) -> View:
        return View(step.after, self.box, self.is_column)

    def detect(self, found: Line, step: Step) -> None:
        self._scores.append(found.score)
        if found.overlay is not None:
            self._overlays.append(found.overlay)
        self.events["detected"] += 1
        self.detected_s, self.height_px = step.now_s, (self.height_px + found.height_px) / 2
        self._profile = found.share * step.after.blocks / found.score

    def take_box(self, box: Box) -> None:
        """A vote on the extent of a still line."""
        self.boxes.append(box)
        self.box = Box(*map(median, zip(*self.boxes, strict=True)))

    def set_box(self, box: Box) -> None:
        self.box = box
        self.boxes.clear()
        self.boxes.append(box)

    def move(self, shift: Shift, step: Step) -> None:
        """By `shift` from its anchor."""
        since_s = step.now_s - self.anchor.look.at.time_s
        velocity = shift / since_s if since_s else self.velocity
        if abs(velocity) >= STILL_BELOW_PX_PER_S:
            self.events["steady" if abs(velocity - self.velocity) < 0.2 * abs(velocity) else "unsteady"] += 1
        if not self._trail or self._trail[-1][0] < self.seen_s:
            self._trail.append((self.seen_s, *step.after.fractions(self.box).within(WHOLE)))
        self.velocity, self.travel, self.moving_s = velocity, self.travel + shift, self.moving_s + min(since_s, 1)
        self.box = shifted(self.box, shift)
        self.boxes = deque((shifted(box, shift) for box in self.boxes), maxlen=BOXES_KEPT)

    def stay(self, step: Step, moved: bool = False) -> None:
        """Closes a step in which it was seen."""
        self.is_hidden, self.seen_s, self.finish = False, step.now_s, Edge.after(step.frames[-1])
        self.latest = self.view(step)
        if moved:
            self.anchor = self.latest
            self._trail.append((step.now_s, *step.after.fractions(self.box).within(WHOLE)))
            if len(self._trail) > 2 * MOST_WAYPOINTS:
                self._trail = thinned(self._trail)

    def weigh(self, threshold: float) -> None:
        """Gives it its block scores for this step. They stay at the threshold for as long as it is there."""
        self.blocks: Floats = self._profile * np.float32(max(self.score, threshold))
        self.blocks[self._profile < 0.7] = 0
        self.peaks = np.maximum(self.peaks, self.blocks)
        grey = self.latest.look.grey()[self.box.slices]
        if grey.size and (sharpness := cv2.norm(cv2.Laplacian(grey, cv2.CV_16S))) > self.sharpness:
            self.best_s, self.sharpness = self.seen_s, sharpness
            self.contrast = float(cv2.meanStdDev(grey)[1][0, 0])

    def rewrite(self, step: Step) -> None:
        """Its words have grown or ticked."""
        self.anchor, self.changed_s, self.sharpness = self.view(step), step.now_s, 0
