"""Images labelled by the folder that they are in, or by box files."""

import re
from collections.abc import Iterator
from pathlib import Path

from vidtext.datasets.examples import Example
from vidtext.datasets.icdar import with_boxes

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif"}
FOLDER_LABELS = {"text": True, "nontext": False, "notext": False}


def read_folder(folder: Path) -> Iterator[Example]:
    """An image with neither kind of label comes out unlabelled."""
    files = sorted(f for f in folder.rglob("*") if not any(part[0] == "." for part in f.relative_to(folder).parts))
    box_files: dict[str, list[Path]] = {}
    for path in files:
        if path.suffix.lower() == ".txt":
            box_files.setdefault(path.stem.removeprefix("gt_"), []).append(path)
    for path in files:
        if path.suffix.lower() in IMAGE_SUFFIXES:
            names = (re.sub(r"[-_ ]", "", part.lower()) for part in path.relative_to(folder).parent.parts)
            example = Example(path, next((FOLDER_LABELS[name] for name in names if name in FOLDER_LABELS), None))
            if example.has_text is not False and path.stem in box_files:
                # Splits reuse names such as img_1, so the nearest box file is the image's own.
                nearest = max(box_files[path.stem], key=lambda box_file: len({*box_file.parents} & {*path.parents}))
                example = with_boxes(example, nearest)
            yield example
