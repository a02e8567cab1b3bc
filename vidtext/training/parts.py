"""Trains one of a model's networks at a time. The verifier comes after the finder, since it learns from its lines."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import cast

import numpy as np
import torch
from torch import nn

from vidtext.core.records.frames import Pixels
from vidtext.core.records.scoring import Scorer
from vidtext.datasets.examples import Example
from vidtext.networks.export import graph_of, round_kernels
from vidtext.networks.letters import Letters
from vidtext.networks.model_file import ModelFile, Part, pack
from vidtext.networks.mspnet import MSPNet
from vidtext.networks.verifier import REMEMBERED_LINES, Verifier
from vidtext.networks.weights import load_mspnet, load_parts, part_of, weights_of
from vidtext.scorers.cpu import OpenVinoScorer
from vidtext.scorers.cuda import TorchScorer
from vidtext.training.crops import LetterCrops, VerifierCrops, view_of
from vidtext.training.fitting import Recipe, fit
from vidtext.training.fonts import Fonts
from vidtext.training.mining import mine_examples, mine_samples
from vidtext.training.samples import Samples
from vidtext.training.slim import FinderRun, LettersRun, VerifierRun

log = logging.getLogger(__name__)

CROPS_A_FRAME = {"verifier": 16, "letters": 4}  # in a batch
MOST_FRAMES_MINED = 12_000
CALIBRATION_FRAMES, CALIBRATION_CROPS = 64, 512


@dataclass(frozen=True)
class Lessons:
    """What all parts are trained with. `recipe` is the finder's."""

    examples: Sequence[Example]
    fonts: Fonts
    recipe: Recipe
    device: str
    out: Path
    teacher: ModelFile | None = None

    def checkpoint(self, part: Part) -> Path:
        return self.out.with_suffix(f".{part}.checkpoint")

    def recipe_of(self, part: Part) -> Recipe:
        return replace(self.recipe, batch_size=self.recipe.batch_size * CROPS_A_FRAME[part], replay=0)


def train_finder(model: ModelFile, lessons: Lessons) -> ModelFile:
    network, mistakes = MSPNet(model.arch), []
    if model.weights:
        network.load_state_dict(load_mspnet(model).state_dict(), strict=False)  # an older one lacks an output
        mistakes = mine_examples(scorer_of(model, lessons.device), lessons.examples).mistakes
        log.info("the model makes %d mistakes on these images", len(mistakes))
    elif not lessons.checkpoint("finder").exists():
        network.backbone.load_pretrained()
    samples = Samples(lessons.examples, lessons.fonts, model.info.short_side_px, lessons.recipe.seed, mistakes)
    teacher = load_mspnet(lessons.teacher) if lessons.teacher else None
    run = FinderRun(network, lessons.recipe, torch.device(lessons.device), teacher)
    fit(run, samples, lessons.checkpoint("finder"))
    return with_part(model, "finder", run.average, [samples[-1 - n].picture for n in range(CALIBRATION_FRAMES)])


def train_verifier(model: ModelFile, lessons: Lessons) -> ModelFile:
    recipe, parts, scorer = lessons.recipe_of("verifier"), load_parts(model), scorer_of(model, lessons.device)
    if not (network := parts.get("verifier")):
        (network := Verifier()).load_state_dict(beginning_of(parts["finder"], network), strict=False)
    samples = Samples(lessons.examples, lessons.fonts, model.info.short_side_px, recipe.seed)
    frames = (samples[-1 - n] for n in range(min(MOST_FRAMES_MINED, recipe.steps * lessons.recipe.batch_size)))
    mined = mine_examples(scorer, lessons.examples).patches, mine_samples(scorer, frames)
    groups = [[patch for patch in group if patch.is_text is not None] for group in mined]
    if not any(groups):
        log.warning("the finder gives no lines yet, so no verifier is trained: it needs more steps")
        return model
    crops, run = VerifierCrops(groups, recipe.seed), VerifierRun(network.train(), recipe, torch.device(lessons.device))
    fit(run, crops, lessons.checkpoint("verifier"))
    verifier = cast(Verifier, run.average.cpu())
    has_both = len({patch.is_text for patch in groups[0]}) == 2
    remember(verifier, VerifierCrops(groups[:1], recipe.seed) if has_both else crops)
    return with_part(model, "verifier", verifier, [crops[-1 - n][0] for n in range(CALIBRATION_CROPS)])


def remember(verifier: Verifier, crops: VerifierCrops) -> None:
    rng, patches = Random(0), [crops.patch(n) for n in range(REMEMBERED_LINES)]
    features = features_of(verifier, [view_of(rng, patch, gently=True)[0] for patch in patches])
    verifier.memory.keep(features, [patch.score for patch in patches], [bool(patch.is_text) for patch in patches])


@torch.no_grad()
def features_of(verifier: Verifier, crops: Sequence[Pixels]) -> torch.Tensor:
    return torch.cat([verifier.features(batch) for batch in torch.split(torch.from_numpy(np.stack(crops)), 64)])


def beginning_of(finder: nn.Module, verifier: nn.Module) -> dict[str, torch.Tensor]:
    return {
        name: t
        for name, t in finder.state_dict().items()
        if name.startswith("backbone.") and name in verifier.state_dict()
    }


def train_letters(model: ModelFile, lessons: Lessons) -> ModelFile:
    recipe, network = lessons.recipe_of("letters"), load_parts(model).get("letters") or Letters()
    crops = LetterCrops(lessons.examples, lessons.fonts, recipe.seed)
    run = LettersRun(network.train(), recipe, torch.device(lessons.device))
    fit(run, crops, lessons.checkpoint("letters"))
    return with_part(model, "letters", run.average, [crops[-1 - n][0] for n in range(CALIBRATION_FRAMES)])


TRAINERS = {"finder": train_finder, "verifier": train_verifier, "letters": train_letters}


def with_part(model: ModelFile, part: Part, network: nn.Module, pictures: Sequence[Pixels]) -> ModelFile:
    """`pictures` set the ranges of its int8 graph. A teacher gets none."""
    round_kernels(network)
    model = model.without_scout()
    kept = {name: array for name, array in model.weights.items() if part_of(name) != part}
    info = replace(model.info, **({} if part == "finder" else {f"has_{part}": True}))  # type: ignore[arg-type]
    model = replace(model, info=info, weights=kept | weights_of(network, part))
    if model.arch != "teacher":
        model = replace(model, graphs=model.graphs | {part: graph_of(load_parts(model)[part], pictures)})
    return replace(model, info=replace(info, sha256=hashlib.sha256(pack(model)).hexdigest()))


def scorer_of(model: ModelFile, device: str) -> Scorer:
    return OpenVinoScorer(model) if device == "cpu" and model.graphs else TorchScorer(model, device)
