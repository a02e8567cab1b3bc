"""Reads the headers in a packet, to learn what depends on it.

They are NAL units in H.264 and HEVC (7.3.1 and Annex B of each), and start codes in MPEG-2 (6.2 of H.262).
"""

import re
from collections.abc import Callable
from typing import Literal

Role = Literal["entry", "needed", "spare", "unsound"]

CODECS = "h264", "hevc", "mpeg2video"
START_CODE = re.compile(b"\0\0\1")
NEVER_IN_A_UNIT = re.compile(b"\0\0[\0-\2]")
H264_SLICE, H264_IDR, H264_SEQUENCE, H264_PICTURE = 1, 5, 7, 8
H264_ASIDES = {6, 9, 12}  # messages, delimiters and filler
HEVC_SPARE_SLICES, HEVC_ENTRIES, HEVC_SEQUENCE, HEVC_PICTURE = {0, 2, 4}, range(16, 22), 33, 34
HEVC_ASIDES = {35, 38, 39, 40}
MPEG2_PICTURE, MPEG2_SLICES, MPEG2_USER_DATA, MPEG2_SEQUENCE, MPEG2_EXTENSION = 0, range(1, 0xB0), 0xB2, 0xB3, 0xB5
MPEG2_B_PICTURE, MPEG2_CODING_EXTENSION = 3, 8


def roles_of(codec: str, extradata: bytes) -> Callable[[memoryview, bool], Role]:
    """Takes each packet, in order, and whether it is a key frame.

    Decoding can begin at an `entry`, and no other frame needs a `spare` one.
    """
    return mpeg2_role if codec == "mpeg2video" else NalRoles(codec, extradata).of


def mpeg2_role(packet: memoryview, is_key: bool) -> Role:
    lead, *units = START_CODE.split(packet)
    if any(lead) or not units or not all(units):
        return "unsound"
    if is_key:
        return "entry" if units[0][0] == MPEG2_SEQUENCE else "needed"
    pictures = [unit for unit in units if unit[0] == MPEG2_PICTURE]
    is_b_frame = pictures and all(int.from_bytes(unit[2:3]) >> 3 & 7 == MPEG2_B_PICTURE for unit in pictures)
    return "spare" if is_b_frame and all(map(is_whole_and_local, units)) else "needed"


def is_whole_and_local(unit: bytes) -> bool:
    """Holes in a file are zeros. A matrix, for one, would hold for later pictures too."""
    if unit[0] in MPEG2_SLICES:
        return b"\0\0\0" not in unit
    is_coding = unit[0] == MPEG2_EXTENSION and int.from_bytes(unit[1:2]) >> 4 == MPEG2_CODING_EXTENSION
    return is_coding or unit[0] in (MPEG2_PICTURE, MPEG2_USER_DATA)


class NalRoles:
    def __init__(self, codec: str, extradata: bytes) -> None:
        self._is_hevc = codec == "hevc"
        length_at = 21 if self._is_hevc else 4
        has_lengths = len(extradata) > length_at and extradata[0] == 1
        self._length_bytes = (extradata[length_at] & 3) + 1 if has_lengths else 0
        self._has_own_parameters = False
        self._layers = extradata[21] >> 3 & 7 if self._is_hevc and has_lengths else 0  # temporal ones; 0 is unknown

    def of(self, packet: memoryview, is_key: bool) -> Role:
        units = self._units(packet)
        if not units or any(len(unit) < 2 or unit[0] & 0x80 for unit in units):
            return "unsound"
        types = {unit[0] >> 1 if self._is_hevc else unit[0] & 31 for unit in units}
        parameters = {HEVC_SEQUENCE, HEVC_PICTURE} if self._is_hevc else {H264_SEQUENCE, H264_PICTURE}
        self._has_own_parameters |= bool(types & parameters)
        if self._is_hevc and HEVC_SEQUENCE in types:
            sequence = next(unit for unit in units if unit[0] >> 1 == HEVC_SEQUENCE)
            self._layers = (int.from_bytes(sequence[2:3]) >> 1 & 7) + 1
        if is_key:
            can_begin = parameters <= types or not self._has_own_parameters
            return "entry" if can_begin and any(map(self._is_intra, units)) else "needed"
        spare = [self._is_spare(unit) for unit in units if self._is_content(unit)]
        if not (spare and all(spare)):
            return "needed"
        # No decoder will see it, so this is the only check that it gets. Holes in a file are zeros.
        is_whole = all(unit[-1] and not NEVER_IN_A_UNIT.search(unit) for unit in units)
        return "spare" if is_whole else "needed"

    def _units(self, packet: memoryview) -> list[memoryview]:
        """Empty if they do not fill the packet."""
        if not self._length_bytes:
            lead, *parts = START_CODE.split(packet)
            return [] if any(lead) else [memoryview(part.removesuffix(b"\0")) for part in parts]
        units, end = [], 0
        while end < len(packet):
            start = end + self._length_bytes
            end = start + int.from_bytes(packet[end:start])
            units.append(packet[start:end])
        return units if end == len(packet) else []

    def _is_content(self, unit: memoryview) -> bool:
        return unit[0] >> 1 not in HEVC_ASIDES if self._is_hevc else unit[0] & 31 not in H264_ASIDES

    def _is_intra(self, unit: memoryview) -> bool:
        """A key frame of a stream that is refreshed bit by bit is not."""
        if self._is_hevc:
            return unit[0] >> 1 in HEVC_ENTRIES
        opens_intra_picture = unit[1] == 0x88  # macroblock 0, and slice type 7, as Exp-Golomb codes
        return unit[0] & 31 == H264_IDR or (unit[0] & 31 == H264_SLICE and opens_intra_picture)

    def _is_spare(self, unit: memoryview) -> bool:
        if not self._is_hevc:
            return unit[0] == H264_SLICE  # with a nal_ref_idc of 0
        return unit[0] >> 1 in HEVC_SPARE_SLICES and unit[1] == self._layers  # higher layers may refer to it
