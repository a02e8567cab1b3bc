"""Rows of glyphs whose every column is known, and the edits that turn one row into the next."""

from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw

from vidtext.training.fonts import Fonts, load_font
from vidtext.training.scripts import DIGITS, LATIN

SIZE_PX, CELL_PX, STRIP_PX = 36, 64, 640
SPACE = 0


class Strip(NamedTuple):
    ink: np.ndarray  # (CELL_PX, STRIP_PX) uint8
    glyph: np.ndarray  # for each column, which glyph is there; SPACE if none
    start: np.ndarray  # and where that glyph starts


class Typeface:
    """One font's glyphs for some text in one script, with the digits."""

    def __init__(self, fonts: Fonts, rng: Random) -> None:
        script = fonts.pick_script(rng)
        font = load_font(fonts.pick(rng, script), SIZE_PX)
        text = rng.choice([str.lower, str.lower, str.upper])(script.line(rng, 14)) + script.line(rng, 3)
        if script in (LATIN, DIGITS):
            text += rng.choice(["0123456789::", "0123456789", ".,'!?-1230"])
        turned = not script.space and rng.random() < 0.15  # a column is compared lying down
        self.glyphs = [np.zeros((CELL_PX, rng.randint(8, 18)), np.uint8)]
        letters = [c for c in dict.fromkeys(text) if c != " " and font.getlength(c) > 2]
        for letter in letters:
            page = Image.new("L", (round(font.getlength(letter)) + 1, CELL_PX))
            ImageDraw.Draw(page).text((0, 46), letter, 255, font, anchor="ls")
            glyph = np.asarray(page)
            self.glyphs.append(cv2.resize(glyph[12:54].T, (42, CELL_PX)) if turned else glyph)
        self.numbers = [letters.index(c) + 1 if c in letters else SPACE for c in text]
        self.digits = [letters.index(c) + 1 for c in DIGITS.onsets if c in letters]

    def words(self, rng: Random) -> list[int]:
        count = rng.choice([1, 2, 3, 5, 8, 12, 30, 30, 30, 30])
        pool = self.digits if len(self.digits) > 5 and rng.random() < 0.25 else self.numbers
        return [rng.choice([n for n in pool if n] or [SPACE]), *rng.choices(pool, k=count - 1)]

    def edited(self, rng: Random, words: list[int]) -> list[int]:
        at, edit = rng.randrange(min(len(words), 12)), rng.random()
        pool = self.digits if words[at] in self.digits and len(self.digits) > 5 else self.numbers
        if edit < 0.42:
            return words
        if edit < 0.68:
            count = rng.choice([1, 1, 1, 2, 4])
            return [*words[:at], *rng.choices(pool, k=count), *words[at + count :]]
        if edit < 0.80:
            return self.words(rng)
        return [] if edit < 0.90 else words[:at] if edit < 0.96 else [-n for n in words[:at]] + words[at:]

    def strip(self, words: list[int], x: int, spacing_px: int) -> Strip:
        """A negative number leaves that glyph's room empty."""
        strip = Strip(np.zeros((CELL_PX, STRIP_PX), np.uint8), np.zeros(STRIP_PX, int), np.zeros(STRIP_PX, int))
        for number in words:
            glyph = self.glyphs[abs(number)]
            if (end := x + glyph.shape[1]) > STRIP_PX:
                break
            if number > 0:
                strip.ink[:, x:end] |= glyph
                strip.glyph[x:end], strip.start[x:end] = number, x
            x = end + spacing_px
        return strip
