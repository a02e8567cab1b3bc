"""The training loop and its checkpoint, for every network."""

import json
import logging
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import cv2
import safetensors
import safetensors.torch
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset, default_collate

from vidtext.errors import UsageError
from vidtext.files import write_atomically
from vidtext.training.optimizer import Optimizer

log = logging.getLogger(__name__)

REPORT_EVERY_S = 20
WARM_UP = 0.03  # of the run


@dataclass(frozen=True)
class Recipe:
    """The run ends after `steps` or `minutes`, whichever comes first. The rate reaches zero there."""

    arch: str
    steps: int
    minutes: float | None
    batch_size: int
    learning_rate: float
    seed: int
    replay: int = 0
    teacher_share: float = 0


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return bool(torch.cpu._is_avx512_bf16_supported())


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


class Run(ABC):
    """Everything that changes during training, so all that a checkpoint must hold."""

    checkpoint_every_s = 60
    collate = staticmethod(default_collate)
    networks: dict[str, nn.Module]
    optimizer: Optimizer

    def __init__(self, recipe: Recipe, device: torch.device, settings: dict[str, Any] | None = None) -> None:
        self.recipe, self.device = recipe, device
        self.step, self.elapsed_s = 0, 0.0
        self._settings = json.loads(json.dumps(asdict(recipe) | (settings or {})))  # as a checkpoint gives them back

    @property
    def progress(self) -> float:
        by_time = self.elapsed_s / 60 / self.recipe.minutes if self.recipe.minutes else 0
        return max(self.step / self.recipe.steps, by_time)

    @property
    def learning_rate(self) -> float:
        return self.recipe.learning_rate * min(0.01 + self.progress / WARM_UP, 1 - self.progress)

    @abstractmethod
    def learn(self, batch: list[torch.Tensor]) -> torch.Tensor:
        """Take one step, count it, and give its loss."""

    def save(self, path: Path) -> None:
        parts = {name: network.state_dict() for name, network in self.networks.items()}
        parts |= self.optimizer.states()
        tensors = {f"{part}/{name}": t.contiguous() for part, state in parts.items() for name, t in state.items()}
        position = {"recipe": self._settings, "step": self.step, "elapsed_s": self.elapsed_s}
        write_atomically(path, safetensors.torch.save(tensors, {"run": json.dumps(position)}))

    def resume(self, path: Path) -> None:
        parts: dict[str, dict[str, torch.Tensor]] = {}
        with safetensors.safe_open(path, "pt") as checkpoint:
            position = json.loads(checkpoint.metadata()["run"])
            for key in checkpoint.keys():  # noqa: SIM118
                part, name = key.split("/")
                parts.setdefault(part, {})[name] = checkpoint.get_tensor(key)
        if position["recipe"] != self._settings:
            raise UsageError(f"{path} is from a run with other settings, {position['recipe']}: use those, or delete it")
        for name, network in self.networks.items():
            network.load_state_dict(parts.pop(name))
        self.optimizer.load(parts)
        self.step, self.elapsed_s = position["step"], position["elapsed_s"]


def one_thread(_worker: int) -> None:
    cv2.setNumThreads(0)


def batches(samples: Dataset[Any], run: Run) -> Iterator[list[torch.Tensor]]:
    size, on_gpu = run.recipe.batch_size, run.device.type == "cuda"
    workers = max(1, (os.cpu_count() or 1) - 1) if on_gpu else 0
    numbers = range(run.step * size, run.recipe.steps * size)
    loader = DataLoader(
        samples,
        size,
        sampler=numbers,
        num_workers=workers,
        collate_fn=run.collate,
        pin_memory=on_gpu,
        worker_init_fn=one_thread,
    )
    return iter(loader)


def fit(run: Run, samples: Dataset[Any], checkpoint: Path) -> None:
    """Train to the end of the recipe, from the checkpoint if there is one."""
    if checkpoint.exists():
        run.resume(checkpoint)
        log.info("resuming at step %d", run.step)
    if run.progress >= 1:
        return
    torch.backends.cudnn.benchmark = True
    errors: list[torch.Tensor] = []
    saved_s = reported_s = run.elapsed_s
    started = time.monotonic() - run.elapsed_s
    for batch in batches(samples, run):
        errors.append(run.learn([part.to(run.device, non_blocking=True) for part in batch]))
        run.elapsed_s = time.monotonic() - started
        done = run.progress >= 1
        if done or run.elapsed_s - reported_s > REPORT_EVERY_S:
            rate = len(errors) * run.recipe.batch_size / (run.elapsed_s - reported_s)
            mean_error = torch.stack(errors).mean()
            log.info("step %d, %.0f%%: loss %.3f, %.1f frames/s", run.step, 100 * run.progress, mean_error, rate)
            errors, reported_s = [], run.elapsed_s
        if done or run.elapsed_s - saved_s > run.checkpoint_every_s:
            run.save(checkpoint)
            saved_s = run.elapsed_s
        if done:
            return
