"""What the status page shows: the streams' statuses and latest events as JSON, and their pictures."""

import json
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from vidtext.core.records.notices import GROUPS, Notice, Status
from vidtext.sinks.drawing import encoded

RECENT_EVENTS = 20  # of each stream, and as many alerts, which other events would soon push out
LONGEST_TEXT = 500  # a crawl's events hold up to 100 lines
PICTURE_SIDE_PX, PICTURE_QUALITY = 640, 75
FRESH_S = 0.5  # a picture is made at most this often, however many are looking
STALLED_S = 30


class Overview:
    """`write` may be called from one thread, and the rest from another."""

    def __init__(self, statuses: Sequence[Status]) -> None:
        self._statuses = {status.slug: status for status in statuses}
        self._events = {status.name: deque[dict[str, Any]](maxlen=RECENT_EVENTS) for status in statuses}
        self._alerts = {status.name: deque[dict[str, Any]](maxlen=RECENT_EVENTS) for status in statuses}
        self._pictures: dict[str, tuple[float, bytes]] = {}

    def write(self, notice: Notice) -> None:
        (self._alerts if notice.event in GROUPS["alerts"] else self._events)[notice.stream].append(brief(notice))

    def health(self) -> dict[str, Any]:
        working = sum(map(is_working, self._statuses.values()))
        return {"healthy": working == len(self._statuses), "streams": len(self._statuses), "working": working}

    def to_json(self) -> str:
        streams = [self._about(status) for status in self._statuses.values()]
        return json.dumps({"healthy": self.health()["healthy"], "streams": streams}, default=asdict)

    def jpeg(self, slug: str) -> bytes | None:
        if not (slug in self._statuses and (picture := self._statuses[slug].picture)):
            return None
        if slug not in self._pictures or time.monotonic() - self._pictures[slug][0] >= FRESH_S:
            scale = min(1, PICTURE_SIDE_PX / max(picture.size))
            width, height = (max(2, round(side * scale)) for side in picture.size)
            self._pictures[slug] = time.monotonic(), encoded(picture.rgb((width, height)), ".jpg", PICTURE_QUALITY)
        return self._pictures[slug][1]

    def _about(self, status: Status) -> dict[str, Any]:
        counts = {name: getattr(status, name) for name in ("frames", "dropped_frames", "gaps", "connections")}
        alerts = [
            vars(alert) | {"active": bool(cause := alert.cause), "cause": cause and brief(cause)}
            for alert in status.alerts
        ]
        events = [*self._events[status.name].copy(), *self._alerts[status.name].copy()]
        return {
            "name": status.name,
            "slug": status.slug,
            "state": status.state,
            "error": status.error,
            "frame_rate": round(status.frame_rate, 1),
            "lag_s": round(status.lag_s, 2),
            **counts,
            "picture": status.picture and f"pictures/{quote(status.slug)}.jpg",
            "tracks": status.tracks,
            "alerts": alerts,
            "events": sorted(events, key=lambda event: event["time"]),
        }


def brief(notice: Notice) -> dict[str, Any]:
    event = {name: value for name, value in notice.to_dict().items() if name not in ("blocks", "boxes")}
    return event | ({"text": notice.text[-LONGEST_TEXT:]} if notice.text else {})


def is_working(status: Status) -> bool:
    is_moving = time.time() - (status.frame_epoch_s or time.time()) < STALLED_S
    return status.state == "ended" or (status.state == "connected" and is_moving)
