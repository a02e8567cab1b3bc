"""A labelled image."""

from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import Frame, Picture, Pixels
from vidtext.errors import DataError, SourceError
from vidtext.sources.video import Video


@dataclass(frozen=True)
class Example:
    """Polygons are (points, 2) arrays in the image's pixels. `has_text` is None for an unlabelled image."""

    path: Path
    has_text: bool | None
    text: tuple[Floats, ...] = ()
    ignore: tuple[Floats, ...] = ()
    source: str = ""
    overlaid: tuple[bool | None, ...] = ()  # for each of `text`, as far as it is known
    complete: bool = False  # whether `text` and `ignore` hold all the text that there is

    def picture(self) -> Picture:
        """Exactly as a scan of the file sees it."""
        with suppress(SourceError), closing(Video(str(self.path.absolute()), threads=1).read()) as frames:
            if isinstance(first := next(frames), Frame):
                return first.picture
        raise DataError(f"{self.path}: not a readable image")

    def read(self) -> Pixels:
        """RGB, upright, in the pixels that the polygons count."""
        picture = self.picture()
        height, width = picture.luma().shape
        return picture.rgb((width, height))


def numbered_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise DataError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
