"""Shares out a look's detected lines among the followed ones. What is left over starts new ones."""

from vidtext.core.records.boxes import Box, enclosing
from vidtext.core.records.scoring import Line
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.comparer import length
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.matching import is_typing
from vidtext.core.tracking.step import Step, View

OWN_OVERLAP = 0.4
TALLER_FROM = 1.7  # a detection that is this much taller than a line holds another row
LEAST_PIECE = 0.6


def claim_whole(line: Followed, free: list[Line], step: Step) -> None:
    """A line in motion takes its extent from the detector, since it may be coming into view, or growing."""
    own = [found for found in free if found.box.overlap(line.box) > OWN_OVERLAP]
    if own:
        free[:] = [found for found in free if found.box.overlap(line.box) <= OWN_OVERLAP]
        line.detect(max(own, key=lambda found: found.score), step)
        line.set_box(enclosing(found.box for found in own))
    elif (inside := line.box.within(step.after.bounds)).area:
        line.set_box(inside)


def claim_part(line: Followed, free: list[Line], others: list[Box], step: Step) -> bool:
    """A still line takes only its own letters, and never its neighbour. False if it has become another text."""
    own = [found for found in free if found.box.overlap(line.box) > OWN_OVERLAP]
    if not own:
        return True
    extent, left_over, has_grown = enclosing(found.box for found in own), [], False
    for piece, rest, is_in_row in beyond(extent, line.box, line.is_column):
        news = "theirs" if any(piece.overlap(other) > 0.5 for other in others) else what_is(piece, line, step)
        if news == "gained" and is_in_row and not (line.is_fixture or line.kind == "scene"):
            if not (is_typing(line, step) or step.is_cut):
                return False
            has_grown = True
        elif news != "old":
            extent = extent.within(rest)
            left_over.append(own[0]._replace(box=piece))
    free[:] = [found for found in free if found.box.overlap(line.box) <= OWN_OVERLAP] + left_over
    line.detect(max(own, key=lambda found: found.score), step)
    if has_grown:
        line.set_box(extent)
        line.rewrite(step)
    elif extent.area:
        line.take_box(extent)
        if line.box.iou(line.anchor.box) < 0.8:
            line.anchor = View(line.anchor.look, line.box, line.is_column)
    return True


def beyond(extent: Box, box: Box, is_column: bool) -> list[tuple[Box, Box, bool]]:
    """Each piece of `extent` beside `box`, the extent without it, and whether it carries the line on."""
    across = box.width if is_column else box.height
    in_row = (extent.width if is_column else extent.height) < TALLER_FROM * across
    if in_row == is_column:
        cuts = [
            (extent._replace(y1=box.y0), extent._replace(y0=box.y0)),
            (extent._replace(y0=box.y1), extent._replace(y1=box.y1)),
        ]
    else:
        cuts = [
            (extent._replace(x1=box.x0), extent._replace(x0=box.x0)),
            (extent._replace(x0=box.x1), extent._replace(x1=box.x1)),
        ]
    return [(piece, rest, in_row) for piece, rest in cuts if min(piece.width, piece.height) >= LEAST_PIECE * across]


def what_is(piece: Box, line: Followed, step: Step) -> str:
    """`old` if the detector has only now noticed it, or it is nothing."""
    view = View(line.anchor.look, piece, line.is_column)
    if step.is_calm(view):
        return "old"
    change = step.compare(view)
    gained, replaced = length(change.gained), length(change.replaced)
    if gained + replaced < max(0.7 * p.GROWN_FROM, length(change.same)):
        return "old"
    return "gained" if gained > replaced else "replaced"
