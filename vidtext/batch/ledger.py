"""The record of one video's outputs, by which a later run knows what is due and what it may replace.

- A file is replaced or removed only if it is as vidtext wrote it. Otherwise the new one goes beside it.
- A file's digest is recorded before it is published, and its recipe after. So whenever the process dies, an output is
  either done or gets done again, and is not taken for the user's.
- 0.2.0 recorded no digests, so its files are judged by their times. A copy loses those, so none is ever destroyed.

An ending, such as `.srt` or `.stills`, names an output. A tail is all that follows the video's name in a file's.
"""

import hashlib
import itertools
import json
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from vidtext.batch.folder import MARKER, RECORDS, Folder
from vidtext.batch.stores import failing_as
from vidtext.batch.watchdog import Watchdog
from vidtext.errors import OutputError

STILLS, BESIDE = ".stills", ".new"
ITSELF = ""  # the ending of a folder whose name is the whole stem
QUICKEST_START_S = 0.2  # of a worker. A file that is as old as its folder's marker has been copied with it

Recipes = Mapping[str, list[Any]]


class Ledger:
    """`notes` are the caller's, and are stored with the rest."""

    def __init__(self, folder: Folder, stem: str, watchdog: Watchdog | None = None) -> None:
        self._folder, self._stem, self._watchdog = folder, stem, watchdog or Watchdog()
        self._name = f"{RECORDS}/{stem}.json"
        with failing_as(OutputError, f"{folder.location}/{self._name}"):
            self.notes: dict[str, Any] = json.loads(folder.read(self._name) or "{}")
        self.is_new = not self.notes
        self._made: dict[str, dict[str, Any]] = self.notes.pop("made", {})  # by ending: its recipe and its tails
        self._digests: dict[str, list[str]] = self.notes.pop("digests", {})  # by tail
        self._times_s: dict[str, float] = self.notes.pop("times", {})  # by tail, for the files of 0.2.0

    def has(self, ending: str) -> bool:
        return ending in self._made

    def due(self, recipes: Recipes) -> dict[str, list[Any]]:
        """Those that are missing, or were made from something else."""

        def is_done(ending: str) -> bool:
            made = self._made.get(ending)
            return bool(made and made["recipe"] == recipes[ending] and {*made["tails"]} <= {*self._present(ending)})

        return {ending: recipe for ending, recipe in recipes.items() if not is_done(ending)}

    def places_for(self, files: Mapping[str, Path]) -> dict[str, str]:
        """The tail that each new file gets."""

        def place(tail: str) -> str:
            tails = (BESIDE * count + tail for count in itertools.count())
            return next(one for one in tails if self._may_go(one, sha256_of(files[tail])))

        return {tail: place(tail) for tail in files}

    def publish(
        self, files: Mapping[str, Path], places: Mapping[str, str], recipes: Recipes, notes: Mapping[str, Any]
    ) -> tuple[str, ...]:
        """Puts `files` in place of all that these outputs had. Gives the names of those that were kept instead."""
        digests = {places[tail]: sha256_of(file) for tail, file in files.items()}
        stale = [tail for tail in {*self._digests, *self._times_s} - digests.keys() if ending_of(tail) in recipes]
        self._made = {ending: made for ending, made in self._made.items() if ending not in recipes}
        for place, sha256 in digests.items():
            self._digests.setdefault(place, []).append(sha256)
        self.save()
        for tail, file in files.items():
            with self._watchdog.moving(file.stat().st_size * self._folder.is_remote):
                self._set_aside_if_old(places[tail])
                self._folder.publish(file, self._stem + places[tail])
            self._digests[places[tail]] = [digests[places[tail]]]
        for tail in stale:
            if self._may_go(tail):
                self._set_aside_if_old(tail)
                self._folder.remove(self._stem + tail)
                self._digests.pop(tail, None)
        for ending, recipe in recipes.items():
            self._made[ending] = {"recipe": recipe, "tails": [tail for tail in files if ending_of(tail) == ending]}
        self.notes |= notes
        self.save()
        return tuple(self._stem + tail for tail, place in places.items() if tail != place)

    def save(self) -> None:
        self._watchdog.call()
        fields = self.notes | {"made": self._made, "digests": self._digests, "times": self._times_s}
        self._folder.write(self._name, json.dumps(fields).encode())

    def adopt(self, recipes: Recipes) -> None:
        """Takes over from 0.2.0, which wrote these outputs and then the record."""
        since_s, until_s = self._folder.changed_s(MARKER), self._folder.changed_s(self._name)
        for ending, recipe in recipes.items():
            tails = self._present(ending)
            if tails or (ending == STILLS and not self.notes["row"]["tracks"]):
                self._made[ending] = {"recipe": recipe, "tails": tails}
            if since_s and until_s:
                self.trust(tails, since_s + QUICKEST_START_S, until_s)

    def trust(self, tails: Iterable[str], since_s: float = 0, until_s: float | None = None) -> None:
        """Takes the files that were last changed between these times for 0.2.0's own."""
        for tail in tails:
            changed_s = self._folder.changed_s(self._stem + tail)
            if changed_s and since_s < changed_s <= (until_s or math.inf):
                self._times_s[tail] = changed_s

    def _present(self, ending: str) -> list[str]:
        self._watchdog.call()
        if ending in (STILLS, ITSELF):
            return [name.removeprefix(self._stem) for name in self._folder.files_in(self._stem + ending)]
        return [ending] if self._folder.has(self._stem + ending) else []

    def _may_go(self, tail: str, successor: str | None = None) -> bool:
        """`successor` is the digest of the file that is to take its place."""
        self._watchdog.call()
        if not self._folder.has(name := self._stem + tail):
            return True
        if tail in self._times_s and self._times_s[tail] == self._folder.changed_s(name):
            return True
        sha256 = hashlib.sha256()
        for chunk in self._folder.chunks(name):
            self._watchdog.call()
            sha256.update(chunk)
        return sha256.hexdigest() in (successor, *self._digests.get(tail, ()))

    def _set_aside_if_old(self, tail: str) -> None:
        changed_s = self._times_s.pop(tail, None)
        if changed_s and changed_s == self._folder.changed_s(self._stem + tail):
            self._folder.set_aside(self._stem + tail)


def ending_of(tail: str) -> str:
    return re.sub(f"^({re.escape(BESIDE)})+", "", tail).partition("/")[0]


def sha256_of(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
