"""Captions, logos, clocks, crawls and rolls."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache

import numpy as np

from pipelines.broadcast.art import (
    BLACK,
    BRIGHT,
    DARK,
    WHITE,
    YELLOW,
    Art,
    Style,
    beside,
    collage,
    emblem,
    on_plate,
    plate,
    stack,
    write,
)  # fmt: skip
from pipelines.broadcast.layers import Pose, Stage
from pipelines.broadcast.words import find_font

EFFECTS = ("cut", "fade", "fade", "wipe", "slide")


def corner(stage: Stage, art: Art, frames: range) -> Pose | None:
    """A free corner, more often an upper one."""
    for _ in range(8):
        side, low = stage.rng.randint(0, 1), stage.chance(0.25)
        x, y = abs(side - stage.rng.uniform(0.015, 0.07)), abs(low - stage.rng.uniform(0.02, 0.09))
        if stage.is_free(pose := stage.pin(art, x, y, (side, low)), frames):
            return pose
    return None


def some_style(stage: Stage, size_px: float, latin: bool = False) -> Style:
    font = (stage.english if latin else stage.language).font(bold=0.7)
    edge = stage.rng.choice(["bare", "shadowed", "shadowed", "boxed", "boxed", "outlined"])
    if edge == "boxed":
        colour, backing = (BLACK, WHITE) if stage.chance(0.35) else (WHITE, stage.rng.choice(DARK))
        return Style(font, size_px, colour, edge, backing, stage.rng.choice([1, 1, 0.75]))
    return Style(font, size_px, stage.rng.choice(BRIGHT) if stage.chance(0.2) else WHITE, edge)


def lower_third(stage: Stage) -> None:
    style, how = some_style(stage, stage.px(0.05, 0.08)), stage.transition(*EFFECTS)
    side = stage.rng.choice([0, 0, 0, 0.5, 1])
    x, y = 0.06 + 0.88 * side, stage.rng.uniform(0.72, 0.93)
    for frames in stage.turns((2.2, 6), (1.5, 6)):
        rows = [write(stage.language.name(), style, 0.7 * stage.width)]
        rows += [write(stage.language.role(), style.scaled(0.68), 0.7 * stage.width)] * stage.chance(0.8)
        art = stack(rows, side)
        if style.edge == "boxed" and stage.chance(0.6):
            art = on_plate(art, style.backing, style.size_px / 4, style.backing_opacity)
        for pose in (stage.pin(art, x, y, (side, 1)), stage.pin(art, x, 0.7, (side, 1))):
            if stage.is_free(pose, frames):
                stage.add("caption", ["lower-third", style.edge, stage.language.script], frames, pose, **how)
                break


def headlines(stage: Stage, bottom_px: int) -> None:
    """On a band that stays while they change."""
    colour, backing = (BLACK, WHITE) if stage.chance(0.5) else (WHITE, stage.rng.choice(DARK))
    style, rows = Style(stage.language.font(bold=0.9), stage.px(0.05, 0.075), colour), stage.rng.choice([1, 1, 2])
    left = round(stage.width * stage.rng.choice([0, 0.05, 0.14]))
    band = plate(stage.width - 1.4 * left, (1.3 * rows + 0.2) * style.size_px, backing, stage.rng.uniform(0.85, 1))
    top, how = bottom_px - band.size[1], stage.transition("cut", "cut", "fade", "wipe")
    stage.add(None, [], stage.whole, Pose(band, left, top))
    align, case = stage.rng.choice([0, 0, 0.5]), stage.rng.choice([str.upper, str.upper, str])
    for frames in [stage.whole] if stage.chance(0.45) else stage.turns((2.5, 6), (0.1, 0.4), gapless=0.6):
        texts = [case(stage.language.phrase(stage.rng.randint(22, 38))) for _ in range(rows)]
        art = stack([write(text, style, band.size[0] - 8) for text in texts], align)
        pose = Pose(art, left + 4 + round(align * (band.size[0] - 8 - art.size[0])), top + 2)
        stage.add(
            "caption", ["headline", stage.language.script], frames, pose, **({} if frames == stage.whole else how)
        )


def titles(stage: Stage) -> None:
    style, how = some_style(stage, stage.px(0.06, 0.14)), stage.transition(*EFFECTS, "fade")
    growth = stage.rng.uniform(0.015, 0.05) / stage.fps * stage.chance(0.3)
    for frames in stage.turns((1.6, 4.5), (0.3, 2.5), gapless=0.15):
        case = stage.rng.choice([str.upper, str.title])
        texts = [case(stage.language.phrase(stage.rng.randint(6, 20))) for _ in range(stage.rng.randint(1, 3))]
        art = stack([write(text, style.scaled(0.7 if n else 1), 0.7 * stage.width) for n, text in enumerate(texts)])
        pose = stage.pin(art, stage.rng.choice([0.5, 0.5, 0.3, 0.7]), stage.rng.uniform(0.25, 0.7))
        if stage.is_free(pose, frames):
            tags = ["zooming-title" if growth else "title", style.edge, stage.language.script]
            stage.add("caption", tags, frames, zooming(pose, frames.start, growth), **how)


def zooming(pose: Pose, first: int, growth_per_frame: float) -> Callable[[int], Pose]:
    def at(number: int) -> Pose:
        grown = growth_per_frame * (number - first)
        return Pose(pose.art, *(pose[1:3] - grown * pose.art.size / 2), 1 + grown)

    return at


def slides(stage: Stage, colour: tuple[int, int, int]) -> None:
    """A heading and a list, or a slate's two columns. A row that comes later than the others is its own item."""
    style, language = Style(stage.language.font(bold=0.3), stage.px(0.045, 0.065), colour), stage.language
    form = stage.rng.choice(["slide", "slide", "built-list", "slate"])
    how = stage.transition("cut", "cut", "fade")
    for frames in [stage.whole] if stage.chance(0.3) else stage.turns((3, 7), (0, 0)):
        count, tags, widest_px = stage.rng.randint(2, 5), [form, language.script], 0.8 * stage.width
        if form == "slate":
            rows = [paired(language.phrase(6), language.name(), style, widest_px) for _ in range(count + 1)]
        else:
            rows = [write(language.phrase(18), style.scaled(1.35), widest_px)]
            rows += [write(language.phrase(stage.rng.randint(14, 40)), style, widest_px) for _ in range(count)]
        pose = stage.pin(stack(rows, 0, style.size_px / 5), 0.1, 0.18, (0, 0))
        if form != "built-list":
            stage.add("caption", tags, frames, pose, **how)
            continue
        top = pose.y
        for row, start in zip(rows, frames[: -round(stage.fps) : stage.frames(0.9, 1.4)], strict=False):
            stage.add("caption", tags, range(start, frames.stop), Pose(row, pose.x, top), **how)
            top += row.size[1] + round(style.size_px / 3)


