"""Feature extractors. Each returns its stages from stride 8 down, every one half the size of the last."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

ACTIVATION_CAP = 8.0


def capped_relu() -> nn.Module:
    """Without a cap, rare peaks would take most of int8's 256 levels."""
    return nn.Hardtanh(0, ACTIVATION_CAP, inplace=True)


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        capped_relu(),
    )


def as_floats(pictures: Tensor, network: nn.Module) -> Tensor:
    """(N, H, W, 3) uint8 to (N, 3, H, W) in 0..1, in the network's precision."""
    return pictures.permute(0, 3, 1, 2).to(next(network.parameters()).dtype) / 255


class Backbone(nn.Module):
    """Takes (N, 3, H, W) RGB in 0..1."""

    channels: tuple[int, ...]
    fused_channels: int

    def load_pretrained(self) -> None:
        """Fetch the weights that training starts from, if this backbone has any."""


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(conv(channels, channels), conv(channels, channels)[:-1])
        self.activation = capped_relu()

    def forward(self, features: Tensor) -> Tensor:
        activated: Tensor = self.activation(features + self.branch(features))
        return activated


class Rounding(nn.Module):
    """To int8's levels."""

    def forward(self, features: Tensor) -> Tensor:
        return (features * (255 / ACTIVATION_CAP)).round_().mul_(ACTIVATION_CAP / 255)


class Slim(Backbone):
    """Plain 3x3 convolutions, which a CPU's int8 instructions run far better than depthwise ones."""

    fused_channels = 32

    def __init__(self, depths: Sequence[int] = (1, 1, 2, 1)) -> None:
        super().__init__()
        self.channels = (48, 80, 112, 96)[: len(depths)]
        self.stem = nn.Sequential(conv(3, 16, stride=2), conv(16, 32, stride=2))
        self.stages = nn.ModuleList(
            nn.Sequential(conv(inputs, outputs, stride=2), *(Residual(outputs) for _ in range(depth)))
            for inputs, outputs, depth in zip((32, *self.channels), self.channels, depths, strict=False)
        )

    def round_stem(self) -> None:
        """As the int8 graph does. On a flat picture that rounding is the same everywhere, so it adds up."""
        self.stem = nn.Sequential(*(step for layer in self.stem for step in (layer, Rounding())))

    def forward(self, pictures: Tensor) -> list[Tensor]:
        features = self.stem(pictures)
        return [features := stage(features) for stage in self.stages]


class Teacher(Backbone):
    """ConvNeXt-T from ImageNet: too slow to scan with, but it labels pictures for the slim network."""

    source = "convnext_tiny.in12k_ft_in1k"
    channels = (192, 384, 768)
    fused_channels = 128
    mean: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406])[:, None, None], persistent=False)
        self.stages = self._convnext(pretrained=False)

    def load_pretrained(self) -> None:
        self.stages = self._convnext(pretrained=True)

    def _convnext(self, pretrained: bool) -> nn.Module:
        import timm  # the `cuda` extra scans without it

        return timm.create_model(self.source, pretrained, features_only=True, out_indices=(1, 2, 3), drop_path_rate=0.1)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        padding = (0, -pictures.shape[3] % 32, 0, -pictures.shape[2] % 32)
        return list(self.stages(F.pad((pictures - self.mean) / 0.226, padding)))


BACKBONES: dict[str, Callable[[], Backbone]] = {"slim": Slim, "teacher": Teacher}
