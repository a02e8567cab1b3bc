"""Gives a model a scout: `python pipelines/model/scout.py MODEL OUT MANIFEST...`. It takes half an hour of one core.

The model itself is the teacher, so the images need no labels. The lessons, 10 GB, are kept beside OUT, and used again.
"""

import sys
from dataclasses import replace
from pathlib import Path
from random import Random

import cv2
import numpy as np
import torch
from torch.nn import functional as F

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import CELL_PX, ArrayPicture, Pixels, input_size
from vidtext.core.records.scoring import Scorer
from vidtext.core.verifying import verified_lines
from vidtext.cores import on_all_cores
from vidtext.datasets import read_examples
from vidtext.datasets.examples import Example
from vidtext.networks.export import graph_of, round_kernels
from vidtext.networks.model_file import pack, read_model
from vidtext.networks.scout import Scout
from vidtext.scorers import open_scorer
from vidtext.training.fonts import Fonts
from vidtext.training.optimizer import SlimOptimizer
from vidtext.training.samples import Samples, photo

FRAMES, CALIBRATION_FRAMES = 14_000, 64
STEPS, BATCH, LEARNING_RATE = 20_000, 8, 0.006
LINE_CELLS = 100  # a line weighs as much as this many cells of ground, whatever its size


def lesson(scorer: Scorer, pixels: Pixels) -> tuple[Pixels, Floats]:
    """With each cell's answer, which is the final score of its line, and its weight."""
    picture = ArrayPicture(pixels)
    [scores] = scorer.score([picture])
    ink = cv2.resize(scores.text_map, scores.line_height.shape[::-1], interpolation=cv2.INTER_AREA)
    answers, weights = np.zeros_like(ink), (ink < 0.05).astype(np.float32)
    for line in verified_lines(scorer, picture, scores):
        area = line.box.scaled(1 / CELL_PX, 1 / CELL_PX).slices
        core = ink[area] >= 0.6 * ink[area].max()
        answers[area][core] = line.score
        weights[area][core] = max(1, line.score * LINE_CELLS / core.sum())
    return pixels, np.stack([answers, weights])


def make_lessons(model: Path, examples: list[Example], kept: Path) -> None:
    """Every other frame has made text on it."""
    scorer = open_scorer(model, "cpu")
    short_side_px = scorer.model.short_side_px
    samples, size = Samples(examples, Fonts(), short_side_px, seed=0), input_size((16, 9), short_side_px)

    def make(number: int) -> tuple[Pixels, Floats]:
        rng = Random(number)
        frame = samples[number] if number % 2 else photo(rng, rng.choice(examples), size, short_side_px)
        return lesson(scorer, frame.picture)

    pixels, truths = zip(*on_all_cores(make, range(FRAMES)), strict=True)
    np.savez(kept, pixels=pixels, truths=truths)


def varied(pixels: torch.Tensor, truths: torch.Tensor, rng: Random) -> tuple[torch.Tensor, torch.Tensor]:
    """Cells are shifted against the network's coarser grid, too."""
    row, column = rng.randrange(2), rng.randrange(2)
    pixels = pixels[:, row * CELL_PX :, column * CELL_PX :][
        :, : pixels.shape[1] - CELL_PX, : pixels.shape[2] - 2 * CELL_PX
    ]
    truths = truths[..., row:, column:][..., : pixels.shape[1] // CELL_PX, : pixels.shape[2] // CELL_PX]
    pixels = 255 - pixels if rng.random() < 0.1 else pixels
    return (pixels.flip(2), truths.flip(3)) if rng.random() < 0.3 else (pixels.contiguous(), truths)


def train(pixels: torch.Tensor, truths: torch.Tensor) -> Scout:
    torch.manual_seed(0)
    network, rng = Scout().to(memory_format=torch.channels_last), Random(0)
    optimizer, mean_loss = SlimOptimizer(network), 0.0
    for step in range(1, STEPS + 1):
        chosen = torch.randint(len(pixels), (BATCH,))
        batch, wanted = varied(pixels[chosen], truths[chosen], rng)
        loss = F.binary_cross_entropy_with_logits(network(batch), *wanted.unbind(1))
        network.zero_grad()
        loss.backward()
        optimizer.step(LEARNING_RATE * min(step / 100, 1, 1.4 * (1 - step / STEPS)))
        mean_loss += (loss.item() - mean_loss) / min(step, 500)
        if step % 1000 == 0:
            print(step, f"{mean_loss:.4f}", flush=True)
    return network.eval()


if __name__ == "__main__":
    start, out, *manifests = map(Path, sys.argv[1:])
    if not (kept := out.with_suffix(".npz")).exists():
        make_lessons(start, [example for manifest in manifests for example in read_examples(manifest)], kept)
    pixels, truths = map(torch.from_numpy, np.load(kept).values())
    round_kernels(scout := train(pixels, truths))
    model, graph = read_model(start), graph_of(scout, list(pixels[:CALIBRATION_FRAMES].numpy()))
    out.write_bytes(pack(replace(model, graphs=model.graphs | {"scout": graph})))
