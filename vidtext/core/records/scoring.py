"""What the detector asks of a worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Picture, Pixels

MAP_STRIDE = 4
CROP_SIZE = 192, 48  # what the verifier sees
LETTERS_LINE_PX = 32  # the height of line whose letters are best told from their ground; half or twice that will do


@dataclass(frozen=True)
class ModelInfo:
    """`short_side_px` is the size at which the model sees pictures, and `threshold` its default.

    With a verifier, `threshold` is for revised scores, and any line from `candidate_threshold` on is worth verifying.
    Without one, the two are the same.
    """

    name: str
    sha256: str
    short_side_px: int
    threshold: float
    candidate_threshold: float = 1
    has_verifier: bool = False
    has_letters: bool = False
    has_scout: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "candidate_threshold", min(self.candidate_threshold, self.threshold))


class Line(NamedTuple):
    """`box` is taller than `height_px` if the line is slanted, curved or a column."""

    box: Box  # in pixels of the model's input
    height_px: float
    share: Floats  # of each block's score that is this line's
    score: float
    overlay: float | None = None  # as in `Scores.overlay_map`


class Scores(NamedTuple):
    """The first stage's outputs for one picture, under their names. Every map covers the whole picture as displayed."""

    blocks: Floats  # 0..1, in the order of `BLOCKS`
    text_map: Floats  # 0..1, a cell for every `MAP_STRIDE` pixels of the model's input
    line_height: Floats  # over the picture's short side, a cell for every 8 x 8; meaningful only on text
    overlay_map: Floats | None = None  # likewise: 1 if laid over the picture, 0 if in front of the camera
    pixels: Pixels | None = None  # the model's input, if the scorer has kept it


class Verdict(NamedTuple):
    """The verifier's opinion of one crop, in 0..1."""

    writing: float
    overlaid: float | None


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

    def scout(self, pixels: Pixels) -> Floats:
        """A quick guess at where the model's input has text, if `model.has_scout`: log-odds for every 8 x 8 pixels."""

    def verify(self, crops: Sequence[Pixels]) -> list[Verdict]:
        """Of crops from `verifier_crop`, if `model.has_verifier`."""

    def letters(self, crop: Pixels) -> Floats:
        """Which pixels of a line's RGB crop, of any size, are its letters, if `model.has_letters`.

        (2, height, width) in 0..1: their fill, and their fill with its outline and shadow.
        """
