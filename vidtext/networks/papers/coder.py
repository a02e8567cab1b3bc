"""A method that codes a picture's local parts into one vector, which a linear SVM classifies."""

from abc import abstractmethod
from typing import Annotated

import msgspec
import torch
from torch import Tensor, nn

from vidtext.core.records.frames import Pixels
from vidtext.networks.papers.method import Method, Settings, SidePx


class CoderSettings(Settings, frozen=True):
    size_px: SidePx = 360
    svm_images: Annotated[int, msgspec.Meta(ge=1)] = 20_000


class Coder[C: CoderSettings](Method[C]):
    """Runs on the CPU, where OpenCV finds the parts. The SVM's margin stands for the log-odds."""

    def __init__(self, settings: C, vector_length: int) -> None:
        super().__init__(settings)
        self.svm = nn.Linear(vector_length, 1)

    @abstractmethod
    def vector(self, pixels: Pixels) -> Tensor: ...

    def log_odds(self, pictures: Tensor) -> Tensor:
        margins: Tensor = self.svm(torch.stack([self.vector(pixels) for pixels in pictures.numpy()]))
        return margins
