"""Recent frames with their targets, to learn from again: the teacher costs far more than the slim network does."""

import torch
from torch import Tensor

KEPT_BATCHES = 1000  # about 0.9 MB a frame


class Replay:
    def __init__(self, times: int) -> None:
        self._times = times
        self._kept: list[Tensor] = []
        self._seen = 0

    def extend(self, batch: list[Tensor]) -> list[Tensor]:
        """The batch, followed by `times` as many frames drawn from the kept ones."""
        if not self._times:
            return batch
        size = len(batch[0])
        capacity = KEPT_BATCHES * size
        self._kept = self._kept or [part.new_empty(capacity, *part.shape[1:]) for part in batch]
        for kept, part in zip(self._kept, batch, strict=True):
            kept[self._seen % capacity :][:size] = part
        self._seen += size
        drawn = torch.randint(min(self._seen, capacity), (self._times * size,), device=batch[0].device)
        return [torch.cat([part, kept[drawn]]) for kept, part in zip(self._kept, batch, strict=True)]
