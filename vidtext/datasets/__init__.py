"""Reads labelled images, for training and for evaluation."""

from pathlib import Path

from vidtext.datasets.examples import Example
from vidtext.datasets.folders import read_folder
from vidtext.datasets.icdar import read_xml
from vidtext.datasets.manifest import read_manifest
from vidtext.errors import DataError


def read_examples(data: Path, images: Path | None = None) -> list[Example]:
    """`data` is a manifest, an ICDAR2003 XML file or a folder. A file's image paths start at `images`, or beside it."""
    read_file = read_xml if data.suffix.lower() == ".xml" else read_manifest
    try:
        examples = list(read_folder(data) if data.is_dir() else read_file(data, images or data.parent))
        missing = [example.path for example in examples if not example.path.is_file()]
    except OSError as error:
        raise DataError(f"{error.filename}: {error.strerror}") from error
    if not examples:
        raise DataError(f"{data}: holds no images")
    if missing:
        raise DataError(f"{data}: {len(missing)} of its {len(examples)} images are missing, such as {missing[0]}")
    return examples
