"""Two views of one line, as two frames of a video would give them, with the truth for each column."""

from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from pipelines.comparer.lettering import SPACE, STRIP_PX, Strip, Typeface

WIDTH, HEIGHT, COLUMNS = 256, 40, 32  # drawn at twice the size at which they are compared
UNSURE = -1
SEEN_ABOVE, UNSEEN_BELOW = 13, 6  # grey levels between ink and what it covers


class Style(NamedTuple):
    fill: np.ndarray
    rim: np.ndarray
    outline_px: int
    shadow_px: int
    opacity: float


def colour(rng: Random) -> np.ndarray:
    plain = rng.choice([250, 250, 250, 225, 10, None, None])
    return np.float32([plain] * 3 if plain else [rng.choice([0, 255, rng.uniform(0, 255)]) for _ in range(3)])


def random_style(rng: Random) -> Style:
    fill = colour(rng)
    rim = colour(rng) if rng.random() < 0.1 else np.float32([15 if fill.mean() > 80 else 240] * 3)
    opacity = rng.uniform(0.15, 0.7) if rng.random() < 0.25 else 1
    return Style(fill, rim, rng.choice([0, 0, 0, 0, 1, 2, 2, 3]), rng.choice([0, 0, 0, 2, 3]), opacity)


def painted(back: np.ndarray, ink: np.ndarray, style: Style) -> np.ndarray:
    layers = [(ink, style.fill)]
    if style.outline_px or style.shadow_px:
        rim = cv2.dilate(ink, np.ones((1 + 2 * style.outline_px,) * 2, np.uint8))
        layers.insert(0, (np.roll(rim, style.shadow_px, (0, 1)), style.rim))
    front = back
    for mask, paint in layers:
        alpha = mask / np.float32(255)
        front = cv2.blendLinear(cv2.add(np.zeros_like(back), (*paint.tolist(), 0)), front, alpha, 1 - alpha)
    return cv2.addWeighted(front, style.opacity, back, 1 - style.opacity, 0)


def backgrounds(rng: Random, photos: list[np.ndarray]) -> list[np.ndarray]:
    """The same picture, the same moved, a cut, or something passing in front."""

    def view(photo: np.ndarray, zoom: float, x: float, y: float) -> np.ndarray:
        warp = np.array([[1 / zoom, 0, x], [0, 1 / zoom, y]])
        return cv2.warpAffine(
            photo, warp, (WIDTH, HEIGHT), flags=cv2.WARP_INVERSE_MAP | 1, borderMode=cv2.BORDER_REFLECT
        )

    def shot() -> tuple[np.ndarray, float, float, float]:
        photo = rng.choice(photos)
        return photo, rng.uniform(0.7, 3), rng.uniform(0, 0.7 * photo.shape[1]), rng.uniform(0, 0.9 * photo.shape[0])

    photo, zoom, x, y = shot()
    first, reach_px, change = view(photo, zoom, x, y), rng.choice([1, 4, 20]), rng.random()
    second = first.copy() if change < 0.2 else view(photo, zoom, x + rng.gauss(0, reach_px), y + rng.gauss(0, reach_px))
    if change > 0.65:
        edge = 0 if change > 0.75 else rng.randrange(WIDTH)
        second[:, edge:] = view(*shot())[:, edge:]
    if rng.random() < 0.35:  # a band, which may come or go
        band, opacity = np.empty_like(first), rng.choice([1, 1, 0.85, 0.5])
        band[:] = 255 - colour(rng)
        band[: rng.choice([0, 0, 3])] //= 2
        first = cv2.addWeighted(band, opacity, first, 1 - opacity, 0)
        second = cv2.addWeighted(band, opacity, second, 1 - opacity, 0) if rng.random() < 0.8 else second
    return [first, second]


