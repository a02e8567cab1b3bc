"""Learns the letters of each track that holds still from all of its frames, and how they come and go.

A share is how much of the letters' usual contrast a frame has: 1 on most, and less in a fade.
"""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import enclosing
from vidtext.core.records.frames import Frame, Pixels, Size
from vidtext.core.records.paths import swept
from vidtext.core.records.scoring import LETTERS_LINE_PX, Scorer
from vidtext.core.records.tracks import Track
from vidtext.masking.areas import FADE_S, Area, Schedule, linger_s
from vidtext.masking.letters import LETTER_FROM, Window, letters_in

LONGEST_FADE_S = 1  # beyond a track's own ends
SAMPLE_EVERY_S, MOST_SAMPLES = 0.2, 32
FADING_FROM = 0.04  # above the share that the picture seems to have without the letters
MOST_WITHOUT = 0.3  # other words in the same place can seem to have this share
PLAIN_FROM, ABSENT_BELOW = 0.6, 0.15
UNSEEN_FRAMES = 2  # a fade's last steps are too faint to measure
FEWEST_LETTERS = 0.005  # of a window's pixels
WASHED_OUT_FROM, WASHED_OUT_BY = 190, 20  # grey levels of a ground on which a light logo can be there unseen
SEARCHED_LINES = 10, 3  # to each side, and up and down, for letters that slide


class Slide(NamedTuple):
    start_s: float
    end_s: float
    window: Window


