"""What motion says of a line's origin: overlaid text holds still, or moves by itself, while the picture moves."""

from dataclasses import replace

from vidtext.core.records.looks import Look
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.motion import Shift
from vidtext.core.tracking.step import Step


class Witness:
    """Compares looks that are a stride apart, even if every frame is scored, since a camera moves little in one."""

    def __init__(self) -> None:
        self.look: Look | None = None
        self._travels: dict[Followed, Shift] = {}

    def watch(self, lines: list[Followed], step: Step) -> None:
        if self.look:
            if step.now_s - self.look.at.time_s < p.VERIFY_AFTER_S:
                return
            step = step if step.before is self.look else replace(step, before=self.look)
        shown = [line for line in lines if line.latest.look is step.after and line.duration_s <= p.ORIGIN_KNOWN_S]
        for line in shown:
            if line in self._travels and not line.is_by_place and step.change_levels >= 1:
                note(line, line.travel - self._travels[line], step)
        self.look, self._travels = step.after, {line: line.travel for line in shown}


def note(line: Followed, own: Shift, step: Step) -> None:
    if step.is_cut:
        line.events["outlived a cut"] += not own
    elif (line.is_in_motion or abs(line.overlay_odds) < p.SURE_ODDS) and step.camera:
        camera = step.camera.shift_of(line.box)
        if max(abs(camera), abs(own)) >= max(p.PLAIN_SHIFT_PX, line.across_px / 8):
            is_carried = abs(own - camera) < 0.4 * abs(camera)
            line.events["with the camera" if is_carried else "by itself" if own else "held"] += 1
