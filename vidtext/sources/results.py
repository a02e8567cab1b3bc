"""Reads a stored result."""

import json
import os
from pathlib import Path

from vidtext.core.records.result import FORMAT, Result
from vidtext.errors import DataError


def read_result(path: str | os.PathLike[str]) -> Result:
    import msgspec  # a scan has no use for it

    try:
        fields = json.loads(Path(path).read_bytes())
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise DataError(f"{path}: not a {FORMAT} result")
        return msgspec.convert(fields, Result)
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from error
    except (ValueError, msgspec.ValidationError) as error:
        raise DataError(f"{path}: not a {FORMAT} result: {error}") from error
