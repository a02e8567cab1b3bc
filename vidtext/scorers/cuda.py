"""The CUDA worker: PyTorch, in half precision and in batches. On the CPU it is the float reference."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch

from vidtext.core.frames import Pixels
from vidtext.core.scoring import Scores
from vidtext.networks.mspnet import Scoring
from vidtext.networks.weights import load_network, on_device
from vidtext.scorers.model_file import ModelFile
from vidtext.scorers.network import NetworkScorer


class TorchScorer(NetworkScorer):
    def __init__(self, model: ModelFile, device: str) -> None:
        self.model, self.device = model.info, device
        self._on_gpu = device != "cpu"
        self.batch_size = 16 if self._on_gpu else 1
        dtype = torch.float16 if self._on_gpu else torch.float32
        self._network = Scoring(on_device(load_network(model), torch.device(device))).to(dtype).eval()

    def run(self, pictures: Sequence[Pixels]) -> list[Scores]:
        scores = []
        for _, group in groupby(pictures, lambda pixels: pixels.shape):
            alike = list(group)
            for first in range(0, len(alike), self.batch_size):
                scores += self._run_batch(alike[first : first + self.batch_size])
        return scores

    @torch.inference_mode()
    def _run_batch(self, pictures: Sequence[Pixels]) -> list[Scores]:
        # cuDNN plans anew for each batch size, so only powers of two are used. The spare rows are dropped.
        rows = 1 << (len(pictures) - 1).bit_length()
        batch = torch.empty((rows, *pictures[0].shape), dtype=torch.uint8, pin_memory=self._on_gpu)
        np.stack(pictures, out=batch.numpy()[: len(pictures)])
        outputs = self._network(batch.to(self.device, non_blocking=True))
        return [Scores(*fields) for fields in zip(*(o[: len(pictures)].cpu().numpy() for o in outputs), strict=True)]
