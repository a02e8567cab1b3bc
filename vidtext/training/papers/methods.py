"""Trains any of the papers' methods."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import torch

from vidtext.datasets.examples import Example
from vidtext.errors import DataError, UsageError
from vidtext.networks.papers import METHODS
from vidtext.networks.papers.classifier import Classifier
from vidtext.networks.papers.coder import Coder
from vidtext.networks.papers.llc import DenseLLC
from vidtext.networks.papers.method import Method
from vidtext.networks.papers.mspnet import PaperMSPNet
from vidtext.training.fitting import Recipe, fit
from vidtext.training.papers.coders import train_coder
from vidtext.training.papers.descent import ClassifierRun
from vidtext.training.papers.views import Views


def build_method(arch: str, assignments: Sequence[str]) -> Method[Any]:
    """Untrained, with settings such as `clusters=500` or `stages=4,5`."""
    kind = METHODS[arch].settings_type()
    defaults, given = msgspec.structs.asdict(kind()), dict[str, Any]()
    for name, _, value in (assignment.partition("=") for assignment in assignments):
        if name not in defaults:
            raise UsageError(f"{arch} has no setting {name!r}; it has {', '.join(defaults)}")
        listed = isinstance(defaults[name], tuple)
        given[name] = (
            [int(word) if word.strip().isdecimal() else word for word in value.split(",")] if listed else value
        )
    try:
        return METHODS[arch](msgspec.convert(given, kind, strict=False))
    except msgspec.ValidationError as error:
        raise UsageError(f"--set: {error}".replace("`$.", "`")) from error


def train_method(
    method: Method[Any], examples: Sequence[Example], recipe: Recipe, device: torch.device, checkpoint: Path
) -> None:
    by_blocks = isinstance(method, PaperMSPNet)
    needs_boxes = by_blocks or (isinstance(method, Coder) and not isinstance(method, DenseLLC))
    if needs_boxes and not any(example.text for example in examples):
        raise DataError(f"{recipe.arch} learns from boxes around the text, and no training image has any")
    if len({example.has_text for example in examples}) < 2:
        raise DataError(f"{recipe.arch} needs training images both with and without text")
    if isinstance(method, Coder):
        train_coder(method, examples, recipe, device, checkpoint)
    elif isinstance(method, Classifier):
        if not checkpoint.exists():
            method.load_pretrained()
        usable = [example for example in examples if example.text or not (by_blocks and example.has_text)]
        run = ClassifierRun(method, method.settings, recipe, device)
        fit(run, Views(usable, method, by_blocks, recipe.seed), checkpoint)
