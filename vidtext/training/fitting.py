"""The training loop and its checkpoint."""

import copy
import json
import logging
import os
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import safetensors
import safetensors.torch
import torch
from torch.utils.data import DataLoader

from vidtext.errors import UsageError
from vidtext.files import write_atomically
from vidtext.networks.mspnet import Logits, MSPNet
from vidtext.networks.weights import on_device
from vidtext.training.loss import loss
from vidtext.training.optimizer import Optimizer
from vidtext.training.replay import Replay
from vidtext.training.samples import Samples

log = logging.getLogger(__name__)

CHECKPOINT_EVERY_S = 60
REPORT_EVERY_S = 20
WARM_UP = 0.03  # of the run
AVERAGED_STEPS = 500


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
    return device.type == "cuda" or bool(torch.cpu._is_avx512_bf16_supported())


class Run:
    """Everything that changes during training, so all that a checkpoint must hold."""

    def __init__(self, network: MSPNet, recipe: Recipe, device: torch.device) -> None:
        self.recipe, self.device = recipe, device
        self.network = on_device(network, device)
        self.average = copy.deepcopy(self.network).eval()
        self.optimizer = Optimizer(self.network)
        self.step, self.elapsed_s = 0, 0.0
        self._replay = Replay(recipe.replay)  # too large for a checkpoint, and soon refilled

    @property
    def progress(self) -> float:
        by_time = self.elapsed_s / 60 / self.recipe.minutes if self.recipe.minutes else 0
        return max(self.step / self.recipe.steps, by_time)

    def learn(self, batch: list[torch.Tensor], teacher: MSPNet | None) -> torch.Tensor:
        batch = [part.to(self.device, non_blocking=True) for part in batch]
        torch.manual_seed(self.recipe.seed * 2**32 + self.step)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=has_bfloat16(self.device)):
            with torch.no_grad():
                parts = self._replay.extend([*batch, *(teacher(batch[0]) if teacher else ())])
            logits = self.network(parts[0])
        error = loss(
            logits, parts[1 : len(batch)], Logits(*parts[len(batch) :]) if teacher else None, self.recipe.teacher_share
        )
        self.network.zero_grad()
        error.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5)
        self.optimizer.step(self.recipe.learning_rate * min(0.01 + self.progress / WARM_UP, 1 - self.progress))
        self.step += 1
        if self.step % 4 == 1 or self.progress >= 1:
            self._update_average(share=max(4 / AVERAGED_STEPS, min(1, 40 / self.step)))
        return error.detach()

    def _update_average(self, share: float) -> None:
        averaged, current = (
            [t for t in n.state_dict().values() if t.is_floating_point()] for n in (self.average, self.network)
        )
        torch._foreach_lerp_(averaged, current, share)

    def save(self, path: Path) -> None:
        parts = {"network": self.network.state_dict(), "average": self.average.state_dict()}
        parts |= self.optimizer.states()
        tensors = {f"{part}/{name}": t.contiguous() for part, state in parts.items() for name, t in state.items()}
        position = {"recipe": asdict(self.recipe), "step": self.step, "elapsed_s": self.elapsed_s}
        write_atomically(path, safetensors.torch.save(tensors, {"run": json.dumps(position)}))

    def resume(self, path: Path) -> None:
        parts: dict[str, dict[str, torch.Tensor]] = {}
        with safetensors.safe_open(path, "pt") as checkpoint:
            position = json.loads(checkpoint.metadata()["run"])
            for key in checkpoint.keys():  # noqa: SIM118
                part, name = key.split("/")
                parts.setdefault(part, {})[name] = checkpoint.get_tensor(key)
        if position["recipe"] != asdict(self.recipe):
            raise UsageError(f"{path} is from a run with other settings, {position['recipe']}: use those, or delete it")
        self.network.load_state_dict(parts.pop("network"))
        self.average.load_state_dict(parts.pop("average"))
        self.optimizer.load(parts)
        self.step, self.elapsed_s = position["step"], position["elapsed_s"]


def one_thread(_worker: int) -> None:
    cv2.setNumThreads(0)


def batches(samples: Samples, run: Run) -> Iterator[list[torch.Tensor]]:
    size, on_gpu = run.recipe.batch_size, run.device.type == "cuda"
    workers = max(1, (os.cpu_count() or 1) - 1) if on_gpu else 0
    numbers = range(run.step * size, run.recipe.steps * size)
    return iter(
        DataLoader(samples, size, sampler=numbers, num_workers=workers, pin_memory=on_gpu, worker_init_fn=one_thread)
    )


def fit(run: Run, samples: Samples, teacher: MSPNet | None, checkpoint: Path) -> None:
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
        errors.append(run.learn(batch, teacher))
        run.elapsed_s = time.monotonic() - started
        done = run.progress >= 1
        if done or run.elapsed_s - reported_s > REPORT_EVERY_S:
            rate = len(errors) * run.recipe.batch_size / (run.elapsed_s - reported_s)
            mean_error = torch.stack(errors).mean()
            log.info("step %d, %.0f%%: loss %.3f, %.0f frames/s", run.step, 100 * run.progress, mean_error, rate)
            errors, reported_s = [], run.elapsed_s
        if done or run.elapsed_s - saved_s > CHECKPOINT_EVERY_S:
            run.save(checkpoint)
            saved_s = run.elapsed_s
        if done:
            return
