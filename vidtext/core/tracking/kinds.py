"""Names the kind of a piece of text. Motion and ticking are rules. The rest is weighed, as no one trait decides."""

import json
from collections.abc import Sequence
from importlib.resources import files

from vidtext.core.records.kinds import Kind
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.line import Followed
from vidtext.core.tracking.traits import Traits, main_line

# Log-odds for each trait, from `pipelines/broadcast/fit.py`: of scene text against overlaid, and among the still kinds.
WEIGHTS: dict[Kind, Traits] = json.loads(files("vidtext").joinpath("weights", "kinds.json").read_bytes())
STILL_KINDS: tuple[Kind, ...] = "subtitle", "caption", "logo", "clock"


def odds_of(kind: Kind, traits: Traits) -> float:
    return sum(weight * traits.get(name, 1) for name, weight in WEIGHTS[kind].items())


def kind_of(lines: Sequence[Followed], traits: Traits) -> Kind:
    main = main_line(lines)
    if odds_of("scene", traits) > 0:
        return "scene"
    if main.is_moving:
        speed = main.travel / main.moving_s / main.across_px
        across, up = abs(speed.real), abs(speed.imag)
        if across > p.SLOWEST_CRAWL and up < p.STRAIGHT_WITHIN * across:
            return "crawl"
        if up > p.SLOWEST_ROLL and across < p.STRAIGHT_WITHIN * up:
            return "roll"
        return "logo" if traits["stays throughout"] > 0.5 or traits["long"] > 0.5 else "caption"
    if traits["at a portrait's side"] > 0.5:  # only an app's mark is there, however it hops about and flickers
        return "logo"
    if any(line.is_ticking for line in lines):
        return "clock"
    # Logos and clocks can be left out as persistent, so nothing that looks like speech or a passing caption is one.
    is_short_lived = traits["came alone"] > 0.5 and traits["long"] < 1
    is_short_lived |= traits["left alone"] > 0.5 and not traits["long"]
    is_plain_to_read = traits["faint"] < 0.5 and (is_short_lived or traits["portrait and centred"] > 0.5)
    is_passing = is_plain_to_read or traits["centred and low"] * traits["wide"] > 0.5
    kind = max(STILL_KINDS[:2] if is_passing else STILL_KINDS, key=lambda kind: odds_of(kind, traits))
    if kind in ("subtitle", "caption") and main.duration_s > p.FIXTURE_FROM_S:
        return "logo" if traits["in a corner"] > 0.5 else "caption"
    return kind
