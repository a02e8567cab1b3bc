"""Made text, and made things that look like text but are not."""

from random import Random

import cv2
import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import Pixels, Size, resize
from vidtext.training.canvas import Canvas, corners, log_uniform
from vidtext.training.fonts import Fonts, draw_row
from vidtext.training.painting import any_colour, paint, smooth_noise
from vidtext.training.scripts import CHINESE, DIGITS, ICONS, JAPANESE, KOREAN, LATIN, LONE_LETTERS, phrase

FONT_SIZES_PX = (22, 32, 48, 72)
BARE_STROKES = {LATIN: "IIIA1??", CHINESE: "一一一二十？"}  # whole captions, that anywhere else would be mere shapes


def spaced(glyphs: list[Pixels], gap_px: int) -> Pixels:
    """Side by side, on one baseline."""
    height = max(glyph.shape[0] for glyph in glyphs)
    return np.hstack([np.pad(glyph, ((height - glyph.shape[0], 0), (0, gap_px))) for glyph in glyphs])[:, :-gap_px]


def stacked(rows: list[Pixels], gap_px: int, align: float) -> tuple[Pixels, list[Floats]]:
    """One under the other, with the outline of each."""
    width = max(row.shape[1] for row in rows)
    ink = np.zeros((sum(row.shape[0] + gap_px for row in rows) - gap_px, width), np.uint8)
    outlines, y = [], 0
    for row in rows:
        x = int(align * (width - row.shape[1]))
        ink[y : y + row.shape[0], x : x + row.shape[1]] = row
        outlines.append(corners(x, y, row.shape[1], row.shape[0]))
        y += row.shape[0] + gap_px
    return ink, outlines


def arched(ink: Pixels, rise_px: int) -> tuple[Pixels, list[Floats]]:
    height, width = ink.shape
    drop = (abs(rise_px) * (rise_px < 0) + rise_px * np.linspace(-1, 1, width) ** 2).astype(np.float32)
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height + abs(rise_px), dtype=np.float32))
    columns = np.linspace(0, width - 1, 7).astype(int)
    top = np.stack([columns, drop[columns]], axis=1)
    return cv2.remap(ink, x, y - drop, cv2.INTER_LINEAR), [
        np.vstack([top, np.add(top[::-1], (0, height))]).astype(np.float32)
    ]


def add_text(rng: Random, canvas: Canvas, fonts: Fonts) -> None:
    low, high = rng.choices([(0.01, 0.02), (0.02, 0.04), (0.04, 0.1), (0.1, 0.35)], [8, 38, 42, 12])[0]
    em_px = log_uniform(rng, low, high) * canvas.short_side_px
    add_words(rng, canvas, fonts, em_px, in_scene=high > 0.02 and rng.random() < 0.38)


def add_short_subtitle(rng: Random, canvas: Canvas, fonts: Fonts) -> None:
    """A word or a sign. Its outline is all that tells a bare stroke from a mere shape."""
    script, size_px = rng.choice([LATIN, CHINESE if fonts.can_write(CHINESE) else LATIN, fonts.pick_script(rng)]), 32
    text = script.word(rng)[: rng.choice([1, 2, 2, 3])].capitalize() + rng.choice(["", "", "?", "!", ".", "..."])
    if script in BARE_STROKES and rng.random() < 0.3:
        text = rng.choice(BARE_STROKES[script])
    ink = draw_row(text, fonts.pick(rng, script), size_px)
    sides = np.maximum(ink.shape[::-1], 0.65 * size_px)  # or it would pass for a line too thin to read
    scale = log_uniform(rng, 0.038, 0.09) * canvas.short_side_px / size_px
    paint(rng, canvas, ink, size_px, scale, [corners(*(ink.shape[::-1] - sides) / 2, *sides)], "subtitle")


