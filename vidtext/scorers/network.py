"""What both workers share: each runs any of a model's networks, and gives its outputs by name."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import cv2

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import CELL_PX, Picture, Pixels, input_size
from vidtext.core.records.scoring import ModelInfo, Scores, Verdict
from vidtext.errors import ModelError
from vidtext.networks.model_file import ModelFile, Part
from vidtext.scorers import scorer_of

Outputs = dict[str, Floats]
OUTPUT_NAMES = {*Scores._fields, *Verdict._fields, "letters", "hints"}


class NetworkScorer(ABC):
    model: ModelInfo
    device: str
    batch_size: int
    _file: ModelFile

    def __reduce__(self) -> tuple[Any, ...]:
        """The model travels too, since another machine may not have its file."""
        return scorer_of, (self._file, self.device)

    @abstractmethod
    def outputs(self, part: Part, pictures: Sequence[Pixels]) -> list[Outputs]:
        """Of pictures whose sides are whole cells."""

    def run(self, pictures: Sequence[Pixels]) -> list[Scores]:
        """The first stage, on pictures that already have their size."""
        found = self.outputs("finder", pictures)
        return [Scores(**outputs, pixels=pixels) for outputs, pixels in zip(found, pictures, strict=True)]

    def score(self, pictures: Sequence[Picture]) -> list[Scores]:
        return self.run([picture.rgb(input_size(picture.size, self.model.short_side_px)) for picture in pictures])

    def scout(self, pixels: Pixels) -> Floats:
        return self.outputs("scout", [pixels])[0]["hints"]

    def verify(self, crops: Sequence[Pixels]) -> list[Verdict]:
        if not self.model.has_verifier:
            raise ModelError(f"the model {self.model.name} has no verifier")
        return [Verdict(float(found["writing"]), float(found["overlaid"])) for found in self.outputs("verifier", crops)]

    def letters(self, crop: Pixels) -> Floats:
        if not self.model.has_letters:
            raise ModelError(f"the model {self.model.name} cannot tell letters from their ground")
        height, width = crop.shape[:2]
        padded = cv2.copyMakeBorder(crop, 0, -height % CELL_PX, 0, -width % CELL_PX, cv2.BORDER_REPLICATE)
        return self.outputs("letters", [padded])[0]["letters"][:, :height, :width]
