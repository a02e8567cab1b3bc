"""Shares out a look's detected lines among the followed ones. What is left over starts new ones."""

from typing import Literal, NamedTuple

from vidtext.core.records.boxes import Box, enclosing
from vidtext.core.records.scoring import Line
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.comparer import length
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.step import Step, View
from vidtext.core.verifying import log_odds, revised


class Piece(NamedTuple):
    """Of a detection, beside a line. `rest` is the detection without it."""

    box: Box
    rest: Box
    side: Literal["before", "after", "other row"]


def claim_whole(line: Followed, free: list[Line], step: Step) -> None:
    """A line in motion takes its extent from the detector, since it may be coming into view, or growing."""
    if own := take_over(line.box, free):
        line.detect(max(own, key=lambda found: found.score), step)
        line.set_box(enclosing(found.box for found in own))
    else:  # the end of a crawl passes under a label, and not over it
        may_crawl = line.kind in (None, "crawl") and not line.is_scenery
        inside = line.box.within(
            line.latest.box if may_crawl and abs(line.velocity.imag) < p.STILL_BELOW_PX_PER_S else step.after.bounds
        )
        line.set_box(inside if inside.area else line.latest.box)


def claim_part(line: Followed, free: list[Line], others: list[Box], step: Step) -> bool:
    """A still line takes only its own letters, and never its neighbour. False if it has become another text."""
    if not (own := take_over(line.box, free)):
        return True
    best, extent, has_grown = max(own, key=lambda found: found.score), enclosing(found.box for found in own), False
    for piece in pieces_beside(line, extent):
        news = "theirs" if any(piece.box.overlap(other) > 0.5 for other in others) else news_in(piece.box, line, step)
        if news == "gained" and piece.side != "other row" and line.is_typing(step) and not line.is_fixture:
            if not may_grow(line, piece, step):
                free += own
                return False
            has_grown = True
        elif news != "old":
            extent = extent.within(piece.rest)
            if news != "nothing":
                free.append(best._replace(box=piece.box))
    line.detect(best, step)
    if has_grown:
        line.set_box(extent)
        line.rewrite(step)
    elif extent.area and not any(extent.overlap(other) > p.OWN_OVERLAP for other in others):
        line.vote_for(extent)
    return True


def claim_clutter(line: Followed, free: list[Line], step: Step, threshold: float) -> bool:
    """False once it has long been gone, or is so much clearer that it should be looked at afresh."""
    found = next((f for f in free if f.box.iou(line.box) >= p.CLUTTER_IOU), None)
    if step.is_cut or not found:
        return not step.is_cut and step.now_s - line.detected_s < p.CLUTTER_KEPT_S
    is_clearer = log_odds(found.score) >= log_odds(line.first_score) + p.CLEARER_BY
    if is_clearer or revised(found.score, line.verdicts) >= threshold:
        return False
    free[:] = [other for other in free if other is not found]
    line.set_box(found.box)
    line.detected_s = step.now_s
    return True


def take_over(box: Box, free: list[Line]) -> list[Line]:
    own = [found for found in free if found.box.overlap(box) > p.OWN_OVERLAP]
    if own:
        free[:] = [found for found in free if all(found is not mine for mine in own)]
    return own


def pieces_beside(line: Followed, extent: Box) -> list[Piece]:
    box, whole = (line.box.transposed(), extent.transposed()) if line.is_column else (line.box, extent)
    if whole.height < p.TALLER_FROM * box.height:
        pieces = [
            Piece(whole._replace(x1=box.x0), whole._replace(x0=box.x0), "before"),
            Piece(whole._replace(x0=box.x1), whole._replace(x1=box.x1), "after"),
        ]
    else:
        pieces = [
            Piece(whole._replace(y1=box.y0), whole._replace(y0=box.y0), "other row"),
            Piece(whole._replace(y0=box.y1), whole._replace(y1=box.y1), "other row"),
        ]
    pieces = [piece for piece in pieces if min(piece.box.width, piece.box.height) >= p.GROWN_FROM * box.height]
    return [Piece(a.transposed(), b.transposed(), side) for a, b, side in pieces] if line.is_column else pieces


def news_in(piece: Box, line: Followed, step: Step) -> Literal["old", "nothing", "gained", "replaced"]:
    """`old` if it was there all along, and the detector has only now noticed it."""
    view = View(line.anchor.look, piece, line.is_column)
    if step.is_calm(view):
        return "old"
    change = step.compare(view)
    gained, replaced = length(change.gained), length(change.replaced)
    if length(change.same) > gained + replaced:
        return "old"
    if gained + replaced < p.INKED_SHARE * change.length:
        return "nothing"
    return "gained" if gained > replaced else "replaced"


def may_grow(line: Followed, piece: Piece, step: Step) -> bool:
    """Clutter must not lend its start to the text that comes up beside it, and "A" does not grow into "CAT"."""
    if piece.side == "before" and line.length < p.SHORT_LINE:
        return False
    return line.is_confirmed or length(step.compare(line.anchor).same) >= p.GROWN_FROM


def carry_on(added: Followed, lines: list[Followed], step: Step) -> None:
    """Words that are added to a line after a pause make a new text of both."""
    for line in lines:
        if added.follows(line) and added.begin.time_s - line.changed_s > p.TYPING_START_S / 2:
            line.finish, line.has_ended = added.begin, True
            added.set_box(enclosing([line.box, added.box]))
            added.rewrite(step)
