"""What tells the kinds of text apart, as numbers near the range 0 to 1."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from vidtext.core.records.boxes import Box, enclosing
from vidtext.core.records.events import Sighting
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.step import View

Traits = dict[str, float]


def traits_of(lines: Sequence[Followed], earlier: Iterable[Sighting]) -> Traits:
    main, box = main_line(lines), enclosing(line.place for line in lines)
    return of_behaviour(lines, main) | of_layout(lines, main, box, earlier) | of_paint(main.best)


def weight_of(line: Followed) -> float:
    return line.box.area * line.duration_s + 1e-6


def main_line(lines: Sequence[Followed]) -> Followed:
    return max(lines, key=weight_of)


def ramp(value: float, zero_at: float, one_at: float) -> float:
    return min(max((value - zero_at) / (one_at - zero_at), 0), 1)


def of_behaviour(lines: Sequence[Followed], main: Followed) -> Traits:
    total, events = sum(map(weight_of, lines)), defaultdict[str, float](float)
    for line in lines:
        seen = {**line.events, "look": line.overlay_odds, f"came {line.came}": 1, f"left {line.left}": 1}
        for name, amount in seen.items():
            events[name] += amount * weight_of(line) / total
    duration_s = max(line.finish.time_s for line in lines) - min(line.begin.time_s for line in lines)
    against_camera = events["held"] + events["by itself"] / 2 - events["with the camera"]
    is_still = not main.is_moving
    return {
        "looks overlaid": 4 * ramp(events["look"], -4, 6) - 2,
        "outlived a cut": ramp(events["outlived a cut"], 0, 2),
        "defies the camera": ramp(against_camera, 0, 4),
        "moves with the camera": ramp(against_camera, 0, -3),
        "jitters": ramp(events["unsteady"] - 1 - events["steady"] / 2, 0, 3),
        "moves evenly": main.is_moving * ramp(events["steady"] / (events["steady"] + events["unsteady"] + 1), 0.5, 0.8),
        "never moved": float(not main.travel),
        "was there before": events["came before"],
        "came alone": is_still * events["came alone"],
        "left alone": is_still * events["left alone"],
        "came or left at a cut": (events["came at a cut"] + events["left at a cut"]) / 2,
        "stays throughout": events["came before"] * events["left None"],
        "brief": ramp(duration_s, 1, 0.3),
        "long": ramp(duration_s, 4, 10),
        "ticked": ramp(max(line.events["ticked"] for line in lines), 0, 2),
    }


def of_layout(lines: Sequence[Followed], main: Followed, box: Box, earlier: Iterable[Sighting]) -> Traits:
    bounds = main.latest.look.bounds
    line_height, size = main.across_px / bounds.height, main.across_px / min(bounds.width, bounds.height)
    off_centre, middle = abs(box.x0 + box.x1 - 1) / 2, (box.y0 + box.y1) / 2
    from_side, from_end = min(box.x0, 1 - box.x1), min(box.y0, 1 - box.y1)
    extent = enclosing(line.box for line in lines)
    rows = (extent.width if main.is_column else extent.height) / (1.25 * main.across_px)
    return {
        "centred": ramp(off_centre, 0.05, 0.015),
        "aside": ramp(off_centre, 0.1, 0.33),
        "on the right": ramp(box.x0, 0.5, 0.7),
        "in a corner": ramp(from_side, 0.2, 0.08) * ramp(from_end, 0.25, 0.1) * ramp(box.width, 0.5, 0.25),
        "high": ramp(middle, 0.35, 0.15),
        "low": ramp(middle, 0.55, 0.8),
        "at the foot": ramp(box.y1, 0.85, 0.92),
        "centred and low": ramp(off_centre, 0.05, 0.015) * ramp(middle, 0.55, 0.8),
        "portrait and centred": (bounds.height > bounds.width) * ramp(off_centre, 0.05, 0.015),
        "at a portrait's side": (bounds.height > bounds.width)
        * ramp(from_side, 0.07, 0.04)
        * ramp(box.width, 0.5, 0.4),
        "wide": ramp(box.width, 0.2, 0.6),
        "small": ramp(size, 0.05, 0.025),
        "large": ramp(size, 0.07, 0.14),
        "a column": main.is_column * ramp(main.length, 2.5, 5),
        "many rows": ramp(rows, 2, 4),
        "rows of unlike size": ramp(main.across_px / min(line.across_px for line in lines), 1.2, 1.8),
        "follows others": ramp(sum(is_in_place_of(seen, box, line_height) for seen in earlier), 0, 2),
    }


def is_in_place_of(seen: Sighting, box: Box, line_height: float) -> bool:
    is_level = min(abs(seen.box.y1 - box.y1), abs(seen.box.y0 - box.y0)) < 0.5 * line_height
    is_aligned = min(abs(seen.box.x0 - box.x0), abs(seen.box.x0 + seen.box.x1 - box.x0 - box.x1) / 2) < 0.02
    is_alike = 0.7 < seen.line_height / line_height < 1.4 and seen.end - seen.start < 6
    return seen.kind in ("subtitle", "caption") and is_level and is_aligned and is_alike


def of_paint(view: View) -> Traits:
    patch = view.patch.swapaxes(0, 1)[:, ::3] if view.is_column else view.patch[:, ::3]
    rim, grey = patch[[0, 1, -2, -1]].reshape(-1, 3), np.sort(patch[..., 1], axis=None, kind="stable")
    ground, (dark, light) = rim.mean(axis=0), grey[[len(grey) // 30, -len(grey) // 30]].tolist()
    is_plain = ramp(float(np.abs(rim - ground).mean()), 18, 6)
    return {
        "faint": ramp(light - dark, 130, 50),
        "bright": ramp(light, 170, 230),
        "dark on light": ramp(float(2 * ground.mean()) - dark - light, 20, 90),
        "on a plain ground": is_plain,
        "on a coloured band": is_plain * ramp(float(np.ptp(ground)), 25, 70),
    }
