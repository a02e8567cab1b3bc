"""Reads a stored result."""

import json
import os
from dataclasses import asdict

from vidtext.core.coverage import Summary
from vidtext.core.narrowing import remade
from vidtext.core.records.result import FORMAT, Result
from vidtext.errors import DataError

MOST_RESULT_MB = 500


def read_result(path: str | os.PathLike[str]) -> Result:
    try:
        return parse_result(bytes_of(path), os.fspath(path))
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from error


def parse_result(data: bytes, path: str) -> Result:
    import msgspec  # a scan has no use for it

    try:
        fields = json.loads(data)
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise DataError(f"{path}: not a {FORMAT} result")
        if fields.get("segments", ()) is None:  # as a report saves it, once tracks have been rejected or renamed
            return remade(
                msgspec.convert(fields | {"segments": [], "summary": asdict(Summary(0, 0, [], None))}, Result)
            )
        return msgspec.convert(fields, Result)
    except (UnicodeError, RecursionError) as error:
        raise DataError(f"{path}: not a {FORMAT} result, which is the .json of a scan") from error
    except (ValueError, msgspec.ValidationError) as error:
        raise DataError(f"{path}: not a {FORMAT} result: {error}") from error


def bytes_of(path: str | os.PathLike[str]) -> bytes:
    most = MOST_RESULT_MB * 10**6
    with open(path, "rb") as file:  # a pipe has no size to ask for
        if os.path.getsize(path) > most or len(data := file.read(most + 1)) > most:
            raise DataError(f"{path}: is over the limit of {MOST_RESULT_MB} MB for a result, which is a scan's .json")
    return data