def add_words(rng: Random, canvas: Canvas, fonts: Fonts, em_px: float, in_scene: bool) -> None:
    share = em_px / canvas.short_side_px
    size_px = next((size for size in FONT_SIZES_PX if size >= max(em_px, min(2 * em_px, 32))), FONT_SIZES_PX[-1])
    script = fonts.pick_script(rng)
    font = fonts.pick(rng, script)
    words = max(1, min(rng.choice([1, 1, 1, 2, 2, 3, 5, 8, 12][5 * (share < 0.02) :]), int(canvas.size[0] / em_px / 3)))
    text, layout = phrase(rng, script, words), rng.random()
    if share > 0.3 and script in (LATIN, DIGITS) and rng.random() < 0.4:
        ink, rows = stacked([draw_row(rng.choice(LONE_LETTERS), font, size_px)], 0, 0)
    elif layout < 0.06 and script in (LATIN, DIGITS):
        letters = [draw_row(letter, font, size_px) for letter in text.upper()[:12]]
        ink, rows = stacked([spaced(letters, int(size_px * rng.uniform(0.2, 0.8)))], 0, 0)
    elif layout < 0.25 and share < 0.12 and script in (CHINESE, JAPANESE, KOREAN):
        texts = [script.line(rng, 3).replace(" ", "")[: rng.randint(3, 10)] for _ in range(rng.choice([1, 2, 2, 3]))]
        columns = [stacked([draw_row(letter, font, size_px) for letter in t], size_px // 7, 0.5)[0].T for t in texts]
        ink, rows = stacked(columns, int(size_px * rng.uniform(0.25, 0.8)), 0)
        ink, rows = np.ascontiguousarray(ink.T), [np.ascontiguousarray(row[::-1, ::-1]) for row in rows]
    elif layout > 0.9 and len(text) > 4 and (in_scene or layout > 0.99):
        ink, rows = arched(draw_row(text, font, size_px), int(size_px * rng.uniform(-1.2, 1.2)))
    else:
        more = rng.choices([0, 1, 2, 4], [62, 27, 8, 3])[0] if share < 0.3 else 0
        texts = [text, *(phrase(rng, script, words) for _ in range(more))]
        sizes_px = [size_px, *[rng.choice([size_px, size_px, size_px * 2 // 3])] * more]
        drawn = [draw_row(row, font, size) for row, size in zip(texts, sizes_px, strict=True)]
        ink, rows = stacked(drawn, int(size_px * log_uniform(rng, 0.1, 0.6)), rng.choice([0, 0.5]))
    if size_px >= 32 and rng.random() < 0.12:
        ink = cv2.dilate(ink, np.ones((size_px // 14,) * 2, np.uint8))
    paint(rng, canvas, ink, size_px, em_px / size_px, rows, "scene" if in_scene else "overlay")


def shape(rng: Random, side_px: int) -> Pixels:
    """A bar, box, disc, polygon or window."""
    width = max(3, int(side_px * log_uniform(rng, 0.2, 2)))
    ink = np.zeros((side_px, width), np.uint8)
    thickness = rng.choice([-1, -1, 1, 2])
    match rng.randrange(4):
        case 0:
            cv2.rectangle(ink, (0, 0), (width - 1, side_px - 1), 255, thickness)
        case 1:
            cv2.ellipse(ink, ((width / 2, side_px / 2), (width - 2, side_px - 2), 0), 255, thickness, cv2.LINE_AA)
        case 2:
            points = np.array([(rng.randrange(width), rng.randrange(side_px)) for _ in range(6)])
            cv2.fillPoly(ink, [cv2.convexHull(points)], 255, cv2.LINE_AA)
        case _:
            ink[:] = 255
            ink[side_px // 2], ink[:, width // 2] = 0, 0
    return ink


def ornament(rng: Random, side_px: int) -> Pixels:
    """One repeat of a border: a fret, a scroll or a chain's link."""
    ink, steps = np.zeros((2 * side_px, 2 * side_px), np.uint8), rng.randint(3, 9)
    if rng.random() < 0.4:
        x, y = (np.repeat([rng.randrange(5) for _ in range(steps)], 2) for _ in range(2))
        points = np.column_stack([x[1:], y[:-1]]) / 4
    else:
        turns = np.linspace(0, rng.uniform(3, 13), 40 if rng.random() < 0.7 else steps) + rng.uniform(0, 7)
        points = 0.5 + np.linspace(0.5, rng.uniform(0, 0.5), len(turns))[:, None] * np.c_[np.cos(turns), np.sin(turns)]
    cv2.polylines(ink, [(3 + points * (2 * side_px - 7)).astype(np.int32)], False, 255, rng.randint(2, 6), cv2.LINE_AA)
    if rng.random() < 0.4:
        ink = np.hstack([ink, ink[:: rng.choice([1, -1]), ::-1]])
    return resize(ink, (round(ink.shape[1] * rng.uniform(0.3, 0.6)), side_px))


def add_lookalike(rng: Random, canvas: Canvas, fonts: Fonts) -> None:
    """Rows of repeated or mixed shapes, ornament, icons, scribbles, sparkles, and caption bars with nothing on them."""
    side_px, kind = 22, rng.random()
    count, gap_px = rng.choice([1, 1, 2, 3, 4, 6, 9, 14]), rng.randint(2, 16)
    if rng.random() < 0.3:
        row = spaced([ornament(rng, side_px)] * rng.randint(5, 20), rng.choice([1, 1, 3]))
        row[-2:] |= 255 * (rng.random() < 0.4)
        ink, _ = stacked([row] * rng.choice([1, 1, 1, 3]), gap_px, 0)
    elif kind < 0.2 and fonts.can_write(ICONS):
        font = fonts.pick(rng, ICONS)
        icons = [draw_row(rng.choice(ICONS.onsets), font, side_px) for _ in range(rng.choice([1, min(count, 5)]))]
        ink = spaced((icons * count)[:count], gap_px)
    elif kind < 0.6:
        units = [shape(rng, side_px) for _ in range(rng.choice([1, 1, 2, 3]))]
        rows = [
            spaced(
                [(rng.choice(units) * rng.choice([1, 1, rng.random()])).astype(np.uint8) for _ in range(count)], gap_px
            )
            for _ in range(rng.choice([1, 1, 2, 4]))
        ]
        ink, _ = stacked(rows, rng.randint(2, 16), 0)
    elif kind < 0.7:
        ink = spaced([np.full((rng.randint(8, 26), rng.randint(1, 7)), 255, np.uint8) for _ in range(3 * count)], 3)
    elif kind < 0.8:
        ink = np.zeros((3 * side_px, 6 * side_px), np.uint8)
        for _ in range(rng.randint(1, 4)):
            knots = np.array([[(rng.uniform(0, 131), rng.uniform(0, 65)) for _ in range(4)]], np.float32)
            curve = cv2.resize(knots, (40, 1), interpolation=cv2.INTER_CUBIC)
            cv2.polylines(ink, [curve.astype(np.int32)], False, 255, rng.randint(1, 3), cv2.LINE_AA)
    elif kind < 0.9:
        noise = smooth_noise(rng, side_px * (count + 1), 2 * side_px, rng.randint(8, 30))
        ink = (np.clip((noise - rng.uniform(0.6, 0.8)) * 12, 0, 1) * 255).astype(np.uint8)
    else:
        ink = np.full((side_px, side_px * rng.randint(2, 16)), 255, np.uint8)
    # Any smaller, and nothing could tell them from small text.
    scale = log_uniform(rng, 0.03, 0.2) * canvas.short_side_px / side_px
    paint(
        rng, canvas, ink, side_px, scale, [], "scene" if rng.random() < 0.7 else "overlay"
    )  # a crisp overlay is mostly text


def backdrop(rng: Random, size: Size) -> Pixels:
    """A flat colour or a gradient, as behind slides and titles."""
    colours = [any_colour(rng)] * 4 if rng.random() < 0.6 else [any_colour(rng) for _ in range(4)]
    return cv2.resize(np.array(colours, np.uint8).reshape(2, 2, 3), size)
