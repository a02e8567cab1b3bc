"""The pages of a TIFF as frames. FFmpeg decodes only the one that the header points at, so each gets such a header."""

import mmap
import struct
import tempfile
from collections.abc import Iterator
from contextlib import suppress

import av

from vidtext.sources.numbering import Packet

PAGE_S = 1
BYTE_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
ENTRY_BYTES = 12


def page_pointers(tiff: memoryview) -> list[bytes]:
    """As the header would hold them. The last points outside the file if that was cut short."""
    pointers = {bytes(tiff[4:8]): None}
    with suppress(KeyError, struct.error):
        order = BYTE_ORDERS[bytes(tiff[:4])]
        while True:
            (page,) = struct.unpack(f"{order}I", next(reversed(pointers)))
            (entries,) = struct.unpack_from(f"{order}H", tiff, page)
            (following,) = struct.unpack_from("4s", tiff, page + 2 + entries * ENTRY_BYTES)
            if not any(following) or following in pointers:
                break
            pointers[following] = None
    return list(pointers)


def pages_of(packet: Packet) -> Iterator[Packet]:
    """They share the file's memory, all but its header."""
    if not packet.size or not packet.stream or len(pointers := page_pointers(memoryview(packet))) == 1:
        yield packet
        return
    with tempfile.TemporaryFile() as file:
        file.write(memoryview(packet))
        file.flush()
        for number, pointer in enumerate(pointers):
            tiff = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
            tiff[4:8] = pointer
            page: Packet = av.Packet(tiff)
            page.stream, page.time_base, page.is_keyframe = packet.stream, packet.time_base, True
            page.duration = round(PAGE_S / packet.time_base)
            page.pts = page.dts = (packet.pts or 0) + number * page.duration
            yield page
