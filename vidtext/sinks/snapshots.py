"""A picture for each start and alert in a live stream, in a folder that never outgrows its limit."""

import logging
import re
from collections import deque
from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Lock

from vidtext.core.records.events import Reading
from vidtext.core.records.frames import Frame, Picture
from vidtext.core.records.notices import Notice
from vidtext.errors import OutputError, UsageError
from vidtext.files import check_output
from vidtext.sinks.drawing import Marks, encoded

log = logging.getLogger(__name__)

DEFAULT_LIMIT_MB = 1000
OWN_NAME = re.compile(r"\d{8}T\d{9}_[\w-]*_[0-9a-f]{16}\.jpg")  # nothing else is ever deleted


class Snapshots:
    def __init__(self, folder: Path, limit_mb: float) -> None:
        if not limit_mb > 0:
            raise UsageError(f"the limit for snapshots is more than 0 MB, not {limit_mb}")
        self._folder, self._limit_bytes, self._lock, self._failing = folder, limit_mb * 1e6, Lock(), False
        try:
            folder.mkdir(parents=True, exist_ok=True)
            own = sorted(path for path in folder.iterdir() if OWN_NAME.fullmatch(path.name))
            self._kept = deque((path, path.stat().st_size) for path in own)
        except OSError as error:
            raise OutputError(f"{folder}: cannot hold snapshots: {error.strerror}") from error
        check_output(folder / "snapshot.jpg")
        self._bytes = sum(size for _, size in self._kept)

    def added_to(
        self, notices: list[Notice], readings: Sequence[Reading], frames: Sequence[Frame], events: Container[str]
    ) -> list[Notice]:
        """The starts of one moment share a picture. Only those among `events` get one."""
        starts = [notice for notice in notices if notice.event.endswith("_start") and notice.event in events]
        shown = [reading for reading in readings if starts and reading.is_text.any()]
        shown = [reading for reading in shown if reading.span.start_s >= starts[-1].time - 1e-6] or shown[-1:]
        frame = next((frame for frame in frames if shown and frame.index == shown[0].span.first_frame), None)
        if not frame:
            return notices
        saved = self.take(starts[0], shown[0], frame.picture)
        return [replace(notice, snapshot=saved) if notice in starts else notice for notice in notices]

    def take(self, notice: Notice, reading: Reading, picture: Picture) -> str | None:
        """Gives its path, if it could be saved."""
        pixels = picture.rgb(picture.size).copy()
        Marks.of(reading).draw(pixels)
        stamp, stream = re.sub(r"[-:.]", "", notice.wall_time[:23]), re.sub(r"[^\w-]+", "-", notice.stream)[-40:]
        path = self._folder / f"{stamp}_{stream}_{notice.id}.jpg"
        return str(path) if self._save(path, encoded(pixels, ".jpg", 85)) else None

    def _save(self, path: Path, data: bytes) -> bool:
        with self._lock:
            try:
                if len(data) > self._limit_bytes:
                    raise OSError(0, "one picture is over the limit")
                while self._bytes + len(data) > self._limit_bytes:
                    oldest, size = self._kept.popleft()
                    self._bytes -= size
                    oldest.unlink(missing_ok=True)
                self._kept.append((path, len(data)))
                self._bytes += len(data)
                path.write_bytes(data)
                self._failing = False
            except OSError as error:  # the events matter more, so a full disk does not end the watch
                if not self._failing:
                    log.warning("%s: snapshots are not being saved: %s", self._folder, error.strerror)
                self._failing = True
            return not self._failing
