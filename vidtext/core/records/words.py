"""What reading makes of a track."""

from typing import NamedTuple


class Words(NamedTuple):
    """`text` has a line for each row. Writing that could not be read has a `script` and no text.

    `track` is the number of its `Sighting`, and `unread` names the scripts of any lines that are missing from `text`.
    """

    track: int
    time_s: float
    text: str = ""
    confidence: float = 0
    script: str | None = None
    italic: bool = False
    unread: tuple[str, ...] = ()
