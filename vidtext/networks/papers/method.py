"""What the papers' methods share: their settings, and how a score for each block becomes a worker's outputs."""

import math
from abc import ABC, abstractmethod
from typing import Annotated, Any, get_type_hints

import msgspec
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vidtext.core.records.blocks import BLOCKS, GRIDS
from vidtext.core.records.frames import CELL_PX
from vidtext.core.records.scoring import MAP_STRIDE
from vidtext.networks.model_file import LARGEST_SHORT_SIDE_PX
from vidtext.networks.mspnet import Logits

LEAST_SIDE_PX = 32  # four poolings must leave something

SidePx = Annotated[int, msgspec.Meta(ge=LEAST_SIDE_PX, le=LARGEST_SHORT_SIDE_PX)]
Count = Annotated[int, msgspec.Meta(ge=1, le=16384)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What `vidtext train --set` can change. A model file keeps them."""

    size_px: SidePx

    @property
    def short_side_px(self) -> int:
        """At which a scorer hands pictures over: in whole cells, so that the maps fit the detector's picture."""
        return CELL_PX * math.ceil(self.size_px / CELL_PX)


class Method[S: Settings](nn.Module, ABC):
    """All that a method has learned is in its tensors, so that it is stored as any network is."""

    settings: S
    grids: tuple[int, ...] = (1,)

    def __init__(self, settings: S) -> None:
        super().__init__()
        self.settings = settings

    @classmethod
    def settings_type(cls) -> Any:
        return get_type_hints(cls)["settings"]

    @abstractmethod
    def log_odds(self, pictures: Tensor) -> Tensor:
        """(N, H, W, 3) uint8 RGB to (N, B): the log-odds of text in each block of `grids`."""

    def forward(self, pictures: Tensor) -> Logits:
        """A cell of either map takes the score, or the height, of the strongest block over it."""
        log_odds = self.log_odds(pictures).float()
        blocks = log_odds.new_full((len(pictures), len(BLOCKS)), -torch.inf)
        blocks[:, [n for n, block in enumerate(BLOCKS) if block.grid in self.grids]] = log_odds
        cells = pictures.shape[1] // MAP_STRIDE, pictures.shape[2] // MAP_STRIDE
        layers = [
            F.interpolate(part.reshape(-1, 1, grid, grid), cells, mode="nearest-exact")
            for grid, part in zip(GRIDS, torch.split(blocks, [grid**2 for grid in GRIDS], 1), strict=True)
        ]
        text, strongest = torch.cat(layers, 1).max(1)
        step = CELL_PX // MAP_STRIDE
        return Logits(blocks, text, -blocks.new_tensor(GRIDS).log()[strongest[:, ::step, ::step]])
