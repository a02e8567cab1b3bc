"""Graphics drawn once, to be laid over many frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
WHITE, BLACK, YELLOW = (250, 250, 250), (8, 8, 8), (250, 225, 50)
DARK = ((12, 30, 100), (170, 15, 25), (15, 15, 20), (15, 80, 160), (90, 20, 110), (10, 90, 70), (50, 55, 65))
BRIGHT = (YELLOW, (90, 225, 250), (250, 140, 40), (120, 240, 110), (250, 100, 160))


@dataclass(frozen=True)
class Art:
    rgba: np.ndarray  # premultiplied
    ink: np.ndarray  # the lettering alone
    rows: tuple[str, ...] = ()

    @property
    def size(self) -> np.ndarray:
        return np.array(self.ink.shape[::-1])


@dataclass(frozen=True)
class Style:
    font: tuple[str, int]
    size_px: float
    colour: Colour = WHITE
    edge: str = "bare"  # or "outlined", "shadowed", "boxed"
    backing: Colour = BLACK
    backing_opacity: float = 1

    def scaled(self, factor: float) -> Style:
        return replace(self, size_px=self.size_px * factor)


def tinted(mask: np.ndarray, colour: Colour, opacity: float = 1) -> np.ndarray:
    return cv2.merge([cv2.convertScaleAbs(mask, alpha=opacity * level / 255) for level in (*colour, 255)])


def over(top: np.ndarray, under: np.ndarray) -> np.ndarray:
    channels = under.shape[2]
    clear = cv2.merge([255 - top[..., 3]] * channels)
    top = top if channels == 4 else cv2.cvtColor(top, cv2.COLOR_RGBA2RGB)
    return cv2.add(top, cv2.multiply(under, clear, scale=1 / 255))


def plate(width: float, height: float, colour: Colour, opacity: float = 1) -> Art:
    full = np.full((round(height), round(width)), 255, np.uint8)
    return Art(tinted(full, colour, opacity), np.zeros_like(full))


def write(text: str, style: Style, widest_px: float = 1e9) -> Art:
    """One row, in smaller type if it would be too wide."""
    path, index = style.font
    font = ImageFont.truetype(path, style.size_px, index)
    size = style.size_px * min(1, widest_px / (font.getlength(text) + 0.6 * style.size_px))
    font = font.font_variant(size=size)
    page = Image.new("L", (round(font.getlength(text) + 0.6 * size), round(1.3 * size)))
    ImageDraw.Draw(page).text((0.3 * size, size), text, 255, font, anchor="ls")
    ink, reach = np.array(page), max(1, round(size / 16))
    match style.edge:
        case "outlined":
            behind = cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2))
        case "shadowed":
            behind = cv2.GaussianBlur(np.roll(ink, (reach, reach), (0, 1)), (0, 0), reach * 0.7)
        case _:
            behind = np.full_like(ink, 255 * (style.edge == "boxed"))
    return Art(over(tinted(ink, style.colour), tinted(behind, style.backing, style.backing_opacity)), ink, (text,))


def collage(parts: Sequence[tuple[Art, float, float]]) -> Art:
    """Each part with its top left corner at an x and a y, the later over the earlier."""
    width, height = np.max([art.size + np.array([int(x), int(y)]) for art, x, y in parts], axis=0)
    rgba, ink = np.zeros((height, width, 4), np.uint8), np.zeros((height, width), np.uint8)
    for art, x, y in parts:
        place = np.s_[int(y) : int(y) + art.size[1], int(x) : int(x) + art.size[0]]
        rgba[place] = over(art.rgba, rgba[place])
        ink[place] |= art.ink
    return Art(rgba, ink, tuple(row for art, *_ in parts for row in art.rows))


def stack(arts: Sequence[Art], align: float = 0.5, gap_px: float = 0) -> Art:
    """One under another. `align` is 0 for left, and 1 for right."""
    width = max(art.size[0] for art in arts)
    tops = np.cumsum([0] + [art.size[1] + gap_px for art in arts])
    return collage([(art, align * (width - art.size[0]), top) for art, top in zip(arts, tops, strict=False)])


def beside(arts: Sequence[Art], gap_px: float = 0) -> Art:
    height = max(art.size[1] for art in arts)
    lefts = np.cumsum([0] + [art.size[0] + gap_px for art in arts])
    return collage([(art, left, (height - art.size[1]) / 2) for art, left in zip(arts, lefts, strict=False)])


def on_plate(art: Art, colour: Colour, margin_px: float, opacity: float = 1) -> Art:
    return collage([(plate(*(art.size + 2 * margin_px), colour, opacity), 0, 0), (art, margin_px, margin_px)])


def left_part(art: Art, share: float, rest: Art | None = None) -> Art:
    """`art` up to a share of its width, and from there on `rest`, or nothing."""
    edge = round(share * art.size[0])
    rgba, ink = art.rgba.copy(), art.ink.copy()
    rgba[:, edge:], ink[:, edge:] = (rest.rgba[:, edge:], rest.ink[:, edge:]) if rest else (0, 0)
    return Art(rgba, ink, art.rows)


def emblem(rng: Random, size_px: float, colour: Colour) -> Art:
    """The part of a logo that is not lettering."""
    side = round(size_px)
    mask = np.zeros((side, side), np.uint8)
    angles = rng.random() + np.linspace(0, 2 * np.pi, rng.choice([3, 4, 6, 24]), endpoint=False)
    corners = (1 + 0.95 * np.c_[np.cos(angles), np.sin(angles)]) * side / 2
    cv2.fillPoly(mask, [corners.astype(np.int32)], 255, cv2.LINE_AA)
    cv2.circle(mask, (rng.randint(side // 3, side), side // 2), side // 4, 0, -1, cv2.LINE_AA)
    return Art(tinted(mask, colour), np.zeros_like(mask))


def photographed(art: Art, rng: Random, light: np.ndarray) -> Art:
    """As a camera would see it on a wall: askew, unevenly lit in the colour of `light`, and a little soft."""
    width, height = art.size
    square = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    turn = rng.uniform(-0.15, 0.15) * min(height, width / 3)
    tilt, lean = rng.gauss(0, 0.06) * width, rng.gauss(0, 0.07) * height
    seen = square * (rng.uniform(0.75, 1), 1) + [[lean, -turn], [lean, tilt + turn], [0, tilt - turn], [0, turn]]
    seen += 3 - seen.min(axis=0)
    view, size = cv2.getPerspectiveTransform(square, np.float32(seen)), tuple(seen.max(axis=0).astype(int) + 4)
    lit = art.rgba.astype(np.float32)
    shade = np.linspace(rng.uniform(0.7, 1), rng.uniform(0.7, 1), width)[:, None] * np.minimum(0.45 + light / 220, 1)
    lit[..., :3] = 0.85 * lit[..., :3] * shade + 0.15 * light * lit[..., 3:] / 255
    rgba = cv2.GaussianBlur(cv2.warpPerspective(lit.astype(np.uint8), view, size), (0, 0), rng.uniform(0.4, 1))
    return Art(rgba, cv2.warpPerspective(art.ink, view, size), art.rows)
