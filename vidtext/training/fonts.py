"""Finds the fonts that can write each script, and draws rows of glyphs with them."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random

import cv2
import numpy as np
from fontTools.ttLib import TTFont, TTLibError
from PIL import Image, ImageDraw, ImageFont

from vidtext.core.records.frames import Pixels
from vidtext.errors import DataError
from vidtext.training.scripts import ICONS, LATIN, SCRIPTS, Script

SYSTEM_FOLDERS = tuple(
    Path(folder).expanduser()
    for folder in ("/usr/share/fonts", "~/.local/share/fonts", "/System/Library/Fonts", "C:/Windows/Fonts")
)
LEAST_COVERAGE = 0.97

logging.getLogger("fontTools").setLevel(logging.ERROR)  # it remarks on every harmless flaw in a font


class Fonts:
    """Fonts by script and family, so that a family of twenty weights is drawn no more often than one of one."""

    def __init__(self, folders: Sequence[Path] = ()) -> None:
        found: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
        wanted = {script.name: script.characters for script in (*SCRIPTS, ICONS)}
        for path in sorted(path for folder in folders or SYSTEM_FOLDERS for path in folder.rglob("*.[oOtT][tT][fFcC]")):
            try:
                with TTFont(path, fontNumber=0, lazy=True) as font:
                    glyphs, family = font.getBestCmap() or {}, font["name"].getBestFamilyName()
            except TTLibError:
                continue
            # Dingbat fonts put pictures at the letters' codes, which shows in the glyphs' names.
            if (name := glyphs.get(ord("a"), "a")) != "a" and not name.startswith(("cid", "uni", "glyph")):
                continue
            for script, characters in wanted.items():
                if sum(ord(c) in glyphs for c in characters) >= LEAST_COVERAGE * len(characters):
                    found[script][family].append(path)
        if LATIN.name not in found:
            raise DataError("no font to draw captions with: install some, or name a folder with --fonts")
        self._families = {script: list(families.values()) for script, families in found.items()}
        self.scripts = [script for script in SCRIPTS if self.can_write(script)]

    def can_write(self, script: Script) -> bool:
        return script.name in self._families

    def pick_script(self, rng: Random) -> Script:
        return rng.choices(self.scripts, [script.share for script in self.scripts])[0]

    def pick(self, rng: Random, script: Script) -> Path:
        return rng.choice(rng.choice(self._families[script.name]))


@cache
def load_font(path: Path, size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size_px)


def draw_row(text: str, font: Path, size_px: int) -> Pixels:
    """The row's ink as a mask, cropped tight."""
    page = Image.new("L", (size_px * (len(text) + 2) * 3 // 2, size_px * 3))
    ImageDraw.Draw(page).text((size_px, size_px * 2), text, 255, load_font(font, size_px), anchor="ls")
    ink = np.asarray(page)
    x, y, w, h = cv2.boundingRect(ink)
    return ink[y : y + max(h, 1), x : x + max(w, 1)]
