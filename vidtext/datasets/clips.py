"""Labelled video: a JSON object that says, of frames or times of each clip, what text is on screen."""

import json
import math
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from vidtext.errors import DataError
from vidtext.times import parse_time

LABELS = "overlay", "scene", "none", "unsure"
PLACES = 'a frame such as "12", frames such as "12-40", or times such as "1.5s-4s" and "0:10-0:25"'


class Stretch(NamedTuple):
    """`end` is exclusive. A moment ends where it starts."""

    start: float
    end: float
    label: str
    written: str


@dataclass(frozen=True)
class Clip:
    name: str
    path: Path
    stretches: list[Stretch]
    by_time: bool  # in seconds, and not in frames


def holds_clips(path: Path) -> bool:
    """A manifest of images may be named .json too."""
    try:
        return (
            path.suffix.lower() == ".json" and not path.is_dir() and not re.search(rb'"image"\s*:', path.read_bytes())
        )
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from error


def read_clips(path: Path, folder: Path | None = None) -> list[Clip]:
    """The clips' paths start at `folder`, or beside the file."""
    try:
        document = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
        if not isinstance(document, dict) or not document:
            raise ValueError('expected an object of clips, such as {"a.mp4": {"12-40": "overlay"}}')
        clips = [_clip(name, labels, folder or path.parent) for name, labels in document.items()]
    except UnicodeDecodeError as error:
        raise DataError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except json.JSONDecodeError as error:
        raise DataError(f"{path}, line {error.lineno}: not JSON: {error.msg}") from error
    except ValueError as error:
        raise DataError(f"{path}: {error}") from error
    if missing := [clip.path for clip in clips if not clip.path.is_file()]:
        raise DataError(f"{path}: {len(missing)} of its {len(clips)} clips are missing, such as {missing[0]}")
    return clips


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep the last in silence."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise ValueError(f'"{key}" is given twice')
    return found


def _clip(name: str, labels: Any, folder: Path) -> Clip:
    path = folder / name.replace("\\", "/")
    try:
        if not isinstance(labels, dict):
            return Clip(name, path, [Stretch(0, math.inf, _label(labels), "all")], by_time=False)
        stretches = sorted(_stretch(place, label) for place, label in labels.items())
        if len(units := {_is_time(place) for place in labels}) != 1:
            raise ValueError("label it either by frames or by times" if units else "it has no labels")
        for first, second in pairwise(stretches):
            if second.start < first.end or second.start == first.start:
                raise ValueError(f'"{first.written}" and "{second.written}" overlap')
        return Clip(name, path, stretches, units.pop())
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def _label(value: Any) -> str:
    if not isinstance(value, str) or value.strip().lower() not in LABELS:
        raise ValueError(f"a label is one of {', '.join(LABELS)}, not {json.dumps(value, ensure_ascii=False)}")
    return value.strip().lower()


def _is_time(place: str) -> bool:
    return ":" in place or place.rstrip().endswith("s")


def _stretch(place: str, label: Any) -> Stretch:
    """A range of frames includes its last one."""
    edges = [edge.strip() for edge in re.split(r"-->|[-\N{EN DASH}]", place, maxsplit=1)]
    try:
        numbers = [parse_time(edge.removesuffix("s")) if _is_time(place) else int(edge) for edge in edges]
        if not 0 <= numbers[0] <= numbers[-1] < math.inf:
            raise ValueError
    except ValueError:
        raise ValueError(f'"{place}" is not {PLACES}') from None
    return Stretch(numbers[0], numbers[-1] + (not _is_time(place)), _label(label), place)
