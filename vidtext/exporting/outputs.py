"""What to make of a result, and whether it can be made."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vidtext.core.records.settings import Settings, Window
from vidtext.errors import OutputError, UsageError
from vidtext.extras import check_extra
from vidtext.files import check_folder, check_output, is_device
from vidtext.locations import PIPELINE_PREFIX
from vidtext.masking.styles import check_encoding, check_style
from vidtext.reading.reader import Reader, checked_languages, open_reader

SUBTITLE_SUFFIXES = ".srt", ".vtt", ".ass"
TEXT_SUFFIXES = ".json", *SUBTITLE_SUFFIXES, ".edl", ".csv", ".otio", ".mmif"
VIDEO_SUFFIXES = ".mp4", ".mkv", ".mov"
IMAGE_SUFFIXES = ".png", ".jpg", ".jpeg"
DRAWN_SUFFIXES = *IMAGE_SUFFIXES, *VIDEO_SUFFIXES
PICTURE_SUFFIXES = ".html", *DRAWN_SUFFIXES
EXTRAS = {".otio": "opentimelineio", ".mmif": "mmif"}
MOST_MARGIN_PX = 100


@dataclass(frozen=True)
class Outputs:
    """What to make of a result.

    paths: files, each in the format of its suffix.
    stills: a folder for each track's best still.
    whole_frames, videosubfinder_names: stills are not cropped; they are named as VideoSubFinder names them.
    per_frame: a .csv has a row for each frame, not for each track.
    blank: an overlay blacks out all but the text blocks.
    ocr, lang: read each track's words; in these languages or scripts, as for `open_reader`.
    redact: `blur`, `fill` or `inpaint` makes each video and image a copy with its text hidden, and no markings.
    codec, quality: of a redacted video. By default the source's codec, at a quality that is hard to tell from it.
    masks, mask_margin: a folder or a video for each frame's mask, and the pixels by which that is grown.
    to_cuts, handles, merge_events: an .edl's events reach their shots' cuts; and then this many frames further; and
        those that overlap become one.
    """

    paths: Sequence[str | Path] = ()
    stills: str | Path | None = None
    whole_frames: bool = False
    videosubfinder_names: bool = False
    per_frame: bool = False
    blank: bool = False
    ocr: bool = False
    lang: str | Sequence[str] = ()
    redact: str | None = None
    codec: str | None = None
    quality: int | None = None
    masks: str | Path | None = None
    mask_margin: int = 2
    to_cuts: bool = False
    handles: int = 0
    merge_events: bool = False

    @property
    def has_mask_video(self) -> bool:
        return Path(self.masks or "").suffix.lower() in VIDEO_SUFFIXES

    def settings_for(self, settings: Settings, window: Window) -> Settings:
        """A copy may show no frame that has not been examined."""
        if self.redact and window.fast:
            raise UsageError("--fast can miss text, so it cannot be used with --redact")
        return replace(settings, every_frame=True) if self.redact else settings

    @property
    def suffixes(self) -> dict[Path, str]:
        """A device or a pipe gets JSON."""
        return {
            path: ".json" if is_device(path) and not path.suffix else path.suffix.lower()
            for path in map(Path, self.paths)
        }

    @property
    def languages(self) -> str:
        return self.lang if isinstance(self.lang, str) else ",".join(self.lang)

    @property
    def needs_stills(self) -> bool:
        return bool(self.stills or ".html" in self.suffixes.values())

    def needs_video(self, suffix: str) -> bool:
        return suffix in PICTURE_SUFFIXES or {".csv": self.per_frame, ".edl": self.to_cuts}.get(suffix, False)

    @property
    def reads_video(self) -> bool:
        return self.ocr or self.needs_stills or bool(self.masks) or any(map(self.needs_video, self.suffixes.values()))

    def check(self, video: str, *other_inputs: str | Path) -> None:
        """Fail now, and not after the scan, if anything cannot or must not be written."""
        self.check_formats()
        mask_video = {Path(self.masks): ".mkv"} if self.masks and self.has_mask_video else {}
        if {*map(os.path.realpath, mask_video)} & {*map(os.path.realpath, self.paths)}:
            raise UsageError(f"{self.masks}: cannot be both the masks and another output")
        for path, suffix in (self.suffixes | mask_video).items():
            check_output(path, ["/dev/stdin" if video == "-" else video, *other_inputs])
            if suffix in VIDEO_SUFFIXES and path.is_file() and path.stat().st_size:
                from vidtext.sinks.video_file import is_own_video

                if not is_own_video(path):
                    raise OutputError(f"{path}: is a video that vidtext did not make, and will not be overwritten")
        if self.reads_video and (video == "-" or video.startswith(PIPELINE_PREFIX) or is_device(Path(video))):
            raise UsageError("pictures and --per-frame read the video twice, so it cannot come from a pipe or pipeline")
        if self.stills:
            check_folder(Path(self.stills))
        if self.masks and not mask_video:
            from vidtext.masking.folder import earlier_masks

            check_folder(Path(self.masks))
            earlier_masks(Path(self.masks), video)

    def check_formats(self) -> None:
        """The part of `check` that holds wherever the outputs go."""
        known = TEXT_SUFFIXES + PICTURE_SUFFIXES
        for path, suffix in self.suffixes.items():
            if suffix not in known:
                raise UsageError(f"an output's format is one of {' '.join(known)}, not {suffix or path.name!r}")
            if suffix in EXTRAS:
                check_extra(suffix[1:], EXTRAS[suffix])
        if self.handles < 0:
            raise UsageError(f"the handles are 0 or more frames, not {self.handles}")
        self._check_masking()
        self._check_languages()

    def _check_masking(self) -> None:
        videos = [suffix for suffix in self.suffixes.values() if suffix in VIDEO_SUFFIXES]
        if self.redact is not None:
            check_style(self.redact)
            if self.blank or not {*self.suffixes.values()} & {*DRAWN_SUFFIXES}:
                raise UsageError("--redact needs a video or an image among the outputs, and cannot go with --blank")
        if (self.codec, self.quality) != (None, None) and not (self.redact and videos):
            raise UsageError("--codec and --quality are for a video that is made with --redact")
        for suffix in videos:
            check_encoding(self.codec, self.quality, suffix)
        if self.mask_margin not in range(MOST_MARGIN_PX + 1):
            raise UsageError(f"the masks' margin is 0 to {MOST_MARGIN_PX} whole pixels, not {self.mask_margin}")

    def _check_languages(self) -> None:
        if self.ocr:
            checked_languages(self.lang)
        elif self.lang:
            raise UsageError("--lang says what --ocr is to read, so it needs --ocr")

    def reader(self) -> Reader | None:
        """It starts to load in the background."""
        self._check_languages()
        return open_reader(self.lang) if self.ocr else None
