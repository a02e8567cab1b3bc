"""What a worker does with one video, on this machine or on Ray: it makes what is missing or out of date."""

import errno
import json
import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vidtext.batch.folder import MARKER, Folder, digest
from vidtext.batch.ledger import ITSELF, STILLS, Ledger
from vidtext.batch.parquet import TrackRow, track_rows
from vidtext.batch.stores import failing_as, store_of
from vidtext.batch.summary import Row
from vidtext.batch.watchdog import Watchdog
from vidtext.core.records.settings import Settings, Window
from vidtext.errors import ModelError, OutputError, SourceError, VidtextError
from vidtext.exporting.outputs import DRAWN_SUFFIXES, VIDEO_SUFFIXES, Outputs
from vidtext.locations import is_url, public_name, without_secrets

if TYPE_CHECKING:
    from vidtext.core.records.result import Result
    from vidtext.core.records.scoring import Scorer
    from vidtext.reading.reader import Reader

# As the stores name them.
IDENTIFYING = "size", "mtime", "ETag", "etag", "LastModified", "Last-Modified", "updated", "last_modified"
OVERLAY, REDACTED, MASKS = ".overlay", ".redacted", ".masks"


class Outcome(NamedTuple):
    """`kept` names the edited files that are out of date, and have a new one beside them."""

    row: Row
    skipped: bool = False
    kept: tuple[str, ...] = ()
    tracks: Sequence[TrackRow] = ()  # if the plan lists them


@dataclass(frozen=True)
class Plan:
    """`outputs` has suffixes for its paths. `threads` are for one worker. `masks` may be `folder` itself."""

    folder: Folder
    settings: Settings
    window: Window
    outputs: Outputs
    model: str | None
    model_sha256: str
    device: str
    nvdec: bool
    deadline_s: float
    lists_tracks: bool = False
    masks: Folder | None = None
    mask_video: bool = False
    threads: int = 1
    scorer: Scorer | None = None  # lent by the batch's own process


def endings_of(outputs: Outputs) -> list[str]:
    """What follows a video's name in those of its outputs."""
    suffixes = dict.fromkeys([".json", *map(str, outputs.paths)])
    drawn = REDACTED if outputs.redact else OVERLAY
    files = [drawn + suffix if suffix in DRAWN_SUFFIXES else suffix for suffix in suffixes]
    return [*files, STILLS] if outputs.stills else files


def recipes_of(outputs: Outputs, result_id: str, has_words: bool | str) -> dict[str, list[Any]]:
    """All that each output depends on. `has_words` names their languages, if those were given."""

    def options(ending: str) -> list[Any]:
        if ending.startswith(REDACTED):
            return [outputs.redact, outputs.codec, outputs.quality]
        if ending == ".edl":
            return [has_words, outputs.to_cuts, outputs.handles, outputs.merge_events]
        if ending == STILLS:
            return [outputs.whole_frames, outputs.videosubfinder_names]
        return [outputs.blank] if ending.startswith(OVERLAY) else [has_words, ending == ".csv" and outputs.per_frame]

    return {ending: [result_id, *options(ending)] for ending in endings_of(outputs)}


