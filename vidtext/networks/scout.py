"""Guesses where the finder would see text, for a tenth of its work."""

from torch import Tensor, nn
from torch.nn import functional as F

from vidtext.core.records.frames import CELL_PX
from vidtext.networks.backbones import Residual, as_floats, capped_relu, conv

PATCH_PX = 4


class Scout(nn.Module):
    """Takes (N, H, W, 3) uint8 pictures whose sides are whole cells, and gives a logit for each cell."""

    def __init__(self) -> None:
        super().__init__()
        patches = nn.Conv2d(3 * PATCH_PX, 16, (PATCH_PX, 1), (PATCH_PX, 1), bias=False)
        self.stem = nn.Sequential(patches, nn.BatchNorm2d(16), capped_relu())
        self.stages = nn.Sequential(conv(16, 24, stride=2), conv(24, 32, stride=2), Residual(32), conv(32, 32))
        self.cells = nn.Conv2d(32, 4, 1)
        assert self.cells.bias is not None
        nn.init.constant_(self.cells.bias, -3)  # text is rare

    def forward(self, pictures: Tensor) -> Tensor:
        count, height, width, _ = pictures.shape
        rows = pictures.reshape(count, height, -1, 3 * PATCH_PX)  # int8 instructions idle on three channels
        cells = self.cells(self.stages(self.stem(as_floats(rows, self))))
        return F.pixel_shuffle(cells, 2)[:, 0, : height // CELL_PX, : width // CELL_PX]

    def named_outputs(self, pictures: Tensor) -> dict[str, Tensor]:
        return {"hints": self(pictures)}