def paired(left: str, right: str, style: Style, width_px: float) -> Art:
    """Two columns that meet in the middle."""
    first, second = (write(text, style, 0.47 * width_px) for text in (left, right))
    art = collage([(first, 0.48 * width_px - first.size[0], 0), (second, 0.52 * width_px, 0)])
    return replace(art, rows=(f"{left} {right}",))


def label(stage: Stage) -> None:
    """A place, a step or a source, in a corner for a while."""
    art = write(stage.language.phrase(stage.rng.randint(6, 18)), some_style(stage, stage.px(0.04, 0.06)))
    frames = stage.turns((2, 5), (0, 0))[-1 if stage.length > 9 * stage.fps else 0]
    if len(frames) > 1.2 * stage.fps and (pose := corner(stage, art, frames)):
        stage.add("caption", ["corner-label", stage.language.script], frames, pose, **stage.transition(*EFFECTS))


def station(stage: Stage) -> str:
    initials = "".join(stage.rng.sample("ABCDEFGHKMNRSTVWZ", stage.rng.randint(2, 3)))
    return stage.rng.choice([initials, f"{initials} {stage.rng.randint(1, 24)}", f"{initials}TV", f"{initials} NEWS"])


def bug(stage: Stage) -> None:
    rng, form = stage.rng, stage.rng.choice(["bug", "bug", "bug", "url", "handle"])
    translucent = stage.chance(0.55)
    if form == "bug":
        native = stage.language.is_square and stage.chance(0.7)
        style = some_style(stage, stage.px(0.045, 0.085), latin=not native)
        style = replace(style, colour=WHITE, edge="bare") if translucent else style
        art = write(stage.language.phrase(10)[:4].strip() if native else station(stage), style)
        if stage.chance(0.25):
            below = replace(style, font=stage.english.font()).scaled(0.55)
            art = stack([art, write(rng.choice(["HD", "LIVE", "SPORT", "CHANNEL"]), below)])
        if stage.chance(0.55):
            art = beside([emblem(rng, 1.4 * style.size_px, WHITE if translucent else rng.choice(BRIGHT)), art])
    else:
        name = stage.english.brand().lower()
        text = (
            rng.choice([f"www.{name}.example", f"{name}.example"]) if form == "url" else f"@{name}_{rng.randint(1, 99)}"
        )
        art = write(text, Style(stage.english.font(), stage.px(0.035, 0.06), edge=rng.choice(["bare", "shadowed"])))
    if pose := corner(stage, art, stage.whole):
        tags = [form, "translucent" if translucent else "opaque"]
        stage.add("logo", tags, stage.whole, pose, opacity=rng.uniform(0.45, 0.8) if translucent else 1)


