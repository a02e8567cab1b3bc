"""MSP-Net as published: Bai, Shi, Zhang, Cai and Qi, Pattern Recognition 66 (2017)."""

from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple

import msgspec
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vidtext.core.records.blocks import bands
from vidtext.networks.papers.classifier import fully_connected
from vidtext.networks.papers.vgg import STAGE_ENDS, VggClassifier, VggSettings

POOLED_SIDE = 6


class Fusion(NamedTuple):
    inputs: int
    outputs: int
    kernel: int
    stride: int
    typical_rms: float  # of the stage's maps, with ImageNet weights


FUSIONS = {3: Fusion(256, 128, 1, 1, 3.4), 4: Fusion(512, 256, 4, 2, 1.6), 5: Fusion(512, 256, 8, 4, 0.66)}


class MspSettings(VggSettings, frozen=True):
    stages: Annotated[tuple[Literal[3, 4, 5], ...], msgspec.Meta(min_length=1)] = (3, 4, 5)
    grids: Annotated[tuple[Literal[1, 3, 5, 7], ...], msgspec.Meta(min_length=1)] = (1, 3, 5, 7)
    optimizer: Literal["sgd", "adamw"] = "sgd"


class PaperMSPNet(VggClassifier[MspSettings]):
    settings: MspSettings
    class_weights = (1 / 3, 2 / 3)

    def __init__(self, settings: MspSettings) -> None:
        super().__init__(settings)
        self.grids = tuple(sorted(set(settings.grids)))
        self.features[STAGE_ENDS[max(settings.stages)] :].requires_grad_(False)  # no gradient reaches these
        fusions = {str(stage): fusion for stage, fusion in FUSIONS.items() if stage in settings.stages}
        self.upsample = nn.ModuleDict({stage: transposed(fusion) for stage, fusion in fusions.items()})
        maps = sum(fusion.outputs for fusion in fusions.values())
        self.head = fully_connected(maps * POOLED_SIDE**2, settings.hidden_units, settings.hidden_units, 2)

    def fuse(self, inputs: Tensor) -> Tensor:
        stages = self.stages(inputs)
        maps = [upsample(stages[int(stage)]) for stage, upsample in self.upsample.items()]
        height, width = maps[-1].shape[2:]  # each pooling rounds down, so the deepest is the smallest
        return torch.cat([part[..., :height, :width] for part in maps], 1)

    def pool(self, inputs: Tensor) -> Tensor:
        return partition(self.fuse(inputs), self.grids)


def transposed(fusion: Fusion) -> nn.ConvTranspose2d:
    """Starts as bilinear upsampling of a random mix of maps, scaled so that no stage drowns the others."""
    inputs, outputs, kernel, stride, typical_rms = fusion
    layer = nn.ConvTranspose2d(inputs, outputs, kernel, stride, padding=(kernel - stride) // 2)
    tent = 1 - (torch.arange(kernel) - (kernel - 1) / 2).abs() / stride
    mix = torch.randn(inputs, outputs, 1, 1) / inputs**0.5 / typical_rms
    layer.weight = nn.Parameter(mix * tent.outer(tent))
    return layer


def partition(maps: Tensor, grids: Iterable[int]) -> Tensor:
    """(N, C, H, W) to (N, B, C x 36): each block of each grid, max-pooled to 6x6."""
    height, width = maps.shape[2:]
    rows = [(maps[:, :, band], grid) for grid in grids for band in bands(height, grid)]
    blocks = [row[..., band] for row, grid in rows for band in bands(width, grid)]
    return torch.stack([F.adaptive_max_pool2d(block, POOLED_SIDE).flatten(1) for block in blocks], 1)
