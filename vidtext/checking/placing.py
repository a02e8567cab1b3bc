"""Where a player would draw a cue, and how to put it elsewhere. Fonts are not at hand, so sizes are estimates."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

import pysubs2

from vidtext.checking.cues import Cue, CueFile
from vidtext.core.records.boxes import Box, enclosing
from vidtext.core.records.frames import Size

# Of the picture, where a file gives none.
ROW, MARGIN = 0.06, 0.04
# In heights of a row: those of DejaVu Sans, which is wider than most.
NARROW, USUAL, CAPITAL, WIDE = 0.3, 0.55, 0.65, 0.9
NUMBER = r"\s*(-?\d*\.?\d+)\s*"
SCRIPT_SIZE = 384, 288  # of an ASS script that states none
PLACING_TAGS = r"\\an?\d+|\\(?:pos|move)\([^)]*\)"
RAISED_TO = [0.85, 0.8, 0.75, 0.7, 0.65, 0.6]  # a cue's lower edge


def length_of(text: str) -> float:
    def width(letter: str) -> float:
        if unicodedata.category(letter) in ("Mn", "Cf"):
            return 0
        if unicodedata.east_asian_width(letter) in "WF":
            return WIDE
        return NARROW if letter in " iljtfrI.,:;'!|" else CAPITAL if letter.isupper() or letter in "mw" else USUAL

    return sum(map(width, text))


def tag(event: pysubs2.SSAEvent, pattern: str) -> list[float]:
    """The numbers of the first such override."""
    found = re.search(pattern, "".join(event.OVERRIDE_SEQUENCE.findall(event.text)))
    return [float(number) for number in found.groups() if number] if found else []


class Layout:
    """Boxes are in fractions of the picture."""

    def __init__(self, file: CueFile, picture: Size) -> None:
        self._file, self._aspect = file, picture[0] / picture[1]
        stated = {name.lower(): value for name, value in file.script.info.items()}
        width, height = (int(re.sub(r"\D.*", "", stated.get(name, "")) or 0) for name in ("playresx", "playresy"))
        self._script_size = (width or height * 4 / 3, height or width * 3 / 4) if width or height else SCRIPT_SIZE

    def box_of(self, cue: Cue) -> Box:
        return self._in_webvtt(cue) if self._file.form == "vtt" else self._in_script(cue)

    def stacks(self, cue: Cue) -> bool:
        """Whether a player moves it out of the way of a cue that is already there."""
        return not re.search(r"\\(pos|move)\(", cue.event.text) and "line:" not in cue.settings

    def alternatives(self, cue: Cue) -> Iterator[tuple[Cue, dict[int, str]]]:
        """The cue at the top, at the bottom, and ever higher above that, each with the file's lines that change."""
        lines, form = self._file.lines, self._file.form
        if form == "vtt":
            kept = re.sub(r"\s*\b(line|region):\S*", "", cue.settings)
            height = self.box_of(cue).height
            for top in MARGIN, *(bottom - height for bottom in (1 - MARGIN, *RAISED_TO)):
                settings = f"{kept} line:{max(0, math.floor(100 * top))}%".strip()
                times, ending = re.findall(r"(.*>\s*\S+).*?([\r\n]*)$", lines[cue.line])[0]
                yield replace(cue, settings=settings), {cue.line: f"{times} {settings}{ending}"}
            return
        overrides, (width, height) = [r"{\an8}", r"{\an2}"], self._script_size
        if form != "srt":  # whose players know no more than those two
            overrides += [rf"{{\an2\pos({width / 2:.0f},{bottom * height:.0f})}}" for bottom in RAISED_TO]
        n = cue.line if form != "srt" else next(n for n in range(cue.line + 1, len(lines)) if lines[n].strip())
        *fields, words = lines[n].split(",", 9 * (form != "srt"))
        for override in overrides:
            (event := cue.event.copy()).text = override + unplaced(cue.event.text)
            yield replace(cue, event=event), {n: ",".join([*fields, override + unplaced(words)])}

    def _size_of(self, cue: Cue, row: float, room: float, stretch: float = 1) -> tuple[float, float]:
        widths = [length_of(line) * row * stretch / self._aspect for line in cue.text.splitlines()]
        rows = [max(1, math.ceil(width / max(room, 0.01))) for width in widths]
        return max(
            min(room, width / n * (1.2 if n > 1 else 1)) for width, n in zip(widths, rows, strict=True)
        ), row * sum(rows)

    def _in_script(self, cue: Cue) -> Box:
        """SubRip is drawn as ASS, in a default style."""
        event, (width, height), styles = cue.event, self._script_size, self._file.script.styles
        plain = pysubs2.SSAStyle(fontsize=ROW * height, marginv=round(MARGIN * height))
        style = plain if self._file.form == "srt" else styles.get(event.style.strip(" *"), styles.get("Default", plain))
        left, right = (event.marginl or style.marginl) / width, 1 - (event.marginr or style.marginr) / width
        margin = (event.marginv or style.marginv) / height
        [size], [across], [up] = (
            tag(event, rf"\\{name}{NUMBER}") or [usual]
            for name, usual in (("fs", style.fontsize), ("fscx", style.scalex), ("fscy", style.scaley))
        )
        wide, high = self._size_of(cue, size * up / 100 / height, right - left, across / (up or 1))
        legacy = [n % 4 + {0: 0, 1: 6}.get(int(n) // 4, 3) for n in tag(event, r"\\a(\d+)")]
        [alignment] = tag(event, r"\\an([1-9])") or legacy or [style.alignment]
        level, column = divmod(int(alignment) - 1, 3)  # as on a keypad
        points = tag(event, rf"\\(?:pos|move)\({NUMBER},{NUMBER}(?:,{NUMBER},{NUMBER})?")
        anchors = [(x / width, y / height) for x, y in zip(points[::2], points[1::2], strict=True)]
        around = Box(-wide * column / 2, -high * (1 - level / 2), wide * (1 - column / 2), high * level / 2)
        usual = left + (right - left) * column / 2, (1 - margin, 0.5, margin)[level]
        return enclosing(around.shifted(*anchor) for anchor in anchors or [usual])

    def _in_webvtt(self, cue: Cue) -> Box:
        settings = dict(re.findall(r"(\w+):(\S+)", cue.settings))

        def share(name: str, default: float) -> float:
            found = re.match(rf"{NUMBER}%", settings.get(name, ""))
            return float(found[1]) / 100 if found else default

        lean = {"start": 0, "left": 0, "end": 1, "right": 1}.get(settings.get("align", ""), 0.5)
        anchor = {"line-left": 0, "center": 0.5, "line-right": 1}.get(
            settings.get("position", "").partition(",")[2], lean
        )
        x = share("position", lean)
        room = min(share("size", 1), x / anchor if anchor else 1, (1 - x) / (1 - anchor) if anchor < 1 else 1)
        wide, high = self._size_of(cue, ROW, room)
        x0 = x - anchor * room + lean * (room - wide)
        line, _, edge = settings.get("line", "").partition(",")
        if re.fullmatch(NUMBER, line):
            y0 = float(line) * ROW + (float(line) < 0) * (1 + ROW - high)
        else:
            y0 = share("line", 1 - MARGIN - high) - {"center": 0.5, "end": 1}.get(edge, 0) * high
        y0 = min(max(y0, 0), 1 - high)
        if direction := settings.get("vertical"):  # the same, with the axes swapped
            across, length = high / self._aspect, wide * self._aspect
            side, top = y0 + high * y0 / max(1 - high, 0.01), x0 + lean * (wide - length)
            side = (1 - side if direction == "rl" else side) * (1 - across)
            return Box(side, top, side + across, top + length)
        return Box(x0, y0, x0 + wide, y0 + high)


def unplaced(text: str) -> str:
    return re.sub(r"\{[^}]*\}", lambda block: re.sub(PLACING_TAGS, "", block[0]).replace("{}", ""), text)
