"""A training step of the papers' networks: their weighted cross-entropy, and MSP-Net's SGD or else AdamW."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from vidtext.core.records.frames import Pixels
from vidtext.networks.papers.classifier import Classifier
from vidtext.networks.papers.method import Settings
from vidtext.networks.weights import on_device
from vidtext.training.fitting import Recipe, Run, mixed_precision
from vidtext.training.optimizer import Optimizer, adamw
from vidtext.training.papers.labels import UNKNOWN, Labels

SGD_MOMENTUM, SGD_WEIGHT_DECAY = 0.9, 2e-4
SGD_STEPS_A_RATE = 50_000


def weighted_loss(logits: Tensor, labels: Tensor, class_weights: Sequence[float]) -> Tensor:
    """Of (N, B, classes) logits: summed over each picture's blocks, and averaged over the pictures."""
    weights = logits.new_tensor(class_weights)
    total = F.cross_entropy(logits.flatten(0, 1), labels.flatten(), weights, ignore_index=UNKNOWN, reduction="sum")
    return total / len(labels)


def stacked(samples: Sequence[tuple[Pixels, Labels]]) -> list[Tensor]:
    """The labels, and then the pictures, in as many stacks as their sizes call for."""
    pictures, labels = zip(*samples, strict=True)
    stacks = [list(alike) for _, alike in groupby(pictures, np.shape)]
    return [torch.from_numpy(np.stack(part)) for part in (labels, *stacks)]


class ClassifierRun(Run):
    checkpoint_every_s = 300  # one can take 1.6 GB
    collate = staticmethod(stacked)

    def __init__(self, network: Classifier[Any], settings: Settings, recipe: Recipe, device: torch.device) -> None:
        fields = msgspec.structs.asdict(settings)
        super().__init__(recipe, device, fields)
        self.network = on_device(network, device)
        self.networks = {"network": network}
        self._by_sgd = fields.get("optimizer") == "sgd"
        learned = [p for p in network.parameters() if p.requires_grad]
        self.optimizer = Optimizer(
            torch.optim.SGD(learned, momentum=SGD_MOMENTUM, weight_decay=SGD_WEIGHT_DECAY)
            if self._by_sgd
            else adamw(learned)
        )

    @property
    def learning_rate(self) -> float:
        if self._by_sgd:
            return self.recipe.learning_rate * 0.1 ** (self.step // SGD_STEPS_A_RATE)
        return super().learning_rate

    def learn(self, batch: list[Tensor]) -> Tensor:
        labels, *stacks = batch
        with mixed_precision(self.device):
            logits = self.network.logits(*stacks)
        error = weighted_loss(logits, labels, self.network.class_weights)
        self.network.zero_grad()
        error.backward()  # type: ignore[no-untyped-call]
        self.optimizer.step(self.learning_rate)
        self.step += 1
        return error.detach()
