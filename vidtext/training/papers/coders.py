"""Trains the methods that end in an SVM: first whatever codes a picture, and then the SVM on the codes."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch

from vidtext.core.records.frames import Pixels
from vidtext.datasets.examples import Example
from vidtext.errors import DataError
from vidtext.networks.papers.boosted import BoostedLLC
from vidtext.networks.papers.cnn_coding import CNNCoding
from vidtext.networks.papers.coder import Coder
from vidtext.networks.papers.descriptors import hog_descriptors, region_descriptors
from vidtext.networks.papers.llc import LLC
from vidtext.networks.papers.regions import region_patches
from vidtext.training.fitting import Recipe, fit, mixed_precision
from vidtext.training.papers.descent import ClassifierRun
from vidtext.training.papers.estimators import FOLDS, fit_stumps, fit_svm, k_means
from vidtext.training.papers.patches import PatchSamples, as_scored, labelled_patches

log = logging.getLogger(__name__)

CNN_PATCHES_AN_IMAGE = 32
BOOSTING_IMAGES, BOOSTING_PATCHES_AN_IMAGE = 1200, 8
CODEBOOK_IMAGES, CODEBOOK_PARTS_AN_IMAGE = 600, 150


def train_coder(
    coder: Coder[Any], examples: Sequence[Example], recipe: Recipe, device: torch.device, checkpoint: Path
) -> None:
    rng = Random(recipe.seed)
    for_svm = some(examples, coder.settings.svm_images, rng)
    has_text = np.array([example.has_text for example in for_svm], bool)
    if min(has_text.sum(), (~has_text).sum()) < FOLDS:
        raise DataError(f"{recipe.arch} needs at least {FOLDS} images with text and {FOLDS} without")
    if isinstance(coder, CNNCoding):
        train_region_cnn(coder, examples, recipe, device, checkpoint)
    if isinstance(coder, BoostedLLC):
        train_filter(coder, examples, recipe.seed)
    if isinstance(coder, LLC):
        train_codebook(coder, examples, recipe.seed)
    log.info("coding %d images for the SVM", len(for_svm))
    with torch.no_grad():
        vectors = [coder.vector(as_scored(example, coder.settings.short_side_px)[0]) for example in for_svm]
    fit_svm(coder.svm, torch.stack(vectors).numpy(), has_text)


def some(examples: Sequence[Example], most: int, rng: Random) -> list[Example]:
    """At random, and from the two classes in turn."""
    shuffled = rng.sample(examples, len(examples))
    classes = [[example for example in shuffled if example.has_text is label] for label in (True, False)]
    return list(islice(filter(None, chain(*zip_longest(*classes))), most))


def train_region_cnn(
    coder: CNNCoding, examples: Sequence[Example], recipe: Recipe, device: torch.device, checkpoint: Path
) -> None:
    """The rounds share the recipe's steps and minutes. Each has its own checkpoint, so a resumed run mines the same."""
    settings, rng = coder.settings, Random(recipe.seed)
    text, background = labelled_patches(examples, settings.short_side_px, CNN_PATCHES_AN_IMAGE, rng)
    log.info("%d text and %d background regions", len(text), len(background))
    classes = 1 + k_means(hog_descriptors(text), settings.clusters, "clusters", recipe.seed)[1]
    rounds = 1 + settings.mining_rounds
    a_round = replace(recipe, steps=max(1, recipe.steps // rounds), minutes=recipe.minutes and recipe.minutes / rounds)
    text_free, hard = [example for example in examples if not example.has_text], background[:0]
    for number in range(rounds):
        if number:
            mined = (false_alarms(coder, example, device) for example in some(text_free, settings.mining_images, rng))
            hard = np.concatenate([hard, *mined])
            log.info("round %d of hard background: %d regions so far", number, len(hard))
        samples = PatchSamples(text, classes, [background, hard], f"{recipe.seed}/{number}")
        run = ClassifierRun(coder.cnn, settings, a_round, device)
        fit(run, samples, checkpoint.with_suffix(f".{number}{checkpoint.suffix}"))


def false_alarms(coder: CNNCoding, text_free: Example, device: torch.device) -> Pixels:
    """The regions that the CNN finds most like text."""
    patches = region_patches(as_scored(text_free, coder.settings.short_side_px)[0])
    with torch.no_grad(), mixed_precision(device):
        background = coder.probabilities(patches)[:, 0].numpy()
    return patches[background.argsort()[:CNN_PATCHES_AN_IMAGE]]


def train_filter(coder: BoostedLLC, examples: Sequence[Example], seed: int) -> None:
    rng = Random(seed)
    chosen = some([e for e in examples if e.text or not e.has_text], BOOSTING_IMAGES, rng)
    text, background = labelled_patches(chosen, coder.settings.short_side_px, BOOSTING_PATCHES_AN_IMAGE, rng)
    log.info("boosting on %d text and %d background regions", len(text), len(background))
    is_text = np.arange(len(text) + len(background)) < len(text)
    fit_stumps(coder.stumps, region_descriptors(np.concatenate([text, background])), is_text, seed)


def train_codebook(coder: LLC, examples: Sequence[Example], seed: int) -> None:
    parts = []
    for example in some(examples, CODEBOOK_IMAGES, Random(seed)):
        descriptors = coder.unit_descriptors(as_scored(example, coder.settings.short_side_px)[0])
        parts.append(descriptors[torch.randperm(len(descriptors))[:CODEBOOK_PARTS_AN_IMAGE]])
    centres, _ = k_means(torch.cat(parts).numpy(), coder.settings.codewords, "codewords", seed)
    coder.codebook.copy_(torch.from_numpy(centres))
