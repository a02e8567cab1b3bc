"""The score and the text blocks over time, small enough to store with every result."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vidtext.core.records.events import Reading, Segment, seconds
from vidtext.core.records.settings import SHORTEST_TEXT_S, TIME_SLACK_S

SCORE_STEP = 0.05


@dataclass(frozen=True, slots=True)
class Moment:
    """`blocks` has a digit for each of the 84 blocks: 0 if it is not text, or else its score in ninths.

    It is empty when no block is text. `scored_frames` went through a network; the others were carried over.
    """

    start: float
    end: float
    first_frame: int
    score: float
    blocks: str
    scored_frames: list[int]


class Timeline:
    """Text coming or going starts a new moment at once, and a lesser change at most five times a second."""

    def __init__(self) -> None:
        self._moments: list[Moment] = []
        self._lines = 0

    def add(self, reading: Reading) -> None:
        span = reading.span
        digits = np.ceil(reading.text_scores * 9).astype(np.uint8) + ord("0")
        blocks = digits.tobytes().decode() if reading.is_text.any() else ""
        score = round(float(span.scores.max()), 2)
        scored = [span.first_frame] * span.scored
        moment = Moment(seconds(span.start_s), seconds(span.end_s), span.first_frame, score, blocks, scored)
        if len(reading.regions) == self._lines and self._continues(moment):
            self._moments[-1] = replace(self._moments[-1], end=moment.end)
            self._moments[-1].scored_frames.extend(scored)
        else:
            self._moments.append(moment)
        self._lines = len(reading.regions)

    def _continues(self, moment: Moment) -> bool:
        if not self._moments:
            return False
        last = self._moments[-1]
        if last.end != moment.start:
            return False
        if last.blocks == moment.blocks and abs(last.score - moment.score) < SCORE_STEP:
            return True
        return last.end - last.start < SHORTEST_TEXT_S - TIME_SLACK_S

    def moments(self, segments: Sequence[Segment]) -> list[Moment]:
        """Only those in a segment have blocks. Where its text was hidden or not yet confirmed, they take the next's."""
        edges = [edge for s in segments for edge in ((s.first_frame, s.start), (s.last_frame + 1, s.end))]
        frames, times, parts = [frame for frame, _ in edges], [time_s for _, time_s in edges], []
        for moment in self._moments:
            for frame, time_s in edges[bisect_right(times, moment.start) : bisect_left(times, moment.end)]:
                split = bisect_left(moment.scored_frames, frame)
                parts.append(replace(moment, end=time_s, scored_frames=moment.scored_frames[:split]))
                moment = replace(moment, start=time_s, first_frame=frame, scored_frames=moment.scored_frames[split:])
            parts.append(moment)
        blocks = ""
        for n, part in reversed(list(enumerate(parts))):
            blocks = (part.blocks or blocks) if bisect_right(frames, part.first_frame) % 2 else ""
            parts[n] = replace(part, blocks=blocks)
        return parts


def stretches_of(moments: Sequence[Moment]) -> list[tuple[float, float]]:
    """The times that were scanned without a break."""
    joins = {moment.start for moment in moments} & {moment.end for moment in moments}
    edges = [edge for moment in moments for edge in (moment.start, moment.end) if edge not in joins]
    return list(zip(edges[::2], edges[1::2], strict=True))
