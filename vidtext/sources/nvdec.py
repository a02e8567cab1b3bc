"""Decoding on an NVIDIA GPU. A frame stays there until its pixels are asked for, which for most frames is never."""

import ctypes
from dataclasses import dataclass
from functools import cache, cached_property

from av import FFmpegError
from av.codec.hwaccel import HWAccel, HWDevice
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame

from vidtext.core.records.frames import ArrayPicture, Nv12, Pixels, Size, Yuv
from vidtext.errors import UsageError
from vidtext.scorers.devices import driver
from vidtext.sources.pictures import DecodedPicture, colours_of

IN_TORCHS_CONTEXT = {"primary_ctx": "1"}
BLOCKING_SYNC = 4  # CU_CTX_SCHED_BLOCKING_SYNC


def nvdec(gpu: int) -> HWAccel:
    """A codec that the GPU lacks is decoded in software."""
    open_gpu(gpu)
    return HWAccel("cuda", str(gpu), allow_software_fallback=True, options={**IN_TORCHS_CONTEXT}, is_hw_owned=True)


@cache
def open_gpu(gpu: int) -> HWDevice:
    """It stays open, because a context takes longer to make than a short video to decode."""
    try:
        if cuda := driver():  # FFmpeg refuses a context in use unless its threads sleep while they wait
            cuda.cuDevicePrimaryCtxSetFlags_v2(ctypes.c_int(gpu), BLOCKING_SYNC)
        return HWDevice("cuda", str(gpu), {**IN_TORCHS_CONTEXT})
    except FFmpegError, ValueError:
        raise UsageError(f"NVDEC was asked for, but FFmpeg cannot open NVIDIA GPU {gpu}") from None


def is_on_gpu(frame: VideoFrame) -> bool:
    return frame.format.name == "cuda"


@dataclass(frozen=True)
class GpuPicture(DecodedPicture):
    """Its `frame` is on the GPU."""

    def rgb(self, size: Size) -> Pixels:
        return self._downloaded.rgb(size)

    def yuv(self) -> Yuv | None:
        return self._downloaded.yuv()

    def nv12(self) -> Nv12 | None:
        frame = self.frame
        is_plain = frame.sw_format and frame.sw_format.name == "nv12" and not (frame.width % 2 or frame.height % 2)
        return Nv12(frame.planes, colours_of(frame)) if is_plain and self.display.is_upright else None

    @cached_property
    def _planes(self) -> Yuv | ArrayPicture:
        return self.display.planes(self._downloaded.frame)

    @cached_property
    def _downloaded(self) -> DecodedPicture:
        return DecodedPicture(self.frame.reformat(format=self.frame.sw_format, threads=1), self.display)


class Credit:
    """FFmpeg falls back to software, at the start or in mid-stream, and only the decoder's pixel format shows it."""

    def __init__(self, codec: VideoCodecContext) -> None:
        self._codec, self._on_gpu = codec, set[bool]()

    def after_frame(self) -> str:
        """Of all the frames so far."""
        self._on_gpu.add(self._codec.is_hwaccel and self._codec.pix_fmt == "cuda")
        return self._codec.name + " partly" * (len(self._on_gpu) > 1) + " on NVDEC" * (True in self._on_gpu)