def watermark(stage: Stage) -> None:
    """Large in the middle, or small and drifting to and fro."""
    drifts = stage.chance(0.5)
    style = Style(stage.english.font(bold=0.8), stage.px(0.045, 0.07) if drifts else stage.px(0.11, 0.2))
    style = replace(style, edge=stage.rng.choice(["bare", "shadowed"]))
    text = stage.english.brand() + stage.rng.choice(["stock", " Media", "Films", ""])
    pose = stage.pin(write(text, style, 0.7 * stage.width), 0.5, stage.rng.uniform(0.42, 0.6))
    room = np.array([stage.width, 0.7 * stage.height]) - pose.art.size
    speed = np.array([stage.px(0.03, 0.15), stage.px(-0.07, 0.07)]) / float(stage.fps)
    origin = room * (2 * stage.rng.random(), stage.rng.random())

    def drifting(number: int) -> Pose:
        x, y = np.abs((origin + speed * number) % (2 * room) - room)
        return Pose(pose.art, x, y + 0.1 * stage.height)

    tags, opacity = ["drifting" if drifts else "central", "translucent"], stage.rng.uniform(0.35, 0.7)
    stage.add("logo", tags, stage.whole, drifting if drifts else pose, opacity=opacity)


def reading(stage: Stage, form: str, style: Style) -> Callable[[int], Art]:
    """A clock's face in each frame."""
    rng = stage.rng
    began = datetime(2012, 1, 1) + timedelta(seconds=rng.uniform(0, 4e8))
    dated = rng.choice(["%Y-%m-%d %H:%M:%S", "%m-%d-%Y %a %H:%M:%S", "%d/%m/%Y %I:%M:%S %p"])
    home, away = (stage.english.brand()[:3].upper() for _ in range(2))
    goals, scored_at = rng.randint(0, 3), rng.randrange(2 * stage.length)
    draw = lru_cache(1)(lambda text: write(text, style))

    def face(number: int) -> Art:
        now = began + timedelta(seconds=float(number / stage.fps))
        score = f"{home}  {goals + (number > scored_at)} - 1  {away}"
        faces = {
            "minutes": f"{now:%H:%M}",
            "seconds": f"{now:%H:%M:%S}",
            "date-and-time": now.strftime(dated),
            "timecode": f"{now:%H:%M:%S}:{int(now.microsecond * stage.fps / 10**6):02}",
            "score": score,
            "score-and-time": f"{score}   {now:%M:%S}",
        }
        return draw(faces[form])

    return face


def clock(stage: Stage, *forms: str) -> None:
    form = stage.rng.choice(forms)
    style = some_style(stage, stage.px(0.038, 0.06), latin=True)
    if form in ("timecode", "date-and-time"):
        family = stage.rng.choice(["DejaVu Sans Mono", "Liberation Mono"])
        style = Style(find_font(family, "bold"), style.size_px, edge=stage.rng.choice(["bare", "outlined", "boxed"]))
    elif "score" in form:
        style = replace(style, colour=WHITE, edge="boxed", backing=stage.rng.choice(DARK))
    face = reading(stage, form, style)
    centred = stage.pin(face(0), 0.5, stage.rng.choice([0.08, 0.92]))
    pose = (
        centred if form == "timecode" and stage.is_free(centred, stage.whole) else corner(stage, face(0), stage.whole)
    )
    if pose:
        stage.add("clock", [form], stage.whole, lambda number: pose._replace(art=face(number)))


