"""Lines in every script, drawn over photographs and then degraded, as the recogniser would be given them."""

import subprocess
import unicodedata
from functools import cache
from random import Random

import cv2
import numpy as np
from faker import Faker

from pipelines.broadcast.art import BLACK, BRIGHT, DARK, WHITE, Style, over, write
from vidtext.training.scripts import CHINESE, ICONS, JAPANESE, KOREAN, number, span

# Faker's locales. Its filler is Latin in some, where names stand in for words.
LOCALES = {
    "latin": "en_US en_US en_US en_US de_DE fr_FR es_ES pl_PL cs_CZ pt_BR tr_TR ro_RO hu_HU sv_SE lv_LV",
    "han": "zh_CN zh_TW ja_JP",
    "vietnamese": "vi_VN",
    "cyrillic": "ru_RU ru_RU uk_UA bg_BG",
    "greek": "el_GR",
    "arabic": "ar_AA ar_AA fa_IR",
    "hebrew": "he_IL",
    "devanagari": "hi_IN ne_NP",
    "thai": "th_TH",
    "korean": "ko_KR",
    "armenian": "hy_AM",
    "bengali": "bn_BD",
    "georgian": "ka_GE",
    "gujarati": "gu_IN",
    "tamil": "ta_IN",
}
# For the rest, a language and the first code of its block.
BLOCKS = {
    "ethiopic": ("am", 0x1200), "gurmukhi": ("pa", 0xA00), "kannada": ("kn", 0xC80), "khmer": ("km", 0x1780),
    "lao": ("lo", 0xE80), "malayalam": ("ml", 0xD00), "myanmar": ("my", 0x1000), "sinhala": ("si", 0xD80),
    "telugu": ("te", 0xC00),
}  # fmt: skip
MADE_UP = {"zh_CN": CHINESE, "ja_JP": JAPANESE, "ko_KR": KOREAN}
PLAIN_LATIN = "en_US", "de_DE", "fr_FR", "es_ES", "pl_PL", "cs_CZ"


@cache
def faker_for(locale: str) -> Faker:
    return Faker(locale)


@cache
def families_for(language: str) -> list[list[tuple[str, bool]]]:
    """Each font's file, and whether it is italic."""
    form = "%{family[0]}\t%{file}\t%{slant}\n"
    families: dict[str, list[tuple[str, bool]]] = {}
    for row in sorted(subprocess.check_output(["fc-list", f":lang={language}", "-f", form], text=True).splitlines()):
        family, path, slant = row.split("\t")
        if path.endswith(("ttf", "otf", "ttc")) and (language == "en" or "Mono" not in family):
            families.setdefault(family, []).append((path, slant not in ("", "0")))
    return list(families.values())


def word_in(rng: Random, locale: str) -> str:
    if locale in MADE_UP and rng.random() < 0.6:
        return MADE_UP[locale].word(rng)
    fake = faker_for(locale)
    fake.seed_instance(rng.random())
    word = fake.word()
    is_filler = word.isascii() and locale not in (*PLAIN_LATIN, "vi_VN")
    return rng.choice([fake.first_name, fake.last_name])() if is_filler or rng.random() < 0.15 else word


def syllables(rng: Random, first_code: int) -> str:
    block = span(first_code, first_code + 0x60)
    letters = [c for c in block if unicodedata.category(c) == "Lo"][8:48]
    signs = [c for c in block if "VOWEL SIGN" in unicodedata.name(c, "")][:9]
    return "".join(rng.choice(letters) + rng.choice(["", "", "", *signs]) for _ in range(rng.randint(2, 4)))


