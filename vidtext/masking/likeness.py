"""An encoder whose video is like the source's: its size, shape, rotation, depth and colour."""

import logging
import os
import re
import struct
from fractions import Fraction

import av
from av.codec.codec import find_best_pix_fmt_of_list
from av.codec.context import Flags
from av.container import OutputContainer
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange, VideoReformatter
from av.video.stream import VideoStream

from vidtext.masking.styles import CODECS, codec_like
from vidtext.sinks.video_file import BT709, add_video
from vidtext.sources.opening import open_sound
from vidtext.sources.pictures import DecodedPicture, convertible

log = logging.getLogger(__name__)

PLANAR = re.compile(r"(yuva?4\d\dp|gbra?p|gray)(\d+le)?")
KEEPS_ALPHA, NEEDS_EVEN_SIDES = ("prores", "ffv1"), ("h264", "hevc")
PROGRESSIVE = 1
# Each encoder's option for its own parameters, its names for the two pieces of HDR metadata, and the first one's units.
HDR_OPTIONS = {
    "h264": ("x264-params", "mastering-display", "cll", 50_000, 10_000),
    "hevc": ("x265-params", "master-display", "max-cll", 50_000, 10_000),
    "av1": ("svtav1-params", "mastering-display", "content-light", 1, 1),
}


class Likeness:
    """`first` is the first picture of the video at `location`. With no `codec` or `quality`, they suit it."""

    def __init__(
        self, location: str, first: DecodedPicture, decoder: str, suffix: str, codec: str | None, quality: int | None
    ) -> None:
        frame = self._first = first.frame
        self._field_order = field_order_of(location) if frame.interlaced_frame else PROGRESSIVE
        self._pixel_aspect, self._quality = Fraction(first.display.pixel_aspect).limit_denominator(2**15), quality
        self._codec = codec or codec_like(decoder, bits_of(frame), suffix, quality is not None)
        self._format, self._converter = self._best_format(first.display.has_alpha), VideoReformatter()
        was_rgb = frame.format.is_rgb or frame.format.has_palette
        self._becomes_yuv = was_rgb and not self._format.is_rgb
        self._matrix = BT709 if self._becomes_yuv else frame.colorspace
        self._range = int(ColorRange.MPEG) if self._becomes_yuv else frame.color_range
        if (bits := self._format.components[0].bits) < bits_of(frame):
            log.warning("%s keeps %d of the source's %d bits", self._codec, bits, bits_of(frame))

    def add_stream(self, out: OutputContainer, frame_rate: float) -> VideoStream:
        first = self._first
        stream = add_video(out, CODECS[self._codec].encoder, frame_rate, (first.width, first.height), self._options())
        codec = stream.cctx
        codec.pix_fmt, codec.colorspace, codec.color_range = self._format.name, self._matrix, self._range
        codec.color_primaries, codec.color_trc = first.color_primaries, first.color_trc
        codec.chroma_sample_location, codec.field_order = first.chroma_location, self._field_order
        codec.sample_aspect_ratio = self._pixel_aspect
        if matrix := first.side_data.get("DISPLAYMATRIX"):
            stream.set_display_matrix(struct.unpack("9i", bytes(matrix)))
        if first.interlaced_frame and self._codec in ("h264", "prores"):
            codec.flags |= Flags.interlaced_dct
        if self._codec == "hevc" and out.format.name != "matroska":
            codec.codec_tag = "hvc1"  # the only one that Apple's players take
        return stream

    def own_frame(self, frame: VideoFrame) -> VideoFrame:
        """In the encoder's format and size, and free to be written on."""
        first = self._first
        if (frame.width, frame.height, frame.format.name) != (first.width, first.height, self._format.name):
            matrix = "ITU709" if self._becomes_yuv else None
            size = first.width, first.height
            frame = self._converter.reformat(
                convertible(frame), *size, self._format, dst_colorspace=matrix, dst_color_range=self._range
            )
        frame.make_writable()  # the decoder may still predict from it
        frame.pict_type = 0  # or the encoder would keep the source's
        return frame

    def empty_frame(self) -> VideoFrame:
        frame = VideoFrame(self._first.width, self._first.height, self._format.name)
        frame.color_range = self._range
        return frame

    def _best_format(self, has_alpha: bool) -> av.VideoFormat:
        frame, encoder = self._first, av.Codec(CODECS[self._codec].encoder, "w")
        names = [one.name for one in encoder.video_formats or () if PLANAR.fullmatch(one.name)]
        if self._codec not in KEEPS_ALPHA:  # and few players show these codecs' RGB or grey
            names = [name for name in names if name.startswith("yuv4")]
        if self._codec in NEEDS_EVEN_SIDES and (frame.width % 2 or frame.height % 2):
            names = [name for name in names if "444" in name]
        best, _ = find_best_pix_fmt_of_list(names, frame.format.name.replace("yuvj", "yuv"), has_alpha)
        assert best
        return best

    def _options(self) -> dict[str, str]:
        quality = self._quality or CODECS[self._codec].quality
        options = {"crf": str(quality), "b": "0"} if quality else {}
        if self._codec in ("h264", "hevc"):
            options["a53cc"] = "0"  # closed captions may spell out the words that are hidden
        if self._codec == "av1":
            os.environ.setdefault("SVT_LOG", "1")  # errors only; it has no option for this
        parameters = ["log-level=error"] * (self._codec == "hevc") + self._hdr_parameters()
        return options | ({HDR_OPTIONS[self._codec][0]: ":".join(parameters)} if parameters else {})

    def _hdr_parameters(self) -> list[str]:
        """PyAV does not hand a frame's side data to an encoder before that opens."""
        display, light = map(self._first.side_data.get, ("MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL"))
        if self._codec not in HDR_OPTIONS:
            if display or light:
                log.warning("%s keeps the source's colour tags, but not its mastering display or levels", self._codec)
            return []
        _, display_name, light_name, per_colour, per_nit = HDR_OPTIONS[self._codec]
        parameters = ["{}={},{}".format(light_name, *struct.unpack("2I", bytes(light)))] if light else []
        if display:
            *ratios, has_primaries, has_luminance = struct.unpack("22i", bytes(display))
            units = [per_colour] * 8 + [per_nit] * 2
            values = [
                unit * top / (bottom or 1) for unit, top, bottom in zip(units, ratios[::2], ratios[1::2], strict=True)
            ]
            form = "G({2},{3})B({4},{5})R({0},{1})WP({6},{7})L({9},{8})"
            numbers = [f"{value:.5f}" if per_nit == 1 else round(value) for value in values]
            parameters += [f"{display_name}={form.format(*numbers)}"] * (has_primaries and has_luminance)
        return parameters


def field_order_of(location: str) -> int:
    """PyAV tells it only of a stream."""
    with open_sound(location) as container:
        return next((stream.cctx.field_order for stream in container.streams.video if stream.cctx), 0)


def bits_of(frame: VideoFrame) -> int:
    return max(8, *(part.bits for part in frame.format.components))
