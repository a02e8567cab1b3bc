"""A labelled image."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import Pixels
from vidtext.errors import DataError


@dataclass(frozen=True)
class Example:
    """Polygons are (points, 2) arrays in the image's pixels. `has_text` is None for an unlabelled image."""

    path: Path
    has_text: bool | None
    text: tuple[Floats, ...] = ()
    ignore: tuple[Floats, ...] = ()
    source: str = ""

    def read(self) -> Pixels:
        """RGB, upright."""
        data = np.fromfile(self.path, np.uint8)  # imread cannot open every name on Windows
        pixels = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB) if data.size else None
        if pixels is None:
            raise DataError(f"{self.path}: not a readable image")
        return pixels


def numbered_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise DataError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
