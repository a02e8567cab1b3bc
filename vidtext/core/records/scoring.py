"""What the detector asks of a worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Picture, Pixels

MAP_STRIDE = 4


@dataclass(frozen=True)
class ModelInfo:
    """`short_side_px` is the size at which the model sees pictures, and `threshold` its default."""

    name: str
    sha256: str
    short_side_px: int
    threshold: float


class Line(NamedTuple):
    """Slanted or crowded rows can be one line, so `box` may be taller than `height_px`."""

    box: Box  # in pixels of the model's input
    height_px: float
    share: Floats  # of each block's score that is this line's
    score: float


class Scores(NamedTuple):
    """One picture's scores. Both maps cover the whole picture as displayed."""

    blocks: Floats  # 0..1, in the order of `BLOCKS`
    text_map: Floats  # 0..1, a cell for every `MAP_STRIDE` pixels of the model's input
    line_height: Floats  # over the picture's short side, a cell for every 8 x 8; meaningful only on text
    lines: list[Line] | None = None  # all that are in the maps, if the scorer has had to find them
    pixels: Pixels | None = None  # the model's input, if the scorer has kept it


class Scorer(Protocol):
    """Several threads may call one scorer at once."""

    @property
    def model(self) -> ModelInfo: ...

    @property
    def device(self) -> str:
        """`cpu` or `cuda:N`."""

    @property
    def batch_size(self) -> int:
        """How many pictures it pays to gather for one call."""

    def score(self, pictures: Sequence[Picture]) -> list[Scores]: ...
