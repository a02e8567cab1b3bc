"""Tells the pixels of a line's letters from their ground. It is run only when they are asked for."""

from torch import Tensor, nn
from torch.nn import functional as F

from vidtext.networks.backbones import Residual, as_floats, conv


class Letters(nn.Module):
    """A small U-Net. Takes (N, H, W, 3) uint8 crops whose sides are multiples of 8, and gives (N, 2, H, W) logits."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                nn.Sequential(conv(3, 16, kernel=5, stride=2), conv(16, 16)),
                conv(16, 32, stride=2),
                nn.Sequential(conv(32, 48, stride=2), Residual(48), Residual(48)),
            ]
        )
        self.up = nn.ModuleList([conv(48, 32, kernel=1), conv(32, 16)])
        self.out = nn.Sequential(conv(16, 32), nn.Conv2d(32, 2 * 4, 1), nn.PixelShuffle(2))

    def forward(self, crops: Tensor) -> Tensor:
        features = as_floats(crops, self)
        *skips, features = [features := stage(features) for stage in self.down]
        for stage, skip in zip(self.up, reversed(skips), strict=True):
            features = skip + F.interpolate(stage(features), scale_factor=2.0)
        logits: Tensor = self.out(features)
        return logits

    def named_outputs(self, crops: Tensor) -> dict[str, Tensor]:
        return {"letters": self(crops).float().sigmoid()}