def words_in(rng: Random, script: str) -> tuple[str, str]:
    """Some words, and their language."""
    count = rng.choice([1, 1, 2, 2, 3, 3, 4])
    if script == "none":
        return " ".join(rng.choices(ICONS.onsets, k=count)), "en:family=DejaVu Sans"
    if script in BLOCKS:
        language, first_code = BLOCKS[script]
        return " ".join(syllables(rng, first_code) for _ in range(count)), language
    locale = rng.choice(LOCALES[script].split())
    words = [word_in(rng, locale) for _ in range(count + (script == "vietnamese"))]
    if rng.random() < 0.15:
        words.insert(rng.randint(0, count), number(rng))
    elif count > 2 and script in ("han", "korean", "cyrillic", "greek") and rng.random() < 0.15:
        words[rng.randrange(count)] = word_in(rng, "en_US")[:5]
    text = ("" if script in ("han", "thai") and rng.random() < 0.7 else " ").join(words)
    text = number(rng) if script == "latin" and rng.random() < 0.1 else text
    text = rng.choice([text, text.capitalize(), text.title(), text if script == "georgian" else text.upper()])
    if script in ("latin", "han", "vietnamese", "cyrillic", "greek", "korean"):
        text = rng.choice(["", "", "", "", "- "]) + text + rng.choice(["", "", "", ".", "?", "!", "...", ","])
    return text, locale.lower().replace("_", "-") if locale.startswith("zh") else locale[:2]


def ground(rng: Random, photos: list[np.ndarray], size: tuple[int, int]) -> np.ndarray:
    photo, zoom = rng.choice(photos), rng.uniform(0.6, 3)
    warp = np.array([[1 / zoom, 0, rng.uniform(0, 0.7) * photo.shape[1]], [0, 1 / zoom, rng.random() * photo.shape[0]]])
    return cv2.warpAffine(photo, warp, size, flags=cv2.WARP_INVERSE_MAP | 1, borderMode=cv2.BORDER_REFLECT)


def degraded(rng: Random, pixels: np.ndarray) -> np.ndarray:
    scale = rng.choice([1, rng.uniform(0.5, 1), rng.uniform(0.3, 0.6)])
    small = cv2.resize(pixels, None, fx=scale * rng.uniform(0.8, 1.2), fy=scale, interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (0, 0), rng.uniform(0.1, 0.7))
    return cv2.imdecode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(30, 95)])[1], 1)


def draw_line(rng: Random, script: str, photos: list[np.ndarray]) -> np.ndarray:
    """The script `none` is no writing at all."""
    if script == "none" and rng.random() < 0.8:
        return degraded(rng, ground(rng, photos, (rng.randint(40, 300), 44)))
    text, language = words_in(rng, script)
    family = rng.choice(families_for(language))
    path, is_italic = rng.choice([font for font in family if not font[1] or rng.random() < 0.5] or family)
    fill, backing = (
        rng.choice([WHITE, WHITE, WHITE, *BRIGHT[:2], rng.choice(BRIGHT)]),
        rng.choice([BLACK] * 9 + [*DARK]),
    )
    fill, backing = (backing, fill) if rng.random() < 0.2 else (fill, backing)
    edge = rng.choice(["outlined", "outlined", "shadowed", "boxed", "bare"])
    art = write(text, Style((path, 0), 36, fill, edge, backing, rng.choice([1, 1, 0.7])))
    x, y, width, height = cv2.boundingRect(art.ink)
    height, y = max(height, 24), y - max(0, 24 - height) / 2
    left, right, top, bottom = (rng.uniform(0, most * height) for most in (1.2, 1.2, 0.35, 0.35))
    lean = rng.uniform(0.17, 0.3) if not is_italic and rng.random() < 0.1 else rng.gauss(0, 0.02)
    size = round(width + left + right) + 4, round(height + top + bottom)
    front = cv2.warpAffine(art.rgba, np.array([[1, -lean, left - x + 24 * lean], [0, 1, top - y]]), size)
    back = ground(rng, photos, size)
    back = cv2.addWeighted(back, 0.5, np.full_like(back, backing), 0.5, 0) if edge == "bare" else back
    return degraded(rng, over(front, back))
