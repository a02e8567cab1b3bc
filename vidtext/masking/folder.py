"""A folder of masks, named as frames often are. So only files that are as vidtext wrote them may be replaced."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2

from vidtext.core.records.frames import Frame, Pixels
from vidtext.cores import on_all_cores
from vidtext.errors import OutputError
from vidtext.sinks.png import png_of
from vidtext.sinks.stills_folder import is_sealed, sealed

MASK_NAME = re.compile(r"\d+\.png")


def earlier_masks(folder: Path, video: str) -> list[Path]:
    try:
        found = [path for path in folder.glob("*") if MASK_NAME.fullmatch(path.name)]
        for path in found:
            if not is_sealed(path) or path.resolve() == Path(video).resolve():
                raise OutputError(f"{path}: is not a mask as vidtext wrote it, so the masks need another folder")
    except OSError as error:
        raise OutputError(f"{error.filename}: cannot be read: {error.strerror}") from error
    return found


def changes_in(masks: Iterable[tuple[Frame, Pixels]]) -> Iterator[tuple[int, Pixels | None]]:
    """Each frame's number, and its mask unless that is the one before."""
    previous = None
    for frame, mask in masks:
        yield frame.index, mask if previous is None or cv2.norm(mask, previous, cv2.NORM_INF) else None
        previous = mask


def encoded(change: tuple[int, Pixels | None]) -> tuple[int, bytes]:
    number, mask = change
    return number, b"" if mask is None else png_of(mask)


def write_mask_folder(folder: Path, masks: Iterable[tuple[Frame, Pixels]], video: str) -> None:
    """They take the place of the earlier ones only once all are made."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".vidtext-", dir=folder) as drafts:
            png = b""
            for number, new_png in on_all_cores(encoded, changes_in(masks)):
                png = new_png or png
                (draft := Path(drafts, f"{number:06}.png")).write_bytes(sealed(png, draft))
            for path in earlier_masks(folder, video):
                path.unlink()
            for draft in list(Path(drafts).iterdir()):
                draft.replace(folder / draft.name)
    except OSError as error:
        raise OutputError(f"{folder}: cannot be written: {error.strerror}") from error
