"""Mends a model's mistakes on a few images, changes as little else as it can, and refuses a model that got worse.

A few dozen images say nothing of all the text that they lack. So the finder is never taught to find less: it is trained
only if it overlooks a box, with its old self as the teacher everywhere else. False alarms are left to the verifier's
head, which rehearses the real lines in its memory meanwhile.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from vidtext.core.lines import find_lines
from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import ArrayPicture, input_size
from vidtext.core.records.scoring import MAP_STRIDE, Line, Scorer
from vidtext.core.verifying import WRITING_WEIGHTS, log_odds, verified_lines
from vidtext.datasets.examples import Example
from vidtext.errors import DataError
from vidtext.networks.model_file import ModelFile, read_model
from vidtext.networks.verifier import Verifier
from vidtext.networks.weights import load_mspnet, part_of, with_weights
from vidtext.training.canvas import LEGIBLE_HEIGHT, Sample, corners
from vidtext.training.crops import view_of
from vidtext.training.fitting import fit
from vidtext.training.mining import Patch, mine_examples, mine_samples
from vidtext.training.parts import CALIBRATION_FRAMES, Lessons, features_of, scorer_of, with_part
from vidtext.training.samples import Samples
from vidtext.training.slim import FinderRun

log = logging.getLogger(__name__)

MOST_LOSS = 0.02  # of any share that is to be kept
MADE_FRAMES = 100  # to measure on, and as many to rehearse
TESTED_ONE_IN = 4  # of the remembered lines, which are then not rehearsed
VIEWS, HEAD_STEPS, HEAD_RATE = 2000, 1000, 2e-3
MARGIN = 1.0  # in log-odds: how far past the threshold a line is taken
EVERYWHERE = corners(-1e4, -1e4, 3e4, 3e4)


class Mistakes(NamedTuple):
    false_alarms: int  # images
    missed: int  # boxes, or images without any
    overlooked: int  # of those boxes, by the finder too


class Standing(NamedTuple):
    mistakes: Mistakes
    kept: dict[str, float]


def fine_tune(start: ModelFile, lessons: Lessons) -> ModelFile:
    model = start if start.info.has_verifier else with_shipped_verifier(start)
    # Only the made text in these frames is labelled: all else is for a model to say.
    grounds = [replace(example, has_text=None, text=(), overlaid=()) for example in lessons.examples]
    samples = Samples(grounds, lessons.fonts, model.info.short_side_px, lessons.recipe.seed)
    tested, rehearsed = ([samples[n] for n in range(first, 2 * MADE_FRAMES, 2)] for first in (0, 1))
    before = standing(model, lessons, tested)
    if not any(before.mistakes) and model is start:
        raise DataError("the model gets all these images right already: give it some that it gets wrong")

    if before.mistakes.overlooked:
        model = tune_finder(model, lessons)
    model = tune_verifier(model, lessons, rehearsed)
    judge(before, standing(model, lessons, tested))
    return model


def with_shipped_verifier(model: ModelFile) -> ModelFile:
    log.info("%s has no verifier, so it gets the shipped model's, and that model's thresholds", model.path)
    shipped = read_model().without_scout()
    weights = {name: array for name, array in shipped.weights.items() if part_of(name) != "finder"} | model.weights
    info = replace(
        shipped.info,
        name=model.info.name,
        short_side_px=model.info.short_side_px,
        sha256=f"{model.info.sha256}+{shipped.info.sha256}",
    )
    return replace(model, info=info, weights=weights, graphs=shipped.graphs | model.graphs)


def tune_finder(model: ModelFile, lessons: Lessons) -> ModelFile:
    examples = [replace(example, ignore=(EVERYWHERE,)) for example in lessons.examples]
    missed = mine_examples(scorer_of(model, lessons.device), examples).mistakes
    samples = Samples(examples, lessons.fonts, model.info.short_side_px, lessons.recipe.seed, missed)
    # A loaded network stays in evaluation mode: a user's few images would skew its batch statistics.
    run = FinderRun(load_mspnet(model), lessons.recipe, torch.device(lessons.device), load_mspnet(model))
    fit(run, samples, lessons.checkpoint("finder"))
    lessons.checkpoint("finder").unlink()  # or a second try, with more images, would find its work done
    return with_part(model, "finder", run.average, [samples[-1 - n].picture for n in range(CALIBRATION_FRAMES)])


def tune_verifier(model: ModelFile, lessons: Lessons, rehearsed: Sequence[Sample]) -> ModelFile:
    scorer, rng = scorer_of(model, lessons.device), Random(lessons.recipe.seed)
    own = [p for p in mine_examples(scorer, lessons.examples).patches if p.score >= model.info.candidate_threshold / 2]
    if not (taught := [patch for patch in own if patch.is_text is not None]):
        return model
    taught = rng.choices(taught, [patch.score + 0.2 for patch in taught], k=VIEWS)
    others = [patch for patch in own if patch.is_text is None] + [
        p for p in mine_samples(scorer, rehearsed) if p.is_text
    ]
    views, other_views = ([view_of(rng, patch, gently=True)[0] for patch in patches] for patches in (taught, others))

    verifier = with_weights(Verifier(), model, "verifier")
    remembered = verifier.memory.features
    kept = torch.cat(
        [remembered[torch.arange(len(remembered)) % TESTED_ONE_IN > 0], features_of(verifier, other_views)]
    )
    fit_head(verifier, taught, features_of(verifier, views), kept, model.info.threshold)
    return with_part(model, "verifier", verifier, views[:200] + other_views)


def fit_head(verifier: Verifier, taught: Sequence[Patch], features: Tensor, kept: Tensor, threshold: float) -> None:
    """Takes each taught line just past the threshold, while the answers for `kept` stay as they are."""
    first_scores = torch.tensor([patch.score for patch in taught])
    sides = torch.tensor([1.0 if patch.is_text else -1.0 for patch in taught])
    answers, optimizer = verifier.head(kept).detach(), torch.optim.Adam(verifier.head.parameters())
    for step in range(HEAD_STEPS):
        optimizer.param_groups[0]["lr"] = HEAD_RATE * min(step / 50, 1 - step / HEAD_STEPS)
        shortfall = F.relu(MARGIN - sides * lead(verifier.head(features), first_scores, threshold))
        optimizer.zero_grad()
        (shortfall.mean() + F.smooth_l1_loss(verifier.head(kept), answers)).backward()  # type: ignore[no-untyped-call]
        optimizer.step()


def lead(logits: Tensor, first_scores: Tensor, threshold: float) -> Tensor:
    """Of revised scores over the threshold, in log-odds."""
    return WRITING_WEIGHTS[0] * first_scores.logit(1e-4) + WRITING_WEIGHTS[1] * logits[:, 0] - log_odds(threshold)


def standing(model: ModelFile, lessons: Lessons, made: Sequence[Sample]) -> Standing:
    scorer, verifier = scorer_of(model, lessons.device), with_weights(Verifier(), model, "verifier")
    memory, tested = verifier.memory, slice(None, None, TESTED_ONE_IN)
    passes = lead(verifier.head(memory.features), memory.first_scores, model.info.threshold)[tested] >= 0
    kept = {
        "real text that passes the verifier": float(passes[memory.is_text[tested]].float().mean()),
        "real look-alikes that fail it": float((~passes[~memory.is_text[tested]]).float().mean()),
        "made text that is found": float(np.divide(*np.sum([made_found(scorer, sample) for sample in made], axis=0))),
    }
    return Standing(Mistakes(*np.sum([mistakes(scorer, e) for e in lessons.examples], axis=0).tolist()), kept)


def made_found(scorer: Scorer, sample: Sample) -> tuple[float, float]:
    """Of its text, and in all, with each line counted by its length."""
    [scores], found = scorer.score([picture := ArrayPicture(sample.picture)]), np.zeros(sample.text.shape, bool)
    for line in verified_lines(scorer, picture, scores):
        found[line.box.scaled(1 / MAP_STRIDE, 1 / MAP_STRIDE).slices] |= line.score >= scorer.model.threshold
    lengths = sample.text * (sample.height > 0) / np.maximum(sample.height, LEGIBLE_HEIGHT) ** 2
    return float(lengths[found].sum()), float(lengths.sum())


def mistakes(scorer: Scorer, example: Example) -> Mistakes:
    [scores] = scorer.score([picture := example.picture()])
    scale = np.divide(input_size(picture.size, scorer.model.short_side_px), picture.luma().shape[::-1])
    boxes, ignored = ([box_of(polygon * scale) for polygon in polygons] for polygons in (example.text, example.ignore))
    found = [line for line in verified_lines(scorer, picture, scores) if line.score >= scorer.model.threshold]

    def uncovered(lines: Sequence[Line]) -> int:
        return sum(all(box.overlap(line.box) < 0.3 for line in lines) for box in boxes)

    is_false = example.has_text is False and any(all(box.overlap(line.box) < 0.3 for box in ignored) for line in found)
    missed = uncovered(found) if boxes else bool(example.has_text and not found)
    return Mistakes(is_false, missed, uncovered(found + find_lines(scores, scorer.model.candidate_threshold)))


def box_of(polygon: Floats) -> Box:
    return Box(*polygon.min(axis=0), *polygon.max(axis=0)).grown(0.5, 0.5)


def judge(before: Standing, after: Standing) -> None:
    was, now = before.mistakes, after.mistakes
    log.info("your images with a false alarm: %d before, %d after", was.false_alarms, now.false_alarms)
    log.info("your text that is missed: %d before, %d after", was.missed, now.missed)
    for name, share in before.kept.items():
        log.info("%s: %.1f%% before, %.1f%% after", name, 100 * share, 100 * after.kept[name])
    faults = [
        f"the share of {name} fell" for name, share in before.kept.items() if after.kept[name] < share - MOST_LOSS
    ]
    if now.false_alarms > was.false_alarms or now.missed > was.missed:
        faults.append("it makes new mistakes on your images")
    elif now[:2] == was[:2] != (0, 0):
        faults.append("it mends none of the mistakes")
    if faults:
        raise DataError(
            f"no model is written, since {' and '.join(faults)}. Check that no image that is labelled text-free has "
            "text, and give more images of each mistake"
        )
