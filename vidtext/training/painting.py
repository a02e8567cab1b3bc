"""Puts a mask on a picture as a caption, a watermark or a sign. Text and its look-alikes get the same styles."""

import math
from random import Random
from typing import Literal, NamedTuple

import cv2
import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import Pixels, resize
from vidtext.training.canvas import Canvas, corners, log_uniform

Colour = tuple[float, float, float]
Look = Literal["scene", "overlay", "subtitle"]
LUMA = np.array([0.299, 0.587, 0.114])
MADE_OVERLAY, MADE_SCENE = 0.3, -0.15  # as origins: real text is trusted more, and a made sign is a poor likeness
VISIBLE_CONTRAST = 12  # grey levels between the ink and its surroundings, below which no label is given


class Layer(NamedTuple):
    mask: Pixels
    colour: Colour
    opacity: float
    is_plate: bool = False


def any_colour(rng: Random) -> Colour:
    grey, strength = rng.choice([0, 255, rng.uniform(0, 255), rng.uniform(0, 255)]), rng.random()
    red, green, blue = (grey + strength**2 * (rng.uniform(0, 255) - grey) for _ in range(3))
    return (
        (red, green, blue) if rng.random() < 0.75 else (rng.uniform(0, 255), rng.uniform(0, 255), rng.uniform(0, 255))
    )


def colour_against(rng: Random, behind: Colour, least_contrast: float) -> Colour:
    luma = float(LUMA @ behind)
    for _ in range(8):
        if abs(LUMA @ (colour := any_colour(rng)) - luma) >= least_contrast:
            return colour
    return (0, 0, 0) if luma > 128 else (255, 255, 255)


def equally_bright(rng: Random, behind: Colour) -> Colour:
    """A strong colour that differs from `behind` by little but its hue."""
    hue = np.array(rng.choice([(1, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (0, 1, 1), (1, 0.5, 0)]))
    red, green, blue = np.clip(LUMA @ behind + rng.uniform(130, 255) * (hue - LUMA @ hue), 0, 255)
    return red, green, blue


def smooth_noise(rng: Random, width: int, height: int, cells: int) -> Floats:
    """Values in 0..1 that vary over about `cells` patches a side."""
    coarse = np.random.default_rng(rng.getrandbits(32)).random((cells, cells), np.float32)
    return np.asarray(cv2.resize(coarse, (width, height)), np.float32)


def shifted(mask: Pixels, dx: float, dy: float) -> Pixels:
    return cv2.warpAffine(mask, np.array([[1, 0, dx], [0, 1, dy]], np.float32), mask.shape[::-1])


def placement(rng: Random, canvas: Canvas, width: int, height: int, scale: float, in_scene: bool) -> Floats:
    """Where the corners of a `width` x `height` mask go."""
    stretch = log_uniform(rng, 0.6, 1.5) if rng.random() < 0.4 else 1
    quad = corners(-width / 2, -height / 2, width, height) * (scale * stretch, scale)
    angle = 0.0
    if in_scene:
        quad[:, 0] += rng.gauss(0, 0.15) * quad[:, 1]
        depth = 1 + rng.uniform(-0.25, 0.25) * np.sign(quad[:, :1]) + rng.uniform(-0.06, 0.06) * np.sign(quad[:, 1:])
        quad /= depth
        angle = rng.choices(
            [rng.gauss(0, 7), rng.gauss(0, 35), rng.choice([-90, 90, 180]) + rng.gauss(0, 12)], [6, 3, 1]
        )[0]
    elif rng.random() < 0.1:
        quad[:, 0] -= 0.2 * quad[:, 1]
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    quad = quad @ np.array([[cos, sin], [-sin, cos]])
    centre = []
    for side, reach in zip(canvas.size, np.abs(quad).max(axis=0), strict=True):
        margin = min(0.7 * reach, side / 2)
        at_edge = rng.choice([margin, side - margin]) + rng.gauss(0, 0.02 * side)
        centre.append(at_edge if rng.random() < 0.15 else rng.uniform(margin, side - margin))
    return np.asarray(quad + centre, np.float32)


def layers(rng: Random, ink: Pixels, em_px: float, behind: Colour, look: Look) -> list[Layer]:
    """Back to front. The last is the ink."""
    stack, in_scene = [], look == "scene"
    if rng.random() < {"scene": 0.45, "overlay": 0.28, "subtitle": 0.05}[look]:
        plate = np.zeros_like(ink)
        x, y = (int(rng.uniform(0, 0.5) * em_px) for _ in range(2))
        plate[y : ink.shape[0] - y, x : ink.shape[1] - x] = 255
        behind = any_colour(rng)
        stack.append(Layer(plate, behind, 1 if in_scene or rng.random() < 0.6 else rng.uniform(0.5, 0.9), True))
    light: Colour = rng.choice([(255, 255, 255), (255, 255, 255), (235, 235, 235), (255, 240, 40)])
    styles = {
        "outline": (8, 32),
        "shadow": (10, 14),
        "glow": (3, 5),
        "faint": (12, 15),
        "hue": (6, 10),
        "plain": (62, 27),
    }
    [style] = rng.choices(list(styles), [shares[not in_scene] for shares in styles.values()])
    colour = light if rng.random() < 0.55 else any_colour(rng)
    if look == "subtitle":
        style, colour = rng.choice(["outline", "outline", "outline", "shadow"]), light
    match style:
        case "outline":
            radius = max(1, round(em_px * rng.uniform(0.03, 0.12)))
            rim = cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2))
            if rng.random() < 0.05:  # hollow
                return [*stack, Layer(cv2.subtract(rim, ink), colour_against(rng, behind, 60), rng.uniform(0.5, 1))]
            stack.append(Layer(rim, colour_against(rng, colour, 110), rng.uniform(0.7, 1)))
        case "shadow":
            offset = em_px * rng.uniform(0.03, 0.09)
            shadow = shifted(ink, offset * rng.choice([1, 1, 0, -1]), offset)
            stack.append(
                Layer(cv2.GaussianBlur(shadow, (0, 0), 0.3 + offset * rng.random()), (0, 0, 0), rng.uniform(0.5, 1))
            )
            colour = colour_against(rng, behind, 20) if in_scene or rng.random() < 0.4 else light
        case "glow":
            halo = cv2.convertScaleAbs(cv2.GaussianBlur(ink, (0, 0), em_px * rng.uniform(0.06, 0.18)), alpha=2)
            stack.append(Layer(halo, any_colour(rng), rng.uniform(0.6, 1)))
        case "faint":  # a watermark, or faded paint
            colour = light if LUMA @ behind < 170 and rng.random() < 0.6 else colour_against(rng, behind, 90)
            return [*stack, Layer(ink, colour, rng.uniform(0.15, 0.6))]
        case "hue":
            colour = equally_bright(rng, behind)
        case _:
            colour = colour_against(rng, behind, rng.uniform(30, 110))
    return [*stack, Layer(ink, colour, 1)]


