"""A small network on the recogniser's own features, which tells a line's script."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from vidtext.core.records.blocks import Floats

WEIGHTS = Path(__file__).parent.parent / "weights" / "script-probe.safetensors"


class Probe:
    def __init__(self) -> None:
        self._weights = {name: values.astype(np.float32) for name, values in load_file(WEIGHTS).items()}

    def judge(self, features: Floats) -> Floats:
        """The chance of each of `SCRIPTS`, and last of its being no writing."""
        steps = np.maximum(self._layer("step", features), 0)
        odds = self._layer("line", np.concatenate([steps.mean(axis=0), steps.max(axis=0)]))
        chances = np.exp(odds - odds.max())
        return np.asarray(chances / chances.sum())

    def _layer(self, name: str, values: Floats) -> Floats:
        return values @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
