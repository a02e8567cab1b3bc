"""GStreamer's video buffers as frames. They are scaled as PyAV's are, so both give the same scores."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange

from vidtext.core.records.frames import ArrayPicture, Frame, Pixels, Size, Yuv
from vidtext.gstreamer.gst import Gst, GstVideo
from vidtext.sources.clock import USUAL_RATE, Clock
from vidtext.sources.opening import check_size
from vidtext.sources.pictures import UPRIGHT, Display, PlanarPicture, colours_of


class Layout(NamedTuple):
    ffmpeg_name: str
    planes: tuple[str, ...]  # each one's channels


PACKED = "RGBx", "BGRx", "xRGB", "xBGR", "RGBA", "BGRA", "ARGB", "ABGR"
LAYOUTS = {
    "I420": Layout("yuv420p", ("Y", "U", "V")),
    "NV12": Layout("nv12", ("Y", "UV")),
    "RGB": Layout("rgb24", ("RGB",)),
    "BGR": Layout("bgr24", ("BGR",)),
} | {name: Layout(name.lower().replace("x", "0"), (name,)) for name in PACKED}
CAPS = f"video/x-raw, format={{ {', '.join(LAYOUTS)} }}"
ORIENTATIONS = {
    "rotate-90": (0, 1, -1, 0),
    "rotate-180": (-1, 0, 0, -1),
    "rotate-270": (0, -1, 1, 0),
    "flip-rotate-0": (-1, 0, 0, 1),
    "flip-rotate-90": (0, -1, -1, 0),
    "flip-rotate-180": (1, 0, 0, -1),
    "flip-rotate-270": (0, 1, 1, 0),
}
ALL_OF_A_BUFFER = Gst.BufferCopyFlags(
    Gst.BufferCopyFlags.FLAGS | Gst.BufferCopyFlags.TIMESTAMPS | Gst.BufferCopyFlags.META | Gst.BufferCopyFlags.MEMORY
)


def kept(buffer: Any) -> Any:
    """A buffer of our own. Plain memory is shared until someone writes; a device wants its few surfaces back."""
    if buffer.peek_memory(0).is_type("SystemMemory"):
        return buffer.copy_region(ALL_OF_A_BUFFER, 0, buffer.get_size())
    return buffer.copy_deep()


class Format:
    """What one set of caps and one rotation tag say of the buffers that follow."""

    def __init__(self, caps: Any, orientation: str | None) -> None:
        self._info = info = GstVideo.VideoInfo.new_from_caps(caps)
        check_size(info.width, info.height, "the pipeline")
        self.layout, self.stored_size = LAYOUTS[info.finfo.name], (info.width, info.height)
        self.frame_rate = info.fps_n / info.fps_d or USUAL_RATE
        self._matrix = GstVideo.video_color_matrix_to_iso(info.colorimetry.matrix)  # FFmpeg's codes are ISO's
        self._is_full_range = info.colorimetry.range == 1  # GST_VIDEO_COLOR_RANGE_0_255
        turn = ORIENTATIONS.get(orientation or "", UPRIGHT)
        model = self._empty_frame()
        self.display, self._colours = Display(model, info.par_n / info.par_d, turn), colours_of(model)

    @contextmanager
    def planes(self, buffer: Any, write: bool = False) -> Iterator[list[Pixels]]:
        """Each (height, width, channels), as stored."""
        with buffer.map(Gst.MapFlags.READ | Gst.MapFlags.WRITE if write else Gst.MapFlags.READ) as mapped:
            planes = self._planes_in(buffer, mapped.data)
            yield planes
            planes.clear()

    def upright_planes(self, buffer: Any) -> Yuv | ArrayPicture:
        """Those of YUV are the buffer's own, which stays mapped for as long as any view of them lives."""
        if self.layout.planes[0] != "Y":
            return self.display.planes(self.decoded(buffer))
        mapped = buffer.map(Gst.MapFlags.READ)
        memory = np.frombuffer(mapped.data, np.uint8)
        weakref.finalize(memory, buffer.unmap, mapped).atexit = False
        return self.display.yuv(self._planes_in(buffer, memory), self._colours)

    def _planes_in(self, buffer: Any, memory: Any) -> list[Pixels]:
        """A buffer's own strides overrule those that the caps imply."""
        places = GstVideo.buffer_get_video_meta(buffer) or self._info
        planes: list[Pixels] = []
        for n, channels in enumerate(self.layout.planes):
            width, height = ((side + 1) // 2 if n else side for side in self.stored_size)
            shape, strides = (height, width, len(channels)), (places.stride[n], len(channels), 1)
            planes.append(np.ndarray(shape, np.uint8, memory, places.offset[n], strides))
        return planes

    def decoded(self, buffer: Any) -> VideoFrame:
        frame = self._empty_frame()
        with self.planes(buffer) as planes:
            for own, given in zip(frame.planes, planes, strict=True):
                np.ndarray(given.shape, np.uint8, memoryview(own), 0, (own.line_size, given.shape[2], 1))[:] = given
        return frame

    def _empty_frame(self) -> VideoFrame:
        frame = VideoFrame(*self.stored_size, self.layout.ffmpeg_name)
        if self.layout.planes[0] == "Y":
            frame.colorspace = self._matrix
            frame.color_range = ColorRange.JPEG if self._is_full_range else ColorRange.MPEG
        return frame


@dataclass(frozen=True)
class BufferPicture(PlanarPicture):
    buffer: Any
    format: Format
    display: Display

    def rgb(self, size: Size) -> Pixels:
        return self.display.rgb(self.format.decoded(self.buffer), size)

    @cached_property
    def _planes(self) -> Yuv | ArrayPicture:
        return self.format.upright_planes(self.buffer)


def frame_of(buffer: Any, format: Format, segment: Any, clock: Clock, index: int) -> Frame:
    """In stream time, which is what a player shows. A buffer's own timestamp is off by the reordering delay."""
    stamp_ns = segment.to_stream_time(Gst.Format.TIME, buffer.pts) if segment.format == Gst.Format.TIME else None
    stamp_s = None if stamp_ns in (None, Gst.CLOCK_TIME_NONE) else stamp_ns / Gst.SECOND
    duration_s = 0 if buffer.duration == Gst.CLOCK_TIME_NONE else buffer.duration / Gst.SECOND
    return Frame(index, *clock.place(stamp_s, duration_s), BufferPicture(kept(buffer), format, format.display))


def orientation_in(event: Any) -> str | None:
    """None unless it is a tag event that gives one."""
    if event.type != Gst.EventType.TAG:
        return None
    found, orientation = event.parse_tag().get_string(Gst.TAG_IMAGE_ORIENTATION)
    return str(orientation) if found else None
