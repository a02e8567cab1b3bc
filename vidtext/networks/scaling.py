"""From a decoder's planes to the network's RGB input, on the device. It follows what FFmpeg does on the CPU."""

import torch
from torch import Tensor, nn

from vidtext.core.records.frames import Size, YuvColours


def area_weights(before: int, after: int) -> Tensor:
    """(after, before): each pixel's share in each that it shrinks into. As a matrix it runs on tensor cores."""
    edges, pixels = torch.linspace(0, before, after + 1)[:, None], torch.arange(before)
    return (torch.minimum(edges[1:], pixels + 1) - torch.maximum(edges[:-1], pixels)).clamp(min=0) * after / before


def to_rgb(colours: YuvColours) -> Tensor:
    """(3, 3), for Y less its black level and for U and V less 128."""
    red, blue, full_range = colours
    green = 1 - red - blue
    matrix = [
        [1, 0, 2 - 2 * red],
        [1, -2 * blue * (1 - blue) / green, -2 * red * (1 - red) / green],
        [1, 2 - 2 * blue, 0],
    ]
    return (torch.tensor(matrix) * torch.tensor([1, 1, 1] if full_range else [255 / 219, 255 / 224, 255 / 224])).T


class Scaling(nn.Module):
    """Takes (N, H, W) uint8 planes of Y, U and V, and gives (N, height, width, 3) uint8."""

    rows: Tensor
    cols: Tensor
    chroma_rows: Tensor
    chroma_cols: Tensor
    mixing: Tensor

    def __init__(
        self, luma_shape: tuple[int, ...], chroma_shape: tuple[int, ...], size: Size, colours: YuvColours
    ) -> None:
        super().__init__()
        width, height = size
        self._black = 0 if colours.full_range else 16
        self.register_buffer("rows", area_weights(luma_shape[0], height))
        self.register_buffer("cols", area_weights(luma_shape[1], width).T)
        self.register_buffer("chroma_rows", area_weights(chroma_shape[0], height // 2).repeat_interleave(2, 0))
        self.register_buffer("chroma_cols", area_weights(chroma_shape[1], width // 2).repeat_interleave(2, 0).T)
        self.register_buffer("mixing", to_rgb(colours))

    def forward(self, y: Tensor, u: Tensor, v: Tensor) -> Tensor:
        luma = self.rows @ (y.to(self.rows.dtype) @ self.cols) - self._black
        chroma = [self.chroma_rows @ (plane.to(self.rows.dtype) @ self.chroma_cols) - 128 for plane in (u, v)]
        return (torch.stack([luma, *chroma], -1) @ self.mixing).round().clamp(0, 255).to(torch.uint8)
