"""MSP-Net: fused stages, the 84-block partition, max-pooling in each block and one shared block head."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vidtext.core.records.blocks import BLOCKS, GRIDS
from vidtext.networks.backbones import BACKBONES, as_floats, conv
from vidtext.networks.letters import Letters
from vidtext.networks.scout import Scout
from vidtext.networks.verifier import Verifier

BLOCK_FEATURES = 11
TYPICAL_LOG_HEIGHT = -2.5  # lines of 8% of the short side: where an untrained height head starts


class Logits(NamedTuple):
    blocks: Tensor  # (N, 84)
    text: Tensor  # (N, H/4, W/4)
    log_height: Tensor  # (N, H/8, W/8): the line's height over the picture's short side
    overlay: Tensor | None = None  # (N, H/8, W/8)


def band_maxima(features: Tensor, grid: int) -> Tensor:
    """Adaptive max-pooling of (N, A, B, C) to (N, B, grid, C). A gather, because ONNX has no adaptive pooling."""
    length = features.shape[1]
    band = torch.arange(grid, device=features.device)[:, None]
    first, last = band * length // grid, ((band + 1) * length - 1) // grid
    cells = torch.minimum(first + torch.arange(length // grid + 2, device=features.device), last)
    bands = torch.unflatten(features.flatten(2).index_select(1, cells.flatten()), 1, (grid, -1)).amax(2)
    return torch.unflatten(bands, 2, (-1, features.shape[3])).transpose(1, 2)


def pool_blocks(features: Tensor) -> Tensor:
    """(N, H, W, C) to each block's maxima, (N, 84, C)."""
    grids = [band_maxima(band_maxima(features, grid), grid).flatten(1, 2) for grid in GRIDS[1:]]
    return torch.cat([grids[0].amax(1, keepdim=True), *grids], 1)


class BlockHead(nn.Module):
    """Scores a block from its pooled features and its grid, as a correction to its strongest text cell."""

    grid_index: Tensor

    def __init__(self, hidden: int = 64) -> None:
        super().__init__()
        self.register_buffer("grid_index", torch.tensor([GRIDS.index(b.grid) for b in BLOCKS]), persistent=False)
        self.grid = nn.Embedding(len(GRIDS), hidden)
        self.hidden = nn.Linear(1 + BLOCK_FEATURES, hidden)
        self.out = nn.Linear(hidden, 1)

    def forward(self, pooled: Tensor) -> Tensor:
        correction: Tensor = self.out(F.relu(self.hidden(pooled) + self.grid(self.grid_index)))
        return pooled[..., 0] + correction[..., 0]


def doubled(features: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2.0)[..., : like.shape[2], : like.shape[3]]


class OverlayHead(nn.Module):
    """Whether text is overlaid shows in what is around it, so this reads the coarser stages, at stride 16."""

    def __init__(self, channels: tuple[int, ...], hidden: int = 32) -> None:
        super().__init__()
        self.near, self.far = conv(channels[1], hidden, kernel=1), conv(channels[2], hidden)
        self.out = nn.Sequential(conv(hidden, hidden), nn.Conv2d(hidden, 1, 1))

    def forward(self, stages: list[Tensor]) -> Tensor:
        return doubled(self.out(self.near(stages[1]) + doubled(self.far(stages[2]), stages[1])), stages[0])


class MSPNet(nn.Module):
    """Takes (N, H, W, 3) uint8 RGB pictures whose sides are multiples of 8.

    In a `vidtext-model/1` file it has no overlay output, and its activations no cap.
    """

    def __init__(self, arch: str, of_first_format: bool = False) -> None:
        super().__init__()
        self.backbone = BACKBONES[arch]()
        width = self.backbone.fused_channels
        self.lateral = nn.ModuleList(conv(channels, width, kernel=1) for channels in self.backbone.channels)
        self.fuse = conv(width, width)
        self.cells = nn.Conv2d(width, 4 + 1 + BLOCK_FEATURES, 1)
        self.head = BlockHead()
        self.overlay = None if of_first_format else OverlayHead(self.backbone.channels)
        for module in self.modules() if of_first_format else ():
            if isinstance(module, nn.Hardtanh):
                module.max_val = torch.finfo(torch.float16).max
        assert self.cells.bias is not None
        nn.init.constant_(self.cells.bias[:4], -4)  # text is rare

    def forward(self, pictures: Tensor) -> Logits:
        stages = self.backbone(as_floats(pictures, self))
        *finer, fused = [lateral(stage) for lateral, stage in zip(self.lateral, stages, strict=True)]
        for stage in reversed(finer):
            fused = stage + doubled(fused, stage)
        rows, columns = pictures.shape[1] // 8, pictures.shape[2] // 8
        text, log_height, features = self.cells(self.fuse(fused))[..., :rows, :columns].split([4, 1, BLOCK_FEATURES], 1)
        pooled = pool_blocks(torch.cat([text.amax(1, keepdim=True), features], 1).permute(0, 2, 3, 1))
        overlay = self.overlay(stages)[:, 0, :rows, :columns] if self.overlay else None
        return Logits(self.head(pooled), F.pixel_shuffle(text, 2)[:, 0], log_height[:, 0] + TYPICAL_LOG_HEIGHT, overlay)


class Scoring(nn.Module):
    """Any of a model's networks as both workers run it, with its outputs by name."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        if isinstance(self.network, Verifier | Letters | Scout):
            return self.network.named_outputs(pictures)
        blocks, text, log_height, overlay = self.network(pictures)
        chances = {"blocks": blocks, "text_map": text} | ({} if overlay is None else {"overlay_map": overlay})
        return {name: t.float().sigmoid() for name, t in chances.items()} | {"line_height": log_height.float().exp()}
