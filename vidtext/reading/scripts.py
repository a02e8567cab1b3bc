"""The writing systems that can be told apart, and which of Tesseract's models read those that PP-OCR cannot."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from vidtext.errors import UsageError


class Script(NamedTuple):
    """`models` are Tesseract's, best first, and `package` is the end of the name of Debian's package for the first."""

    name: str
    models: tuple[str, ...] = ()
    package: str = ""
    codes: str = ""  # other names for it in --lang
    runs_leftward: bool = False


LATIN = Script("latin", codes="en de fr es it pt nl pl cs tr sv da no fi hu ro id eng deu fra spa ita por pol ces tur")
HAN = Script("han", codes="zh ch ja chinese japanese chi_sim chi_tra jpn")
SCRIPTS = (
    LATIN,
    HAN,
    Script("vietnamese", ("Vietnamese", "vie"), "script-viet", "vi"),
    Script("cyrillic", ("Cyrillic", "rus", "ukr", "bul", "srp", "bel", "mkd", "kaz"), "script-cyrl", "ru uk bg sr"),
    Script("greek", ("Greek", "ell"), "script-grek", "el"),
    Script("arabic", ("ara", "Arabic", "fas", "urd"), "ara", "ar", runs_leftward=True),
    Script("hebrew", ("Hebrew", "heb", "yid"), "script-hebr", "he", runs_leftward=True),
    Script("devanagari", ("Devanagari", "hin", "mar", "nep"), "script-deva", "hi mr ne"),
    Script("thai", ("Thai", "tha"), "script-thai", "th"),
    Script("korean", ("Hangul", "kor"), "script-hang", "ko"),
    Script("armenian", ("hye", "Armenian"), "hye", "hy"),
    Script("bengali", ("ben", "Bengali"), "ben", "bn"),
    Script("ethiopic", ("amh", "Ethiopic"), "amh", "am"),
    Script("georgian", ("kat", "Georgian"), "kat", "ka"),
    Script("gujarati", ("guj", "Gujarati"), "guj", "gu"),
    Script("gurmukhi", ("pan", "Gurmukhi"), "pan", "pa"),
    Script("kannada", ("kan", "Kannada"), "kan", "kn"),
    Script("khmer", ("khm", "Khmer"), "khm", "km"),
    Script("lao", ("lao", "Lao"), "lao", "lo"),
    Script("malayalam", ("mal", "Malayalam"), "mal", "ml"),
    Script("myanmar", ("mya", "Myanmar"), "mya", "my"),
    Script("sinhala", ("sin", "Sinhala"), "sin", "si"),
    Script("tamil", ("tam", "Tamil"), "tam", "ta"),
    Script("telugu", ("tel", "Telugu"), "tel", "te"),
)
OWN_MODELS = {"fa": "fas", "ur": "urd"}  # they have letters that Arabic lacks
BY_NAME = {script.name: script for script in SCRIPTS}


def parse_languages(given: str | Sequence[str]) -> list[Script]:
    """Each string may itself be a list. A script that is named by one of Tesseract's models is read with that one."""
    chosen = []
    for name in re.findall(r"[^\s,;+]+", (given if isinstance(given, str) else " ".join(given)).lower()):
        code = name.partition("-")[0]  # as in pt-BR
        code = OWN_MODELS.get(code, code)
        script = next((s for s in SCRIPTS if code in (s.name, *s.codes.split(), *map(str.lower, s.models))), None)
        if not script:
            raise UsageError(f"a language is a code such as en, ru or ukr, or one of {', '.join(BY_NAME)}, not {name}")
        chosen.append(script._replace(models=(code,), package=code) if code in script.models else script)
    return chosen


def install_hint(script: Script) -> str:
    by_hand = f"put Tesseract's {script.models[0]}.traineddata in the folder that TESSDATA_PREFIX names"
    return f"run apt install tesseract-ocr-{script.package}, or {by_hand}"
