"""A small network on the recogniser's own features, which tells a line's script and whether it is in italics."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from vidtext.core.records.blocks import Floats

WEIGHTS = Path(__file__).parent.parent / "weights" / "script-probe.safetensors"


class Opinion(NamedTuple):
    chances: Floats  # of each of `SCRIPTS`, and last of its being no writing
    is_italic: bool


class Probe:
    def __init__(self) -> None:
        self._weights = {name: values.astype(np.float32) for name, values in load_file(WEIGHTS).items()}

    def judge(self, features: Floats) -> Opinion:
        steps = np.maximum(self._layer("step", features), 0)
        odds = self._layer("line", np.concatenate([steps.mean(axis=0), steps.max(axis=0)]))
        chances = np.exp(odds[:-1] - odds[:-1].max())
        return Opinion(chances / chances.sum(), bool(odds[-1] > 0))

    def _layer(self, name: str, values: Floats) -> Floats:
        return values @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
