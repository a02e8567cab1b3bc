"""The comparer's network. Its input is two patches of one line; its output, for every fourth column, is three logits:
there is a letter in the first, there is one in the second, and the two are the same letter."""

import torch
from torch import Tensor, nn

EDGE_FILTERS = 10


def conv(inputs: int, outputs: int, kernel: tuple[int, int], **options: object) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, bias=False, **options), nn.BatchNorm2d(outputs), nn.ReLU())


class Comparer(nn.Module):
    """Takes (N, 6, 20, W): two RGB patches, from 0 to 255."""

    def __init__(self) -> None:
        super().__init__()
        self.edges = nn.Conv2d(3, EDGE_FILTERS, 4, stride=2, padding=1)
        with torch.no_grad():
            self.edges.weight.sub_(self.edges.weight.mean(dim=(2, 3), keepdim=True)).mul_(2)
        self.layers = nn.Sequential(
            conv(3 * EDGE_FILTERS, 32, (3, 3), stride=2, padding=1),
            conv(32, 32, (3, 3), padding=1),
            conv(32, 64, (5, 3), padding=(0, 1)),
            conv(64, 48, (1, 5), padding=(0, 4), dilation=(1, 2)),
            conv(48, 48, (1, 3), padding=(0, 1)),
            nn.Conv2d(48, 3, 1),
        )

    def forward(self, pairs: Tensor) -> Tensor:
        scaled = pairs / 32 - 4
        # Saturated edges, and their product, are what a fade or a new background leaves alone.
        first, second = self.edges(scaled[:, :3]).tanh(), self.edges(scaled[:, 3:]).tanh()
        return self.layers(torch.cat([first, second, first * second], 1))