def paint(rng: Random, canvas: Canvas, ink: Pixels, em_px: float, scale: float, rows: list[Floats], look: Look) -> None:
    """Paint `ink`, `scale` times its size, at a free place, and label its `rows` as text."""
    in_scene, pad = look == "scene", math.ceil(0.6 * em_px)
    ink = cv2.copyMakeBorder(ink, pad, pad, pad, pad, cv2.BORDER_CONSTANT)
    quad = placement(rng, canvas, ink.shape[1], ink.shape[0], scale, in_scene)
    (x0, y0), (x1, y1) = np.clip([quad.min(axis=0), quad.max(axis=0) + 1], 0, canvas.size).astype(int)
    if x1 - x0 < 4 or y1 - y0 < 4 or not canvas.is_free(quad):
        return
    area = canvas.picture[y0:y1, x0:x1]
    size = (int(x1 - x0), int(y1 - y0))
    warp = cv2.getPerspectiveTransform(
        corners(0, 0, ink.shape[1], ink.shape[0]), np.asarray(quad - (x0, y0), np.float32)
    )
    red, green, blue, _ = cv2.mean(area)
    blur_px = min(2.0, em_px * scale * rng.uniform(0.01, 0.06)) if rng.random() < (0.6 if in_scene else 0.2) else 0
    shaded = in_scene or rng.random() < 0.12
    lighting = 1 - rng.uniform(0, 0.5) * smooth_noise(rng, *size, rng.choice([2, 3, 8])) if shaded else 1

    # Warping alone would alias. Layers shrink only now, so that an outline can end up thinner than a pixel.
    small = (
        (max(1, round(ink.shape[1] * scale)), max(1, round(ink.shape[0] * scale))) if scale < 0.7 else ink.shape[::-1]
    )
    x, y = np.divide(ink.shape[::-1], small)
    from_small = warp @ np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])

    painted, shapes = area, []
    stack = layers(rng, ink, em_px, (red, green, blue), look)
    fade = rng.uniform(0.12, 0.7) if not in_scene and rng.random() < 0.1 else 1
    for mask, colour, opacity, is_plate in stack:
        shape = cv2.warpPerspective(resize(mask, small), from_small, size)
        shapes += [] if is_plate else [shape]
        soft = cv2.GaussianBlur(shape, (0, 0), blur_px) if blur_px else shape
        alpha = soft.astype(np.float32) * np.float32(fade * opacity / 255)
        fill = np.empty_like(area)
        fill[:] = np.full((1, size[0], 3), colour, np.uint8)
        if shaded:
            fill = cv2.multiply(
                fill, cv2.cvtColor(np.asarray(lighting, np.float32), cv2.COLOR_GRAY2RGB), dtype=cv2.CV_8U
            )
        painted = cv2.blendLinear(fill, painted, alpha, 1 - alpha)
    area[:] = painted
    if not rows:
        return

    if canvas.letters is not None:
        letters = canvas.letters[:, y0:y1, x0:x1]
        np.maximum(letters, [shapes[-1], np.maximum(shapes[0], shapes[-1])], out=letters)
    has_rim = len(shapes) > 1 and not in_scene and not blur_px and fade > 0.4  # legible even if it averages out to grey
    is_visible = has_rim or contrast(area, shapes[-1]) >= VISIBLE_CONTRAST
    for row in rows:
        polygon = np.asarray(cv2.perspectiveTransform((row + pad)[None], warp)[0] + (x0, y0), np.float32)
        if is_visible:
            canvas.mark_text(polygon, MADE_SCENE if in_scene else MADE_OVERLAY, exact=True)
        else:
            canvas.mark_unknown(polygon)


def contrast(area: Pixels, shape: Pixels) -> float:
    """How far the strokes stand out from the pixels just beside them."""
    strokes = (shape > 0.6 * shape.max()).view(np.uint8)
    beside = cv2.dilate(strokes, np.ones((5, 5), np.uint8)) * (shape < 50)
    return float(np.abs(np.subtract(cv2.mean(area, strokes), cv2.mean(area, beside)))[:3] @ LUMA)
