"""Optimisers whose state goes into a checkpoint as plain tensors."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from vidtext.networks.backbones import Teacher

WEIGHT_DECAY = 0.05


class Optimizer:
    def __init__(self, *parts: torch.optim.Optimizer) -> None:
        self.parts = list(parts)

    def step(self, learning_rate: float) -> None:
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = learning_rate
            part.step()

    def states(self) -> dict[str, dict[str, Tensor]]:
        return {
            f"{k}.{n}": state for k, part in enumerate(self.parts) for n, state in part.state_dict()["state"].items()
        }

    def load(self, states: dict[str, dict[str, Tensor]]) -> None:
        for k, part in enumerate(self.parts):
            parameters = [p for group in part.param_groups for p in group["params"]]
            # The fused optimiser needs each state laid out in memory as its parameter is.
            state = {
                n: {name: torch.empty_like(p).copy_(t) if t.ndim else t for name, t in states[f"{k}.{n}"].items()}
                for n, p in enumerate(parameters)
            }
            part.load_state_dict({**part.state_dict(), "state": state})


def adamw(parameters: Sequence[Tensor]) -> torch.optim.Optimizer:
    groups = [
        {"params": [p for p in parameters if (p.ndim > 1) == decayed], "weight_decay": WEIGHT_DECAY * decayed}
        for decayed in (True, False)
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)


def as_matrix(kernel: Tensor) -> Tensor:
    """A view of a channels-last kernel, because Muon takes only matrices."""
    return kernel.detach().permute(0, 2, 3, 1).view(len(kernel), -1)


class SlimOptimizer(Optimizer):
    """Muon for the hidden kernels, where it needs far fewer frames than AdamW, and AdamW for all else and a teacher."""

    def __init__(self, network: nn.Module) -> None:
        is_teacher = any(isinstance(module, Teacher) for module in network.modules())
        hidden = [m.weight for m in network.modules() if isinstance(m, nn.Conv2d) and m.bias is None and not is_teacher]
        self._matrices = {kernel: as_matrix(kernel) for kernel in hidden}
        super().__init__(adamw([p for p in network.parameters() if p not in self._matrices]))
        if matrices := list(self._matrices.values()):
            self.parts.append(torch.optim.Muon(matrices, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"))

    def step(self, learning_rate: float) -> None:
        for kernel, matrix in self._matrices.items():
            assert kernel.grad is not None
            matrix.grad = as_matrix(kernel.grad)
        super().step(learning_rate)