def degraded(rng: Random, view: np.ndarray, scale: float, quality: int) -> np.ndarray:
    if rng.random() < 0.1:
        view = cv2.blur(view, (rng.randint(2, 6), rng.randint(1, 4)))
    small = cv2.resize(view, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    x, y = rng.randrange(8), rng.randrange(8)  # or both views would share one grid of blocks
    padded = cv2.copyMakeBorder(small, y, 0, x, 0, cv2.BORDER_REPLICATE)
    coded = cv2.imencode(".jpg", padded, [cv2.IMWRITE_JPEG_QUALITY, max(10, quality - rng.randrange(25))])[1]
    return cv2.resize(cv2.imdecode(coded, cv2.IMREAD_COLOR)[y:, x:], (WIDTH // 2, HEIGHT // 2))


def pair(rng: Random, faces: list[Typeface], photos: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """(6, 20, 128) pixels, and (3, 32) truths."""
    face, style = rng.choice(faces), random_style(rng)
    words, spacing_px = face.words(rng), rng.choice([-1, -1, -1, 0, 2, 8])
    x = rng.choice([0, 0, 0, 70, 140] if len(words) > 8 else [70, 100, 140])
    next_words = face.edited(rng, words)
    next_x = x + rng.randint(5, 40) if rng.random() < 0.07 else x
    strips = [face.strip(words, x, spacing_px), face.strip(next_words, next_x, spacing_px)]
    _, top, _, height = cv2.boundingRect(strips[0].ink)
    y_zoom = min(1.5, rng.uniform(20, 38) / max(height, 20))
    x_zoom, middle = y_zoom * rng.uniform(0.75, 1.15), HEIGHT / 2 + rng.uniform(-4, 4)
    slant = rng.choice([0, 0, 0, 0, 0, 0.2]), rng.choice([0] * 7 + [rng.uniform(-0.05, 0.05)])
    warp = np.array([[x_zoom, -slant[0], 32 * slant[0] - 40], [slant[1], y_zoom, middle - y_zoom * (top + height / 2)]])
    warps = [warp, warp.copy()]
    if rng.random() < 0.35:
        warps[1][:, 2] += rng.uniform(-2, 2), rng.uniform(-1.5, 1.5)
    columns = np.clip(((np.arange(COLUMNS) * 8 + 4 + 40) / x_zoom).astype(int), 0, STRIP_PX - 1)
    scale, quality, backs = rng.uniform(0.3, 0.9), rng.randint(50, 98), backgrounds(rng, photos)
    if rng.random() < 0.3:  # other rows close by, or a sign behind
        behind = rng.random() < 0.12
        look = random_style(rng)._replace(opacity=style.opacity * rng.uniform(0.1, 0.4)) if behind else style
        rise, others = (
            rng.choice([-1, 1]) * (rng.uniform(8, 25) if behind else y_zoom * height * rng.uniform(1.05, 1.4)),
            [],
        )
        for n in range(2):
            others = others if others and (behind or rng.random() < 0.5) else face.words(rng)
            moved = warp + np.array([[0, 0, n * behind * rng.gauss(0, 5)], [0, 0, rise]])
            backs[n] = painted(backs[n], cv2.warpAffine(face.strip(others, 0, 0).ink, moved, (WIDTH, HEIGHT)), look)
    inks = [cv2.warpAffine(strip.ink, w, (WIDTH, HEIGHT)) for strip, w in zip(strips, warps, strict=True)]
    styles = [style, style._replace(opacity=style.opacity * rng.uniform(0.1, 1)) if rng.random() < 0.25 else style]
    views = [painted(*parts) for parts in zip(backs, inks, styles, strict=True)]
    if rng.random() < 0.1:  # karaoke
        edge = rng.randrange(WIDTH)
        views[1][:, :edge] = painted(backs[1], inks[1], styles[1]._replace(fill=colour(rng)))[:, :edge]
    seen = [visible(*parts, strip.glyph[columns]) for *parts, strip in zip(views, backs, inks, strips, strict=True)]
    if rng.random() < 0.25:  # what a codec or a dissolve leaves of the earlier words
        trace = rng.uniform(0, 0.3 if next_words and styles[1] == style and len(next_words) >= len(words) else 0.06)
        views[1] = cv2.addWeighted(views[1], 1 - trace, painted(backs[1], inks[0], style), trace, 0)
    pixels = np.dstack([degraded(rng, view, scale, quality) for view in views]).transpose(2, 0, 1)
    return pixels, np.int8([*seen, sameness(strips, columns, seen)])


def visible(view: np.ndarray, back: np.ndarray, ink: np.ndarray, glyphs: np.ndarray) -> np.ndarray:
    def near(values: np.ndarray) -> np.ndarray:
        return np.convolve(values.reshape(HEIGHT, COLUMNS, -1).sum(axis=(0, 2)), np.ones(3), "same")

    added = cv2.subtract(view, back, dtype=cv2.CV_32F)
    mask = cv2.dilate(ink, np.ones((3, 3), np.uint8)) > 128
    contrast = near(cv2.cvtColor(abs(added), cv2.COLOR_RGB2GRAY) * mask) / (near(ink) / 255 + 10)
    seen = np.where(contrast > SEEN_ABOVE, 1, np.where(contrast < UNSEEN_BELOW, 0, UNSURE))
    beside_a_letter = np.convolve(glyphs != SPACE, np.ones(3), "same") > 0
    return np.where(glyphs != SPACE, seen, np.where(beside_a_letter, UNSURE, 0))


def sameness(strips: list[Strip], columns: np.ndarray, seen: list[np.ndarray]) -> np.ndarray:
    first, second = strips
    same_glyph, apart_px = (first.glyph == second.glyph)[columns], abs(first.start - second.start)[columns]
    differing = np.convolve(cv2.absdiff(first.ink, second.ink).sum(axis=0), np.ones(17), "same")[columns]
    inked = np.convolve((first.ink | second.ink).sum(axis=0), np.ones(17), "same")[columns]
    differs = (~same_glyph | (apart_px > 4)) & (differing > 0.2 * inked)
    truth = np.where(same_glyph & (apart_px <= 1), 1, np.where(differs, 0, UNSURE))
    return np.where((seen[0] == 1) & (seen[1] == 1), truth, UNSURE)
