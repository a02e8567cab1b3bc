"""Opens a file, a URL or standard input, and finds its video."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from vidtext.errors import SourceError

STDIN = "-"
LARGEST_SIDE_PX = 16384
MOST_PIXELS = 8192 * 8192
SIZE_LIMIT = f"{LARGEST_SIDE_PX} pixels a side and {MOST_PIXELS // 10**6} million in all"
NETWORK_TIMEOUT_S = 20
TEXT_ART_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}  # FFmpeg plays a text file as a video of itself


def is_url(location: str) -> bool:
    return bool(re.match(r"[a-zA-Z][\w+.-]+://", location)) and not os.path.exists(location)


def public_name(location: str) -> str:
    """A URL loses its user, password and query, where tokens go."""
    if not is_url(location):
        return location
    return re.sub(r"\?.*", "?***", re.sub(r"://.*@", "://***@", location))


def check_size(width: int, height: int, name: str) -> None:
    if max(width, height) > LARGEST_SIDE_PX or width * height > MOST_PIXELS:
        raise SourceError(f"{name}: its picture is {width}x{height}, and the limit is {SIZE_LIMIT}")


@contextmanager
def open_video(location: str) -> Iterator[tuple[InputContainer, VideoStream]]:
    name = public_name(location)
    with ExitStack() as stack:
        try:
            container = stack.enter_context(_open(location, stack))
        except av.InvalidDataError:
            cause = "is empty" if os.path.isfile(location) and not os.path.getsize(location) else None
            raise SourceError(f"{name}: {cause or 'not a video or an image, or its header is missing'}") from None
        except (av.FFmpegError, OSError) as error:  # not chained: its text holds the whole URL
            cause = "no answer in time" if isinstance(error, av.ExitError) else error.strerror
            raise SourceError(f"{name}: {cause}") from None
        yield container, _main_stream(container, name)


def _open(location: str, stack: ExitStack) -> InputContainer:
    options = {"max_pixels": str(MOST_PIXELS)}  # probing decodes a frame
    target: str | IO[bytes] = location
    if location == STDIN:
        target = _seekable_if_needed(stack)
        options["protocol_whitelist"] = "data"  # a playlist on a pipe must not open anything else
    elif not is_url(location):
        target = f"file:{location}"  # or a colon in the name would start a protocol
        options["pattern_type"] = "none"  # or `%d` in the name would mean an image sequence
    timeout = NETWORK_TIMEOUT_S if is_url(location) else None
    return av.open(target, "r", options=options, timeout=timeout)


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
    stream.cctx.thread_type = "AUTO"  # PyAV's default uses one thread on most files
    return stream
