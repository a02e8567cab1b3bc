"""Speech on screen, in the many ways that it is shown."""

from collections.abc import Callable
from dataclasses import replace

from pipelines.broadcast.art import BRIGHT, WHITE, YELLOW, Art, Style, left_part, stack, write
from pipelines.broadcast.layers import Pose, Stage

MANNERS = {
    "plain": 8, "bilingual": 2.5, "gapless": 2, "one-word-differs": 1, "one-digit-differs": 1, "faded": 1.5,
    "dissolve": 0.8, "typed": 1.2, "karaoke": 1.2, "one-character": 1, "held": 1.2, "word-by-word": 0.5, "vertical": 2,
}  # fmt: skip


def subtitles(stage: Stage, manner: str | None = None, y: float | None = None) -> None:
    """A run of cues in one style. `y` is where their lowest row ends."""
    rng = stage.rng
    manners = {name: share for name, share in MANNERS.items() if name != "vertical" or stage.language.is_square}
    manner = manner or rng.choices(list(manners), list(manners.values()))[0]
    language = stage.english if manner in ("word-by-word", "one-digit-differs") else stage.language
    edge = rng.choices(["outlined", "shadowed", "boxed", "bare"], [5, 2, 1.5, 1.5])[0]
    size_px = stage.px(0.07, 0.12) if manner == "word-by-word" else stage.px(0.04, 0.075)
    colour = YELLOW if stage.chance(0.15) else WHITE
    style = Style(language.font(italic=0.1), size_px, colour, edge, backing_opacity=rng.choice([1, 1, 0.65]))
    y = y or rng.choices([rng.uniform(0.87, 0.98), rng.uniform(0.15, 0.2), rng.uniform(0.5, 0.7)], [10, 1, 1])[0]
    place = "bottom" if y > 0.8 else "top" if y < 0.3 else "mid-frame"
    translated = replace(style, font=stage.english.font(), size_px=max(0.72 * size_px, stage.px(0.035, 0.035)))
    widest_px = 0.92 * stage.width
    most_letters = min(44, int(widest_px / size_px / 0.56))
    stem = language.phrase(most_letters // 2)

    def cue(turn: int) -> Art:
        row = language.speech(rng.randint(4, most_letters))
        match manner:
            case "word-by-word":
                row = "AI"[turn % 2] if stage.chance(0.2) else language.word().upper()
            case "one-word-differs":
                row = stem + " " * (not language.is_square) + language.word()
            case "one-digit-differs":
                row = f"{stem} 1{turn % 10} euros"
            case "one-character" if turn % 2 == 0:
                row = row[0] if language.is_square else rng.choice(["I", "A", "5", "B", "8"])
                return write(row, style if language.is_square else replace(style, font=translated.font))
            case "vertical":
                column = row.replace(" ", "")[:9]
                return replace(stack([write(letter, style) for letter in column], gap_px=-size_px / 5), rows=(column,))
            case "bilingual":
                return stack([write(row, style, widest_px), write(stage.english.speech(30), translated, widest_px)])
            case "plain" | "gapless" | "faded" | "held" if stage.chance(0.1 if language.is_square else 0.45):
                above = language.phrase(rng.randint(most_letters // 2, most_letters))
                return stack([write(text, style, widest_px) for text in (above, row)])
        return write(row, style, widest_px)

    overlap = stage.frames(0.15, 0.3) * (manner == "dissolve")
    how = stage.transition("fade") if manner == "faded" else {}
    how = {"effect": "fade", "effect_frames": overlap} if overlap else how
    before, side, sung = None, rng.choice([0.08, 0.92]), rng.choice(BRIGHT[1:])
    for turn, frames in enumerate(timing(stage, manner)):
        while (art := cue(turn)).rows == before:
            pass
        before = art.rows
        pose = stage.pin(art, side, 0.2, (0.5, 0)) if manner == "vertical" else stage.pin(art, 0.5, y, (0.5, 1))
        tags = [manner, edge, place, language.script, "two-rows" if len(art.rows) > 1 else "one-row"]
        if manner == "typed":
            pose = typed(pose, frames, style, widest_px)
        elif manner == "karaoke":
            pose = karaoke(pose, frames, write(art.rows[0], replace(style, colour=sung), widest_px))
        stage.add("subtitle", tags, range(max(0, frames.start - overlap), frames.stop), pose, **how)


def timing(stage: Stage, manner: str) -> list[range]:
    match manner:
        case "held":
            return [range(stage.frames(0, 0.5), stage.length - stage.frames(0, 0.5))]
        case "word-by-word":
            return stage.turns((0.25, 0.7), (0.1, 0.5), gapless=0.85)
        case "gapless" | "dissolve" | "one-word-differs" | "one-digit-differs":
            return stage.turns((0.9, 3), (0, 0))
        case "typed" | "karaoke" | "faded":
            return stage.turns((2, 4), (0.1, 0.8), gapless=0.2)
    return stage.turns((0.7, 3.8), (0.07, stage.rng.choice([0.15, 1.5])), gapless=0.2)


def typed(pose: Pose, frames: range, style: Style, widest_px: float) -> Callable[[int], Pose]:
    (text,) = pose.art.rows
    if pose.art.size[0] >= widest_px - 1:
        style = style.scaled(widest_px / write(text, style).size[0])
    steps = [write(text[: count + 1], style) for count in range(len(text))]
    per_frame = len(steps) / (0.55 * len(frames))
    return lambda number: pose._replace(art=steps[min(int((number - frames.start) * per_frame), len(steps) - 1)])


def karaoke(pose: Pose, frames: range, sung: Art) -> Callable[[int], Pose]:
    return lambda number: pose._replace(art=left_part(sung, (number - frames.start) / len(frames), pose.art))
