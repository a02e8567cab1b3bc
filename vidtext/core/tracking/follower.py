"""Follows every candidate line from look to look, dates it to the frame, and has it verified."""

from collections import deque
from itertools import count
from statistics import median

from vidtext.core.records.boxes import Box
from vidtext.core.records.looks import Edge, Look, Stride
from vidtext.core.records.scoring import Line, Scorer
from vidtext.core.records.settings import TIME_SLACK_S, Settings
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.claiming import claim_part, claim_whole
from vidtext.core.tracking.comparer import Comparer
from vidtext.core.tracking.edges import edge_of
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.matching import Match, match
from vidtext.core.tracking.motion import Shift
from vidtext.core.tracking.step import Step
from vidtext.core.verifying import log_odds, verifier_crop

SURE_ODDS = 4  # of a line's origin: beyond this, the camera is not worth asking
MOST_LOOKS_BACK = 16


class Follower:
    """`lines` are those that are followed, and those that the latest call ended."""

    def __init__(self, scorer: Scorer, settings: Settings, glimpses: bool) -> None:
        self.lines: list[Followed] = []
        self._scorer, self._max_gap_s, self._glimpses = scorer, settings.max_gap, glimpses
        self._threshold = settings.threshold or scorer.model.threshold
        self._comparer, self._numbers = Comparer(), count()
        self._looks: deque[Look] = deque(maxlen=MOST_LOOKS_BACK)
        self._step: Step | None = None

    def push(self, stride: Stride) -> None:
        look, self.lines = stride.look, [line for line in self.lines if not line.has_ended]
        if self._looks and self._looks[-1].pixels.shape != look.pixels.shape:
            self.flush(look.at)
        step = self._step = Step(self._looks[-1] if self._looks else look, look, stride.frames, self._comparer)
        self._looks.append(look)
        while self._looks[0].at.time_s < step.before.at.time_s - p.LOOK_BACK_S:
            self._looks.popleft()
        self._follow([line for line in self.lines if not line.has_ended], step)
        self._judge(step)
        for line in self.lines if self._glimpses else ():
            if line.latest.look is look:
                line.glimpse(step)

    def flush(self, at: Edge | None = None) -> None:
        self.lines = [line for line in self.lines if not line.has_ended]
        for line in self.lines:
            line.finish, line.has_ended = at if at and not line.is_hidden else line.finish, True
        if self._step:
            self._judge(self._step)
        self._looks.clear()
        self._step = None

    def _follow(self, lines: list[Followed], step: Step) -> None:
        matches = {line: match(line, step, 0) for line in lines if line.is_in_motion}
        flows = [line.velocity for line, found in matches.items() if found]
        flow = complex(median(v.real for v in flows), median(v.imag for v in flows)) if flows else 0
        matches |= {line: match(line, step, flow) for line in lines if line not in matches}
        free = list(step.after.lines)
        present: list[Followed] = []
        # Still lines choose first, since they know their extent; and of two lines on one text, the older stays.
        for line in sorted(
            lines, key=lambda line: (bool((m := matches[line]) and m.shift), not line.is_confirmed, line.is_hidden)
        ):
            found = matches[line]
            others = [other.box for other in lines if other is not line and (m := matches[other]) and not m.shift]
            if found and self._take(line, found, step, free, present, others):
                present.append(line)
            else:
                self._miss(line, step)
        free.sort(key=lambda found: -found.score)
        room = p.MOST_LINES - sum(not line.has_ended for line in lines)
        new = [
            found
            for found in free
            if not any(found.box.within(line.box).area > 0.5 * found.box.area for line in present)
        ]
        self.lines += [Followed(next(self._numbers), found, step) for found in new[: max(0, room)]]

    def _take(
        self, line: Followed, found: Match, step: Step, free: list[Line], present: list[Followed], others: list[Box]
    ) -> bool:
        if not found.shift and any(line.box.within(other.box).area > 0.7 * line.box.area for other in present):
            line.has_ended = True
            return False
        if line.is_hidden and self._was_away_too_long(line, step):
            line.has_ended = True
            return False
        self._note_origin(line, found, step)
        loose = bool(found.shift) or found.by == "place"
        if found.shift:
            line.move(found.shift, step)
        else:
            line.velocity = 0
        if loose and (line.is_in_motion or found.by == "place"):
            claim_whole(line, free, step)
        else:
            if loose:
                line.anchor = line.view(step)
            if not claim_part(line, free, others, step):
                return False
        if step.now_s - line.detected_s > self._undetected_s(line):
            return False
        if found.by == "ticked":
            line.events["ticked"] += 1
        if found.by in ("ticked", "grown"):
            line.rewrite(step)
        line.stay(step, moved=loose)
        return True

    def _undetected_s(self, line: Followed) -> float:
        if not line.is_confirmed or line.is_in_motion:
            return p.UNDETECTED_MOVING_S
        return p.UNDETECTED_S + line.detected_s - line.begin.time_s

    def _patience_s(self, line: Followed) -> float:
        earned = line.duration_s >= p.ESTABLISHED_S
        return max(self._max_gap_s, p.PATIENCE_S.get(line.kind or "", 0) * earned) - TIME_SLACK_S

    def _miss(self, line: Followed, step: Step) -> None:
        if not line.is_hidden:
            line.is_hidden = True
            if line.is_confirmed or line.arrival:
                line.finish = edge_of(line.latest, step, False, not line.is_in_motion)
                line.events["left at a cut" if step.is_cut else "left"] += 1
        is_cut_away = line.kind == "scene" and step.is_cut
        line.has_ended |= is_cut_away or step.now_s - line.finish.time_s >= self._patience_s(line)

    def _was_away_too_long(self, line: Followed, step: Step) -> bool:
        if step.now_s - line.finish.time_s < self._patience_s(line):
            return False
        return edge_of(line.anchor, step, True, not line.is_in_motion).time_s - line.finish.time_s >= self._patience_s(
            line
        )

    def _note_origin(self, line: Followed, found: Match, step: Step) -> None:
        """Overlaid text holds still, or moves by itself, while the picture moves or cuts."""
        if found.by == "place" or line.is_hidden or step.change_levels < 1 or line.events["detected"] > 40:
            return
        if step.is_cut:
            line.events["outlived a cut"] += not found.shift
        elif (line.is_in_motion or abs(line.overlay_odds or 0) < SURE_ODDS) and step.camera:
            own: Shift = found.shift if line.anchor.look is step.before else 0
            camera = step.camera.shift_of(line.box)
            if max(abs(camera), abs(own)) >= max(1.5, line.across_px / 8):
                line.events[
                    "with the camera" if abs(own - camera) < 0.4 * abs(camera) else "by itself" if own else "held"
                ] += 1

    def _judge(self, step: Step) -> None:
        """Asks the verifier about the lines that are due, all in one call."""
        due = []
        for line in self.lines:
            if self._wants_crop(line) and not line.is_hidden and not (line.has_ended and line.crops):
                box, height_px = step.after.fractions(line.box), step.after.bounds.height
                line.crops.append(verifier_crop(step.frames[-1].picture, box, line.height_px / height_px))
            waited = not line.arrival or step.now_s - line.arrival.now_s >= p.VERIFY_AFTER_S
            if (line.crops or line.arrival) and (
                waited or line.is_hidden or line.has_ended or len(line.crops) == p.MOST_CROPS
            ):
                due.append(line)
        crops = [crop for line in due for crop in line.crops]
        verdicts = iter(self._scorer.verify(crops) if crops else ())
        for line in due:
            line.verdicts, line.verified_score = [next(verdicts) for _ in line.crops], line.first_score
            line.crops = []
            if line.arrival and line.score >= self._threshold / 2:
                self._date(line, line.arrival)
            line.arrival = None
        for line in self.lines:
            is_new = not line.is_confirmed and not line.arrival and line.score >= self._threshold
            line.is_confirmed |= is_new
            if is_new or (line.is_confirmed and not line.is_hidden):
                line.weigh(self._threshold)

    def _wants_crop(self, line: Followed) -> bool:
        if line.is_confirmed or not self._scorer.model.has_verifier:
            return False
        return line.verified_score is None or log_odds(line.first_score) >= log_odds(line.verified_score) + p.CLEARER_BY

    def _date(self, line: Followed, arrival: Step) -> None:
        """Back through the looks in which its letters were already there, or else to the frame that brought them."""
        if arrival.before is arrival.after:
            line.events["there at the start"] += 1
            return
        view, is_still = line.first, not line.is_in_motion
        for look in reversed(self._looks) if is_still else ():
            if look.at < line.begin:
                earlier = arrival.compare(view, look)
                if earlier.has_changed or earlier.same_share < 0.7:
                    break
                line.begin = look.at
        if line.begin == arrival.after.at:
            line.begin = edge_of(view, arrival, True, is_still)
            line.events["came at a cut" if arrival.is_cut else "came"] += 1
