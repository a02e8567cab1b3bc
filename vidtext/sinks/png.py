"""A mask as an 8-bit grey PNG. Most of its rows are black, and those are compressed once for all masks."""

import struct
import zlib
from functools import cache

import numpy as np

from vidtext.core.records.frames import Pixels

SIGNATURE = b"\x89PNG\r\n\x1a\n"
ZLIB_HEADER, LAST_BLOCK = b"\x78\x01", b"\x03\x00"
ADLER_MODULUS = 65521
BAND_ROWS = 32


def png_of(mask: Pixels) -> bytes:
    height, width = mask.shape
    bands, checksum = [], zlib.adler32(b"")
    for top in range(0, height, BAND_ROWS):
        band = mask[top : top + BAND_ROWS]
        if band.max():
            rows = np.pad(band, ((0, 0), (1, 0))).tobytes()  # each begins with the number of its filter, which is none
            bands.append(deflated(rows))
            checksum = zlib.adler32(rows, checksum)
        else:
            bands.append(deflated_zeros(count := len(band) * (width + 1)))
            checksum = after_zeros(checksum, count)
    header = struct.pack(">2I5B", width, height, 8, 0, 0, 0, 0)
    pixels = b"".join([ZLIB_HEADER, *bands, LAST_BLOCK, checksum.to_bytes(4)])
    return SIGNATURE + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


def deflated(data: bytes) -> bytes:
    """Whole blocks that refer to nothing before them, so they can follow any others."""
    packer = zlib.compressobj(1, wbits=-zlib.MAX_WBITS, strategy=zlib.Z_RLE)
    return packer.compress(data) + packer.flush(zlib.Z_FULL_FLUSH)


@cache
def deflated_zeros(count: int) -> bytes:
    return deflated(bytes(count))


def after_zeros(adler32: int, count: int) -> int:
    sum_of_sums, plain_sum = divmod(adler32, 2**16)
    return (sum_of_sums + count * plain_sum) % ADLER_MODULUS << 16 | plain_sum


def chunk(kind: bytes, data: bytes) -> bytes:
    return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)
