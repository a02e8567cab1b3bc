"""The MSER + AdaBoost + LLC baseline: only the regions that AdaBoost takes for text are coded."""

import torch
from torch import Tensor, nn

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import Pixels
from vidtext.networks.papers.descriptors import REGION_LENGTH, region_descriptors
from vidtext.networks.papers.llc import LLC, LlcSettings
from vidtext.networks.papers.regions import region_patches

STUMPS = 200


class Stumps(nn.Module):
    """Each compares one feature with its threshold, and casts one of two votes. A positive sum is text."""

    feature: Tensor
    threshold: Tensor
    vote_below: Tensor
    vote_above: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("feature", torch.zeros(STUMPS, dtype=torch.int64))
        for name in "threshold", "vote_below", "vote_above":
            self.register_buffer(name, torch.zeros(STUMPS))

    def forward(self, descriptors: Tensor) -> Tensor:
        return torch.where(descriptors[:, self.feature] > self.threshold, self.vote_above, self.vote_below).sum(1)


class BoostedLLC(LLC):
    def __init__(self, settings: LlcSettings) -> None:
        super().__init__(settings, REGION_LENGTH)
        self.stumps = Stumps()

    def describe(self, pixels: Pixels) -> Floats:
        descriptors = region_descriptors(region_patches(pixels))
        return descriptors[self.stumps.forward(torch.from_numpy(descriptors)).numpy() > 0]
