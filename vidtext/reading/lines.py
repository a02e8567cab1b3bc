"""Reads one line in whichever script it is in. What one video's lines have shown decides the doubtful ones."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import Box
from vidtext.core.records.kinds import Kind
from vidtext.core.records.scoring import Scorer
from vidtext.reading.ink import inks, page
from vidtext.reading.marks import with_marks
from vidtext.reading.reader import Reader
from vidtext.reading.rows import SURE_FROM, Attempt, Row, best_reading, read_row
from vidtext.reading.samples import Crop, fused, is_column
from vidtext.reading.scripts import HAN, LATIN, SCRIPTS, Script
from vidtext.reading.spelling import is_square, parted, respelt
from vidtext.reading.tesseract import Tesseract
from vidtext.reading.voting import by_wholeness, voted

UNSEEN_ODDS = 0.08  # of a script that the video has not shown yet, beside Latin and Han
TRUST = 0.7  # a power of the probe's chances, which are too sure of a line with a few foreign words in it
MOST_ODDS = 20  # of one that it has
LEGIBLE_FROM, LEGIBLE_TO_TESSERACT_FROM, SURE_TO_TESSERACT_FROM = 0.75, 0.6, 0.85
WRITING_FROM = 0.9  # the probe's certainty of the script, for a line that could not be read
LONE_CUE_FROM = 0.85  # a letter that comes and goes as a subtitle does is one, though the probe sees only a shape
PAGE_LINE_PX = 34, 26


class Line(NamedTuple):
    """Writing that could not be read has a script and no text. What is not writing has neither."""

    text: str = ""
    confidence: float = 0
    script: Script | None = None
    is_italic: bool = False
    is_column: bool = False
    lead: float = 0  # from the box's ends in to the middles of its first and last letters, in line heights
    trail: float = 0


class Seen(NamedTuple):
    """A line after the first look at it, which does not depend on any other line."""

    rows: list[Row]
    attempt: Attempt
    chances: Floats
    is_column: bool

    @property
    def evidence(self) -> Floats:
        """For each script. A long line gives more than a short one."""
        length = self.rows[0].box.width / self.rows[0].box.height if self.rows else 0
        return np.asarray(min(1, length / 6) * self.chances[:-1] ** 4)


class LineReader:
    def __init__(self, reader: Reader, scorer: Scorer) -> None:
        self._reader, self._scorer = reader, scorer
        chosen = {script.name: script for script in reversed(reader.scripts)}
        self._scripts = [chosen.get(script.name, script) for script in SCRIPTS]
        self._evidence = np.zeros(len(SCRIPTS))
        self._odds = np.array([UNSEEN_ODDS if script.models else 1 for script in SCRIPTS])
        if chosen:  # a name or a number in Latin letters can turn up in any language
            self._odds = np.array([1 if s.name in chosen else UNSEEN_ODDS * (s is LATIN) for s in SCRIPTS])

    def look(self, views: list[Crop], limits: Box) -> Seen:
        """A tall box is a column, or else one thin letter."""
        pictures = fused(views)[:2]
        box = pictures[0].box
        tried = []
        for turned in (False,) if not is_column(box) else (True,) if box.height > 3 * box.width else (True, False):
            rows = [row for view in pictures if (row := Row.of(view, limits, turned))]
            if rows:
                tried.append(self._look_at(rows, turned))
        nothing = Seen([], Attempt([], np.zeros(0, np.float32)), np.eye(len(SCRIPTS) + 1)[-1], False)
        return max(tried, key=lambda seen: seen.attempt.merit, default=nothing)

    def weigh(self, seen: Seen) -> None:
        if not self._reader.scripts:
            self._evidence += seen.evidence

    def script_of(self, seen: Seen) -> tuple[Script, float]:
        """And how sure that is."""
        others = np.maximum(self._evidence - seen.evidence, 0)
        odds = (seen.chances[:-1] + 1e-12) ** TRUST * (self._odds + MOST_ODDS * others / (others.sum() + 1))
        return self._scripts[int(odds.argmax())], float(
            odds.max() ** (1 / TRUST) / (odds ** (1 / TRUST)).sum() * (1 - seen.chances[-1])
        )

    def read(self, seen: Seen, kind: Kind | None = None) -> Line:
        """A doubtful line may be rows that are set so tightly that the detector gave them one box."""
        line = self._read_row(seen, kind)
        if seen.attempt.is_sure or seen.is_column or not seen.rows or kind == "crawl":
            return line
        parts = []
        for row in seen.rows[0].tight_rows():
            parts.append(part := self._read_row(self._look_at([row], False), kind))
            if part.confidence < SURE_FROM or len(part.text) < 3:  # half of a letter can look like another
                return line
        text, confidence = "\n".join(part.text for part in parts), min((p.confidence for p in parts), default=0)
        return (
            parts[0]._replace(text=text, confidence=confidence, lead=0, trail=0) if len(text) > len(line.text) else line
        )

    def _look_at(self, rows: list[Row], turned: bool) -> Seen:
        paddle, probe = self._reader.loaded.result()
        attempt = read_row(paddle, rows[0])
        return Seen(rows, attempt, probe.judge(attempt.features), turned)

    def _read_row(self, seen: Seen, kind: Kind | None) -> Line:
        script, certainty = self.script_of(seen)
        if not seen.rows:
            return Line()
        if not script.models:
            line = self._with_paddle(seen)
        elif tesseract := self._reader.tesseract(script):
            line = self._with_tesseract(tesseract, seen.rows, script)
        else:
            line = Line()
        is_a_cue = kind == "subtitle" and line.confidence >= LONE_CUE_FROM and line.text.isalnum()
        if not (is_a_cue or is_writing(line.text, float(seen.chances[-1]))):
            return Line(script=script if certainty >= WRITING_FROM else None)
        return line._replace(is_italic=seen.rows[0].is_italic, is_column=seen.is_column)

    def _with_paddle(self, seen: Seen) -> Line:
        paddle, _ = self._reader.loaded.result()
        is_hopeless = seen.attempt.confidence < 0.5 and seen.chances[-1] > 0.5
        best = seen.attempt if is_hopeless else best_reading(paddle, seen.attempt, seen.rows)
        row, letters = seen.rows[0], best.letters
        text = respelt(parted(letters) if row.is_piece else letters)
        if best.confidence < LEGIBLE_FROM:
            return Line()
        script = HAN if any(map(is_square, text)) else LATIN
        if script is LATIN and not (row.is_piece or seen.is_column):
            text = with_marks(text, letters, row, self._scorer)
        lead, trail = letters[0].x, row.box.width / row.box.height - letters[-1].x
        return Line(re.sub(" +", " ", text), best.confidence, script, lead=lead, trail=trail)

    def _with_tesseract(self, tesseract: Tesseract, rows: Sequence[Row], script: Script) -> Line:
        """Each way of finding the letters fails in other places, so they vote, unless two agree at once."""
        guesses = inks(rows[0], self._scorer)
        readings: list[tuple[str, float]] = []
        for turn in 0, 1:
            for n, ink in enumerate(guesses):
                is_raw = bool((n + turn) % 2)
                text, confidence = tesseract.read(page(ink, PAGE_LINE_PX[is_raw]), is_raw)
                is_repeated = text in dict(readings)
                readings += [(text, confidence)] * bool(text)
                if is_repeated and by_wholeness(readings)[-1][1] >= SURE_TO_TESSERACT_FROM:
                    return Line(text, confidence, script)
        readings = by_wholeness(readings)
        confidence = max((confidence for _, confidence in readings), default=0)
        if confidence < LEGIBLE_TO_TESSERACT_FROM:
            return Line()
        return Line(voted([(text, confidence**3) for text, confidence in readings]), confidence, script)


def is_writing(text: str, chance_of_none: float) -> bool:
    """Any shape can be read as a letter or two."""
    letters = sum(letter.isalnum() for letter in text)
    return bool(text) and (letters > 2 or chance_of_none < (0.5 if letters else 0.02))
