"""A training step of the slim network or its teacher, which also keeps the running average that is saved."""

import copy

import torch

from vidtext.networks.mspnet import Logits, MSPNet
from vidtext.networks.weights import on_device
from vidtext.training.fitting import Recipe, Run, mixed_precision
from vidtext.training.loss import loss
from vidtext.training.optimizer import SlimOptimizer
from vidtext.training.replay import Replay

AVERAGED_STEPS = 500


class SlimRun(Run):
    def __init__(self, network: MSPNet, recipe: Recipe, device: torch.device, teacher: MSPNet | None = None) -> None:
        super().__init__(recipe, device)
        self.network = on_device(network, device)
        self.average = copy.deepcopy(self.network).eval()
        self.networks = {"network": self.network, "average": self.average}
        self.optimizer = SlimOptimizer(self.network)
        self._teacher = on_device(teacher, device) if teacher else None
        self._replay = Replay(recipe.replay)  # too large for a checkpoint, and soon refilled

    def learn(self, batch: list[torch.Tensor]) -> torch.Tensor:
        teacher = self._teacher
        torch.manual_seed(self.recipe.seed * 2**32 + self.step)
        with mixed_precision(self.device):
            with torch.no_grad():
                parts = self._replay.extend([*batch, *(teacher(batch[0])[:3] if teacher else ())])
            logits = self.network(parts[0])
        error = loss(
            logits, parts[1 : len(batch)], Logits(*parts[len(batch) :]) if teacher else None, self.recipe.teacher_share
        )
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
