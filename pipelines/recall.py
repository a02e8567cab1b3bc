"""Prints recall by script and by text height: `python pipelines/recall.py MANIFEST`.

Captions are drawn on the manifest's text-free images, and its text images are grouped by their tallest line.
It needs the `train` extra and Debian's fonts-noto-core and fonts-noto-cjk.
"""

import io
import sys
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from vidtext import open_scorer
from vidtext.core.records.frames import ArrayPicture
from vidtext.core.verifying import still_score
from vidtext.datasets import read_examples
from vidtext.training.canvas import line_height_px

SIZE = 1280, 720
FONT_SIZES = 0.015, 0.02, 0.025, 0.03, 0.05, 0.1, 0.3  # of the short side
LINE_HEIGHTS = 0, 0.04, 0.08, 0.16, 0.32, 10
SCRIPTS = {
    "Latin": ("NotoSans-Regular.ttf", "The last train leaves before midnight"),
    "CJK": ("NotoSansCJK-Regular.ttc", "最后一班 火车 午夜前 終電は 出発します 막차는 떠납니다"),
    "Cyrillic": ("NotoSans-Regular.ttf", "Последний поезд уходит до полуночи"),
    "Arabic": ("NotoSansArabic-Regular.ttf", "يغادر القطار الأخير قبل منتصف الليل"),
    "Devanagari": ("NotoSansDevanagari-Regular.ttf", "आखिरी ट्रेन आधी रात से पहले जाती है"),
    "Thai": ("NotoSansThai-Regular.ttf", "รถไฟ ขบวน สุดท้าย ออก ก่อน เที่ยงคืน"),
    "Hebrew": ("NotoSansHebrew-Regular.ttf", "הרכבת האחרונה יוצאת לפני חצות"),
}

scorer, examples = open_scorer(), read_examples(Path(sys.argv[1]))


def is_text(pixels: np.ndarray) -> bool:
    return bool(still_score(scorer, ArrayPicture(pixels)) >= scorer.model.threshold)


def captioned(photo: Image.Image, font: ImageFont.FreeTypeFont, sentence: str, rng: Random) -> np.ndarray:
    """Two to four words, white with a black outline, anywhere in the picture."""
    picture, jpeg = photo.copy(), io.BytesIO()
    words = " ".join(rng.sample(sentence.split(), rng.randint(2, 4)))
    at = [rng.uniform(0.2, 0.8) * side for side in SIZE]
    ImageDraw.Draw(picture).text(at, words, "white", font, "mm", stroke_width=font.size / 16, stroke_fill="black")
    picture.save(jpeg, "JPEG", quality=60)
    return np.asarray(Image.open(jpeg))


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print("\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]), end="\n\n")


photos = [ImageOps.fit(Image.fromarray(e.read()), SIZE) for e in examples if e.has_text is False][::3]
photos = [photo for photo in photos if not is_text(np.asarray(photo))]  # so that only the caption can count
rows = []
for script, (font_name, sentence) in SCRIPTS.items():
    rng, fonts = Random(0), [ImageFont.truetype(font_name, share * SIZE[1]) for share in FONT_SIZES]
    recalls = [np.mean([is_text(captioned(photo, font, sentence, rng)) for photo in photos]) for font in fonts]
    rows.append([script, *(f"{recall:.2f}" for recall in recalls)])
print_table([f"Font size ({len(photos)} photos)", *(f"{100 * share:g}%" for share in FONT_SIZES)], rows)

found: list[list[bool]] = [[] for _ in LINE_HEIGHTS[1:]]
for example in (example for example in examples if example.text):
    pixels = example.read()
    tallest = max(map(line_height_px, example.text)) / min(pixels.shape[:2])
    found[np.digitize(tallest, LINE_HEIGHTS) - 1].append(is_text(pixels))
print_table(
    ["Tallest line", *(f"from {100 * share:g}%" for share in LINE_HEIGHTS[:-1])],
    [["Found", *(f"{sum(group)} of {len(group)}" for group in found)]],
)
