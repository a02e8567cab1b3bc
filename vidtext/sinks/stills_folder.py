"""A folder of one scan's stills.

Each still carries a digest of its own name and bytes, in a comment. So one that is as vidtext wrote it can be told
from one that somebody has edited, renamed or added, with no list to keep beside them.
"""

import hashlib
import logging
import os
import re
from collections.abc import Iterable
from pathlib import Path

from vidtext.errors import OutputError
from vidtext.files import write_atomically
from vidtext.sinks.png import chunk

log = logging.getLogger(__name__)

STILL_NAME = re.compile(r"\d+(_+\d+){4,}\.(png|jpeg)")
HEADER_BYTES = {".png": 33, ".jpeg": 20}  # to the end of IHDR and of JFIF, which must come first


class StillsFolder:
    """`inputs` are never replaced or removed."""

    def __init__(self, path: Path, inputs: Iterable[str] = ()) -> None:
        self._path, self._inputs = path, {os.path.realpath(file) for file in inputs}
        self._written: set[Path] = set()
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"{path}: cannot be made: {error.strerror}") from error

    def write(self, name: str, picture: bytes) -> None:
        path = self._path / name
        if not path.exists() or self._is_untouched(path) or path.read_bytes() == picture:
            write_atomically(path, sealed(picture, path))
            self._written.add(path)

    def remove_earlier(self) -> None:
        """Call it once every still is written."""
        kept = []
        for path in sorted(set(self._path.iterdir()) - self._written):
            if self._is_untouched(path):
                path.unlink()
            elif STILL_NAME.fullmatch(path.name):
                kept.append(path)
        if kept:
            log.warning("kept %d earlier stills that may have been edited, such as %s", len(kept), kept[0])

    def _is_untouched(self, path: Path) -> bool:
        is_still = STILL_NAME.fullmatch(path.name) and path.is_file() and os.path.realpath(path) not in self._inputs
        return bool(is_still) and is_sealed(path)


def is_sealed(path: Path) -> bool:
    data, start = path.read_bytes(), HEADER_BYTES[path.suffix]
    return data == sealed(data[:start] + data[start + len(seal(b"", path)) :], path)


def sealed(picture: bytes, path: Path) -> bytes:
    start = HEADER_BYTES[path.suffix]
    return picture[:start] + seal(picture, path) + picture[start:]


def seal(picture: bytes, path: Path) -> bytes:
    """A JPEG's COM segment, or a PNG's tEXt chunk."""
    comment = f"vidtext {hashlib.sha256(path.name.encode() + picture).hexdigest()[:32]}".encode()
    if path.suffix == ".jpeg":
        return b"\xff\xfe" + (len(comment) + 2).to_bytes(2) + comment
    return chunk(b"tEXt", b"Comment\0" + comment)
