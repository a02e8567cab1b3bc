"""Settles, soon after a line comes, whether it is text and when it began."""

from collections.abc import Sequence

from vidtext.core.records.looks import Look
from vidtext.core.records.scoring import Scorer
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.claiming import carry_on
from vidtext.core.tracking.edges import date_arrival
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.step import Step
from vidtext.core.verifying import verifier_crop


class Judge:
    def __init__(self, scorer: Scorer, threshold: float) -> None:
        self._scorer, self._threshold = scorer, threshold

    def judge(self, lines: list[Followed], step: Step, looks: Sequence[Look]) -> None:
        self._verify([line for line in lines if line.arrival and line.latest.look is step.after], step)
        for line in lines:
            if line.arrival and (line.score < self._threshold * p.HOPELESS_SHARE or is_due(line, line.arrival, step)):
                self._settle(line, line.arrival, lines, step, looks)
            elif line.is_confirmed and not line.is_hidden:
                line.weigh(self._threshold)

    def _verify(self, lines: list[Followed], step: Step) -> None:
        """One crop of each, in one call. A line's verdicts add up over its first looks."""
        lines = [line for line in lines if not (line.has_ended and line.verdicts)]
        if lines and self._scorer.model.has_verifier:
            picture, height_px = step.frames[-1].picture, step.after.bounds.height
            crops = [verifier_crop(picture, line.place, line.height_px / height_px) for line in lines]
            for line, verdict in zip(lines, self._scorer.verify(crops), strict=True):
                line.verdicts.append(verdict)

    def _settle(self, line: Followed, arrival: Step, lines: list[Followed], step: Step, looks: Sequence[Look]) -> None:
        line.arrival, line.is_confirmed = None, line.score >= self._threshold
        line.is_clutter = not line.is_confirmed
        if line.is_confirmed:
            date_arrival(line, arrival, looks)
            carry_on(line, lines, step)
            line.weigh(self._threshold)


def is_due(line: Followed, arrival: Step, step: Step) -> bool:
    has_waited = step.now_s - arrival.now_s >= p.VERIFY_AFTER_S or len(line.verdicts) >= p.MOST_CROPS
    return has_waited or line.is_hidden or line.has_ended
