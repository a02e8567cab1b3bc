"""Reads a subtitle file into cues that remember their lines, so that a copy differs only where a cue was moved."""

import html
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, pairwise, takewhile
from pathlib import Path

import charset_normalizer
import pysubs2

from vidtext.errors import DataError
from vidtext.times import parse_time

MOST_SUBTITLES_MB = 50
BOM = "\ufeff"
TIME = r"(?:\d+:)?\d+:\d+(?:[.,:]\d+)?"
TIMING = re.compile(rf"\s*(?P<start>{TIME})\s*--?>\s*(?P<end>{TIME})(?P<settings>\s.*|)", re.DOTALL)
LOOKS_LIKE_TIMING = re.compile(rf"\s*-?\d\S*\s*-->|\s*{TIME}\W+{TIME}\s*$")


@dataclass(frozen=True)
class Cue:
    """`number` is the one in the file, or else counts from 1. `line` is its times' among the file's `lines`.

    `settings` is what follows the times there, in WebVTT and SubRip.
    """

    number: int
    line: int
    event: pysubs2.SSAEvent
    settings: str = ""

    @property
    def start(self) -> float:
        return self.event.start / 1000

    @property
    def end(self) -> float:
        return self.event.end / 1000

    @property
    def text(self) -> str:
        return self.event.plaintext.strip()


@dataclass(frozen=True)
class CueFile:
    """`form` is `srt`, `vtt`, `ass` or `ssa`. The `lines` keep their endings, and `script` has the styles."""

    path: str
    form: str
    lines: list[str]
    encoding: str
    script: pysubs2.SSAFile
    cues: list[Cue]


def read_cues(path: str | os.PathLike[str]) -> CueFile:
    text, encoding = text_of(Path(path))
    lines = re.findall(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+", text)
    bare = [line.replace(BOM, "").strip("\0\x1a").strip() for line in lines]
    try:
        if any(line.startswith("Dialogue:") or line.lower() == "[script info]" for line in bare):
            form = "ssa" if "[v4 styles]" in text.lower() else "ass"
            script, cues = script_of(bare, form)
        else:
            form = "vtt" if next(filter(None, bare), "").upper().startswith("WEBVTT") else "srt"
            script, cues = pysubs2.SSAFile(), list(blocks_of(bare))
        if backwards := [cue for cue in cues if cue.end < cue.start]:
            raise ValueError(f"line {backwards[0].line + 1}: cue {backwards[0].number} ends before it starts")
    except ValueError as error:
        raise DataError(f"{path}: {error}") from None
    if not cues:
        raise DataError(f"{path}: has no SubRip, WebVTT or ASS cue")
    return CueFile(os.fspath(path), form, lines, encoding, script, cues)


def text_of(path: Path) -> tuple[str, str]:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_SUBTITLES_MB * 10**6 + 1)
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from error
    if len(data) > MOST_SUBTITLES_MB * 10**6:
        raise DataError(f"{path}: is over the limit of {MOST_SUBTITLES_MB} MB for subtitles")
    with suppress(UnicodeError):  # a detector can take a short file of UTF-8 for Korean
        if "\0" not in (text := data.decode()).rstrip("\0"):
            return text, "utf-8"
    if (found := charset_normalizer.from_bytes(data, threshold=0.5).best()) is None:
        raise DataError(f"{path}: is not text in any known encoding")
    return data.decode(found.encoding), found.encoding


def script_of(lines: list[str], form: str) -> tuple[pysubs2.SSAFile, list[Cue]]:
    """The library takes the fields in their usual order, and says nothing of a line that lacks some."""
    numbers = [n for n, line in enumerate(lines) if line.startswith("Dialogue:")]
    cues = []
    for count, n in enumerate(numbers, 1):
        try:
            if lines[n].count(",") < 9:
                raise ValueError("a dialogue has ten fields")
            cues.append(Cue(count, n, pysubs2.SSAFile.from_string(lines[n], form)[0]))
        except ValueError as error:
            raise ValueError(f"line {n + 1}: {error}") from None
    try:
        head = (line for line in lines if not line.startswith(("Dialogue:", "Comment:")))
        return pysubs2.SSAFile.from_string("\n".join(head), form), cues
    except (ValueError, IndexError) as error:
        raise ValueError(f"a style cannot be read: {error}") from None


def blocks_of(lines: list[str]) -> Iterator[Cue]:
    """The library drops a cue's number and settings, and takes mistyped times for text, so it gets a cue at a time."""
    starts = [n for n, line in enumerate(lines) if LOOKS_LIKE_TIMING.match(line)]
    for count, (n, next_n) in enumerate(pairwise([*starts, len(lines) + 1]), 1):
        if not (timing := TIMING.fullmatch(lines[n])):
            raise ValueError(f"line {n + 1}: a cue's times are like 00:01:02,500 --> 00:01:04,000, not {lines[n][:60]}")
        body = lines[n + 1 : next_n - (next_n <= len(lines) and lines[next_n - 1].isdecimal())]
        rows = takewhile(bool, dropwhile(lambda row: not row, body))
        words = re.sub(rf"<{TIME}>", "", "\n".join(rows))  # karaoke
        event = pysubs2.SSAFile.from_string(f"0:00:00,000 --> 0:00:00,000\n{words}\n\n0\n", "srt")[0]
        event.start, event.end = (round(1000 * time_of(timing[edge], n)) for edge in ("start", "end"))
        event.text = html.unescape(event.text)
        yield Cue(int(lines[n - 1]) if n and lines[n - 1].isdecimal() else count, n, event, timing["settings"].strip())


def time_of(text: str, line: int) -> float:
    if text.count(":") > 2:
        raise ValueError(f"line {line + 1}: {text} may count frames; a cue's time is like 00:01:02,500")
    return parse_time(text)
