"""A small clip with known letters: a line that fades in and out, and later a flash of one frame."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from samples.make import landscape

SIZE, FRAMES, FADE_FRAMES = (384, 216), 75, 10
LINE, FLASH = ("Meet at the harbour", range(20, 52), 0.8), ("PIN 4711", range(70, 71), 0.25)
CLEAR = range(6)  # frames that are far from any text


def layer_of(words, y):
    layer, at = Image.new("RGBA", SIZE), (SIZE[0] / 2, y * SIZE[1])
    ImageDraw.Draw(layer).text(
        at, words, "white", ImageFont.load_default(24), "mm", stroke_width=1, stroke_fill="black"
    )
    return layer


def shown(number):
    """The text's layer in this frame, and its opacity."""
    for words, frames, y in LINE, FLASH:
        if number in frames:
            fade = min(number - frames.start + 1, frames.stop - number) / FADE_FRAMES
            return layer_of(words, y), min(1, fade) if len(frames) > 1 else 1
    return Image.new("RGBA", SIZE), 0


def letters(number):
    """With their outline."""
    return np.asarray(shown(number)[0])[..., 3] > 127


def pictures():
    for number in range(FRAMES):
        ground, (layer, opacity) = landscape(number, *SIZE), shown(number)
        yield Image.blend(ground, Image.alpha_composite(ground.convert("RGBA"), layer).convert("RGB"), opacity)


def trace(picture, number):
    """How many levels lighter the letters' fill is than their outline."""
    grey, layer = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.asarray(shown(number)[0])
    return grey[letters(number) & (layer[..., 0] > 200)].mean() - grey[letters(number) & (layer[..., 0] < 50)].mean()


def assert_hidden(copy):
    """Even the first step of the fade leaves a trace of over 10 levels."""
    assert len(copy) == FRAMES
    assert max(abs(trace(copy[number], number)) for number in (*LINE[1], *FLASH[1])) < 2
    for number in CLEAR:
        assert np.abs(copy[number].astype(int) - landscape(number, *SIZE)).mean() < 4
    assert np.abs(copy[35].astype(int) - landscape(35, *SIZE))[: SIZE[1] // 2].mean() < 4
