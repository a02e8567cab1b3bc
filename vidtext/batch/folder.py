"""A batch's folder of results. Every file is made in a working folder, and then put in its place whole."""

import hashlib
import json
import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vidtext.batch.stores import failing_as, store_of
from vidtext.errors import OutputError
from vidtext.files import write_atomically
from vidtext.locations import hide_in_path, is_url, public_name

FORMAT = "vidtext-batch/1"
MARKER, RECORDS, WORK, REPLACED, ELSEWHERE = "vidtext-batch.json", ".done", ".work", ".replaced", "_elsewhere"
RESERVED = {
    "vidtext-batch",
    "summary",
    "summary.partial",
    "summary.tracks",
    "index",
    RECORDS,
    WORK,
    REPLACED,
    ELSEWHERE,
}
ILLEGAL_ON_WINDOWS = r'[<>:"|?*\\\x00-\x1f]|[. ](?=/)'
CHUNK_BYTES = 2**20


def parts_of(location: str) -> list[str]:
    """A location as a path that stays inside a folder, and holds no secret."""
    if "://" not in location or not is_url(location):
        return ["file", *filter(None, hide_in_path(location).replace(os.sep, "/").replace(":/", "/").split("/"))]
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
        self._escapes_urls = True

    def claim(self, videos: Iterable[str], folders: Iterable[str]) -> None:
        """The first run fixes the root of the tree, so that later inputs move no result."""
        if stored := self.read(MARKER):
            with failing_as(OutputError, f"{self.location}/{MARKER}"):
                fields = json.loads(stored)
                if fields["format"] != FORMAT:
                    raise OutputError(f"{self.location}: is a {fields['format']} folder, and this version has {FORMAT}")
                self._root = fields["root"]
                self._escapes_urls = fields.get("escapes_urls", os.name == "nt")  # 0.2.0's results stay where they are
            return
        store, path = store_of(self.location)
        with failing_as(OutputError, self.location):
            names = {posixpath.basename(name) for name in store.ls(path, detail=False)} if store.exists(path) else set()
        if names - {WORK, ".DS_Store", "lost+found", ""}:
            raise OutputError(f"{self.location}: holds other files; give a batch a new or empty folder")
        parents = {"/".join(parts_of(video)[:-1]) for video in videos} | {"/".join(parts_of(one)) for one in folders}
        self._root = [*filter(None, posixpath.commonpath(list(parents)).split("/"))]
        with self.working():
            self.write(MARKER, json.dumps({"format": FORMAT, "root": self._root, "escapes_urls": True}).encode())

    def name_of(self, video: str) -> str:
        """What the names of its results start with."""
        parts, depth = parts_of(video), len(self._root)
        inside = parts[:depth] == self._root and len(parts) > depth and parts[depth] not in RESERVED
        name = "/".join(parts[depth:] if inside else [ELSEWHERE, *parts])
        if self._escapes_urls and is_url(video):
            return re.sub(ILLEGAL_ON_WINDOWS, lambda sign: f"%{ord(sign[0]):02X}", name)
        return name

    def has(self, name: str) -> bool:
        store, path = store_of(f"{self.location}/{name}")
        with failing_as(OutputError, self.location):
            return bool(store.exists(path))

    def read(self, name: str) -> bytes | None:
        store, path = store_of(f"{self.location}/{name}")
        with failing_as(OutputError, self.location), suppress(FileNotFoundError):
            return bytes(store.cat_file(path))
        return None

    def files_in(self, name: str) -> list[str]:
        store, path = store_of(f"{self.location}/{name}")
        with failing_as(OutputError, self.location):
            return [f"{name}/{posixpath.basename(file)}" for file in store.find(path, maxdepth=1)]

    def chunks(self, name: str) -> Iterator[bytes]:
        store, path = store_of(f"{self.location}/{name}")
        with failing_as(OutputError, self.location), store.open(path, block_size=CHUNK_BYTES) as file:
            while chunk := file.read(CHUNK_BYTES):
                yield chunk

    def changed_s(self, name: str) -> float | None:
        """None if it is not there, or the store does not say."""
        store, path = store_of(f"{self.location}/{name}")
        with failing_as(OutputError, self.location), suppress(FileNotFoundError, NotImplementedError):
            return float(store.modified(path).timestamp())
        return None

    def remove(self, name: str) -> None:
        store, path = store_of(f"{self.location}/{name}")
        with failing_as(OutputError, self.location), suppress(FileNotFoundError):
            store.rm_file(path)

    def set_aside(self, name: str) -> None:
        store, path = store_of(f"{self.location}/{name}")
        aside = f"{REPLACED}/{name}"
        if self.is_remote:
            with failing_as(OutputError, self.location):
                store.cp_file(path, store_of(f"{self.location}/{aside}")[1])  # mv would take the name for a glob
            self.remove(name)
        else:
            self.publish(Path(path), aside)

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
    def working(self) -> Iterator[None]:
        """Clears away what killed workers left. One that outlives its run, on a lost node, finds nowhere to work."""
        if self.is_remote:
            yield
            return
        shutil.rmtree(work := Path(self.location, WORK), ignore_errors=True)
        with failing_as(OutputError, self.location):
            work.mkdir(parents=True, exist_ok=True)
        try:
            yield
        finally:
            shutil.rmtree(work, ignore_errors=True)

    @contextmanager
    def workshop(self, name: str) -> Iterator[Path]:
        """A place of its own for each try, from which what an earlier one left has gone."""
        work, prefix = None if self.is_remote else Path(self.location, WORK), f"vidtext-{digest(name)}-"
        for earlier in work.glob(f"{prefix}*") if work else ():
            shutil.rmtree(earlier, ignore_errors=True)
        with failing_as(OutputError, self.location):
            place = tempfile.TemporaryDirectory(prefix=prefix, dir=work, ignore_cleanup_errors=True)
        with place as folder:
            yield Path(folder)
