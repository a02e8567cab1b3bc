"""Settles, soon after a line comes, whether it is text and when it began."""

from collections.abc import Sequence

from vidtext.core.records.looks import Look
from vidtext.core.records.scoring import Scorer
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.claiming import carry_on
from vidtext.core.tracking.edges import date_arrival
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.step import Step
from vidtext.core.verifying import log_odds, verifier_crop


class Judge:
    def __init__(self, scorer: Scorer, threshold: float) -> None:
        self._scorer, self._threshold = scorer, threshold

    def judge(self, lines: list[Followed], step: Step, looks: Sequence[Look]) -> None:
        for line in lines:
            if self._wants_crop(line) and line.latest.look is step.after and not (line.has_ended and line.crops):
                box, height = step.after.fractions(line.box), line.height_px / step.after.bounds.height
                line.crops.append(verifier_crop(step.frames[-1].picture, box, height))
        due = [line for line in lines if is_due(line, step)]
        self._verify(due)
        for line in due:
            arrival, line.arrival = line.arrival, None
            if arrival and line.score >= self._threshold / 2:
                date_arrival(line, arrival, looks)
            if arrival and line.score >= self._threshold:
                carry_on(line, lines, step)
        for line in lines:
            is_new = not line.is_confirmed and not line.arrival and line.score >= self._threshold
            line.is_confirmed |= is_new
            if is_new or (line.is_confirmed and not line.is_hidden):
                line.weigh(self._threshold)

    def _wants_crop(self, line: Followed) -> bool:
        if line.is_confirmed or not self._scorer.model.has_verifier:
            return False
        return line.verified_at is None or log_odds(line.first_score) >= log_odds(line.verified_at) + p.CLEARER_BY

    def _verify(self, lines: list[Followed]) -> None:
        """All in one call."""
        crops = [crop for line in lines for crop in line.crops]
        verdicts = iter(self._scorer.verify(crops) if crops else ())
        for line in lines:
            line.verdicts, line.verified_at = [next(verdicts) for _ in line.crops], line.first_score
            line.crops = []


def is_due(line: Followed, step: Step) -> bool:
    if not line.arrival:
        return bool(line.crops)
    has_waited = step.now_s - line.arrival.now_s >= p.VERIFY_AFTER_S or len(line.crops) == p.MOST_CROPS
    return has_waited or line.is_hidden or line.has_ended
