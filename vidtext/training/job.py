"""`vidtext train` from end to end: read, split, fit, validate, quantise, write."""

import logging
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from vidtext.core.scoring import ModelInfo
from vidtext.datasets.examples import Example
from vidtext.errors import DataError, UsageError
from vidtext.evaluation.metrics import best_metrics, metrics_at
from vidtext.evaluation.report import score_examples
from vidtext.files import check_output, write_atomically
from vidtext.networks.backbones import BACKBONES
from vidtext.networks.mspnet import MSPNet
from vidtext.networks.weights import load_network, on_device, weights_of
from vidtext.scorers.cuda import TorchScorer
from vidtext.scorers.model_file import ModelFile, describe, pack
from vidtext.training.fitting import Recipe, Run, fit
from vidtext.training.fonts import Fonts
from vidtext.training.samples import Samples

log = logging.getLogger(__name__)

SHORT_SIDE_PX = 360
HELD_OUT_ONE_IN = 16
LEAST_TO_TUNE_ON = 20  # validation images of each class
CALIBRATION_FRAMES = 64


@dataclass(frozen=True)
class Job:
    examples: Sequence[Example]
    out: Path
    recipe: Recipe
    fonts: Sequence[Path]
    device: str
    start: ModelFile | None = None
    teacher: ModelFile | None = None
    threshold: float | None = None


def train(job: Job) -> None:
    if job.out.suffix not in (".safetensors", ".onnx"):
        raise UsageError(f"{job.out}: a model's name ends in .safetensors or .onnx")
    if job.recipe.arch not in BACKBONES:
        raise UsageError(f"--arch is one of {', '.join(BACKBONES)}, not {job.recipe.arch!r}")
    check_output(job.out, [model.path for model in (job.start, job.teacher) if model])
    short_side_px = job.start.info.short_side_px if job.start else SHORT_SIDE_PX
    learned, held_out = split(job.examples, taught=job.teacher is not None)
    samples = Samples(learned, Fonts(job.fonts), short_side_px, job.recipe.seed)
    log.info("training on %d images on %s, with %d held out", len(learned), job.device, len(held_out))

    checkpoint = job.out.with_suffix(".checkpoint")
    torch.manual_seed(job.recipe.seed)
    # A loaded network stays in evaluation mode: a user's few images would skew its batch statistics.
    network = load_network(job.start) if job.start else MSPNet(job.recipe.arch)
    if not job.start and not checkpoint.exists():
        network.backbone.load_pretrained()
    run = Run(network, job.recipe, torch.device(job.device))
    teacher = on_device(load_network(job.teacher), run.device) if job.teacher else None
    fit(run, samples, teacher, checkpoint)

    info = ModelInfo(job.out.stem, "", short_side_px, job.threshold or (job.start.info.threshold if job.start else 0.5))
    model = ModelFile(job.out, info, job.recipe.arch, weights_of(run.average), b"")
    tuned = validate(model, held_out, job.device)
    metadata = describe(info.name, model.arch, short_side_px, job.threshold or tuned)
    graph = b""
    if model.arch != "teacher" or job.out.suffix == ".onnx":
        from vidtext.networks.export import int8_graph

        graph = int8_graph(load_network(model), [samples[-1 - n].picture for n in range(CALIBRATION_FRAMES)], metadata)
    write_atomically(job.out, graph if job.out.suffix == ".onnx" else pack(model.weights, graph, metadata))
    log.info("wrote %s, with a threshold of %g", job.out, job.threshold or tuned)


def split(examples: Sequence[Example], taught: bool) -> tuple[list[Example], list[Example]]:
    """Holds images out by name, so that adding data never moves one across."""
    learned, held_out = [], []
    for example in examples:
        if (
            example.has_text is not None
            and zlib.crc32(example.path.stem.encode(errors="replace")) % HELD_OUT_ONE_IN == 0
        ):
            held_out.append(example)
        elif taught or example.text or example.has_text is False:
            learned.append(example)
    if unused := len(examples) - len(learned) - len(held_out):
        log.info("%d images have neither boxes nor a text-free label, and are of use only with --teacher", unused)
    if not learned:
        raise DataError("no image to train on: each needs boxes or a text-free label, unless there is a --teacher")
    return learned, held_out


def validate(model: ModelFile, held_out: Sequence[Example], device: str) -> float:
    """Report on the held-out images, and give the best threshold if there are enough of them to choose one."""
    has_text = np.array([example.has_text for example in held_out], bool)
    if min(has_text.sum(), (~has_text).sum()) < LEAST_TO_TUNE_ON:
        return model.info.threshold
    torch.backends.cudnn.benchmark = False  # each image has its own size
    scores = score_examples(TorchScorer(model, device), held_out).scores
    tuned = min(0.99, max(0.01, round(best_metrics(scores, has_text).threshold, 2)))
    log.info("held-out images: %s", metrics_at(scores, has_text, tuned))
    return tuned
