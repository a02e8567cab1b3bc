"""The Robust Reading competitions' formats: ICDAR2003's XML, and the later box files."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.datasets.examples import Example, numbered_lines
from vidtext.errors import DataError

NUMBER = re.compile(r"-?\d+(\.\d+)?")
ILLEGIBLE = "###"


def rectangle(left: float, top: float, right: float, bottom: float) -> Floats:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def read_xml(path: Path, images: Path) -> Iterator[Example]:
    try:
        for image in ElementTree.parse(path).iter("image"):
            text = tuple(_tagged_rectangle(box.attrib) for box in image.iter("taggedRectangle"))
            name = image.findtext("imageName", "").strip().replace("\\", "/")
            yield Example(images / name, bool(text), text, source="icdar2003")
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise DataError(f"{path}: not ICDAR2003 XML: {error}") from error


def _tagged_rectangle(box: dict[str, str]) -> Floats:
    x, y, width, height = (float(box[name]) for name in ("x", "y", "width", "height"))
    if not math.isfinite(x + y + width + height):
        raise ValueError(f"a rectangle at {box}")
    return rectangle(x, y, x + width, y + height)


def with_boxes(example: Example, box_file: Path) -> Example:
    """A line is `left, top, right, bottom` or four corners, and then perhaps a transcription."""
    text: list[Floats] = []
    ignore: list[Floats] = []
    for number, line in numbered_lines(box_file):
        values = [float(word) for word in takewhile(NUMBER.fullmatch, re.split(r"[,;\s]+", line))]
        if len(values) < 4:
            raise DataError(f"{box_file}, line {number}: expected 4 or 8 coordinates, not {line!r}")
        polygon = np.array(values[:8], np.float32).reshape(4, 2) if len(values) >= 8 else rectangle(*values[:4])
        (ignore if line.rstrip('"').endswith(ILLEGIBLE) else text).append(polygon)
    has_text = bool(text or ignore) if example.has_text is None else example.has_text
    return replace(example, has_text=has_text, text=tuple(text), ignore=tuple(ignore))
