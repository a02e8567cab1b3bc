"""Writing outputs without ever leaving half a file or destroying an input."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from vidtext.errors import OutputError


def check_output(path: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Fail now, and not after an hour's work, if `path` cannot or must not be written."""
    if os.path.isdir(path):
        raise OutputError(f"{path}: is a folder")
    if os.path.exists(path) and any(os.path.exists(other) and os.path.samefile(path, other) for other in inputs):
        raise OutputError(f"{path}: is also an input, and will not be overwritten")
    if not is_device(path):
        with _draft_of(path) as (draft, _):
            draft.touch()


def check_folder(path: Path) -> None:
    """Likewise for a folder, which need not be there yet."""
    if missing := [folder for folder in (path, *path.parents) if not os.path.exists(folder)]:
        check_output(missing[-1])
    elif not (os.path.isdir(path) and os.access(path, os.W_OK)):
        raise OutputError(f"{path}: is not a folder that can be written to")


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
    with _draft_of(path) as (draft, target):
        if is_device(path):
            with path.open("wb") as device:
                yield device
            return
        with draft.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


def is_device(path: Path) -> bool:
    """Such as /dev/null or a named pipe, which a rename would destroy."""
    return os.path.exists(path) and not os.path.isfile(path)


@contextmanager
def _draft_of(path: Path) -> Iterator[tuple[Path, Path]]:
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".vidtext-{secrets.token_hex(6)}.tmp")
    try:
        yield draft, target
    except OSError as error:
        raise OutputError(f"{path}: cannot be written: {error.strerror}") from error
    finally:
        if os.path.exists(draft):
            draft.unlink()