def crawl(stage: Stage) -> int:
    """Along the foot of the picture, perhaps running up to a clock, a logo or a label. Returns its top."""
    rng, language = stage.rng, stage.language
    colour, backing = (BLACK, rng.choice([WHITE, YELLOW])) if stage.chance(0.3) else (WHITE, rng.choice(DARK))
    style = Style(language.font(), stage.px(0.038, 0.058), colour, "shadowed" if colour == WHITE else "bare")
    band = plate(stage.width, 1.3 * style.size_px, backing, rng.choice([1, 1, 0.6] + [0] * (colour == WHITE)))
    top, left = stage.height - band.size[1] - round(stage.px(0, 0.05)), 0
    stage.add(None, [], stage.whole, Pose(band, 0, top))
    neighbour = rng.choice([None, "clock", "clock", "logo", "caption"])
    if neighbour:
        boxed = Style(stage.english.font(bold=1), style.size_px, WHITE, "boxed", rng.choice(DARK))
        form = rng.choice(["minutes", "seconds"])
        still = write(station(stage) if neighbour == "logo" else rng.choice(["BREAKING", "LATEST", "WEATHER"]), boxed)
        face = reading(stage, form, boxed) if neighbour == "clock" else lambda _: still
        tags = ["beside-crawl"] + [form] * (neighbour == "clock")
        stage.add(neighbour, tags, stage.whole, lambda number: Pose(face(number), 0, top))
        left = face(0).size[0]
    pace = rng.choice(["slow", "medium", "medium", "fast"])
    speed = {"slow": 0.06, "medium": 0.12, "fast": 0.22}[pace] * rng.uniform(0.8, 1.25) * stage.width / stage.fps
    gap_px = style.size_px * rng.choice([1, 2, 4, 9])
    start_px = stage.width if stage.chance(0.2) else -stage.px(0, 0.3)
    items: list[Art] = []
    while sum(item.size[0] + gap_px for item in items) < stage.width - start_px + speed * stage.length:
        items.append(write(language.phrase(rng.randint(25, 60)), style))
    strip = beside(items[::-1] if language.runs_leftward else items, gap_px)

    def moving(number: int) -> Pose:
        x = start_px - speed * number
        return Pose(strip, stage.width - strip.size[0] - x if language.runs_leftward else x, top)

    tags = [f"{pace}-crawl", language.script] + ["wide-gaps"] * (gap_px > 3 * style.size_px)
    stage.add("crawl", tags, stage.whole, moving, window=(left, 0, stage.width, stage.height))
    return top


def roll(stage: Stage) -> None:
    language, two_columns = stage.language, stage.chance(0.5)
    style = Style(language.font(bold=0.3), stage.px(0.038, 0.06), edge="shadowed")
    speed = stage.rng.uniform(0.07, 0.25) * stage.height / stage.fps
    start_px, width_px = stage.height * stage.rng.choice([1, 0.6, 0]), 0.85 * stage.width
    blocks: list[Art] = []
    gap_px, spacing_px = style.size_px * stage.rng.uniform(1, 3), style.size_px * stage.rng.uniform(0, 0.4)
    while sum(block.size[1] + gap_px for block in blocks) < stage.height - start_px + speed * stage.length:
        names = [language.name() for _ in range(stage.rng.randint(1, 5))]
        if two_columns:
            rows = [paired(language.role(), name, style, width_px) for name in names]
        else:
            rows = [write(language.role(), style.scaled(0.8), width_px), *(write(n, style, width_px) for n in names)]
        blocks.append(stack(rows, 0 if two_columns else 0.5, spacing_px))
    page = stack(blocks, 0 if two_columns else 0.5, gap_px)
    x = round((stage.width - (width_px if two_columns else page.size[0])) / 2)
    tags = ["two-columns" if two_columns else "one-column", language.script]
    stage.add("roll", tags, stage.whole, lambda number: Pose(page, x, start_px - speed * number))
