"""Trains the comparer: `python -m pipelines.comparer.train MANIFEST OUT.onnx`. It takes 15 minutes on one core.

The manifest's text-free images are the backgrounds. The pairs are kept beside OUT, and used again.
"""

import sys
from pathlib import Path
from random import Random

import cv2
import numpy as np
import torch
from torch.nn import functional as F

from pipelines.comparer.lettering import Typeface
from pipelines.comparer.network import Comparer
from pipelines.comparer.pairs import UNSURE, pair
from vidtext.datasets import read_examples
from vidtext.training.fonts import Fonts
from vidtext.training.optimizer import Optimizer, as_matrix

PAIRS, HELD_OUT, TYPEFACES, PHOTOS = 150_000, 3000, 900, 1500
STEPS, BATCH, LEARNING_RATE = 12_000, 96, 0.008


def make_pairs(manifest: Path, kept: Path) -> None:
    rng, fonts = Random(0), Fonts()
    faces = [Typeface(fonts, rng) for _ in range(TYPEFACES)]
    plain = [example for example in read_examples(manifest) if example.has_text is False]
    photos = [example.read() for example in rng.sample(plain, min(PHOTOS, len(plain)))]
    pixels, truths = zip(*(pair(rng, faces, photos) for _ in range(PAIRS)), strict=True)
    np.savez(kept, pixels=pixels, truths=truths)


def varied(pixels: torch.Tensor, truths: torch.Tensor, rng: Random) -> tuple[torch.Tensor, torch.Tensor]:
    colours, half = rng.sample(range(3), 3) if rng.random() < 0.3 else [0, 1, 2], len(pixels) // 2
    order = [*colours, *(3 + c for c in colours)]
    pixels = torch.cat([pixels[:half, order], pixels[half:, order[3:] + order[:3]]]).float()
    truths = torch.cat([truths[:half], truths[half:, [1, 0, 2]]])
    pixels = 255 - pixels if rng.random() < 0.15 else pixels
    pixels = pixels * torch.empty(len(pixels), 1, 1, 1).uniform_(0.75, 1)
    return (pixels.flip(3), truths.flip(2)) if rng.random() < 0.3 else (pixels, truths)


def train(pixels: torch.Tensor, truths: torch.Tensor) -> Comparer:
    torch.manual_seed(0)
    network, rng = Comparer().to(memory_format=torch.channels_last), Random(0)
    matrices = {layer[0].weight: as_matrix(layer[0].weight) for layer in network.layers[:-1]}
    optimizer = Optimizer(
        torch.optim.AdamW([p for p in network.parameters() if p not in matrices], weight_decay=0, fused=True),
        torch.optim.Muon(list(matrices.values()), weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
    )
    for step in range(1, STEPS + 1):
        chosen = torch.randint(HELD_OUT, len(pixels), (BATCH,))
        batch, wanted = varied(pixels[chosen], truths[chosen], rng)
        with torch.autocast("cpu", torch.bfloat16):
            logits = network.train()(batch.contiguous(memory_format=torch.channels_last))[:, :, 0]
        weights = (wanted != UNSURE) * torch.tensor([1, 1, 3])[:, None]
        loss = F.binary_cross_entropy_with_logits(logits.float(), wanted.clamp(0).float(), weights)
        network.zero_grad()
        loss.backward()
        for kernel, matrix in matrices.items():
            matrix.grad = as_matrix(kernel.grad)
        optimizer.step(LEARNING_RATE * min(step / 200, 1, 1.4 * (1 - step / STEPS)))
        if step % 1000 == 0:
            print(step, *errors(network, pixels[:HELD_OUT], truths[:HELD_OUT]), flush=True)
    return network.eval()


def errors(network: Comparer, pixels: torch.Tensor, truths: torch.Tensor) -> list[str]:
    with torch.no_grad():
        said = torch.cat([network.eval()(part.float())[:, :, 0] > 0 for part in pixels.split(100)])
    names = {(1, 1): "ink missed", (1, 0): "ink imagined", (2, 1): "change imagined", (2, 0): "change missed"}
    return [f"{name} {(said[:, n] != bool(t))[truths[:, n] == t].float().mean():.4f}" for (n, t), name in names.items()]


if __name__ == "__main__":
    manifest, out = map(Path, sys.argv[1:])
    cv2.setNumThreads(1)
    if not (kept := out.with_suffix(".npz")).exists():
        make_pairs(manifest, kept)
    pixels, truths = map(torch.from_numpy, np.load(kept).values())
    shape = {"input_names": ["pairs"], "dynamic_axes": {"pairs": {3: "width"}}}
    torch.onnx.export(train(pixels, truths), (pixels[:1].float(),), out, dynamo=False, **shape)
