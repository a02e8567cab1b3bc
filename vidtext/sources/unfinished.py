"""Tells a file that stops short of its end, where FFmpeg gives no sign and there is no duration to go by."""

import os
from typing import IO

SEGMENT, VOID = 0x18538067, 0xEC
UNFILLED_SEEK_POSITION = b"\x53\xac\x88" + b"\xff" * 8
HEAD_BYTES = 512
START_OF_SCAN, END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"


def is_unfinished_matroska(file: IO[bytes]) -> bool:
    """One that was written as a stream, as by a browser, never gets a size either, but it leaves no blanks to fill."""
    file_bytes, at, previous = file.seek(0, os.SEEK_END), 0, 0
    file.seek(0)
    has_blanks = UNFILLED_SEEK_POSITION in file.read(HEAD_BYTES)
    while at < file_bytes:
        file.seek(at)
        header = file.read(12).ljust(12, b"\x80")
        id_bytes = 9 - header[0].bit_length()
        size_bytes = 9 - header[id_bytes].bit_length()
        if id_bytes > 4 or size_bytes > 8:  # damage, which is for the demuxer to find
            return False
        element, unknown = int.from_bytes(header[:id_bytes]), (1 << 7 * size_bytes) - 1
        size = int.from_bytes(header[id_bytes : id_bytes + size_bytes]) & unknown
        if previous == SEGMENT and (element == VOID or has_blanks):
            return True
        at, previous = at + id_bytes + size_bytes + (0 if size == unknown else size), element
        if element == SEGMENT and size != unknown:  # it was finished, so its duration will show any loss
            return False
    return at > file_bytes


def is_unfinished_jpeg(jpeg: bytes) -> bool:
    """The headers are stepped over, since a thumbnail in them has an end of its own."""
    at = 2
    while (marker := jpeg[at : at + 2]) != START_OF_SCAN and marker.startswith(b"\xff"):
        at += 1 if marker == b"\xff\xff" else 2 + int.from_bytes(jpeg[at + 2 : at + 4])
    return jpeg.find(END_OF_IMAGE, at) < 0
