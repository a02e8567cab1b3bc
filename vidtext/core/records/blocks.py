"""The 84 blocks: the 1x1, 3x3, 5x5 and 7x7 partitions of a picture, each in row-major order."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

GRIDS = (1, 3, 5, 7)


class Block(NamedTuple):
    """One cell of the `grid` x `grid` partition."""

    grid: int
    row: int
    col: int

    @property
    def box(self) -> tuple[float, float, float, float]:
        """`(x0, y0, x1, y1)` as fractions of the picture."""
        grid, row, col = self
        return col / grid, row / grid, (col + 1) / grid, (row + 1) / grid


BLOCKS = tuple(Block(grid, row, col) for grid in GRIDS for row in range(grid) for col in range(grid))
BLOCK_BOXES = np.array([block.box for block in BLOCKS])
FINEST = np.array([block.grid == GRIDS[-1] for block in BLOCKS])


def blocks_under(boxes: Iterable[Sequence[float]]) -> Mask:
    """Those that any of the boxes, in fractions, reaches into."""
    corners = np.reshape(list(boxes), (-1, 1, 4))
    return np.asarray(((BLOCK_BOXES[:, :2] < corners[..., 2:]) & (BLOCK_BOXES[:, 2:] > corners[..., :2])).all(2).any(0))


def bands(length: int, grid: int) -> list[slice]:
    """Split `length` cells into `grid` bands. A cell that a border crosses belongs to both sides."""
    return [slice(band * length // grid, -(-(band + 1) * length // grid)) for band in range(grid)]


def reduce_blocks(cells: NDArray[Any], reduce: Callable[..., Any], grids: Iterable[int] = GRIDS) -> Floats:
    """One value for each block of a map, by a separable reduction such as `np.max` or `np.mean`."""
    height, width = cells.shape
    values = []
    for grid in grids:
        rows = np.stack([reduce(cells[band], axis=0) for band in bands(height, grid)])
        values.append(np.stack([reduce(rows[:, band], axis=1) for band in bands(width, grid)], axis=1).ravel())
    return np.concatenate(values, dtype=np.float32)
