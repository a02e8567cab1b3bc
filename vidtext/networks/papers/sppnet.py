"""The SPP-Net baseline: MSP-Net's convolutions, pyramid pooling, and one label for the image."""

import torch
from torch import Tensor
from torch.nn import functional as F

from vidtext.networks.papers.classifier import fully_connected
from vidtext.networks.papers.vgg import VggClassifier, VggSettings

PYRAMID = (1, 3, 5)
MAPS = 512


class SPPNet(VggClassifier[VggSettings]):
    settings: VggSettings

    def __init__(self, settings: VggSettings) -> None:
        super().__init__(settings)
        bins = sum(side**2 for side in PYRAMID)
        self.head = fully_connected(MAPS * bins, settings.hidden_units, settings.hidden_units, 2)

    def pool(self, inputs: Tensor) -> Tensor:
        maps = self.stages(inputs)[5]
        return torch.cat([F.adaptive_max_pool2d(maps, side).flatten(1) for side in PYRAMID], 1)[:, None]
