"""`vidtext train` from end to end: read, split, fit, validate, quantise, write."""

import logging
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
import torch

from vidtext.core.records.scoring import ModelInfo, Scorer
from vidtext.datasets.examples import Example
from vidtext.errors import DataError, UsageError
from vidtext.evaluation.metrics import best_metrics, metrics_at
from vidtext.evaluation.report import score_examples
from vidtext.extras import needs_extra
from vidtext.files import check_output, write_atomically
from vidtext.networks.backbones import BACKBONES
from vidtext.networks.export import onnx_file
from vidtext.networks.model_file import PAPER_ARCHS, ModelFile, Part, pack
from vidtext.networks.weights import load_mspnet, weights_of
from vidtext.scorers.cuda import TorchScorer
from vidtext.scorers.devices import needs_cpu
from vidtext.training.fine_tuning import fine_tune
from vidtext.training.fitting import Recipe
from vidtext.training.fonts import Fonts
from vidtext.training.parts import TRAINERS, Lessons, scorer_of

log = logging.getLogger(__name__)

SHORT_SIDE_PX = 360
HELD_OUT_ONE_IN = 16
LEAST_TO_TUNE_ON = 20  # validation images of each class
CANDIDATE_THRESHOLD = 0.3
TIME_SHARES: dict[Part, int] = {"finder": 6, "verifier": 3, "letters": 1}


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
    settings: Sequence[str] = ()  # each NAME=VALUE
    fine_tunes: bool = False
    parts: Sequence[str] = ()  # by default, all

    @property
    def checkpoint(self) -> Path:
        return self.out.with_suffix(".checkpoint")


def train(job: Job) -> None:
    if job.out.suffix not in (".safetensors", ".onnx"):
        raise UsageError(f"{job.out}: a model's name ends in .safetensors or .onnx")
    if job.recipe.arch not in (archs := (*BACKBONES, *PAPER_ARCHS)):
        raise UsageError(f"--arch is one of {', '.join(archs)}, not {job.recipe.arch!r}")
    check_output(job.out, [model.path for model in (job.start, job.teacher) if model])
    torch.manual_seed(job.recipe.seed)
    data, threshold = train_paper(job) if job.recipe.arch in PAPER_ARCHS else train_slim(job)
    write_atomically(job.out, data)
    log.info("wrote %s, with a threshold of %g", job.out, threshold)


def train_slim(job: Job) -> tuple[bytes, float]:
    """The file of a slim model or a teacher, and its threshold."""
    if job.recipe.arch == "teacher" and job.out.suffix == ".onnx":
        raise UsageError(f"{job.out}: a teacher has no int8 graph, so its name ends in .safetensors")
    model = job.start or ModelFile(job.out, ModelInfo("", "", SHORT_SIDE_PX, 0.5), job.recipe.arch, {})
    if job.start:
        load_mspnet(job.start)  # it says why a model cannot be trained
    lessons = Lessons(job.examples, Fonts(job.fonts), job.recipe, job.device, job.out, job.teacher)
    if job.fine_tunes:
        model = fine_tune(with_threshold(model, job.threshold or model.info.threshold), lessons)
    else:
        learned, held_out = split(job, lambda example: bool(job.teacher or example.text) or example.has_text is False)
        parts = parts_to_train(job)
        for part, share in parts.items():
            log.info("training the %s", part)
            recipe = replace(
                job.recipe, minutes=job.recipe.minutes and job.recipe.minutes * share / sum(parts.values())
            )
            model = TRAINERS[part](model, replace(lessons, examples=learned, recipe=recipe))
        model = with_threshold(model, model.info.threshold)
        model = with_threshold(model, validate(scorer_of(model, job.device), held_out, job.threshold))
    model = replace(model, info=replace(model.info, name=job.out.stem))
    return onnx_file(model) if job.out.suffix == ".onnx" else pack(model), model.info.threshold


def parts_to_train(job: Job) -> dict[Part, int]:
    """In order, with their shares of the time."""
    known = {"finder": 1} if job.recipe.arch == "teacher" else TIME_SHARES
    if unknown := set(job.parts) - set(known):
        raise UsageError(f"--part is one of {', '.join(known)}, not {min(unknown)!r}")
    if job.parts and "finder" not in job.parts and not job.start:
        raise UsageError("a model needs a finder: add --part finder, or name one with --start")
    return {part: share for part, share in TIME_SHARES.items() if part in (job.parts or known)}


def with_threshold(model: ModelFile, threshold: float) -> ModelFile:
    candidate_threshold = CANDIDATE_THRESHOLD if model.info.has_verifier else threshold
    return replace(model, info=replace(model.info, threshold=threshold, candidate_threshold=candidate_threshold))


def train_paper(job: Job) -> tuple[bytes, float]:
    """The file of one of the papers' methods, and its threshold."""
    with needs_extra("papers"):
        from vidtext.training.papers.methods import build_method, train_method

    if job.out.suffix == ".onnx":
        raise UsageError(f"{job.out}: a model of {job.recipe.arch} has no int8 graph, so its name ends in .safetensors")
    method = build_method(job.recipe.arch, job.settings)
    learned, held_out = split(job, lambda example: example.has_text is not None)
    train_method(method, learned, job.recipe, torch.device(job.device), job.checkpoint)

    info = ModelInfo(job.out.stem, "", method.settings.short_side_px, 0.5)
    model = ModelFile(job.out, info, job.recipe.arch, weights_of(method), {}, msgspec.to_builtins(method.settings))
    threshold = validate(TorchScorer(model, "cpu" if needs_cpu(model) else job.device), held_out, job.threshold)
    return pack(with_threshold(model, threshold)), threshold


def split(job: Job, usable: Callable[[Example], bool]) -> tuple[list[Example], list[Example]]:
    """Holds images out by name, so that adding data never moves one across."""
    learned, held_out = [], []
    for example in job.examples:
        if (
            example.has_text is not None
            and zlib.crc32(example.path.stem.encode(errors="replace")) % HELD_OUT_ONE_IN == 0
        ):
            held_out.append(example)
        elif usable(example):
            learned.append(example)
    if unused := len(job.examples) - len(learned) - len(held_out):
        log.info("%d images lack boxes or a label, and are of use only to a slim network with --teacher", unused)
    if not learned:
        raise DataError("no image to train on: each needs boxes or a text-free label, unless there is a --teacher")
    log.info("training on %d images on %s, with %d held out", len(learned), job.device, len(held_out))
    return learned, held_out


def validate(scorer: Scorer, held_out: Sequence[Example], wanted: float | None) -> float:
    """Report on the held-out images, and give the wanted threshold, or else the best if there are enough of them."""
    has_text = np.array([example.has_text for example in held_out], bool)
    if min(has_text.sum(), (~has_text).sum()) < LEAST_TO_TUNE_ON:
        return wanted or scorer.model.threshold
    torch.backends.cudnn.benchmark = False  # each image has its own size
    scores = score_examples(scorer, held_out).scores
    tuned = min(0.99, max(0.01, round(best_metrics(scores, has_text).threshold, 2)))
    log.info("held-out images: %s", metrics_at(scores, has_text, tuned))
    return wanted or tuned
