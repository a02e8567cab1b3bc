"""What a worker does with one video, on this machine or on Ray. All that resuming takes is here.

A record of what the outputs were made from is removed before they are replaced, and written after. So whenever the
process dies, a video is either done or gets done again.
"""

import errno
import faulthandler
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fsspec.callbacks import Callback

from vidtext.batch.folder import MARKER, RECORDS, Folder
from vidtext.batch.stores import failing_as, store_of
from vidtext.batch.summary import Row
from vidtext.core.records.settings import Settings, Window
from vidtext.errors import ModelError, OutputError, SourceError, VidtextError
from vidtext.exporting.outputs import VIDEO_SUFFIXES, Outputs
from vidtext.locations import is_url, public_name, without_secrets

if TYPE_CHECKING:
    from vidtext.core.records.scoring import Scorer

STILLS = ".stills"
IDENTIFYING = "size", "mtime", "ETag", "etag", "LastModified", "updated", "last_modified"  # as the stores name them


class Outcome(NamedTuple):
    row: Row
    skipped: bool = False


@dataclass(frozen=True)
class Plan:
    """`outputs` has suffixes for its paths. `threads` are for one worker."""

    folder: Folder
    settings: Settings
    window: Window
    outputs: Outputs
    model: str | None
    model_sha256: str
    device: str
    nvdec: bool
    deadline_s: float
    threads: int = 1

    @property
    def endings(self) -> list[str]:
        """What follows a video's name in those of its outputs."""
        suffixes = dict.fromkeys([".json", *map(str, self.outputs.paths)])
        return [f".overlay{suffix}" if suffix in (".png", *VIDEO_SUFFIXES) else suffix for suffix in suffixes]


class Watchdog(Callback):  # type: ignore[misc]
    """Ends this process when work stops. Its timer needs no interpreter lock, which a hung decoder may hold."""

    def __init__(self, deadline_s: float) -> None:
        super().__init__()
        self._deadline_s, self._fed_s = deadline_s, -deadline_s

    def call(self, *_: object, **__: object) -> None:
        if time.monotonic() - self._fed_s > self._deadline_s / 10:
            self._fed_s = time.monotonic()
            faulthandler.dump_traceback_later(self._deadline_s * 1.1, exit=True, file=nowhere())

    @contextmanager
    def watching(self) -> Iterator[None]:
        self.call()
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()


@cache
def nowhere() -> int:
    return os.open(os.devnull, os.O_WRONLY)


@cache
def scorer_for(model: str | None, sha256: str, device: str) -> "Scorer":
    import cv2

    from vidtext.scorers import open_scorer

    cv2.setNumThreads(1)  # the other cores are other workers'
    scorer = open_scorer(model, device)
    if scorer.model.sha256 != sha256:
        raise ModelError(f"{model or 'the shipped model'}: a worker has another file under this name")
    return scorer


def process(plan: Plan, video: str) -> Outcome:
    """Raises only what would fail every other video too."""
    if not plan.folder.has(MARKER):
        raise OutputError(f"{plan.folder.location}: a worker cannot see it; use a shared folder or an object store")
    try:
        with (watchdog := Watchdog(plan.deadline_s)).watching():
            return Job(plan, video, watchdog).run()
    except Exception as error:
        full = any(getattr(fault, "errno", 0) in (errno.ENOSPC, errno.EDQUOT) for fault in (error, error.__cause__))
        if full:
            raise OutputError(f"{plan.folder.location}: the disk is full; make room and run this again") from None
        if isinstance(error, ModelError):
            raise
        return failed(video, str(error) if isinstance(error, VidtextError) else f"internal error: {error!r}")


def failed(video: str, error: str) -> Outcome:
    name = public_name(video)
    return Outcome(Row(name, "failed", without_secrets(error.removeprefix(f"{name}: "))))


class Job:
    def __init__(self, plan: Plan, video: str, watchdog: Watchdog) -> None:
        self._plan, self._video, self._watchdog = plan, video, watchdog
        self._name = plan.folder.name_of(video)
        self._record_name = f"{RECORDS}/{self._name}.json"

    def run(self) -> Outcome:
        plan, folder = self._plan, self._plan.folder
        store, path = store_of(self._video)
        with failing_as(SourceError, self._video):
            about = store.info(path if is_url(self._video) else os.path.realpath(path))
        file = {key: str(about[key]) for key in IDENTIFYING if key in about}
        scan = {"file": file, "model": plan.model_sha256, **asdict(plan.settings), **asdict(plan.window)}
        wanted = json.loads(json.dumps({"scan": scan, "outputs": asdict(plan.outputs)}))
        record = self._read_record()
        scanned = record.get("scan") == wanted["scan"] and folder.has(f"{self._name}.json")
        if scanned and record["outputs"] == wanted["outputs"] and all(folder.has(self._name + e) for e in plan.endings):
            return Outcome(Row(**record["row"]), skipped=True)
        with folder.workshop(self._name) as workshop:
            row = self._make(workshop, scanned)
            folder.remove(self._record_name)
            self._publish(workshop / "outputs")
        folder.write(self._record_name, json.dumps(wanted | {"row": row._asdict()}).encode())
        return Outcome(row)

    def _read_record(self) -> dict[str, Any]:
        stored = self._plan.folder.read(self._record_name)
        return dict(json.loads(stored)) if stored else {}

    def _make(self, workshop: Path, scanned: bool) -> Row:
        from vidtext.exporting.export import export
        from vidtext.runners.file import scan
        from vidtext.sources.results import read_result

        plan, progress, local = self._plan, self._watchdog.call, self._local_copy(workshop)
        (made := workshop / "outputs").mkdir()
        try:
            if scanned:
                (workshop / "stored.json").write_bytes(plan.folder.read(f"{self._name}.json") or b"")
                result = read_result(workshop / "stored.json")
            else:
                scorer, window = scorer_for(plan.model, plan.model_sha256, plan.device), asdict(plan.window)
                result = scan(
                    local,
                    plan.settings,
                    **window,
                    scorer=scorer,
                    progress=progress,
                    threads=plan.threads,
                    nvdec=plan.nvdec,
                )
            result = replace(result, source=replace(result.source, path=public_name(self._video)))
            paths, stills = (
                [made / f"x{ending}" for ending in plan.endings],
                plan.outputs.stills and made / f"x{STILLS}",
            )
            export(result, replace(plan.outputs, paths=paths, stills=stills), video=local, progress=progress)
        except SourceError as error:
            raise SourceError(str(error).removeprefix(f"{local}: ")) from error
        return Row.of(result, f"{self._name}.json")

    def _local_copy(self, workshop: Path) -> str:
        if not is_url(self._video):
            return self._video
        store, path = store_of(self._video)
        copy = str(workshop / f"video{Path(self._video.partition('?')[0]).suffix}")
        with failing_as(SourceError, self._video):
            store.get_file(path, copy, callback=self._watchdog)
        return copy

    def _publish(self, made: Path) -> None:
        folder = self._plan.folder
        if self._plan.outputs.stills:  # the tracks may have changed
            folder.remove(self._name + STILLS)
        for file in sorted(path for path in made.rglob("*") if path.is_file()):
            self._watchdog.call()
            folder.publish(file, self._name + file.relative_to(made).as_posix().removeprefix("x"))
