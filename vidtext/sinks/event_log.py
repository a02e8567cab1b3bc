"""A file of events, one line of JSON each, that is only ever added to."""

from pathlib import Path

from vidtext.core.records.notices import Notice
from vidtext.errors import OutputError


class EventLog:
    """The file is opened for each line, so it may be rotated at any time, and shared by several writers."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._pipe = None
        try:
            if path.exists() and not path.is_file():  # whose reader would take each closing for the end
                self._pipe = path.open("ab", buffering=0)
                return
            with path.open("a+b") as file:
                if size := file.tell():
                    file.seek(0)
                    if not b'{"event"'.startswith(file.read(8)):
                        raise OutputError(f"{path}: holds something other than events, and will not be added to")
                    file.seek(size - 1)
                    file.write(b"" if file.read(1) == b"\n" else b"\n")  # a run was cut off in mid-line
        except OSError as error:
            raise OutputError(f"{path}: cannot be written: {error.strerror}") from error

    def write(self, notice: Notice) -> None:
        line = f"{notice.to_json()}\n".encode()
        try:
            if self._pipe:
                self._pipe.write(line)
            else:
                with self._path.open("ab") as file:
                    file.write(line)
        except OSError as error:
            raise OutputError(f"{self._path}: cannot be written: {error.strerror}") from error

    def close(self) -> None:
        if self._pipe:
            self._pipe.close()
