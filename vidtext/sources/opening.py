"""Opens a file, a URL or standard input, and finds its video."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import IO

import av
from av.codec.hwaccel import HWAccel, HWDevice
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from vidtext.cores import usable_cores
from vidtext.errors import SourceError, UsageError
from vidtext.locations import PIPELINE_PREFIX, is_url, public_name

STDIN = "-"
LARGEST_SIDE_PX = 16384
MOST_PIXELS = 8192 * 8192
SIZE_LIMIT = f"{LARGEST_SIDE_PX} pixels a side and {MOST_PIXELS // 10**6} million in all"
NETWORK_TIMEOUT_S = 20
SPARE_THREADS, MOST_THREADS = 2, 16  # frame threads wait for each other, so a few more than cores keep those busy
MOST_AV1_FRAMES = 8
TEXT_ART_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}  # FFmpeg plays a text file as a video of itself


def check_size(width: int, height: int, name: str) -> None:
    if max(width, height) > LARGEST_SIDE_PX or width * height > MOST_PIXELS:
        raise SourceError(f"{name}: its picture is {width}x{height}, and the limit is {SIZE_LIMIT}")


class HopelessError(SourceError):
    """Trying again will not help."""


@contextmanager
def open_video(
    location: str,
    threads: int | None = None,
    options: Mapping[str, str] = {},
    timeout_s: float = NETWORK_TIMEOUT_S,
    name: str = "",
    nvdec_gpu: int | None = None,
) -> Iterator[tuple[InputContainer, VideoStream]]:
    """`options` are FFmpeg's, and `name` stands for the location in errors."""
    name, deadline_s = name or public_name(location), time.monotonic() + timeout_s
    hardware = None if nvdec_gpu is None else _nvdec(nvdec_gpu)
    with ExitStack() as stack:
        try:
            container = stack.enter_context(_open(location, stack, dict(options), timeout_s, hardware))
        except (av.FFmpegError, OSError) as error:  # not chained: its text holds the whole URL
            raise _explained(error, location, name, timed_out=time.monotonic() > deadline_s) from None
        stream = _main_stream(container, name)
        stream.cctx.thread_type = "AUTO"  # PyAV's default uses one thread on most files
        stream.cctx.thread_count = threads or min(usable_cores() + SPARE_THREADS, MOST_THREADS)
        if stream.cctx.name == "libdav1d":  # which by itself works on too few frames at once to fill the cores
            stream.cctx.options |= {"max_frame_delay": str(min(stream.cctx.thread_count, MOST_AV1_FRAMES))}
        yield container, stream


def _nvdec(gpu: int) -> HWAccel:
    """A codec that the GPU lacks is decoded in software."""
    check_nvdec(gpu)
    return HWAccel("cuda", gpu, allow_software_fallback=True)


@cache
def check_nvdec(gpu: int) -> None:
    try:
        HWDevice("cuda", gpu)
    except (av.FFmpegError, ValueError):
        raise UsageError(f"NVDEC was asked for, but FFmpeg cannot open NVIDIA GPU {gpu}") from None


def _explained(error: av.FFmpegError | OSError, location: str, name: str, timed_out: bool) -> SourceError:
    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
        return HopelessError(f"{name}: the server refused the user name, password or token")
    if isinstance(error, av.ProtocolNotFoundError):
        return HopelessError(f"{name}: {error.strerror}")
    if is_url(location) and timed_out:
        return SourceError(f"{name}: no answer in time")
    if isinstance(error, av.InvalidDataError):
        empty = os.path.isfile(location) and not os.path.getsize(location)
        return SourceError(f"{name}: {'is empty' if empty else 'not a video or an image, or its header is missing'}")
    if re.match(r"\w+(src|bin3?) (.* )?! ", location) and not os.path.exists(location):
        return SourceError(f"no such file; to use a GStreamer pipeline, put {PIPELINE_PREFIX} before it")
    return SourceError(f"{name}: {error.strerror}")


def _open(
    location: str, stack: ExitStack, options: dict[str, str], timeout_s: float, hardware: HWAccel | None
) -> InputContainer:
    options["max_pixels"] = str(MOST_PIXELS)  # probing decodes a frame
    target: str | IO[bytes] = location
    if location == STDIN:
        target = _seekable_if_needed(stack)
        options["protocol_whitelist"] = "data"  # a playlist on a pipe must not open anything else
    elif not is_url(location):
        target = f"file:{location}"  # or a colon in the name would start a protocol
        options["pattern_type"] = "none"  # or `%d` in the name would mean an image sequence
    return av.open(target, "r", options=options, timeout=timeout_s if is_url(location) else None, hwaccel=hardware)


def _seekable_if_needed(stack: ExitStack) -> IO[bytes]:
    """Standard input. An MP4 usually has its index at the end, so one on a pipe goes through a temporary file."""
    pipe = stack.enter_context(open(0, "rb", closefd=False))  # noqa: SIM115
    if pipe.seekable() or pipe.peek(8)[4:8] != b"ftyp":
        return pipe
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(pipe, copy)
    copy.seek(0)
    return copy


def _main_stream(container: InputContainer, name: str) -> VideoStream:
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if container.format.name in TEXT_ART_FORMATS:
        raise SourceError(f"{name}: is a text file, not a video")
    if not streams:
        raise SourceError(f"{name}: has no video" + (", only cover art" if container.streams.video else ""))
    if sum(bool(stream.disposition & Disposition.dependent) for stream in streams) > 1:
        raise SourceError(f"{name}: is stored as tiles, as HEIC photos are; convert it to JPEG or PNG")
    best = container.streams.best("video")
    stream = next((stream for stream in streams if stream is best), streams[0])
    if stream.cctx is None:
        raise SourceError(f"{name}: there is no decoder for its video")
    check_size(stream.cctx.width, stream.cctx.height, name)
    stream.cctx.options = {"max_pixels": str(MOST_PIXELS)}
    return stream
