"""Find when and where text is on screen in video.

>>> for segment in vidtext.scan("movie.mp4").segments:
...     print(segment.start, segment.end)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from vidtext.errors import DataError, ModelError, OutputError, SourceError, UsageError, VidtextError

if TYPE_CHECKING:
    from vidtext.batch.run import scan_many
    from vidtext.checking.collisions import collisions
    from vidtext.checking.comparing import compare
    from vidtext.core.detector import Detector
    from vidtext.core.narrowing import narrowed
    from vidtext.core.records.events import Reading, Segment, Sighting, TextBlock, TextStart, TrackUpdate
    from vidtext.core.records.frames import Frame
    from vidtext.core.records.notices import Notice
    from vidtext.core.records.result import Result
    from vidtext.core.records.settings import Settings
    from vidtext.core.records.tracks import Track
    from vidtext.core.selection import build_tracks
    from vidtext.exporting.export import export
    from vidtext.exporting.outputs import Outputs
    from vidtext.live.rules import Expect, Forbid
    from vidtext.live.streams import Stream, read_streams
    from vidtext.reading.reader import open_reader
    from vidtext.runners.file import scan
    from vidtext.runners.frames import scan_frames
    from vidtext.runners.live import watch
    from vidtext.runners.registering import register_element
    from vidtext.scorers import open_scorer
    from vidtext.sources.results import read_result

__all__ = [
    "DataError",
    "Detector",
    "Expect",
    "Forbid",
    "Frame",
    "ModelError",
    "Notice",
    "OutputError",
    "Outputs",
    "Reading",
    "Result",
    "Segment",
    "Settings",
    "Sighting",
    "SourceError",
    "Stream",
    "TextBlock",
    "TextStart",
    "Track",
    "TrackUpdate",
    "UsageError",
    "VidtextError",
    "build_tracks",
    "collisions",
    "compare",
    "export",
    "narrowed",
    "open_reader",
    "open_scorer",
    "read_result",
    "read_streams",
    "register_element",
    "scan",
    "scan_frames",
    "scan_many",
    "watch",
]

# Imported on first use, so that `vidtext --help` loads no decoder and no model runtime.
_HOMES = {
    "Detector": "core.detector",
    "Frame": "core.records.frames",
    "Notice": "core.records.notices",
    "Expect": "live.rules",
    "Forbid": "live.rules",
    "Stream": "live.streams",
    "read_streams": "live.streams",
    "register_element": "runners.registering",
    "scan_frames": "runners.frames",
    "scan_many": "batch.run",
    "watch": "runners.live",
    "Outputs": "exporting.outputs",
    "Reading": "core.records.events",
    "Result": "core.records.result",
    "Segment": "core.records.events",
    "Settings": "core.records.settings",
    "Sighting": "core.records.events",
    "TextBlock": "core.records.events",
    "TextStart": "core.records.events",
    "Track": "core.records.tracks",
    "build_tracks": "core.selection",
    "collisions": "checking.collisions",
    "compare": "checking.comparing",
    "export": "exporting.export",
    "narrowed": "core.narrowing",
    "TrackUpdate": "core.records.events",
    "open_reader": "reading.reader",
    "open_scorer": "scorers",
    "read_result": "sources.results",
    "scan": "runners.file",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'vidtext' has no attribute {name!r}")
        return getattr(import_module(f"vidtext.{_HOMES[name]}"), name)
