"""The CUDA worker: PyTorch, in half precision and in batches. On the CPU it is the float reference."""

from collections.abc import Sequence
from itertools import groupby

import torch

from vidtext.core.frames import Picture, Size, input_size
from vidtext.core.scoring import Scores
from vidtext.networks.mspnet import Scoring
from vidtext.networks.weights import load_network, on_device
from vidtext.scorers.model_file import ModelFile


class TorchScorer:
    def __init__(self, model: ModelFile, device: str) -> None:
        self.model, self.device = model.info, device
        self._on_gpu = device != "cpu"
        self.batch_size = 16 if self._on_gpu else 1
        dtype = torch.float16 if self._on_gpu else torch.float32
        self._network = Scoring(on_device(load_network(model), torch.device(device))).to(dtype).eval()

    def score(self, pictures: Sequence[Picture]) -> list[Scores]:
        scores = []
        for size, group in groupby(pictures, lambda picture: input_size(picture.size, self.model.short_side_px)):
            alike = list(group)
            for first in range(0, len(alike), self.batch_size):
                scores += self._score_batch(alike[first : first + self.batch_size], size)
        return scores

    @torch.inference_mode()
    def _score_batch(self, pictures: Sequence[Picture], size: Size) -> list[Scores]:
        # cuDNN plans anew for each batch size, so only powers of two are used. The spare rows are dropped.
        rows = 1 << (len(pictures) - 1).bit_length()
        batch = torch.empty((rows, size[1], size[0], 3), dtype=torch.uint8, pin_memory=self._on_gpu)
        for row, picture in zip(batch.numpy(), pictures, strict=False):
            row[:] = picture.rgb(size)
        outputs = self._network(batch.to(self.device, non_blocking=True))
        return [Scores(*fields) for fields in zip(*(o[: len(pictures)].cpu().numpy() for o in outputs), strict=True)]
