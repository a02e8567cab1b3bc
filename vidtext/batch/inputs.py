"""From files, folders, globs and lists to the videos of a batch."""

import glob
import logging
import os
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from vidtext.batch.folder import MARKER
from vidtext.batch.lists import LIST_SUFFIXES, VIDEO_SUFFIXES, located, read_list
from vidtext.batch.stores import failing_as, store_of
from vidtext.errors import DataError, UsageError
from vidtext.locations import is_url, public_name

log = logging.getLogger(__name__)

MOST_VIDEOS = 5_000_000
MOST_LIST_BYTES = 2**30


class Inputs:
    """`videos` are absolute, in order and unique. `folders` are those that were searched."""

    def __init__(self, given: Iterable[str]) -> None:
        self.folders: list[str] = []
        self._left_out = Counter[str]()
        found: dict[str, None] = {}
        for location in given:
            for video in self._expand(location):
                found[video if "://" in video and is_url(video) else os.path.abspath(video)] = None
                if len(found) > MOST_VIDEOS:
                    raise UsageError(f"one batch takes at most {MOST_VIDEOS:,} videos")
        if self._left_out:
            kinds = ", ".join(
                f"{count} {suffix or 'with no suffix'}" for suffix, count in self._left_out.most_common(5)
            )
            log.warning("left out of the folders, as not named like videos: %s", kinds)
        if not found:
            raise DataError("the inputs hold no video")
        self.videos = list(found)

    def _expand(self, location: str) -> Iterable[str]:
        store, path = store_of(location)
        if location.lower().startswith("http") and is_url(location):
            return [location]
        with failing_as(DataError, location):
            if store.isdir(path):
                self.folders.append(location if is_url(location) else os.path.abspath(location))
                return list(self._search(location))
            if glob.has_magic(path) and not store.exists(path):
                remote = is_url(location)
                matches = map(store.unstrip_protocol, store.glob(path)) if remote else glob.glob(path, recursive=True)
                if not (files := sorted(match for match in matches if remote or not os.path.isdir(match))):
                    raise DataError(f"{public_name(location)}: matches no file")
                return files
            if path.lower().endswith(LIST_SUFFIXES):
                if store.size(path) > MOST_LIST_BYTES:
                    raise DataError(f"{public_name(location)}: is over the limit of 1 GB")
                return located(read_list(store.cat_file(path), public_name(location)), os.path.dirname(location))
        return [location]

    def _search(self, folder: str) -> Iterator[str]:
        """A folder that cannot be listed is given as if it were a video, so that it gets a row and fails."""
        store, path = store_of(folder)
        unlisted: list[OSError] = []
        walk = (
            walk_store(store, path, unlisted)
            if is_url(folder)
            else os.walk(folder, onerror=unlisted.append, followlinks=True)
        )
        visited = set()
        for parent, folders, files in walk:
            identity = parent if is_url(folder) else os.path.realpath(parent)  # links can form a loop
            if MARKER in files or identity in visited:
                folders.clear()
                continue
            visited.add(identity)
            folders.sort()
            for name in sorted(files):
                suffix = os.path.splitext(name)[1].lower()
                if suffix in VIDEO_SUFFIXES and not name.startswith("._"):  # macOS keeps attributes under such names
                    yield store.unstrip_protocol(f"{parent}/{name}") if is_url(folder) else os.path.join(parent, name)
                elif name and not name.startswith("."):
                    self._left_out[suffix] += 1
        yield from (error.filename for error in unlisted)


def walk_store(store: Any, path: str, unlisted: list[OSError]) -> Iterator[tuple[str, list[str], list[str]]]:
    """As `os.walk`. Fsspec's own passes over a prefix that it cannot list, whatever its `on_error` is."""
    try:
        entries = [entry for entry in store.ls(path, detail=True) if entry["name"].rstrip("/") != path]
    except Exception as error:
        unlisted.append(OSError(None, str(error), store.unstrip_protocol(path)))
        return
    folders: list[str] = []
    files: list[str] = []
    for entry in entries:
        (folders if entry["type"] == "directory" else files).append(posixpath.basename(entry["name"].rstrip("/")))
    yield path, folders, files
    for name in folders:
        yield from walk_store(store, f"{path}/{name}", unlisted)
