"""Locality-constrained linear coding, and the baseline that applies it to dense SIFT."""

from abc import abstractmethod
from typing import Annotated

import msgspec
import torch
from torch import Tensor
from torch.nn import functional as F

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import Pixels
from vidtext.networks.papers.coder import Coder, CoderSettings
from vidtext.networks.papers.descriptors import SIFT_LENGTH, dense_sift

NEIGHBOURS = 5
RIDGE = 1e-4  # of the trace


class LlcSettings(CoderSettings, frozen=True):
    codewords: Annotated[int, msgspec.Meta(ge=NEIGHBOURS, le=16384)] = 2048


def llc_codes(descriptors: Tensor, codebook: Tensor) -> tuple[Tensor, Tensor]:
    """Each descriptor's nearest codewords, and their weights, of sum 1, that rebuild it best."""
    nearest = torch.addmm(codebook.square().sum(1), descriptors, codebook.T, alpha=-2).topk(NEIGHBOURS, largest=False)[
        1
    ]
    offsets = codebook[nearest] - descriptors[:, None]
    covariance = offsets @ offsets.mT
    ridge = RIDGE * offsets.square().sum((1, 2), keepdim=True) + 1e-9
    weights = torch.linalg.solve(covariance + ridge * torch.eye(NEIGHBOURS), torch.ones(nearest.shape))
    return nearest, weights / weights.sum(1, keepdim=True)


class LLC(Coder[LlcSettings]):
    settings: LlcSettings
    codebook: Tensor

    def __init__(self, settings: LlcSettings, descriptor_length: int) -> None:
        super().__init__(settings, settings.codewords)
        self.register_buffer("codebook", torch.zeros(settings.codewords, descriptor_length))

    @abstractmethod
    def describe(self, pixels: Pixels) -> Floats:
        """A row for each of the picture's parts."""

    def unit_descriptors(self, pixels: Pixels) -> Tensor:
        return F.normalize(torch.from_numpy(self.describe(pixels)))

    def vector(self, pixels: Pixels) -> Tensor:
        nearest, weights = llc_codes(self.unit_descriptors(pixels), self.codebook)
        pooled = torch.zeros(len(self.codebook)).scatter_reduce(0, nearest.flatten(), weights.flatten(), "amax")
        return F.normalize(pooled, dim=0)


class DenseLLC(LLC):
    def __init__(self, settings: LlcSettings) -> None:
        super().__init__(settings, SIFT_LENGTH)

    def describe(self, pixels: Pixels) -> Floats:
        return dense_sift(pixels)
