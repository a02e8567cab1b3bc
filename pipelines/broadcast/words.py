"""Real-looking words, and the fonts that write them."""

import subprocess
from random import Random

from faker import Faker

LATIN_FONTS = (
    "Liberation Sans", "Liberation Sans", "Liberation Sans Narrow", "Roboto", "Roboto Condensed", "Open Sans", "Lato",
    "Noto Sans", "DejaVu Sans", "Liberation Serif", "Noto Serif",
)  # fmt: skip
# Locale: its share of programmes, its script and its fonts.
LOCALES = {
    "en_US": (42, "latin", LATIN_FONTS),
    **dict.fromkeys(("de_DE", "es_ES", "fr_FR", "pl_PL"), (3, "latin", LATIN_FONTS)),
    "vi_VN": (2, "latin", ("Noto Sans", "Roboto")),
    "zh_CN": (22, "chinese", ("Noto Sans CJK SC", "Noto Sans CJK SC", "Noto Serif CJK SC")),
    "ja_JP": (7, "japanese", ("Noto Sans CJK JP", "Noto Serif CJK JP")),
    "ko_KR": (3, "korean", ("Noto Sans CJK KR",)),
    "ru_RU": (3, "cyrillic", ("Roboto", "Liberation Sans", "Noto Serif")),
    "el_GR": (1, "greek", ("Roboto", "Noto Sans")),
    "ar_AA": (3, "arabic", ("DejaVu Sans", "Noto Naskh Arabic")),
    "he_IL": (1, "hebrew", ("DejaVu Sans",)),
    "hi_IN": (2, "devanagari", ("Noto Sans Devanagari",)),
    "th_TH": (2, "thai", ("Noto Sans Thai",)),
}
SMALL_ENGLISH = ("I", "a", "the", "the", "you", "to", "it's", "of", "is", "and", "don't", "in", "we", "that", "my")


def find_font(family: str, style: str) -> tuple[str, int]:
    """A font's file, and its index in that file."""
    path, index = subprocess.check_output(
        ["fc-match", "-f", "%{file}\n%{index}", f"{family}:{style}"], text=True
    ).splitlines()
    return path, int(index)


class Language:
    def __init__(self, rng: Random, locale: str | None = None) -> None:
        self.rng = rng
        self.locale = locale or rng.choices(list(LOCALES), [share for share, *_ in LOCALES.values()])[0]
        _, self.script, self._families = LOCALES[self.locale]
        self.is_square = self.script in ("chinese", "japanese")
        self.runs_leftward = self.script in ("arabic", "hebrew")
        self._fake = Faker(self.locale)
        self._fake.seed_instance(rng.random())

    def font(self, bold: float = 0.5, italic: float = 0) -> tuple[str, int]:
        """Bold and italic with these odds."""
        weight = "bold" if self.rng.random() < bold else "regular"
        return find_font(self.rng.choice(self._families), weight + ":italic" * (self.rng.random() < italic))

    def word(self) -> str:
        if self.script in ("korean", "devanagari"):  # Faker has only Latin filler for these
            return self._fake.first_name()
        if self.locale == "en_US" and self.rng.random() < 0.35:
            return self.rng.choice(SMALL_ENGLISH)
        word = self._fake.word()
        if self.script == "chinese" and self.rng.random() < 0.4:
            return word + self.rng.choice("我你的了是不吗吧在就 ")
        return word + self.rng.choice("はがをにのでと") if self.script == "japanese" else word

    def phrase(self, letters: int) -> str:
        """About as wide as so many Latin letters."""
        wanted = letters / 2.3 if self.is_square or self.script == "korean" else letters
        text = self.word()
        while len(text) < wanted - 2:
            text += ("" if self.is_square or self.script == "thai" else " ") + self.word()
        return (text[0].upper() + text[1:]).strip()

    def speech(self, letters: int) -> str:
        punctuated = self.script in ("latin", "cyrillic", "greek")
        return self.phrase(letters) + (self.rng.choice([".", ".", "?", "!", ",", "...", ""]) if punctuated else "")

    def name(self) -> str:
        return self._fake.name()

    def role(self) -> str:
        job = self._fake.job()
        return job if len(job) < 26 and job.isascii() == (self.script == "latin") else self.phrase(16)

    def brand(self) -> str:
        return self._fake.last_name()
