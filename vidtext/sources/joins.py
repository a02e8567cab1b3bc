"""Cuts an MPEG transport stream wherever its video streams change, as they do where recordings were joined.

PyAV knows only the streams that it found on opening, and drops the packets of any other in silence. So each part is
opened by itself. The tables are those of ISO/IEC 13818-1, 2.4.4.
"""

import re
import zlib
from typing import IO

PACKET_BYTES = 188
CHUNK_BYTES = 2**16
PACKETS_IN_A_ROW = re.compile(rb"(?s)G(?:.{187}G){4}|G(?:.{191}G){4}|G(?:.{203}G){4}")
PROGRAMME_LIST, PROGRAMME_MAP = 0, 2
VIDEO_TYPES = {0x01, 0x02, 0x10, 0x1B, 0x21, 0x24, 0x32, 0x33, 0x42, 0xD1, 0xD2, 0xD4, 0xEA}
MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def is_transport_stream(head: bytes) -> bool:
    return bool(PACKETS_IN_A_ROW.search(head))


def field(data: bytes, at: int, bits: int) -> int:
    return int.from_bytes(data[at : at + 2]) & ((1 << bits) - 1)


def section_in(packet: bytes) -> bytes:
    """The table that starts in this packet, as far as it is there and less its checksum. Empty unless it is sound."""
    payload = packet[5 + packet[4] :] if packet[3] & 0x20 else packet[4:]
    section = payload[1 + payload[0] :] if payload else b""
    if len(section) < 12 or section[1] & 0xFC != 0xB0 or not section[5] & 1 or section[6:8] != b"\0\0":
        return b""
    if (length := 3 + field(section, 1, 12)) > len(section):
        return section
    # MPEG's checksum is zlib's with the bits in the other order.
    return section[: length - 4] if zlib.crc32(section[:length].translate(MIRRORED)) == 0xFFFFFFFF else b""


def videos_in(section: bytes) -> set[tuple[int, int]]:
    """The type and the PID of each."""
    found, at = set(), 12 + field(section, 10, 12)
    while at + 5 <= len(section):
        if section[at] in VIDEO_TYPES:
            found.add((section[at], field(section, at + 1, 13)))
        at += 5 + field(section, at + 3, 12)
    return found


class Parts:
    """A file that seems to end at each change, until `advance` is called. `head` has been read from `file` already."""

    def __init__(self, head: bytes, file: IO[bytes]) -> None:
        self._file, self._unchecked, self._ready = file, head, b""
        self._cuts = is_transport_stream(head)
        self._list_packet = b""
        self._begin()

    def read(self, size: int) -> bytes:
        while not self._ready and not self._at_change:
            if not (more := self._file.read(CHUNK_BYTES)) and len(self._unchecked) < PACKET_BYTES:
                self._ready, self._unchecked = self._unchecked, b""
                break
            data = self._unchecked + more
            end = self._unchanged_bytes(data) if self._cuts else len(data)
            self._ready, self._unchecked = data[:end], data[end:]
        data, self._ready = self._ready[:size], self._ready[size:]
        return data

    def advance(self) -> bool:
        """Goes to the next part, if there is one."""
        while self.read(CHUNK_BYTES):
            pass
        if not self._at_change:
            return False
        if field(self._unchecked, 1, 13):  # only a map has changed, which means nothing without the list
            self._unchecked = self._list_packet + self._unchecked
        self._begin()
        return True

    def _begin(self) -> None:
        self._at_change = False
        self._programmes: dict[int, int] = {}  # each one's map's PID
        self._videos: dict[int, set[tuple[int, int]]] = {}
        self._expect_tables()

    def _expect_tables(self) -> None:
        """Searching for their packets, and not stepping through all, keeps its place after damage."""
        starts = (re.escape((0x4000 | pid).to_bytes(2)) for pid in {0, *self._programmes.values()})
        self._table_packet = re.compile(b"(?s)G(?:%b).{185}" % b"|".join(starts))

    def _unchanged_bytes(self, data: bytes) -> int:
        """Those of a packet that may not be whole yet are held back."""
        at = 0
        while match := self._table_packet.search(data, at):
            section = section_in(match[0])
            if section and self._is_change(match[0], section):
                self._at_change = True
                return match.start()
            at = match.end() if section else match.start() + 1
        return max(at, len(data) - PACKET_BYTES + 1)

    def _is_change(self, packet: bytes, section: bytes) -> bool:
        if section[0] == PROGRAMME_MAP:
            videos = videos_in(section)
            return self._videos.setdefault(field(section, 3, 16), videos) != videos
        if section[0] != PROGRAMME_LIST:
            return False
        listed = {field(section, at, 16): field(section, at + 2, 13) for at in range(8, len(section) - 3, 4)}
        listed.pop(0, None)  # the network's own table
        self._list_packet = packet
        if not self._programmes:
            self._programmes = listed
            self._expect_tables()
        return listed != self._programmes
