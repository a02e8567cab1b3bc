"""Lines belong together if they are near, come together, move together, and are both overlaid or both in the scene."""

import math

from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.group import Group
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.traits import main_line


def belongs(alone: Group, group: Group) -> bool:
    """Of a group of one new line."""
    [line] = alone.lines
    if group.flows:
        return joins_flow(line, group)
    near = [o for o in group.lines if o.finish.time_s > line.begin.time_s + TIME_SLACK_S and are_neighbours(line, o)]
    if not (near := [other for other in near if move_alike(line, other)]):
        return False
    if line.length < p.SHORT_LINE and is_scrap(alone, group):
        return True
    if (alone.kind == "scene") != (group.kind == "scene") and are_of_two_origins(line, near[0]):
        return False
    if (group.kind == "scene" or group.persistent) and (line.came != "alone" or line.is_in_motion):
        return True  # their rows are noticed at any time
    may_build = group.kind != "scene" or alone.kind == "scene"  # a title is no late row of the sign behind it
    is_building = may_build and any(
        abs(line.begin.time_s - o.begin.time_s) <= p.STAGGER_S and not o.is_hidden for o in near
    )
    return abs(line.begin.time_s - group.begin.time_s) <= p.TOGETHER_S or (
        is_building and line.came != "before" != near[0].came
    )


def came_at_once(a: Followed, b: Followed) -> bool:
    return a.came == b.came != "before" and abs(a.begin.time_s - b.begin.time_s) <= p.TOGETHER_S


def are_of_two_origins(a: Followed, b: Followed) -> bool:
    is_one_graphic = a.came == "alone" and came_at_once(a, b)
    return not is_one_graphic and abs(a.overlay_odds - b.overlay_odds) > p.ORIGINS_APART


def is_scrap(part: Group, whole: Group) -> bool:
    return part.area < p.SCRAP_SHARE * whole.area


def joins_flow(line: Followed, flow: Group) -> bool:
    """What has barely come into view, or soon left it, may not have been seen to move."""
    main = main_line(flow.lines)
    if flow.kind == "crawl" and abs(line.box.y0 + line.box.y1 - main.box.y0 - main.box.y1) > 1.5 * main.box.height:
        return False
    is_paused = sum(1 if other.is_in_motion else -1 for other in flow.lines if not other.is_hidden) < 0
    is_in_column = (
        line.box.x0 < main.box.x1
        and main.box.x0 < line.box.x1
        and line.height_px < 1.5 * max(o.height_px for o in flow.lines)
    )
    if flow.kind == "roll" and is_in_column and (line.moving_s or is_paused):
        return True
    if not line.moving_s:
        return (line.has_ended or line.is_hidden) and line.duration_s < p.MOTION_KNOWN_S
    return any(move_alike(line, other) for other in flow.lines)


def are_neighbours(first: Followed, second: Followed) -> bool:
    """Words of one size on one level, or rows that line up at an end or in the middle, or that nearly touch."""
    short, long = sorted((first, second), key=lambda line: line.box.area)
    a, b = (short.box.transposed(), long.box.transposed()) if long.is_column else (short.box, long.box)
    small, large = sorted((first.across_px, second.across_px))
    along, across = max(a.x0 - b.x1, b.x0 - a.x1), max(a.y0 - b.y1, b.y0 - a.y1)
    if a.overlap(b) > 0.5:
        return True
    if across < -0.5 * small:
        is_level = max(abs(a.y0 - b.y0), abs(a.y1 - b.y1)) < 0.35 * large
        return along < p.WORD_GAP * large and (is_level or max(a.width, a.height) < p.SHORT_LINE / 2 * long.across_px)
    askew = min(abs(a.x0 - b.x0), abs(a.x1 - b.x1), abs(a.x0 + a.x1 - b.x0 - b.x1) / 2)
    is_tucked_in = across < 0.3 * small and b.x0 - small < a.x0 and a.x1 < b.x1 + small
    gap = p.LIST_GAP if came_at_once(first, second) and not first.is_scenery else p.ROW_GAP
    is_close = across < gap * math.sqrt(small * large) and large < 3 * small
    return is_close and (is_tucked_in or askew < p.ALIGNED_WITHIN * large)


def move_alike(a: Followed, b: Followed) -> bool:
    """Just now, as on a page that is scrolled by fits, or on the whole."""
    first, second = (line.travel / line.moving_s if line.is_moving or line.is_in_motion else 0 for line in (a, b))
    return (a.is_in_motion and are_alike(a.velocity, b.velocity)) or are_alike(first, second)


def are_alike(first: complex, second: complex) -> bool:
    return abs(first - second) <= 1.5 * p.STEADY_WITHIN * max(abs(first), abs(second)) + p.STILL_BELOW_PX_PER_S
