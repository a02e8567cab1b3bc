"""A copy of a video, or of one picture, with its text hidden. What could not be examined is black."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import BinaryIO

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange

from vidtext.core.records.boxes import WHOLE
from vidtext.core.records.frames import Frame, Pixels
from vidtext.core.records.result import Result
from vidtext.masking.areas import Area, Schedule, area_of, linger_s, meets
from vidtext.masking.hiding import Plane, hide
from vidtext.masking.likeness import Likeness, bits_of
from vidtext.sinks.video_file import Shown, span_of, write_video
from vidtext.sources.pictures import DecodedPicture, Display, convertible

EVERYTHING = [Area(WHOLE, 1)]
JPEG_QUALITY = 95
HDR_TRANSFERS = 16, 18  # PQ and HLG


class Redaction:
    def __init__(self, result: Result, style: str) -> None:
        self._result, self._style = result, style
        self._schedule = Schedule(result.chosen_tracks, lambda track: linger_s(track.kind))

    def write_video(
        self,
        file: BinaryIO,
        suffix: str,
        location: str,
        frames: Iterator[Frame],
        codec: str | None,
        quality: int | None,
    ) -> None:
        first = next(frames)
        picture = decoded(first)
        likeness = Likeness(location, picture, self._result.run.decoder or "", suffix, codec, quality)
        shown = self._shown(chain([first], frames), likeness, picture.display)
        write_video(file, suffix, self._result, likeness.add_stream, shown, sound_from=location)

    def image(self, frame: Frame, suffix: str) -> bytes:
        """Upright. Of its metadata only the colours are kept, since a thumbnail there would show the text."""
        picture = decoded(frame)
        pixels = bgr_of(picture, is_png=suffix == ".png")
        self._hide([Plane(pixels, [0, 0, 0, np.iinfo(pixels.dtype).max][: pixels.shape[2]])], frame)
        source, metadata = picture.frame, {}
        if (profile := bytes(source.side_data.get("ICC_PROFILE") or b""))[16:20] == b"RGB ":
            metadata[cv2.IMAGE_METADATA_ICCP] = profile
        if source.color_trc in HDR_TRANSFERS and suffix == ".png":
            metadata[cv2.IMAGE_METADATA_CICP] = bytes([source.color_primaries, source.color_trc, 0, 1])
        values = [np.frombuffer(value, np.uint8) for value in metadata.values()]
        options = [] if suffix == ".png" else [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]
        return cv2.imencodeWithMetadata(suffix, pixels, list(metadata), values, options)[1].tobytes()

    def _shown(self, frames: Iterable[Frame], likeness: Likeness, display: Display) -> Iterator[Shown]:
        """Where frames were lost, a player would hold the last one as if nothing had happened."""

        def lost(start_s: float, end_s: float) -> Iterator[Shown]:
            if meets([(start_s, end_s)], start_s, end_s) and meets(self._result.unread, start_s, end_s):
                hide(planes_of(black := likeness.empty_frame(), display), EVERYTHING, "fill", display.size)
                yield Shown(black, start_s, end_s - start_s)

        reached_s, end_s = span_of(self._result)
        for frame in frames:
            yield from lost(reached_s, frame.time_s)
            picture = decoded(frame)
            self._hide(planes_of(own := likeness.own_frame(picture.frame), picture.display), frame)
            yield Shown(own, frame.time_s, frame.duration_s)
            reached_s = frame.time_s + frame.duration_s
        yield from lost(reached_s, end_s)

    def _hide(self, planes: list[Plane], frame: Frame) -> None:
        time_s, size = frame.time_s, frame.picture.size
        if meets(self._result.unread, time_s, time_s + frame.duration_s):
            hide(planes, EVERYTHING, "fill", size)
        else:
            hide(planes, [area_of(track, time_s).grown(size) for track in self._schedule.at(time_s)], self._style, size)


def decoded(frame: Frame) -> DecodedPicture:
    assert isinstance(frame.picture, DecodedPicture)  # only a pipeline gives others, and it cannot be read twice
    return frame.picture


def planes_of(frame: VideoFrame, display: Display) -> list[Plane]:
    """Of a planar frame."""
    planes, is_limited = [], frame.color_range != ColorRange.JPEG and frame.format.name.startswith("yuv")
    for part in frame.format.components:
        plane, step = frame.planes[part.plane], 1 + (part.bits > 8)
        shape, strides = (plane.height, plane.width, 1), (plane.line_size, step, step)
        pixels: Pixels = np.ndarray(shape, f"<u{step}", memoryview(plane), 0, strides)
        black = 128 if part.is_chroma else 16 * is_limited
        planes.append(Plane(display.upright(pixels), [2**part.bits - 1 if part.is_alpha else black << part.bits - 8]))
    return planes


def bgr_of(picture: DecodedPicture, is_png: bool) -> Pixels:
    """As displayed. A PNG keeps the depth and the transparency."""
    if not is_png:
        return cv2.cvtColor(picture.rgb(picture.size), cv2.COLOR_RGB2BGR)
    frame, has_alpha = convertible(picture.frame), picture.display.has_alpha
    layout = ("rgba64le" if has_alpha else "rgb48le") if bits_of(frame) > 8 else ("rgba" if has_alpha else "rgb24")
    pixels = cv2.resize(picture.display.upright(frame.to_ndarray(format=layout)), picture.size)
    return cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGRA if has_alpha else cv2.COLOR_RGB2BGR)