class Scanner:
    """One worker's models, loaded when a video first needs them."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    @cached_property
    def scorer(self) -> Scorer:
        import cv2

        from vidtext.scorers import open_scorer

        cv2.setNumThreads(1)  # the other cores are other workers'
        scorer = self.plan.scorer or open_scorer(self.plan.model, self.plan.device)
        if scorer.model.sha256 != self.plan.model_sha256:
            raise ModelError(f"{self.plan.model or 'the shipped model'}: a worker has another file under this name")
        return scorer

    @cached_property
    def reader(self) -> Reader | None:
        return self.plan.outputs.reader()

    def take(self, video: str) -> Outcome | VidtextError:
        """Gives an error that would fail every other video too. One that is raised means that the worker has died."""
        folder = self.plan.folder
        try:
            for one in filter(None, (folder, self.plan.masks)):
                if not one.has(MARKER):
                    raise OutputError(f"{one.location}: a worker cannot see it; use a shared folder or an object store")
        except VidtextError as error:
            return error
        try:
            with (watchdog := Watchdog(self.plan.deadline_s)).watching():
                return Job(self, video, watchdog).run()
        except ModelError as error:
            return error
        except Exception as error:
            if {getattr(fault, "errno", 0) for fault in (error, error.__context__)} & {errno.ENOSPC, errno.EDQUOT}:
                return OutputError(f"{folder.location}: the disk is full; make room and run this again")
            return failed(video, str(error) if isinstance(error, VidtextError) else f"internal error: {error!r}")


def failed(video: str, error: str) -> Outcome:
    name = public_name(video)
    return Outcome(Row(name, "failed", without_secrets(error.removeprefix(f"{name}: "))))


class Job:
    def __init__(self, scanner: Scanner, video: str, watchdog: Watchdog) -> None:
        self._scanner, self._plan, self._video, self._watchdog = scanner, scanner.plan, video, watchdog
        self._name = self._plan.folder.name_of(video)
        self._about = self._look_up()
        self._ledger = Ledger(self._plan.folder, self._name, watchdog)
        if old := self._ledger.notes.pop("outputs", None):  # a record of 0.2.0
            self._ledger.adopt(recipes_of(Outputs(**old), "", old["ocr"]))
            self._ledger.notes |= {"result_id": "", "has_words": old["ocr"]}

    def run(self) -> Outcome:
        with ExitStack() as self._stack:
            try:
                outcome = self._make_outputs()
                if self._plan.masks:
                    outcome = self._make_masks(self._plan.masks, outcome)
            except SourceError as error:
                raise SourceError(re.sub(f"^{re.escape(str(self._workshop))}.*?: ", "", str(error))) from error
        return outcome._replace(tracks=track_rows(self._stored())) if self._plan.lists_tracks else outcome

    @cached_property
    def _workshop(self) -> Path:
        return self._stack.enter_context(self._plan.folder.workshop(self._name))

    def _make_outputs(self) -> Outcome:
        plan, ledger, notes = self._plan, self._ledger, self._ledger.notes
        scanned = self._is_scanned()
        has_words = (plan.outputs.ocr and (plan.outputs.languages or True)) or (scanned and notes["has_words"])
        if scanned and not ledger.due(recipes_of(plan.outputs, notes["result_id"], has_words)):
            return Outcome(Row(**notes["row"])._replace(path=public_name(self._video)), skipped=True)
        result = self._stored() if scanned else self._scan()
        result_id = notes["result_id"] if scanned else digest(result.to_json())
        recipes = recipes_of(plan.outputs, result_id, has_words)
        due = ledger.due(recipes) | ({} if scanned else {".json": recipes[".json"]})
        # Words that are there may have been corrected.
        files = self._export(result, list(due), ocr=plan.outputs.ocr and scanned and ".json" in due)
        places = ledger.places_for(files)
        row = Row.of(result, self._name + places[".json"] if ".json" in due else notes["row"]["result"])
        news = {"scan": self._scan_identity(), "result_id": result_id, "has_words": has_words, "row": row._asdict()}
        return Outcome(row, kept=ledger.publish(files, places, due, news))

    def _make_masks(self, folder: Folder, outcome: Outcome) -> Outcome:
        """They have a folder, and so a record, of their own."""
        from vidtext.exporting.export import export

        plan, stem = self._plan, self._name + MASKS
        ledger, ending = Ledger(folder, stem, self._watchdog), ".mkv" if plan.mask_video else ITSELF
        if not (due := ledger.due({ending: [self._ledger.notes["result_id"], plan.outputs.mask_margin]})):
            return outcome
        with folder.workshop(stem) as made:
            outputs = Outputs(masks=made / f"x{ending}", mask_margin=plan.outputs.mask_margin)
            scorer = self._scanner.scorer
            export(self._stored(), outputs, video=self._local, progress=self._watchdog.call, scorer=scorer)
            files = files_in(made)
            kept = ledger.publish(files, ledger.places_for(files), due, {})
        return outcome._replace(skipped=False, kept=outcome.kept + kept)

    def _look_up(self) -> dict[str, Any]:
        store, path = store_of(self._video)
        with failing_as(SourceError, self._video):
            about = dict(store.info(path if is_url(self._video) else os.path.realpath(path)))
            if about["type"] == "directory":
                store.ls(path)
                raise SourceError("is a folder, whose videos were not listed")
        return about

    def _scan_identity(self) -> dict[str, Any]:
        file = {key: str(self._about[key]) for key in IDENTIFYING if key in self._about}
        return {"file": file, "model": self._plan.model_sha256, **as_stored(self._plan.settings, self._plan.window)}

    def _is_scanned(self) -> bool:
        """What an earlier version did not record is taken to be unchanged, or at its default."""
        notes, wanted = self._ledger.notes, self._scan_identity()
        if not self._ledger.has(".json"):
            return False
        stored = as_stored(Settings(), Window()) | notes["scan"] | {"file": wanted["file"] | notes["scan"]["file"]}
        return bool(wanted.items() <= stored.items() and self._plan.folder.has(notes["row"]["result"]))

    def _stored(self) -> Result:
        from vidtext.sources.results import parse_result

        name = self._ledger.notes["row"]["result"]
        return self._named(parse_result(self._plan.folder.read(name) or b"", name))

    def _scan(self) -> Result:
        from vidtext.runners.file import scan

        plan, scorer = self._plan, self._scanner.scorer
        options: dict[str, Any] = asdict(plan.window) | {"threads": plan.threads, "nvdec": plan.nvdec}
        options["ocr"] = self._scanner.reader or False
        return self._named(scan(self._local, plan.settings, scorer=scorer, progress=self._watchdog.call, **options))

    def _named(self, result: Result) -> Result:
        return replace(result, source=replace(result.source, path=public_name(self._video)))

    def _export(self, result: Result, endings: list[str], ocr: bool) -> dict[str, Path]:
        from vidtext.exporting.export import export

        (made := self._workshop / "outputs").mkdir()
        paths = [made / f"x{ending}" for ending in endings if ending != STILLS]
        outputs = replace(self._plan.outputs, paths=paths, stills=made / f"x{STILLS}" if STILLS in endings else None)
        reader = self._scanner.reader if ocr else None
        outputs = replace(outputs, ocr=ocr, lang=())
        if not any(ending.startswith(REDACTED) for ending in endings):
            outputs = replace(outputs, redact=None)
        if not any(ending.startswith(REDACTED) and ending.endswith(VIDEO_SUFFIXES) for ending in endings):
            outputs = replace(outputs, codec=None, quality=None)
        video = self._local if outputs.reads_video else None
        export(result, outputs, video=video, progress=self._watchdog.call, reader=reader)
        return files_in(made)

    @cached_property
    def _local(self) -> str:
        """The video as a file, fetched only if something needs it."""
        if not is_url(self._video):
            return self._video
        store, path = store_of(self._video)
        suffix = re.search(r"(\.\w+)?([?#].*)?$", public_name(self._video))
        copy = str(self._workshop / f"video{(suffix and suffix[1]) or ''}")
        unseen_bytes = 0 if self._video.lower().startswith("http") else self._about["size"] or 0
        with failing_as(SourceError, self._video), self._watchdog.moving(unseen_bytes):
            store.get_file(path, copy, callback=self._watchdog)
        return copy


def files_in(made: Path) -> dict[str, Path]:
    """Each by what follows the video's name in its own."""
    files = sorted(path for path in made.rglob("*") if path.is_file())
    return {file.relative_to(made).as_posix().removeprefix("x"): file for file in files}


def as_stored(settings: Settings, window: Window) -> dict[str, Any]:
    return dict(json.loads(json.dumps(asdict(settings) | asdict(window))))
