"""The result of a scan. Its fields are those of the JSON, which `result.schema.json` describes."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

from vidtext.core.coverage import Summary
from vidtext.core.records.events import Segment
from vidtext.core.records.settings import Settings
from vidtext.core.records.tracks import Track
from vidtext.core.timing.timeline import Moment

FORMAT = "vidtext/1"


@dataclass(frozen=True)
class VideoStreamInfo:
    """`number` counts the input's video streams from 0. The size is as stored, and 0 if unknown."""

    number: int
    codec: str | None
    width: int
    height: int


@dataclass(frozen=True)
class Source:
    """The size is as displayed. `frames` counts from the file's start to where the scan ended.

    `timecode`, if the file has one, is that of its first frame, which is shown at `first_frame_time`.
    """

    path: str
    duration: float
    width: int
    height: int
    frames: int
    frame_rate: float
    first_frame_time: float
    timecode: str | None
    fingerprint: str | None = None
    stream: int | None = None
    other_streams: list[VideoStreamInfo] = field(default_factory=list)


@dataclass(frozen=True)
class ModelId:
    name: str
    sha256: str


@dataclass(frozen=True)
class Effort:
    """`timing_precision` is the longest time between the frames of a fast scan. None means exact to the frame."""

    device: str
    scanned_frames: int
    scored_frames: int
    timing_precision: float | None = None
    decoder: str | None = None


@dataclass(frozen=True, kw_only=True)
class Result:
    """`unread` lists the `(start, end)` ranges that were lost or damaged, and may hold more text than was found."""

    format: str = FORMAT
    source: Source
    model: ModelId
    settings: dict[str, Any]
    run: Effort
    status: Literal["complete", "incomplete"]
    unread: list[tuple[float, float]]
    summary: Summary
    segments: list[Segment]
    tracks: list[Track]
    timeline: list[Moment]

    @property
    def scan_settings(self) -> Settings:
        return Settings(**{f.name: self.settings[f.name] for f in fields(Settings) if f.name in self.settings})

    @property
    def chosen_tracks(self) -> list[Track]:
        """Those of the kinds that its settings ask for."""
        settings = self.scan_settings
        return [track for track in self.tracks if settings.counts(track.kind, persistent=False)]

    def to_json(self) -> str:
        """A line for each segment, track and moment: small, and still fit to read and to diff."""

        def lines(value: Any) -> str:
            if isinstance(value, list) and value:
                return "[\n  " + ",\n  ".join(json.dumps(item, default=asdict) for item in value) + "\n ]"
            return json.dumps(value, default=asdict)

        return "{\n" + ",\n".join(f' "{name}": {lines(value)}' for name, value in vars(self).items()) + "\n}\n"
