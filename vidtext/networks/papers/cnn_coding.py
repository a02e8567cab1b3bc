"""CNN Coding, by Zhang and colleagues: a CNN's classes of regions are the words of a bag."""

import math
from typing import Annotated

import msgspec
import torch
from torch import Tensor

from vidtext.core.records.frames import Pixels
from vidtext.networks.papers.cnn import CNN, CnnSettings
from vidtext.networks.papers.coder import Coder, CoderSettings
from vidtext.networks.papers.method import Count
from vidtext.networks.papers.regions import PATCH_PX, region_patches

BACKGROUND_WEIGHT, TEXT_WEIGHT = 1.0, 0.5  # in the loss; the pooling divides by them, and so favours text
PATCHES_AT_ONCE = 64


class CodingSettings(CoderSettings, frozen=True):
    clusters: Count = 100
    kept_share: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.02
    mining_rounds: Annotated[int, msgspec.Meta(ge=0)] = 3
    mining_images: Annotated[int, msgspec.Meta(ge=1)] = 2000


class CNNCoding(Coder[CodingSettings]):
    settings: CodingSettings

    def __init__(self, settings: CodingSettings) -> None:
        super().__init__(settings, 1 + settings.clusters)
        self.cnn = CNN(CnnSettings(PATCH_PX), (BACKGROUND_WEIGHT, *[TEXT_WEIGHT] * settings.clusters))

    def probabilities(self, patches: Pixels) -> Tensor:
        """(patches, 1 + K), with background first."""
        on_device = torch.from_numpy(patches).to(next(self.cnn.parameters()).device)
        logits = [self.cnn.logits(part)[:, 0] for part in torch.split(on_device, PATCHES_AT_ONCE)]
        return torch.cat(logits).softmax(1).cpu()

    def vector(self, pixels: Pixels) -> Tensor:
        probabilities = self.probabilities(region_patches(pixels))
        return pooled(probabilities, self.settings.kept_share) / torch.tensor(self.cnn.class_weights)


def pooled(probabilities: Tensor, kept_share: float) -> Tensor:
    """The mean over the regions that are least like background. A picture without regions is all background."""
    if not len(probabilities):
        return torch.eye(probabilities.shape[1])[0]
    kept = probabilities[:, 0].topk(math.ceil(kept_share * len(probabilities)), largest=False).indices
    return probabilities[kept].mean(0)
