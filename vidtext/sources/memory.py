"""A video's bytes, or a file object, as a file that FFmpeg can seek in and read more than once."""

import io
import shutil
import tempfile
from typing import IO, Any

from vidtext.errors import SourceError, UsageError

type Data = bytes | bytearray | memoryview | IO[bytes]

NAME = "<bytes>"
SPOOLED_FROM_BYTES = 256 * 2**20


def own_file(data: Any) -> IO[bytes]:
    """Takes what is left of a file object, and leaves that open."""
    if isinstance(data, bytes | bytearray | memoryview):
        return io.BytesIO(bytes(data))
    if hasattr(data, "shape"):
        raise UsageError("scan takes an encoded video; for decoded frames there is vidtext.scan_frames")
    if not hasattr(data, "read"):
        raise UsageError(f"a video is a path, a URL, bytes or a file object, not {type(data).__name__}")
    copy = tempfile.SpooledTemporaryFile(SPOOLED_FROM_BYTES)  # noqa: SIM115
    try:
        if isinstance(data.read(0), str):
            raise UsageError("the video's file is open as text: open it with 'rb'")
        shutil.copyfileobj(data, copy)
    except (OSError, ValueError) as error:  # the second, if it is closed
        raise SourceError(f"the video's file cannot be read: {error}") from error
    if not copy.tell():
        raise SourceError("the video's file is empty, or is at its end and needs seek(0)")
    return copy
