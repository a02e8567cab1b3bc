"""Makes looks of sampled frames: with the finder where a search is due, and else with the scout alone."""

from collections import deque
from collections.abc import Sequence
from functools import cache, partial
from typing import Literal

import numpy as np

from vidtext.core.filters import filtered
from vidtext.core.lines import find_lines
from vidtext.core.records.blocks import BLOCKS
from vidtext.core.records.frames import ArrayPicture, Frame, Pixels, input_size
from vidtext.core.records.looks import Edge, Found, Look
from vidtext.core.records.scoring import Scorer, Scores
from vidtext.core.records.settings import Settings

Ahead = Literal["neither", "the likelier", "both"]

NO_BLOCKS = np.zeros(len(BLOCKS), np.float32)
RECENT_LOOKS, BUSY_FROM = 6, 5  # where so many of them needed a search, the next one is likely to


class Looker:
    """A network that the tracker asks for holds it up, so the scout and the finder can be run `ahead`.

    They then run on whichever thread looks, which changes only how long a scan takes.
    """

    def __init__(self, scorer: Scorer, settings: Settings, ahead: Ahead) -> None:
        model, threshold = scorer.model, settings.threshold or scorer.model.threshold
        self._scorer, self._settings, self._ahead = scorer, settings, ahead
        self._least_score = min(model.candidate_threshold, threshold / 2)
        # The scout knows only what the model's own threshold finds.
        self._scouts = model.has_scout and bool(settings.stride_s) and threshold >= model.threshold
        self.were_searched = deque[bool](maxlen=RECENT_LOOKS)

    def look_at(self, frames: Sequence[Frame], is_search_due: bool) -> list[Look]:
        """On any thread."""
        if self._scouts:
            return [self._scouted(frame, is_search_due) for frame in frames]
        looks = []
        for frame, scores in zip(frames, self._scorer.score([frame.picture for frame in frames]), strict=True):
            pixels = self._pixels_of(frame) if scores.pixels is None else scores.pixels
            looks.append(Look(Edge.before(frame), *self._found_in(scores), pixels))
        return looks

    def _scouted(self, frame: Frame, is_search_due: bool) -> Look:
        pixels = self._pixels_of(frame)
        scout, search = cache(partial(self._scorer.scout, pixels)), cache(partial(self._search, pixels))
        if self._ahead == "both":
            scout()
            search()
        elif self._ahead == "the likelier":
            (search if self.were_searched.count(True) >= BUSY_FROM else scout)()
        look = Look(Edge.before(frame), NO_BLOCKS, [], pixels, scout, search)
        return look.searched() if is_search_due else look

    def _pixels_of(self, frame: Frame) -> Pixels:
        return frame.picture.rgb(input_size(frame.picture.size, self._scorer.model.short_side_px))

    def _search(self, pixels: Pixels) -> Found:
        return self._found_in(self._scorer.score([ArrayPicture(pixels)])[0])

    def _found_in(self, scores: Scores) -> Found:
        kept = filtered(scores, self._settings)
        return kept.blocks, find_lines(kept, self._least_score)
