"""The second stage: is the line in the middle of a crop writing, and is it overlaid?"""

import torch
from torch import Tensor, nn

from vidtext.networks.backbones import Slim, as_floats


class Verifier(nn.Module):
    """Takes (N, H, W, 3) uint8 crops, and gives two logits for each. Its backbone is the start of the first stage's."""

    def __init__(self, hidden: int = 64) -> None:
        super().__init__()
        self.backbone = Slim(depths=(1, 1, 1))
        pooled = 2 * sum(self.backbone.channels[1:])
        self.head = nn.Sequential(nn.Linear(pooled, hidden), nn.ReLU(), nn.Linear(hidden, 2))

    def forward(self, crops: Tensor) -> Tensor:
        stages = self.backbone(as_floats(crops, self))[1:]
        logits: Tensor = self.head(torch.cat([p for s in stages for p in (s.mean((2, 3)), s.amax((2, 3)))], 1))
        return logits

    def named_outputs(self, crops: Tensor) -> dict[str, Tensor]:
        writing, overlaid = self(crops).float().sigmoid().unbind(1)
        return {"writing": writing, "overlaid": overlaid}
