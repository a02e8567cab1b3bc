"""What the live front ends report: one line of JSON for each thing that happens in a stream."""

import json
import re
import secrets
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal, get_args

from vidtext.core.records.boxes import Box
from vidtext.core.records.events import TextBlock
from vidtext.core.records.kinds import Kind
from vidtext.errors import UsageError

if TYPE_CHECKING:
    from vidtext.core.records.frames import Picture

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
    "missing",
    "restored",
    "forbidden",
    "cleared",
]
EVENTS: tuple[EventName, ...] = get_args(EventName)
GROUPS: dict[str, tuple[EventName, ...]] = {
    "segments": ("text_start", "text_end"),
    "tracks": tuple(event for event in EVENTS if event.startswith("track")),
    "connection": ("connected", "disconnected", "gap"),
    "alerts": ("missing", "restored", "forbidden", "cleared"),
    "all": EVENTS,
}
LONGEST_SLUG = 64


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
    alert: str | None = None
    suppressed: int | None = None

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), default=asdict)


@dataclass(frozen=True)
class OpenTrack:
    """A track that is in view, with a box for each line. `id` is that of its events."""

    id: str
    track: int
    kind: Kind
    start: float
    boxes: tuple[Box, ...]
    text: str | None


@dataclass
class AlertStatus:
    """While it is active, `cause` is its `missing` or `forbidden` event. `raised` counts those held back too."""

    name: str
    slug: str
    rule: Literal["expect", "forbid"]
    area: tuple[float, ...]
    cause: Notice | None = None
    raised: int = 0

    @property
    def is_active(self) -> bool:
        return self.cause is not None


@dataclass
class Status:
    """How a stream is doing now. A stream that has `failed` or `ended` is not tried again.

    `slug` stands for it in topics and URLs. `picture` is the one that `tracks` are in.
    """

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
    slug: str = ""
    frame_epoch_s: float | None = None  # when the latest frame was looked at
    tracks: tuple[OpenTrack, ...] = ()
    alerts: tuple[AlertStatus, ...] = ()
    picture: Picture | None = field(default=None, repr=False)

    @property
    def kinds(self) -> Counter[Kind]:
        """How many tracks of each are in view."""
        return Counter(track.kind for track in self.tracks)


def parse_events(given: str | Sequence[str]) -> tuple[EventName, ...]:
    """Events and groups of them. Each string may itself be a list, as in `alerts, track_text`."""
    known = {event: (event,) for event in map(str, EVENTS)} | GROUPS
    names = re.findall(r"[^\s,;]+", (given if isinstance(given, str) else " ".join(given)).lower().replace("-", "_"))
    if unknown := [name for name in names or ["an empty list"] if name not in known]:
        raise UsageError(f"events are some of {', '.join(known)}, not {unknown[0]}")
    return tuple(event for event in EVENTS if any(event in known[name] for name in names))


def slugs(names: Iterable[str]) -> list[str]:
    """A word for each name that is safe as one level of a topic or a path. A name that is such a word keeps it."""
    wanted = [(name, re.sub(r"[^\w-]+", "_", name)[-LONGEST_SLUG:] or "_") for name in names]
    taken, found = {name for name, slug in wanted if name == slug}, list[str]()
    for name, slug in wanted:
        free, number = slug, 1
        while name != slug and free in taken:
            free = f"{slug}_{(number := number + 1)}"
        taken.add(free)
        found.append(free)
    return found


def new_id() -> str:
    """Not a count, because one file gathers the events of many runs."""
    return secrets.token_hex(8)


def wall_time(epoch_s: float) -> str:
    return datetime.fromtimestamp(epoch_s, UTC).isoformat(timespec="milliseconds")
