"""Find when and where text is on screen in video.

>>> for segment in vidtext.scan("movie.mp4").segments:
...     print(segment.start, segment.end)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from vidtext.errors import DataError, ModelError, OutputError, SourceError, UsageError, VidtextError

if TYPE_CHECKING:
    from vidtext.core.detector import Detector
    from vidtext.core.events import Reading, Segment, TextBlock, TextStart
    from vidtext.core.frames import Frame
    from vidtext.core.result import Result
    from vidtext.core.settings import Settings
    from vidtext.runners.file import scan
    from vidtext.scorers import open_scorer

__all__ = [
    "DataError",
    "Detector",
    "Frame",
    "ModelError",
    "OutputError",
    "Reading",
    "Result",
    "Segment",
    "Settings",
    "SourceError",
    "TextBlock",
    "TextStart",
    "UsageError",
    "VidtextError",
    "open_scorer",
    "scan",
]

# Imported on first use, so that `vidtext --help` loads no decoder and no model runtime.
_HOMES = {
    "Detector": "core.detector",
    "Frame": "core.frames",
    "Reading": "core.events",
    "Result": "core.result",
    "Segment": "core.events",
    "Settings": "core.settings",
    "TextBlock": "core.events",
    "TextStart": "core.events",
    "open_scorer": "scorers",
    "scan": "runners.file",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'vidtext' has no attribute {name!r}")
        return getattr(import_module(f"vidtext.{_HOMES[name]}"), name)
