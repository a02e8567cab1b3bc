"""A batch's folder of results. Every file is made in a working folder, and then put in its place whole."""

import hashlib
import json
import os
import posixpath
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vidtext.batch.stores import failing_as, store_of
from vidtext.errors import OutputError
from vidtext.files import write_atomically
from vidtext.locations import is_url, public_name

FORMAT = "vidtext-batch/1"
MARKER, RECORDS, WORK, ELSEWHERE = "vidtext-batch.json", ".done", ".work", "_elsewhere"
RESERVED = {"vidtext-batch", "summary", "summary.partial", "index", RECORDS, WORK, ELSEWHERE}


def parts_of(location: str) -> list[str]:
    """A location as a path that stays inside a folder, and holds no secret."""
    if "://" not in location or not is_url(location):
        return ["file", *filter(None, location.replace(os.sep, "/").replace(":/", "/").split("/"))]
    name = public_name(location)
    parts = [part for part in name.replace("://", "/").replace("*", "").split("/") if part.strip(".")]
    if "/".join(parts) != location.replace("://", "/").rstrip("/"):
        parts[-1] = f"{parts[-1].rstrip('?#')}-{digest(location)[:8]}"
    return parts


def digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]


class Folder:
    def __init__(self, location: str) -> None:
        self.is_remote = is_url(location)
        self.location = location.rstrip("/") if self.is_remote else os.path.abspath(location)
        self._root: list[str] = []

    def claim(self, videos: Iterable[str], folders: Iterable[str]) -> None:
        """The first run fixes the root of the tree, so that later inputs move no result."""
        if stored := self.read(MARKER):
            with failing_as(OutputError, f"{self.location}/{MARKER}"):
                fields = json.loads(stored)
                if fields["format"] != FORMAT:
                    raise OutputError(f"{self.location}: is a {fields['format']} folder, and this version has {FORMAT}")
                self._root = fields["root"]
            return
        store, path = store_of(self.location)
        with failing_as(OutputError, self.location):
            names = {posixpath.basename(name) for name in store.ls(path, detail=False)} if store.exists(path) else set()
        if names - {WORK, ".DS_Store", "lost+found", ""}:
            raise OutputError(f"{self.location}: holds other files; give a batch a new or empty folder")
        parents = {posixpath.dirname(video.replace(os.sep, "/").partition("?")[0]) for video in videos} | set(folders)
        self._root = [
            *filter(None, posixpath.commonpath(["/".join(parts_of(parent)) for parent in parents]).split("/"))
        ]
        self.write(MARKER, json.dumps({"format": FORMAT, "root": self._root}).encode())

    def name_of(self, video: str) -> str:
        """What the names of its results start with."""
        parts, depth = parts_of(video), len(self._root)
        inside = parts[:depth] == self._root and len(parts) > depth and parts[depth] not in RESERVED
        return "/".join(parts[depth:] if inside else [ELSEWHERE, *parts])

    def has(self, name: str) -> bool:
        store, path = store_of(f"{self.location}/{name}")
        with failing_as(OutputError, self.location):
            return bool(store.exists(path))

    def read(self, name: str) -> bytes | None:
        store, path = store_of(f"{self.location}/{name}")
        with failing_as(OutputError, self.location), suppress(FileNotFoundError):
            return bytes(store.cat_file(path))
        return None

    def remove(self, name: str) -> None:
        """A file, or a folder of files."""
        store, path = store_of(f"{self.location}/{name}")
        with failing_as(OutputError, self.location), suppress(FileNotFoundError):
            for file in store.find(path):
                store.rm_file(file)

    def write(self, name: str, data: bytes) -> None:
        with self.workshop(name) as folder:
            write_atomically(folder / "file", data)
            self.publish(folder / "file", name)

    def publish(self, file: Path, name: str) -> None:
        store, path = store_of(f"{self.location}/{name}")
        with failing_as(OutputError, f"{self.location}/{name}"):
            if self.is_remote:
                store.put_file(str(file), path)
            else:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                file.replace(path)

    @contextmanager
    def workshop(self, name: str) -> Iterator[Path]:
        """The same place for the same name, so that what a killed run left there goes with the next try."""
        if self.is_remote:
            with tempfile.TemporaryDirectory(prefix="vidtext-") as folder:
                yield Path(folder)
            return
        place = Path(self.location, WORK, digest(name))
        shutil.rmtree(place, ignore_errors=True)
        with failing_as(OutputError, self.location):
            place.mkdir(parents=True)
        try:
            yield place
        finally:
            shutil.rmtree(place, ignore_errors=True)
