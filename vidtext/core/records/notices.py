"""What the live front ends report: one line of JSON for each thing that happens in a stream."""

import json
import secrets
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Literal

from vidtext.core.records.boxes import Box
from vidtext.core.records.events import TextBlock
from vidtext.core.records.kinds import Kind

EventName = Literal[
    "text_start",
    "text_end",
    "track_start",
    "track_kind",
    "track_persistent",
    "track_text",
    "track_end",
    "connected",
    "disconnected",
    "gap",
]


@dataclass(frozen=True)
class Notice:
    """`time` is in the stream's seconds, and `wall_time` is when that frame arrived. A start and its end share an `id`.

    What does not apply to an event is None, and is left out of its JSON.
    """

    event: EventName
    stream: str
    time: float
    wall_time: str
    id: str | None = None
    frame: int | None = None
    start: float | None = None
    score: float | None = None
    blocks: tuple[TextBlock, ...] | None = None
    boxes: tuple[Box, ...] | None = None
    persistent: bool | None = None
    moving: bool | None = None
    interrupted: bool | None = None
    reason: str | None = None
    dropped_frames: int | None = None
    snapshot: str | None = None
    track: int | None = None
    kind: Kind | None = None
    text: str | None = None
    confidence: float | None = None
    script: str | None = None

    def to_json(self) -> str:
        return json.dumps({name: value for name, value in vars(self).items() if value is not None}, default=asdict)


@dataclass
class Status:
    """How a stream is doing now. A stream that has `failed` or `ended` is not tried again."""

    name: str
    state: Literal["connecting", "connected", "ended", "failed"] = "connecting"
    error: str | None = None
    has_text: bool = False
    frame_rate: float = 0
    lag_s: float = 0
    frames: int = 0
    dropped_frames: int = 0
    gaps: int = 0
    connections: int = 0


def new_id() -> str:
    """Not a count, because one file gathers the events of many runs."""
    return secrets.token_hex(8)


def wall_time(epoch_s: float) -> str:
    return datetime.fromtimestamp(epoch_s, UTC).isoformat(timespec="milliseconds")
