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
        self._scorer, self._threshold, self._least_odds = scorer, threshold, log_odds(threshold)

    def judge(self, lines: list[Followed], step: Step, looks: Sequence[Look]) -> None:
        self._verify([line for line in lines if line.arrival and wants_crop(line, step)], step)
        for line in lines:
            if arrival := line.arrival:
                is_over = line.is_hidden or line.has_ended
                has_waited = is_over or line.age_s(step) >= p.VERIFY_AFTER_S
                line.is_confirmed = has_waited and log_odds(line.score) >= self._least_odds + margin(line, arrival)
                is_hopeless = line.score < self._threshold * p.HOPELESS_SHARE
                line.is_clutter = not line.is_confirmed and (is_over or is_hopeless or line.age_s(step) >= p.ON_TRIAL_S)
                line.arrival = None if line.is_confirmed or line.is_clutter else arrival
                if line.is_confirmed:
                    flowing = sum(other.is_in_motion and other.is_confirmed for other in lines)
                    date_arrival(line, arrival, looks, is_in_a_flow=flowing > 1)
                    carry_on(line, lines, step)
            if line.is_confirmed and (arrival or not line.is_hidden):
                line.weigh(self._threshold)

    def _verify(self, lines: list[Followed], step: Step) -> None:
        """One crop of each, in one call. A line's verdicts add up over its first looks."""
        if lines and self._scorer.model.has_verifier:
            picture, height_px = step.frames[-1].picture, step.after.bounds.height
            crops = [verifier_crop(picture, line.place, line.height_px / height_px) for line in lines]
            for line, verdict in zip(lines, self._scorer.verify(crops), strict=True):
                line.hear(verdict)


def wants_crop(line: Followed, step: Step) -> bool:
    is_in_view = line.latest.look is step.after and not line.has_ended
    return (
        is_in_view and line.age_s(step) >= len(line.verdicts) * p.VERIFY_AFTER_S and len(line.verdicts) < p.MOST_CROPS
    )


def margin(line: Followed, arrival: Step) -> float:
    """Of the many things that flit through a scene, some pass by luck. So the briefer one is, the surer it must be."""
    fills_input = line.has_ended and arrival.before is arrival.after
    if fills_input or line.overlay_odds >= p.OVERLAY_PRIOR:
        return 0
    return p.LUCKY_ODDS * max(0, 1 - line.duration_s / p.ON_TRIAL_S)
