"""A training step of each of a model's networks. It also keeps the running average, which is what gets saved."""

import copy
from abc import abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vidtext.networks.mspnet import Logits
from vidtext.networks.weights import on_device
from vidtext.training.fitting import Recipe, Run, mixed_precision
from vidtext.training.loss import loss
from vidtext.training.optimizer import SlimOptimizer
from vidtext.training.replay import Replay

AVERAGED_STEPS = 500


class AveragedRun(Run):
    def __init__(
        self, network: nn.Module, recipe: Recipe, device: torch.device, teacher: nn.Module | None = None
    ) -> None:
        super().__init__(recipe, device)
        self.network = on_device(network, device)
        self.average = copy.deepcopy(self.network).eval()
        self.networks = {"network": self.network, "average": self.average}
        self.optimizer = SlimOptimizer(self.network)
        self._teacher = on_device(teacher, device) if teacher else None
        self._replay = Replay(recipe.replay)  # too large for a checkpoint, and soon refilled

    @abstractmethod
    def loss_on(self, batch: list[Tensor]) -> Tensor: ...

    def learn(self, batch: list[Tensor]) -> Tensor:
        torch.manual_seed(self.recipe.seed * 2**32 + self.step)
        error = self.loss_on(batch)
        self.network.zero_grad()
        error.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5)
        self.optimizer.step(self.learning_rate)
        self.step += 1
        if self.step % 4 == 1 or self.progress >= 1:
            self._update_average(share=max(4 / AVERAGED_STEPS, min(1, 40 / self.step)))
        return error.detach()

    def _update_average(self, share: float) -> None:
        averaged, current = (
            [t for t in n.state_dict().values() if t.is_floating_point()] for n in (self.average, self.network)
        )
        torch._foreach_lerp_(averaged, current, share)


class FinderRun(AveragedRun):
    def loss_on(self, batch: list[Tensor]) -> Tensor:
        with mixed_precision(self.device):
            with torch.no_grad():
                taught = [output for output in self._teacher(batch[0]) if output is not None] if self._teacher else []
                parts = self._replay.extend([*batch, *taught])
            logits = self.network(parts[0])
        taught_logits = Logits(*parts[len(batch) :]) if taught else None
        return loss(logits, parts[1 : len(batch)], taught_logits, self.recipe.teacher_share)


class VerifierRun(AveragedRun):
    def loss_on(self, batch: list[Tensor]) -> Tensor:
        crops, targets, weights = batch
        with mixed_precision(self.device):
            logits = self.network(crops).float()
        return F.binary_cross_entropy_with_logits(logits, targets, weights)


class LettersRun(AveragedRun):
    def loss_on(self, batch: list[Tensor]) -> Tensor:
        crops, letters = batch
        with mixed_precision(self.device):
            logits = self.network(crops).float()
        # Dots and accents have few pixels, and a reader needs them all.
        alone = letters * (1 - 2.5 * F.avg_pool2d(letters, 7, 1, 3)).clamp(min=0)
        return 4 * F.binary_cross_entropy_with_logits(logits, letters, 1 + 4 * alone)
