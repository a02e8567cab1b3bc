"""Learns the letters of each track that holds still from all of its frames, for those in which they are faint."""

from collections.abc import Iterable, Sequence
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import Frame, Pixels, Size
from vidtext.core.records.paths import swept
from vidtext.core.records.scoring import LETTERS_LINE_PX, Scorer
from vidtext.core.records.tracks import Track
from vidtext.masking.areas import Area, Schedule
from vidtext.masking.letters import LETTER_FROM, Window, letters_in

LONGEST_FADE_S = 1  # beyond a track's own ends
SAMPLE_EVERY_S, MOST_SAMPLES = 0.2, 32
FADING_FROM = 0.04  # of the letters' usual contrast, above what the picture seems to have without them
MOST_WITHOUT = 0.3  # other words in the same place can seem to have this much


class Stencil(NamedTuple):
    """The frames include its fades. `png` holds the letters' chances, small enough to keep for every track."""

    window: Window
    first_frame: int
    last_frame: int
    png: Pixels

    @property
    def chances(self) -> Floats:
        return np.asarray(cv2.imdecode(self.png, cv2.IMREAD_GRAYSCALE), np.float32) / np.float32(255)


def stencils_of(tracks: Sequence[Track], frames: Iterable[Frame], size: Size, scorer: Scorer) -> dict[Track, Stencil]:
    schedule = Schedule(tracks, LONGEST_FADE_S)
    studies: dict[Track, Study] = {}
    stencils = {}

    def finish(ended: Iterable[Track]) -> None:
        for track in ended:
            if stencil := studies.pop(track).stencil():
                stencils[track] = stencil

    for frame in frames:
        near = schedule.at(frame.time_s)
        finish(studies.keys() - near)
        for track in near:
            (studies.get(track) or studies.setdefault(track, Study(track, size, scorer))).see(frame)
    finish(list(studies))
    return stencils


class Study:
    def __init__(self, track: Track, size: Size, scorer: Scorer) -> None:
        self._track, self._scorer = track, scorer
        self._window = Window.around(Area(swept(track.waypoints), track.line_height or track.box.height), size)
        width, height = self._window.crop_size
        self._crops, self._chances = np.zeros((height, width, 3), np.float32), np.zeros((height, width), np.float32)
        self._samples, self._step_s = 0, max(SAMPLE_EVERY_S, (track.end - track.start) / MOST_SAMPLES)
        self._due_s = min(track.start + self._step_s / 2, track.best_time)
        self._outside: dict[int, Pixels] = {}

    def see(self, frame: Frame) -> None:
        if not self._track.first_frame <= frame.index <= self._track.last_frame:
            self._outside[frame.index] = cv2.cvtColor(self._window.crop(frame.picture), cv2.COLOR_RGB2GRAY)
        elif frame.time_s + frame.duration_s > self._due_s:
            self._crops += (crop := self._window.crop(frame.picture))
            self._chances += letters_in(crop, self._scorer)
            self._samples, self._due_s = self._samples + 1, frame.time_s + self._step_s

    def stencil(self) -> Stencil | None:
        """In the mean of the crops, a moving ground is smoothed away and a translucent logo stands out."""
        if not self._samples:
            return None
        mean = (self._crops / self._samples).astype(np.uint8)
        chances = np.maximum(self._chances / self._samples, letters_in(mean, self._scorer))
        strokes = detail_of(cv2.cvtColor(mean, cv2.COLOR_RGB2GRAY)) * (chances >= LETTER_FROM)
        strokes /= np.vdot(strokes, strokes) or 1
        shares = {number: float(np.vdot(detail_of(grey), strokes)) for number, grey in self._outside.items()}
        first, last = self._track.first_frame, self._track.last_frame
        first -= fading([shares[number] for number in sorted(shares, reverse=True) if number < first])
        last += fading([shares[number] for number in sorted(shares) if number > last])
        return Stencil(self._window, first, last, cv2.imencode(".png", cv2.convertScaleAbs(chances, alpha=255))[1])


def detail_of(grey: Pixels) -> Floats:
    levels = grey.astype(np.float32)
    detail: Floats = levels - cv2.blur(levels, (LETTERS_LINE_PX // 4 + 1,) * 2)
    return detail


def fading(shares: Sequence[float]) -> int:
    """Given the letters' contrast in each frame outwards from a track's end: how many of these still show them."""
    without = min(max(0, median(shares[len(shares) // 2 :] or [0])), MOST_WITHOUT)
    shown = next((n for n, share in enumerate(shares) if share < without + FADING_FROM), len(shares))
    return shown + bool(shown)  # a fade's last step is too faint to measure
