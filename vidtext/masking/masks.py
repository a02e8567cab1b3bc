"""A mask for each frame of a result's video: white on the text, and wherever the video could not be examined."""

from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

import cv2
import numpy as np
from av.container import OutputContainer
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange
from av.video.stream import VideoStream

from vidtext.core.records.frames import Frame, Pixels
from vidtext.core.records.result import Result
from vidtext.core.records.scoring import Scorer
from vidtext.core.records.tracks import Track
from vidtext.cores import on_all_cores
from vidtext.masking.areas import FADE_S, Schedule, area_of, meets
from vidtext.masking.hiding import covering
from vidtext.masking.letters import Window, letters_in
from vidtext.masking.stencils import Stencil, reach_s, stencils_of
from vidtext.sinks.video_file import Shown, add_video, write_video

BOX_MARGIN_LINES = 0.5, 0.3  # where a box stands for the letters


def masks_of(
    result: Result, frames: Callable[[], Iterable[Frame]], scorer: Scorer, margin_px: int
) -> Iterator[tuple[Frame, Pixels]]:
    """Reads the `frames` twice. Where the model cannot tell letters from their ground, their box stands in."""
    size, tracks = (result.source.width, result.source.height), result.chosen_tracks
    still = [track for track in tracks if not track.moving and scorer.model.has_letters]
    stencils = stencils_of(still, frames(), size, scorer) if still else {}
    schedule = Schedule(tracks, reach_s)
    rim = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * margin_px + 1,) * 2)

    def masked(frame: Frame) -> tuple[Frame, Pixels]:
        is_unread = meets(result.unread, frame.time_s, frame.time_s + frame.duration_s)
        mask = np.full(size[::-1], 255 * is_unread, np.uint8)
        for track in () if is_unread else schedule.at(frame.time_s):
            mark(mask, track, stencils.get(track), frame, scorer)
        x, y, width, height = cv2.boundingRect(mask)
        if width and margin_px:
            part = mask[max(0, y - margin_px) : y + height + margin_px, max(0, x - margin_px) : x + width + margin_px]
            part[:] = cv2.dilate(part, rim)
        return frame, mask

    yield from on_all_cores(masked, frames())


def mark(mask: Pixels, track: Track, stencil: Stencil | None, frame: Frame, scorer: Scorer) -> None:
    """Each frame's own letters count too, since they may move, tick or grow."""
    size, time_s, windows = (mask.shape[1], mask.shape[0]), frame.time_s, []
    if stencil:
        windows = [slide.window for slide in stencil.slides if slide.start_s <= time_s < slide.end_s]
        if frame.index in stencil.frames:
            crop = stencil.window.crop(frame.picture)
            stencil.window.lay(np.maximum(letters_in(crop, scorer), stencil.chances_in(crop)), mask)
    elif track.start - FADE_S <= time_s < track.end + FADE_S:
        if track.moving and scorer.model.has_letters:
            windows = [Window.around(area_of(track, time_s), size)]
        else:
            mask[covering(area_of(track, time_s).grown(size, BOX_MARGIN_LINES).box, mask)] = 255
    for window in windows:
        window.lay(letters_in(window.crop(frame.picture), scorer), mask)


def write_mask_video(file: BinaryIO, suffix: str, result: Result, masks: Iterable[tuple[Frame, Pixels]]) -> None:
    """Lossless, so that it holds only black and white."""

    def add_stream(out: OutputContainer, rate: float) -> VideoStream:
        size = result.source.width, result.source.height
        stream = add_video(out, "libx264", rate, size, {"qp": "0", "preset": "superfast"})
        stream.cctx.pix_fmt, stream.cctx.color_range = "gray", ColorRange.JPEG
        return stream

    shown = (Shown(VideoFrame.from_ndarray(mask, "gray"), frame.time_s, frame.duration_s) for frame, mask in masks)
    write_video(file, suffix, result, add_stream, shown, sound_from=None)
