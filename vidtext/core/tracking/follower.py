"""Follows every candidate line from look to look."""

from collections import deque
from dataclasses import replace
from itertools import count

from vidtext.core.records.boxes import Box
from vidtext.core.records.looks import Edge, Look, Stride
from vidtext.core.records.scoring import Line, Scorer
from vidtext.core.records.settings import TIME_SLACK_S, Settings
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.claiming import claim_clutter, claim_part, claim_whole
from vidtext.core.tracking.comparer import Comparer
from vidtext.core.tracking.edges import edge_of
from vidtext.core.tracking.judging import Judge
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.matching import Match, Matches, matches_of
from vidtext.core.tracking.origin import Witness
from vidtext.core.tracking.scouting import matches_without_search
from vidtext.core.tracking.step import Step


class Follower:
    """`lines` are those that are followed, and those that the latest call ended."""

    def __init__(self, scorer: Scorer, settings: Settings, glimpses: bool) -> None:
        self.lines: list[Followed] = []
        self._max_gap_s, self._glimpses = settings.max_gap, glimpses
        self._threshold = settings.threshold or scorer.model.threshold
        self._judge = Judge(scorer, self._threshold)
        self._comparer, self._witness, self._numbers = Comparer(), Witness(), count()
        self._looks: deque[Look] = deque(maxlen=p.MOST_LOOKS_BACK)
        self._step: Step | None = None
        self._searched: Look  # the latest that was; a stream's first always is

    @property
    def memory(self) -> object:
        """Besides its lines."""
        return [(look.at, look.is_searched) for look in self._looks], self._witness.look and self._witness.look.at

    def push(self, stride: Stride) -> Look:
        """Gives the look as it was used: searched, if the lines' own pixels and the scout left any doubt."""
        look, self.lines = stride.look, [line for line in self.lines if not line.has_ended]
        if self._looks and self._looks[-1].pixels.shape != look.pixels.shape:
            self.flush(look.at)
        lines = [line for line in self.lines if not line.has_ended]
        step = Step(self._looks[-1] if self._looks else look, look, stride.frames, self._comparer)
        if look.is_searched or (matches := matches_without_search(lines, step, self._threshold)) is None:
            look = self._searched = look.searched()
            step = replace(step, after=look)
            matches = matches_of(lines, step)
        self._step = step
        self._looks.append(look)
        while self._looks[0].at.time_s < step.before.at.time_s - p.LOOK_BACK_S:
            self._looks.popleft()
        self._follow(lines, matches, step)
        self._witness.watch(self.lines, step)
        self._judge.judge(self.lines, step, self._looks)
        for line in self.lines if self._glimpses else ():
            if line.latest.look is look and not (line.has_ended or line.is_clutter):
                line.glimpse(step)
        return look if look.is_searched else replace(look, blocks=self._searched.blocks)

    def flush(self, at: Edge | None = None) -> None:
        self.lines = [line for line in self.lines if not line.has_ended]
        for line in self.lines:
            line.finish, line.has_ended = at if at and not line.is_hidden else line.finish, True
        if self._step:
            self._judge.judge(self.lines, self._step, self._looks)
        self._looks.clear()
        self._witness = Witness()
        self._step = None

    def _follow(self, lines: list[Followed], matches: Matches, step: Step) -> None:
        clutter, lines = [line for line in lines if line.is_clutter], [line for line in lines if not line.is_clutter]
        free = list(step.after.lines)
        still = [line for line, found in matches.items() if found and not found.is_loose]
        taken: list[Box] = []
        # Still lines choose first, since they know their extent. Of two lines on one text, the surer stays.
        for line in sorted(lines, key=lambda line: (line not in still, not line.is_confirmed, line.is_hidden)):
            found, others = matches[line], [other.box for other in still if other is not line]
            if found and (self._is_back_too_late(line, step) or (line in still and is_within(line.box, taken))):
                line.has_ended = True
            elif found and not is_left_behind(line, found, lines) and take(line, found, step, free, others):
                taken.append(line.box)
            else:
                self._miss(line, step)
        for line in clutter if step.after.is_searched else ():
            line.has_ended = not claim_clutter(line, free, step, self._threshold)
            line.has_ended |= line.detected_s < step.now_s and len(self.lines) > p.MOST_LINES / 2  # to make room
        new = sorted((found for found in free if not is_within(found.box, taken)), key=lambda found: -found.score)
        room = max(0, p.MOST_LINES - sum(not line.has_ended for line in self.lines))
        gone = [line for line in lines if line.is_confirmed and line.is_hidden and not line.is_scenery]
        for detected in new[:room]:
            self.lines.append(line := Followed(next(self._numbers), detected, step))
            line.earliest = max((old.finish for old in gone if is_within(line.box, [old.box])), default=None)

    def _patience_s(self, line: Followed) -> float:
        earned_s = p.PATIENCE_S.get(line.kind or "", 0) if line.duration_s >= p.ESTABLISHED_S else 0
        return max(self._max_gap_s, earned_s) - TIME_SLACK_S

    def _miss(self, line: Followed, step: Step) -> None:
        if not line.is_hidden and (line.is_confirmed or line.score >= self._threshold):
            line.finish = edge_of(line.latest, step, has_come=False, is_crisp=line.has_crisp_edges)
            line.left = "at a cut" if step.is_cut else "alone"
        line.is_hidden = True
        is_cut_away = line.kind == "scene" and step.is_cut
        line.has_ended = is_cut_away or step.now_s - line.finish.time_s >= self._patience_s(line)

    def _is_back_too_late(self, line: Followed, step: Step) -> bool:
        due_s = line.finish.time_s + self._patience_s(line)
        if not line.is_hidden or step.now_s < due_s:
            return False
        return edge_of(line.anchor, step, has_come=True, is_crisp=line.has_crisp_edges).time_s >= due_s


def is_within(box: Box, others: list[Box]) -> bool:
    return any(box.shared(other) > p.COVERED_SHARE * box.area for other in others)


def is_left_behind(line: Followed, found: Match, lines: list[Followed]) -> bool:
    """By its crawl. The end of one can come to rest on the label that it ran under."""
    rests = line.kind == "crawl" and not found.shift
    return rests and any(o.track == line.track and o.moved_s > line.moved_s + p.CRAWL_REST_S for o in lines)


def take(line: Followed, found: Match, step: Step, free: list[Line], others: list[Box]) -> bool:
    """Brings a matched line up to date. False if it is not there after all."""
    line.move(found.shift, step)
    if line.is_in_motion or found.by == "place":
        claim_whole(line, free, step)
    elif not claim_part(line, free, others, step):
        return False
    if not step.after.is_searched:  # only a search can fail to detect it
        line.detected_s += step.now_s - step.before.at.time_s
    elif step.now_s - line.detected_s > line.undetected_s:
        return False
    if line.is_hidden and line.is_fixture and not found.is_loose:
        line.away = line.finish, edge_of(line.anchor, step, has_come=True, is_crisp=True)
    if found.by in ("ticked", "altered"):
        line.rewrite(step)
    line.is_by_place = found.by == "place"
    line.events["ticked"] += found.by == "ticked"
    line.stay(step, is_new_anchor=found.is_loose)
    return True
