"""Follows a text's own pattern through two masters, further into a fade than a scan can see it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, takewhile
from typing import NamedTuple

import cv2
import numpy as np

from vidtext.checking.masters import Master
from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import WHOLE
from vidtext.core.records.events import seconds
from vidtext.core.records.frames import Frame
from vidtext.core.records.tracks import Track

LINE_PX = 24  # at most, in a patch
LONGEST_FADE_S = 3
SAME_TEXT_FROM, LEAST_OPACITY = 0.3, 0.015  # of the difference
LEAST_LIKENESS, CHANCE_PX = 0.15, 10  # chance gives a patch of n pixels a likeness of up to CHANCE_PX / sqrt(n)


class Place:
    """Where a track is at its best, in the area that two masters share."""

    def __init__(self, track: Track, own: Master, other: Master) -> None:
        self.box = own.to_shared(track.box_at(track.best_time))
        lower = min(own.area_px, other.area_px, key=lambda area: area.height)
        scale = min(1, LINE_PX / ((track.line_height or self.box.height) * lower.height))
        width, height = self.box.width * lower.width, self.box.height * lower.height
        self._size = max(4, round(scale * width)), max(4, round(scale * height))

    def patch(self, master: Master, frame: Frame) -> Floats:
        """Its edges, which a change of grade or of codec leaves much the same."""
        pixels = frame.picture.crop(master.from_shared(self.box), self._size)
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
        return np.asarray(cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 2.5))


def likeness(first: Floats, second: Floats) -> float:
    return float(np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-3))


def amount(pattern: Floats, within: Floats) -> float:
    return float(np.vdot(pattern, within) / (np.vdot(pattern, pattern) + 1e-3))


def finest(patch: Floats) -> Floats:
    return np.asarray(patch - cv2.GaussianBlur(patch, (0, 0), 1))


def levelled(patch: Floats) -> Floats:
    """Faint strokes on a flat ground count for as much as the picture's strong edges."""
    fine = finest(patch)
    return np.asarray(fine / (cv2.GaussianBlur(np.abs(fine), (0, 0), 2) + 0.3))


class Shown(NamedTuple):
    """A frame without its picture."""

    number: int
    start_s: float
    end_s: float

    @classmethod
    def of(cls, frame: Frame) -> Shown:
        return cls(frame.index, seconds(frame.time_s), seconds(frame.time_s + frame.duration_s))


def lasting(track: Track, first: Shown, last: Shown) -> Track:
    path = track.moving and track.path
    times = {"start": first.start_s, "end": last.end_s, "first_frame": first.number, "last_frame": last.number}
    return replace(track, **times, path=path or ((first.start_s, *track.box), (last.end_s, *track.box)))  # type: ignore[arg-type]


class Sample(NamedTuple):
    texted: Shown
    textless: Shown
    differs: bool
    left: float  # 1 or more if the textless shows the pattern


class Trace:
    """A still text that the textless master lacks, at least in its best frame. A rough one may be too long."""

    def __init__(
        self,
        track: Track,
        place: Place,
        patches: tuple[Floats, Floats],
        masters: tuple[Master, Master],
        is_rough: bool = False,
    ) -> None:
        self.track, self._place, self._masters = track, place, masters
        self._is_rough = is_rough
        texted, clean = patches
        self._difference = texted - clean
        # Without the ground, and without the straight edges that any picture may have.
        letters, ground = finest(self._difference), levelled(clean)
        letters -= amount(ground, letters) * ground
        letters -= letters.mean(axis=1, keepdims=True)
        self._letters = letters - letters.mean(axis=0)
        self._enough = max(LEAST_LIKENESS, CHANCE_PX / math.sqrt(letters.size))
        self.start_s, self.end_s = track.start - LONGEST_FADE_S, track.end + LONGEST_FADE_S
        there = masters[0].tracks_at(place.box, self.start_s, self.end_s)
        self._neighbours = [other for other in there if other.kind != "scene" and other.id != track.id]
        self._samples: list[Sample] = []

    def see(self, frames: tuple[Frame, Frame]) -> None:
        texted, textless = map(self._place.patch, self._masters, frames, strict=True)
        apart, pattern = texted - textless, self._difference
        differs = likeness(pattern, apart) > SAME_TEXT_FROM and amount(pattern, apart) > LEAST_OPACITY
        left = likeness(self._letters, levelled(textless)) / self._enough
        self._samples.append(Sample(Shown.of(frames[0]), Shown.of(frames[1]), differs, left))

    def whole(self) -> Track:
        """The track with all of its fades."""
        track = self.track
        sure = [s.texted for s in self._samples if s.differs and track.start <= s.texted.start_s < track.end]
        if self._is_rough and sure:
            track = lasting(track, sure[0], sure[-1])
        before = [s for s in reversed(self._samples) if s.texted.start_s < track.start - 1e-4]
        after = [s for s in self._samples if s.texted.start_s > track.end - 1e-4]
        first, last = ([s.texted for s in takewhile(self._is_own, side)] for side in (before, after))
        own = Shown(track.first_frame, track.start, track.end), Shown(track.last_frame, track.start, track.end)
        return lasting(track, [own[0], *first][-1], [own[1], *last][-1])

    def _is_own(self, sample: Sample) -> bool:
        """The next subtitle in its place can share its plate, or its first words."""
        return sample.differs and not any(t.start <= sample.texted.start_s < t.end for t in self._neighbours)

    def remains(self) -> Iterator[Track]:
        """What the textless master has of it, in that master's times and places."""
        box = self._masters[1].from_shared(self._place.box).within(WHOLE).rounded(4)
        for is_left, group in groupby(self._samples, lambda sample: sample.left >= 1):
            samples = list(group)
            if is_left and sum(sample.left for sample in samples) >= 2:
                best_s = max(samples, key=lambda sample: sample.left).textless.start_s
                yield lasting(replace(self.track, box=box, best_time=best_s), samples[0].textless, samples[-1].textless)
