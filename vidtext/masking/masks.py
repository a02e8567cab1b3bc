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
from vidtext.masking.areas import Schedule, area_of, meets
from vidtext.masking.hiding import covering
from vidtext.masking.letters import Window, letters_in
from vidtext.masking.stencils import LONGEST_FADE_S, Stencil, stencils_of
from vidtext.sinks.video_file import Shown, add_video, write_video

BOX_MARGIN_LINES = 0.5, 0.3  # where a box stands for the letters


def masks_of(
    result: Result, frames: Callable[[], Iterable[Frame]], scorer: Scorer, margin_px: int
) -> Iterator[tuple[Frame, Pixels]]:
    """Reads the `frames` twice. A model that cannot tell letters from their ground gives boxes."""
    size, tracks = (result.source.width, result.source.height), result.chosen_tracks
    still = [track for track in tracks if not track.moving and scorer.model.has_letters]
    stencils = stencils_of(still, frames(), size, scorer) if still else {}
    schedule = Schedule(tracks, LONGEST_FADE_S)
    rim = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * margin_px + 1,) * 2)
    for frame in frames():
        is_unread = meets(result.unread, frame.time_s, frame.time_s + frame.duration_s)
        mask = np.full(size[::-1], 255 * is_unread, np.uint8)
        for track in () if is_unread else schedule.at(frame.time_s):
            shown = stencils.get(track) or track
            if shown.first_frame <= frame.index <= shown.last_frame:
                mark(mask, track, stencils.get(track), frame, scorer)
        x, y, width, height = cv2.boundingRect(mask)
        if width and margin_px:
            part = mask[max(0, y - margin_px) : y + height + margin_px, max(0, x - margin_px) : x + width + margin_px]
            part[:] = cv2.dilate(part, rim)
        yield frame, mask


def mark(mask: Pixels, track: Track, stencil: Stencil | None, frame: Frame, scorer: Scorer) -> None:
    size, area = (mask.shape[1], mask.shape[0]), area_of(track, frame.time_s)
    if scorer.model.has_letters:
        window = stencil.window if stencil else Window.around(area, size)
        chances = letters_in(window.crop(frame.picture), scorer)
        window.lay(np.maximum(chances, stencil.chances) if stencil else chances, mask)
    else:
        mask[covering(area.grown(size, BOX_MARGIN_LINES).box, mask)] = 255


def write_mask_video(file: BinaryIO, suffix: str, result: Result, masks: Iterable[tuple[Frame, Pixels]]) -> None:
    """Lossless, so that it holds only black and white."""

    def add_stream(out: OutputContainer, rate: float) -> VideoStream:
        size = result.source.width, result.source.height
        stream = add_video(out, "libx264", rate, size, {"qp": "0", "preset": "superfast"})
        stream.cctx.pix_fmt, stream.cctx.color_range = "gray", ColorRange.JPEG
        return stream

    shown = (Shown(VideoFrame.from_ndarray(mask, "gray"), frame.time_s, frame.duration_s) for frame, mask in masks)
    write_video(file, suffix, result, add_stream, shown, sound_from=None)
