"""Tells one video file from another without reading either whole."""

import hashlib
import os

SAMPLES, SAMPLE_BYTES = 16, 2**16


def fingerprint(location: str, size: int | None = None) -> str | None:
    """`SIZE:DIGEST`, of samples spread over the first `size` bytes. None for what is not a file that can be read."""
    if location == "-" or not os.path.isfile(location) or not os.access(location, os.R_OK):
        return None
    size, digest = os.path.getsize(location) if size is None else size, hashlib.sha256()
    with open(location, "rb") as file:
        for number in range(SAMPLES):
            file.seek(max(0, size - SAMPLE_BYTES) * number // (SAMPLES - 1))
            digest.update(file.read(min(size, SAMPLE_BYTES)))
    return f"{size}:{digest.hexdigest()[:32]}"


def may_be(location: str, known: str | None) -> bool:
    """False if it is sure to be another file. A recording that has only grown since is the same one."""
    size = (known or "").partition(":")[0]
    return not size.isdecimal() or fingerprint(location, int(size)) in (known, None)
