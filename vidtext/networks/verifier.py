"""The second stage: is the line in the middle of a crop writing, and is it overlaid?"""

import torch
from torch import Tensor, nn

from vidtext.networks.backbones import ACTIVATION_CAP, Slim, as_floats

REMEMBERED_LINES = 2048


class Memory(nn.Module):
    """Real lines from training, as the verifier's head sees them. With these, fine-tuning needs no photos to keep
    what was learnt from photos."""

    codes: Tensor
    first_scores: Tensor
    is_text: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("codes", torch.zeros(REMEMBERED_LINES, width, dtype=torch.uint8))
        self.register_buffer("first_scores", torch.zeros(REMEMBERED_LINES))
        self.register_buffer("is_text", torch.zeros(REMEMBERED_LINES, dtype=torch.bool))

    @property
    def features(self) -> Tensor:
        return (self.codes / 255) ** 2 * ACTIVATION_CAP

    def keep(self, features: Tensor, first_scores: list[float], is_text: list[bool]) -> None:
        self.codes = (255 * (features / ACTIVATION_CAP).sqrt()).round().to(torch.uint8)
        self.first_scores, self.is_text = torch.tensor(first_scores), torch.tensor(is_text)


class Verifier(nn.Module):
    """Takes (N, 48, 192, 3) uint8 crops, and gives two logits for each. Its backbone is the start of the finder's."""

    def __init__(self, hidden: int = 64) -> None:
        super().__init__()
        self.backbone = Slim(depths=(1, 1, 1))
        width = 2 * sum(self.backbone.channels[1:])
        self.head = nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, 2))
        self.memory = Memory(width)

    def features(self, crops: Tensor) -> Tensor:
        """The middle is pooled by itself too, since a short line has other things beside it."""
        _, fine, coarse = self.backbone(as_floats(crops, self))
        line, whole = fine[:, :, 1], coarse.mean(2)
        return torch.cat([line.mean(2), line[..., 4:8].amax(2), whole.mean(2), whole[..., 2:4].mean(2)], 1)

    def forward(self, crops: Tensor) -> Tensor:
        logits: Tensor = self.head(self.features(crops))
        return logits

    def named_outputs(self, crops: Tensor) -> dict[str, Tensor]:
        writing, overlaid = self(crops).float().sigmoid().unbind(1)
        return {"writing": writing, "overlaid": overlaid}
