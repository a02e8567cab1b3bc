"""What to make of a result, and whether it can be made."""

import os
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from vidtext.errors import OutputError, UsageError
from vidtext.extras import check_extra
from vidtext.files import check_output, is_device
from vidtext.locations import PIPELINE_PREFIX

if TYPE_CHECKING:
    from vidtext.reading.reader import Reader

TEXT_SUFFIXES = ".json", ".srt", ".vtt", ".edl", ".csv"
VIDEO_SUFFIXES = ".mp4", ".mkv"
PICTURE_SUFFIXES = ".html", ".png", *VIDEO_SUFFIXES


@dataclass(frozen=True)
class Outputs:
    """What to make of a result.

    paths: files, each in the format of its suffix.
    stills: a folder for each track's best still.
    whole_frames, videosubfinder_names: stills are not cropped; they are named as VideoSubFinder names them.
    per_frame: a .csv has a row for each frame, not for each track.
    blank: an overlay blacks out all but the text blocks.
    ocr: read each track's words.
    """

    paths: Sequence[str | Path] = ()
    stills: str | Path | None = None
    whole_frames: bool = False
    videosubfinder_names: bool = False
    per_frame: bool = False
    blank: bool = False
    ocr: bool = False

    @property
    def suffixes(self) -> dict[Path, str]:
        """A device or a pipe gets JSON."""
        return {
            path: ".json" if is_device(path) and not path.suffix else path.suffix.lower()
            for path in map(Path, self.paths)
        }

    @property
    def needs_stills(self) -> bool:
        return bool(self.stills or self.ocr or ".html" in self.suffixes.values())

    def needs_video(self, suffix: str) -> bool:
        return suffix in PICTURE_SUFFIXES or (suffix == ".csv" and self.per_frame)

    @property
    def reads_video(self) -> bool:
        return self.needs_stills or any(map(self.needs_video, self.suffixes.values()))

    def check(self, video: str, *other_inputs: str | Path) -> None:
        """Fail now, and not after the scan, if anything cannot or must not be written."""
        self.check_formats()
        for path, suffix in self.suffixes.items():
            check_output(path, ["/dev/stdin" if video == "-" else video, *other_inputs])
            if suffix in VIDEO_SUFFIXES and path.is_file() and path.stat().st_size:
                from vidtext.sinks.overlay import is_overlay

                if not is_overlay(path):
                    raise OutputError(f"{path}: is a video that vidtext did not make, and will not be overwritten")
        if self.reads_video and (video == "-" or video.startswith(PIPELINE_PREFIX) or is_device(Path(video))):
            raise UsageError(
                "pictures, --ocr and --per-frame read the video twice, so it cannot come from a pipe or pipeline"
            )
        if self.stills:
            missing = [
                folder for folder in (Path(self.stills), *Path(self.stills).parents) if not os.path.exists(folder)
            ]
            if missing:
                check_output(missing[-1])
            elif not (os.path.isdir(self.stills) and os.access(self.stills, os.W_OK)):
                raise OutputError(f"{self.stills}: is not a folder that can be written to")

    def check_formats(self) -> None:
        """The part of `check` that holds wherever the outputs go."""
        known = TEXT_SUFFIXES + PICTURE_SUFFIXES
        for path, suffix in self.suffixes.items():
            if suffix not in known:
                raise UsageError(f"an output's format is one of {' '.join(known)}, not {suffix or path.name!r}")
        if self.ocr:
            check_extra("ocr", "rapidocr")

    def prepare(self) -> "Future[Reader] | None":
        """Starts loading, in the background, the `reader` that `export` will need."""
        return ThreadPoolExecutor(1, "vidtext-ocr").submit(load_reader) if self.ocr else None


def load_reader() -> "Reader":
    from vidtext.reading.reader import Reader

    return Reader()