class Stencil(NamedTuple):
    """Its frames include the fades. `png` holds the letters' chances over their mean look, and so stays small."""

    window: Window
    frames: range
    slides: list[Slide]
    is_fixture: bool
    png: Pixels

    def chances_in(self, crop: Pixels) -> Floats:
        """Where some letters are plain and others are absent, those have yet to be typed or wiped in."""
        levels, look = np.vsplit(np.asarray(cv2.imdecode(self.png, cv2.IMREAD_GRAYSCALE)), 2)
        chances: Floats = levels / np.float32(255)
        if self.is_fixture:  # part of it may be lost against the picture, and is still there
            return chances
        strokes, around = strokes_of(look, chances), (3 * LETTERS_LINE_PX // 2, LETTERS_LINE_PX // 2)
        usual = cv2.blur(strokes * strokes, around)
        shares = cv2.blur(strokes * detail_of(grey_of(crop)), around) / (usual + 0.05 * usual.max() + 1e-6)
        if shares.max() >= PLAIN_FROM:
            chances *= cv2.dilate((shares >= ABSENT_BELOW).astype(np.uint8), np.ones(around[::-1], np.uint8))
        return chances


def reach_s(track: Track) -> float:
    return max(LONGEST_FADE_S, linger_s(track.kind))


def stencils_of(tracks: Sequence[Track], frames: Iterable[Frame], size: Size, scorer: Scorer) -> dict[Track, Stencil]:
    schedule = Schedule(tracks, reach_s)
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
            if track not in studies:
                studies[track] = Study(track, size, scorer)
            studies[track].see(frame)
    finish(list(studies))
    return stencils


class Study:
    def __init__(self, track: Track, size: Size, scorer: Scorer) -> None:
        self._track, self._scorer = track, scorer
        self._area = Area(swept(track.waypoints), track.line_height or track.box.height)
        self._window = Window.around(self._area, size)
        width, height = self._window.crop_size
        self._crops, self._chances = np.zeros((height, width, 3), np.float32), np.zeros((height, width), np.float32)
        self._samples, self._step_s = 0, max(SAMPLE_EVERY_S, (track.end - track.start) / MOST_SAMPLES)
        self._due_s = min(track.start + self._step_s / 2, track.best_time)
        self._before: list[Pixels] = []
        self._after: list[Pixels] = []
        self._next_to: dict[float, Frame] = {}  # the frame just beyond each of its ends

    def see(self, frame: Frame) -> None:
        track = self._track
        if frame.index <= track.first_frame:
            self._before.append(grey_of(self._window.crop(frame.picture)))
        if frame.index >= track.last_frame:
            self._after.append(grey_of(self._window.crop(frame.picture)))
        if frame.index < track.first_frame:
            self._next_to[track.start] = frame
        elif frame.index > track.last_frame:
            self._next_to.setdefault(track.end, frame)
        elif frame.time_s + frame.duration_s > self._due_s:
            self._crops += (crop := self._window.crop(frame.picture))
            self._chances += letters_in(crop, self._scorer)
            self._samples, self._due_s = self._samples + 1, frame.time_s + self._step_s

    def stencil(self) -> Stencil | None:
        """None if its letters cannot be made out.

        In the mean of the crops, a moving ground is smoothed away and a translucent logo stands out.
        """
        if not self._samples:
            return None
        track, mean = self._track, (self._crops / self._samples).astype(np.uint8)
        chances = np.maximum(self._chances / self._samples, letters_in(mean, self._scorer))
        if np.mean(chances >= LETTER_FROM) < FEWEST_LETTERS:
            return None
        strokes = strokes_of(grey_of(mean), chances)
        strokes /= np.vdot(strokes, strokes) or 1
        is_fixture = track.kind in ("logo", "clock")

        def share_in(grey: Pixels) -> float:
            is_washed_out = is_fixture and grey.mean() >= max(WASHED_OUT_FROM, mean.mean() + WASHED_OUT_BY)
            return 1 if is_washed_out else float(np.vdot(detail_of(grey), strokes))

        most_without = 0 if is_fixture else MOST_WITHOUT
        before, after = (fading([*map(share_in, greys)], most_without) for greys in (self._before[::-1], self._after))
        frames = range(track.first_frame - before, track.last_frame + 1 + after)
        ends = () if track.kind == "scene" else self._next_to.items()
        slides = [slide for end_s, frame in ends if (slide := self._slide(end_s, frame, strokes))]
        png = cv2.imencode(".png", np.vstack([cv2.convertScaleAbs(chances, alpha=255), grey_of(mean)]))[1]
        return Stencil(self._window, frames, slides, is_fixture, png)

    def _slide(self, end_s: float, frame: Frame, strokes: Floats) -> Slide | None:
        """If the letters have left their place, by the track's path or in the next frame, they go on that way."""
        track, window = self._track, self._window
        moved = np.subtract(track.box_at(end_s), track.box_at((track.start + track.end) / 2)).reshape(2, 2)
        way = np.sign(moved[0]) * (moved.prod(axis=0) > 0) * (abs(moved).max(axis=0) > self._area.line_height)
        if not way.any():
            reach_px = np.multiply(SEARCHED_LINES, LETTERS_LINE_PX)
            around = detail_of(grey_of(window.widened(*reach_px.tolist()).crop(frame.picture)))
            _, share, _, place = cv2.minMaxLoc(cv2.matchTemplate(around, strokes, cv2.TM_CCORR))
            way = np.sign(place - reach_px) * (abs(place - reach_px) > 2) * (share >= PLAIN_FROM)
        if not way.any():
            return None
        box = enclosing([self._area.box, self._area.box.shifted(*way.tolist())])
        return Slide(end_s - FADE_S, end_s + FADE_S, Window.around(self._area._replace(box=box), window.size))


def grey_of(crop: Pixels) -> Pixels:
    return cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)


def detail_of(grey: Pixels) -> Floats:
    levels = grey.astype(np.float32)
    detail: Floats = levels - cv2.blur(levels, (LETTERS_LINE_PX // 4 + 1,) * 2)
    return detail


def strokes_of(grey: Pixels, chances: Floats) -> Floats:
    return detail_of(grey) * (chances >= LETTER_FROM)


def fading(shares: Sequence[float], most_without: float) -> int:
    """Given the share in a track's end frame and in each beyond it: how many of those may still show its letters."""
    without = min(max(0, median(shares[len(shares) // 2 :] or [0])), most_without)
    shown = sum(1 for _ in takewhile(lambda share: share >= without + FADING_FROM, shares[1:]))
    return shown + UNSEEN_FRAMES * bool(shown or (shares and shares[0] < PLAIN_FROM))
