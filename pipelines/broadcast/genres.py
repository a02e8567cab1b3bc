"""What each kind of programme shows. Each function fills a stage with graphics, and returns the shots under them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pipelines.broadcast import shots
from pipelines.broadcast.art import BLACK, DARK, WHITE
from pipelines.broadcast.graphics import (
    bug,
    clock,
    crawl,
    headlines,
    label,
    lower_third,
    roll,
    slides,
    titles,
    watermark,
)
from pipelines.broadcast.layers import Stage
from pipelines.broadcast.shots import Shot
from pipelines.broadcast.subtitles import subtitles


def maybe(stage: Stage, odds: float, graphic: Callable[..., object], *arguments: object) -> None:
    if stage.chance(odds):
        graphic(stage, *arguments)


def film(stage: Stage, footage: Sequence[Path]) -> list[Shot]:
    cut = shots.film(stage, footage, (1.5, 7), signs=0.1)
    if cut[0].move in ("still", "shake") and stage.chance(0.12):
        shots.hang_signs(stage, cut[0], [(0.5, stage.rng.uniform(0.72, 0.8))], "behind-subtitle")
        subtitles(stage, "plain", 0.9)
    else:
        stage.letterbox_px = round(0.125 * stage.height) * stage.chance(0.35)
        subtitles(stage)
    maybe(stage, 0.5, bug)
    maybe(stage, 0.12, lower_third)
    maybe(stage, 0.1, label)
    maybe(stage, 0.15, clock, "timecode", "timecode", "seconds")
    return cut


def news(stage: Stage, footage: Sequence[Path]) -> list[Shot]:
    cut = shots.film(stage, footage, (2, 8))
    foot_px = crawl(stage) if stage.chance(0.75) else round(0.93 * stage.height)
    if stage.chance(0.65):
        headlines(stage, foot_px - stage.rng.choice([0, 2, 6]))
    elif stage.chance(0.6):
        subtitles(stage, "plain", foot_px / stage.height - 0.02)
    maybe(stage, 0.4, lower_third)
    maybe(stage, 0.85, bug)
    maybe(stage, 0.3, clock, "minutes", "seconds")
    maybe(stage, 0.3, label)
    return cut


def sport(stage: Stage, footage: Sequence[Path]) -> list[Shot]:
    cut = shots.stadium(stage, footage) if stage.chance(0.25) else shots.film(stage, footage, (2, 8), signs=0.5)
    clock(stage, "score", "score-and-time", "score-and-time")
    maybe(stage, 0.8, bug)
    maybe(stage, 0.3, lower_third)
    return cut


def advert(stage: Stage, footage: Sequence[Path]) -> list[Shot]:
    cut = shots.film(stage, footage, (1, 4))
    maybe(stage, 0.35, bug)
    titles(stage)
    maybe(stage, 0.3, label)
    return cut


def documentary(stage: Stage, footage: Sequence[Path]) -> list[Shot]:
    cut = shots.film(stage, footage, (1.2, 3.5))
    if len(cut) > 2:
        stage.rng.choice(cut[1:-1]).washed_out = True
    maybe(stage, 0.35, subtitles, "plain", 0.96)
    bug(stage)
    maybe(stage, 0.8, lower_third)
    return cut


def stock(stage: Stage, footage: Sequence[Path]) -> list[Shot]:
    cut = shots.film(stage, footage, (3, 14))
    maybe(stage, 0.3, subtitles)
    maybe(stage, 0.2, lower_third)
    watermark(stage)
    return cut


def lecture(stage: Stage, footage: Sequence[Path]) -> list[Shot]:
    if stage.chance(0.2):
        return shots.scrolling_page(stage)
    light = stage.chance(0.6)
    slides(stage, stage.rng.choice(DARK) if light else WHITE)
    maybe(stage, 0.3, subtitles, "gapless", 0.97)
    return shots.backdrop(stage, WHITE if light else stage.rng.choice(DARK))


def social(stage: Stage, footage: Sequence[Path]) -> list[Shot]:
    cut = shots.film(stage, footage, (1, 5))
    manner = stage.rng.choice(["word-by-word", "word-by-word", "karaoke", "typed", "gapless", "plain"])
    subtitles(stage, manner, stage.rng.uniform(0.55, 0.82))
    maybe(stage, 0.5, bug)
    maybe(stage, 0.3, titles)
    return cut


def cctv(stage: Stage, footage: Sequence[Path]) -> list[Shot]:
    cut = shots.film(stage, footage, (20, 20), signs=0.3)
    clock(stage, "date-and-time")
    maybe(stage, 0.3, bug)
    return cut


def credits(stage: Stage, footage: Sequence[Path]) -> list[Shot]:
    cut = shots.backdrop(stage, BLACK) if stage.chance(0.5) else shots.film(stage, footage, (3, 14))
    (roll if stage.chance(0.8) else titles)(stage)
    maybe(stage, 0.3, bug)
    return cut


def street(stage: Stage, footage: Sequence[Path]) -> list[Shot]:
    return shots.film(stage, footage, (2, 7), signs=1)


# Seeds go round this list, so any twenty in a row have every genre.
GENRES = (
    film, news, social, advert, film, sport, documentary, lecture, film, news,
    credits, street, film, stock, cctv, news, film, advert, documentary, film,
)  # fmt: skip
