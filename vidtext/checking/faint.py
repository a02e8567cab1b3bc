"""Finds text that is too faint for a scan, in the difference between two masters, averaged and amplified."""

from dataclasses import replace

import cv2
import numpy as np

from vidtext.checking.masters import Master
from vidtext.checking.traces import LONGEST_FADE_S, Shown, lasting
from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import WHOLE, Box
from vidtext.core.records.frames import ArrayPicture, Frame
from vidtext.core.records.scoring import MAP_STRIDE, Scorer
from vidtext.core.records.tracks import Track
from vidtext.core.verifying import verified_lines

WINDOW_S = 1.0
MOST_HEIGHT_PX = 540
LEAST_LEVELS = 1.5  # of 255
MOST_GAIN = 25
LEAST_SKEW = 0.5  # a mark lightens or darkens, whereas scaling and coding do both alike
LEANING_TO_LIGHT = 0.15  # most marks are white
MARGIN = 0.015  # around the text that is known already
LOGO_FROM_S = 10


class FaintText:
    """`known` and `found` each have a list of tracks for each master."""

    def __init__(self, masters: tuple[Master, Master], known: tuple[list[Track], list[Track]], scorer: Scorer) -> None:
        self._masters, self._known, self._scorer = masters, known, scorer
        lower = min((master.area_px for master in masters), key=lambda area: area.height)
        scale = min(1, MOST_HEIGHT_PX / min(lower.width, lower.height))
        self._size = round(scale * lower.width), round(scale * lower.height)
        self._sums = np.zeros((2, *self._size[::-1]), np.float32)
        self._shown: list[list[Shown]] = []
        self.found: tuple[list[Track], list[Track]] = [], []

    def see(self, frames: tuple[Frame, Frame]) -> None:
        if self._shown and not all(
            0 <= frame.time_s - first.start_s < WINDOW_S for frame, first in zip(frames, self._shown[0], strict=True)
        ):
            self.flush()
        for total, master, frame in zip(self._sums, self._masters, frames, strict=True):
            total += cv2.cvtColor(frame.picture.crop(master.area, self._size), cv2.COLOR_RGB2GRAY)
        self._shown.append(list(map(Shown.of, frames)))

    def flush(self) -> None:
        if not self._shown:
            return
        means = [
            np.asarray(cv2.GaussianBlur(total, (0, 0), 0.6) / len(self._shown), np.float32) for total in self._sums
        ]
        details = [mean - cv2.blur(mean, (31, 31)) for mean in means]
        difference = np.asarray(details[0] - details[1], np.float32)
        for known in self._known_boxes():
            difference[known.scaled(*self._size).slices] = 0
        if (levels := float(np.quantile(np.abs(difference), 0.999))) > LEAST_LEVELS:
            self._search(difference, min(MOST_GAIN, 120 / levels), means)
        self._sums[:], self._shown = 0, []

    def _known_boxes(self) -> list[Box]:
        return [
            master.to_shared(track.box).grown(MARGIN, MARGIN).within(WHOLE)
            for master, tracks, first, last in zip(
                self._masters, self._known, self._shown[0], self._shown[-1], strict=True
            )
            for track in tracks
            if track.start - LONGEST_FADE_S < last.end_s and first.start_s < track.end + LONGEST_FADE_S
        ]

    def _search(self, difference: Floats, gain: float, means: list[Floats]) -> None:
        grey = np.clip(128 + gain * difference, 0, 255).astype(np.uint8)
        picture = ArrayPicture(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB))
        [scores] = self._scorer.score([picture])
        height_px, width_px = (MAP_STRIDE * side for side in scores.text_map.shape)
        for line in verified_lines(self._scorer, picture, scores):
            box = line.box.scaled(1 / width_px, 1 / height_px)
            side = marked_side(*(mean[box.grown(MARGIN, MARGIN).scaled(*self._size).slices] for mean in means))
            if line.score >= self._scorer.model.threshold and side is not None:
                self._add(side, box, line.score, line.height_px / height_px)

    def _add(self, side: int, shared_box: Box, score: float, line_height: float) -> None:
        master, tracks, shown = self._masters[side], self.found[side], [pair[side] for pair in self._shown]
        box, first = master.from_shared(shared_box).rounded(4), shown[0]
        best_s, line_height = shown[len(shown) // 2].start_s, round(line_height * master.area.height, 4)
        track = Track(0, 0, 0, 0, 0, round(score, 3), box, False, False, best_s, None, line_height, "caption")
        for earlier in tracks:
            if earlier.start <= first.start_s <= earlier.end + LONGEST_FADE_S and earlier.box.overlap(box) > 0.5:
                tracks.remove(earlier)
                track = max(earlier, track, key=lambda one: one.box.area)
                first = Shown(earlier.first_frame, earlier.start, earlier.end)
                break
        track = lasting(track, first, shown[-1])
        stays = track.end - track.start >= min(LOGO_FROM_S, 0.8 * master.result.source.duration)
        tracks.append(replace(track, kind="logo", persistent=True) if stays else track)


def marked_side(first: Floats, second: Floats) -> int | None:
    """Which of two patches has a mark that the other lacks. None if what they both show is only sharper in one."""
    difference = first - second
    difference -= np.median(difference)
    skew = float(np.sum(difference**3) / (np.sum(np.abs(difference) ** 3) + 1e-3))
    if abs(skew) < LEAST_SKEW:
        return None
    # On a log scale, so that the flat parts of the ground count most.
    sharper = np.log((edges(first) + 0.3) / (edges(second) + 0.3))
    evidence = np.average(sharper, weights=edges(difference) ** 2 + 1e-6) - sharper.mean()
    return int(evidence + LEANING_TO_LIGHT * np.sign(skew) < 0)


def edges(patch: Floats) -> Floats:
    return np.asarray(np.abs(patch - cv2.GaussianBlur(patch, (0, 0), 1.5)))
