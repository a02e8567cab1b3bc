"""A manifest: JSON Lines, one image a line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.datasets.examples import Example, numbered_lines
from vidtext.errors import DataError


def read_manifest(path: Path, images: Path) -> Iterator[Example]:
    for number, line in numbered_lines(path):
        try:
            yield _example(json.loads(line), images)
        except json.JSONDecodeError as error:
            raise DataError(f"{path}, line {number}: not JSON: {error.msg}") from error
        except (TypeError, ValueError) as error:
            raise DataError(f"{path}, line {number}: {error}") from error


def _example(record: Any, images: Path) -> Example:
    if not isinstance(record, dict) or not isinstance(record.get("image"), str):
        raise ValueError('expected an object with an "image"')
    text, ignore = (tuple(map(_polygon, record.get(key) or ())) for key in ("text", "ignore"))
    has_text = record.get("has_text", True if text else None)
    if has_text not in (True, False, None):
        raise ValueError(f'"has_text" is {json.dumps(has_text)}, not true or false')
    if text and not has_text:
        raise ValueError('there are "text" polygons, but "has_text" is not true')
    path = images / record["image"].replace("\\", "/")
    overlaid = kinds if isinstance(kinds := record.get("overlaid"), list) else [kinds] * len(text)
    if len(overlaid) != len(text) or any(kind not in (True, False, None) for kind in overlaid):
        raise ValueError('"overlaid" is true or false, or a list with one of those or null for each "text" polygon')
    source, complete = str(record.get("source") or ""), record.get("complete") is True
    return Example(path, None if has_text is None else bool(has_text), text, ignore, source, tuple(overlaid), complete)


def _polygon(points: Any) -> Floats:
    polygon = np.array(points, np.float32)
    if polygon.shape[1:] != (2,) or len(polygon) < 3 or not np.isfinite(polygon).all():
        raise ValueError(f"a polygon is three or more [x, y] points, not {json.dumps(points)}")
    return polygon
