"""The score and the text blocks over time, small enough to store with every result."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vidtext.core.records.events import Reading, Segment, seconds
from vidtext.core.records.settings import SHORTEST_TEXT_S, TIME_SLACK_S
from vidtext.core.records.spans import Levels

SCORE_STEP = 0.05


@dataclass(frozen=True, slots=True)
class Moment:
    """`blocks` has a digit for each of the 84 blocks: 0 if it is not text, or else its score in ninths.

    It is empty when no block is text. `scored_frames` went through the network; the others were carried over.
    """

    start: float
    end: float
    first_frame: int
    score: float
    blocks: str
    scored_frames: list[int]


class Timeline:
    """Text coming or going starts a new moment at once, and a lesser change at most five times a second."""

    def __init__(self, levels: Levels) -> None:
        self._levels = levels
        self._moments: list[Moment] = []
        self._opening: Reading | None = None

    def add(self, reading: Reading) -> None:
        span = reading.span
        digits = np.ceil(reading.text_scores * 9).astype(np.uint8) + ord("0")
        blocks = digits.tobytes().decode() if reading.is_text.any() else ""
        score = round(float(span.scores.max()), 2)
        moment = Moment(seconds(span.start_s), seconds(span.end_s), span.first_frame, score, blocks, [span.first_frame])
        if self._continues(moment, reading):
            self._moments[-1] = replace(self._moments[-1], end=moment.end)
            self._moments[-1].scored_frames.append(span.first_frame)
        else:
            self._moments.append(moment)
            self._opening = reading

    def _continues(self, moment: Moment, reading: Reading) -> bool:
        if not self._opening:
            return False
        last = self._moments[-1]
        if last.end != moment.start or bool(last.blocks) != bool(moment.blocks):
            return False
        if last.blocks == moment.blocks and abs(last.score - moment.score) < SCORE_STEP:
            return True
        recent = last.end - last.start < SHORTEST_TEXT_S - TIME_SLACK_S
        return recent and not self._levels.differ(self._opening.text_scores, reading.text_scores)

    @property
    def stretches(self) -> list[tuple[float, float]]:
        """The times that were scanned without a break."""
        joins = {moment.start for moment in self._moments} & {moment.end for moment in self._moments}
        edges = [edge for moment in self._moments for edge in (moment.start, moment.end) if edge not in joins]
        return list(zip(edges[::2], edges[1::2], strict=True))

    def moments(self, segments: Sequence[Segment]) -> list[Moment]:
        """A blip too short for a segment keeps its score and loses its blocks."""
        edges = [edge for segment in segments for edge in (segment.first_frame, segment.last_frame + 1)]
        return [m if bisect_right(edges, m.first_frame) % 2 else replace(m, blocks="") for m in self._moments]
