"""Names the kind of a piece of text, from its lines and the tracks that were in its place before."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vidtext.core.records.boxes import Box, enclosing
from vidtext.core.records.events import Sighting
from vidtext.core.records.kinds import Kind
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.line import Followed


class Traits(NamedTuple):
    """Lengths are fractions of the picture, but for `speed`, which is in line heights a second."""

    look: float  # the networks' log-odds that it is overlaid
    events: dict[str, float]  # of an average line
    ticks: int
    speed: complex
    is_moving: bool
    box: Box
    line_height: float  # of the short side
    length: float  # of its longest line, in line heights
    rows: int
    duration_s: float
    contrast: float
    predecessors: int  # subtitles in its place
    is_portrait: bool


def traits_of(lines: Sequence[Followed], earlier: Iterable[Sighting]) -> Traits:
    weights = [line.box.area * max(line.duration_s, 0.01) + 1e-6 for line in lines]
    shares, bounds = [weight / sum(weights) for weight in weights], lines[0].latest.look.bounds
    main, events = lines[weights.index(max(weights))], defaultdict[str, float](float)
    for line, share in zip(lines, shares, strict=True):
        for name, count in line.events.items():
            events[name] += count * share
    looks = [line.overlay_odds for line in lines]
    box = main.latest.look.fractions(enclosing(line.box for line in lines))
    line_height = main.across_px / bounds.height
    return Traits(
        look=sum(share * (1.5 if odds is None else odds) for share, odds in zip(shares, looks, strict=True)),
        events=events,
        ticks=max(line.events["ticked"] for line in lines),
        speed=main.travel / max(main.moving_s, 0.01) / main.across_px,
        is_moving=main.is_moving,
        box=box,
        line_height=main.across_px / min(bounds.width, bounds.height),
        length=max(max(line.box.width, line.box.height) / line.across_px for line in lines),
        rows=max(1, round(box.height / (1.25 * line_height))),
        duration_s=max(line.finish.time_s for line in lines) - min(line.begin.time_s for line in lines),
        contrast=main.contrast,
        predecessors=sum(is_in_place_of(seen, box, line_height) for seen in earlier),
        is_portrait=bounds.height > bounds.width,
    )


def is_in_place_of(seen: Sighting, box: Box, line_height: float) -> bool:
    level = min(abs(seen.box.y1 - box.y1), abs(seen.box.y0 - box.y0)) < 0.5 * line_height
    aligned = min(abs(seen.box.x0 - box.x0), abs(seen.box.x0 + seen.box.x1 - box.x0 - box.x1) / 2) < 0.02
    alike = 0.7 < seen.line_height / line_height < 1.4
    return seen.kind in ("subtitle", "caption") and seen.end - seen.start < 6 and level and aligned and alike


def overlay_odds(t: Traits) -> float:
    e = t.events
    return (
        max(-5, min(t.look, 5))
        + 2 * min(e["outlived a cut"], 2)
        + 1.2 * max(-5, min(e["held"] + e["by itself"] / 2 - e["with the camera"], 4))
        + (not t.is_moving) * (e["came"] + min(e["left"], 1))
        - 3 * t.is_moving * (e["unsteady"] > 1.5 + 0.5 * e["steady"])
    )


def kind_of(t: Traits) -> Kind:
    if overlay_odds(t) < 0:
        return "scene"
    if t.is_moving:
        across, up = abs(t.speed.real), abs(t.speed.imag)
        if across > 1.3 and up < 0.1 * across:
            return "crawl"
        if up > 0.5 and across < 0.1 * up:
            return "roll"
        return "logo" if t.events["there at the start"] or t.duration_s > 6 else "caption"
    if t.ticks >= p.TICKS_OF_A_CLOCK or (t.ticks and t.duration_s > 2 * p.TICK_S):
        return "clock"
    box = t.box
    off_centre, middle = abs(box.x0 + box.x1 - 1) / 2, (box.y0 + box.y1) / 2
    stays = t.events["there at the start"] > 0.5 and not t.events["left"] + t.events["left at a cut"]
    if (stays or t.duration_s > 12) and off_centre > 0.2 and box.width < 0.35 and abs(middle - 0.5) > 0.2:
        return "logo"
    if stays and t.contrast < 18 and t.rows <= 2:
        return "logo"
    in_place = (middle > 0.72 and t.line_height < 0.1) or t.predecessors >= 1
    return "subtitle" if in_place and t.rows <= 3 and t.duration_s < 8 and off_centre < 0.035 else "caption"
