"""Trains the probe that tells a line's script from the recogniser's features.

    python -m pipelines.script_probe.train PHOTOS features.pickle

PHOTOS is a folder of JPEGs without text. The features are made once, and kept in the file that is named. It draws
with every installed font, of which fonts-noto-core and fonts-noto-cjk are needed. Run it again when RapidOCR's
recogniser, or the list of scripts, changes.
"""

import argparse
import pickle
from pathlib import Path
from random import Random

import cv2
import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn import functional

from pipelines.script_probe.lines import draw_line
from vidtext.reading.paddle import Paddle
from vidtext.reading.probe import WEIGHTS
from vidtext.reading.scripts import SCRIPTS

NAMES = [*(script.name for script in SCRIPTS), "none"]
SHARES = [20, 8, 6, 9, 6, 4, 4, 3, 4, 5, *[1.2] * 14, 8]
LINES, HELD_OUT, HIDDEN, EPOCHS, BATCH = 12_000, 1000, 128, 14, 64


def make_features(photos: list[np.ndarray]) -> list[tuple[np.ndarray, int]]:
    rng, paddle, made = Random(0), Paddle(), []
    for label in rng.choices(range(len(NAMES)), SHARES, k=LINES):
        pixels = draw_line(rng, NAMES[label], photos)
        made.append((paddle.read(pixels).features.astype(np.float16), label))
    return made


class Network(torch.nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.step, self.line = torch.nn.Linear(width, HIDDEN), torch.nn.Linear(2 * HIDDEN, len(NAMES))

    def forward(self, lines: list[torch.Tensor]) -> torch.Tensor:
        lengths = torch.tensor([len(line) for line in lines])
        steps = self.step(torch.cat(lines)).relu()
        pooled = torch.cat([torch.segment_reduce(steps, how, lengths=lengths) for how in ("mean", "max")], dim=1)
        return self.line(functional.dropout(pooled, 0.2, self.training))


def fit(made: list[tuple[np.ndarray, int]]) -> Network:
    torch.manual_seed(0)
    sample = torch.from_numpy(np.concatenate([features for features, *_ in made[:1000]])).float()
    mean, spread = sample.mean(0), sample.std(0) + 1e-3
    lines = [(torch.from_numpy(features).float() - mean) / spread for features, *_ in made]
    labels = torch.tensor([line[1] for line in made])
    network = Network(len(mean))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.2)
    batches = [b for _ in range(EPOCHS) for b in (HELD_OUT + torch.randperm(len(made) - HELD_OUT)).split(BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=len(batches))
    for batch in batches:
        functional.cross_entropy(network([lines[n] for n in batch]), labels[batch]).backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    with torch.no_grad():
        odds = network.eval()(lines[:HELD_OUT])
        right = (odds.argmax(1) == labels[:HELD_OUT]).float()
        print({name: round(float(right[labels[:HELD_OUT] == n].mean()), 2) for n, name in enumerate(NAMES)})
        print(f"scripts {right.mean():.3f}")
        network.step.weight /= spread
        network.step.bias -= network.step.weight @ mean
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("features", type=Path)
    given = parser.parse_args()
    if not given.features.exists():
        photos = [cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in sorted(given.photos.rglob("*.jpg"))]
        given.features.write_bytes(pickle.dumps(make_features(photos)))
    save_file(fit(pickle.loads(given.features.read_bytes())).state_dict(), WEIGHTS)
