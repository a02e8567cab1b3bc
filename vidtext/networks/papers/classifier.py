"""A method that is one network from the pixels to its classes, and so learns by gradient descent alone."""

from abc import abstractmethod
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vidtext.core.records.frames import LONGEST_ASPECT, Size
from vidtext.networks.papers.method import LEAST_SIDE_PX, Method, Settings

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Classifier[S: Settings](Method[S]):
    """Class 0 is background."""

    head: nn.Sequential
    class_weights: tuple[float, ...] = (1, 1)

    def load_pretrained(self) -> None:
        """Fetch the weights that training starts from, if this network has any."""

    def input_size(self, size: Size) -> Size:
        """A fixed height, with the aspect kept."""
        height = self.settings.size_px
        return min(max(LEAST_SIDE_PX, round(height * size[0] / size[1])), LONGEST_ASPECT * height), height

    @abstractmethod
    def pool(self, inputs: Tensor) -> Tensor:
        """(N, 3, H, W) normalised pictures to (N, B, D): a vector for each block."""

    def logits(self, *stacks: Tensor) -> Tensor:
        """(N, B, classes) for stacks of uint8 pictures. Stacks of different sizes share one pass of the head."""
        vectors = [self.pool(self._inputs(pictures)) for pictures in stacks]
        logits: Tensor = self.head(torch.cat(vectors))
        return logits.float()

    def log_odds(self, pictures: Tensor) -> Tensor:
        logits = self.logits(pictures)
        return logits[..., 1:].logsumexp(-1) - logits[..., 0]

    def _inputs(self, pictures: Tensor) -> Tensor:
        inputs = pictures / 255
        inputs = ((inputs - inputs.new_tensor(IMAGENET_MEAN)) / inputs.new_tensor(IMAGENET_STD)).permute(0, 3, 1, 2)
        shape = self.input_size((pictures.shape[2], pictures.shape[1]))[::-1]
        if shape != inputs.shape[2:]:
            inputs = F.interpolate(inputs, shape, mode="bilinear", antialias=True)
        return inputs.to(next(self.parameters()).dtype)


def fully_connected(*widths: int) -> nn.Sequential:
    layers = [layer for inputs, outputs in pairwise(widths) for layer in (nn.Linear(inputs, outputs), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def keep_variance(layers: nn.Sequential) -> None:
    """He's initial weights. Torch's own let the signal fade in a deep network without batch norm."""
    for layer in layers:
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)
