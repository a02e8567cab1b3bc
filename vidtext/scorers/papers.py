"""Scores with one of the papers' methods, on the PyTorch worker."""

from collections.abc import Sequence

from vidtext.core.records.frames import Picture
from vidtext.core.records.scoring import Scores
from vidtext.errors import UsageError
from vidtext.networks.model_file import ModelFile
from vidtext.networks.papers import METHODS
from vidtext.networks.papers.coder import Coder
from vidtext.scorers.cuda import TorchScorer
from vidtext.scorers.devices import choose_device


class PaperScorer(TorchScorer):
    def score(self, pictures: Sequence[Picture]) -> list[Scores]:
        """Without second looks, which neither paper takes."""
        return self.first_looks(pictures)


def scoring_device(model: ModelFile, wanted: str) -> str:
    """Where a method that starts from OpenCV's features has no choice, the CPU."""
    return "cpu" if issubclass(METHODS[model.arch], Coder) else wanted


def open_paper_scorer(model: ModelFile, device: str) -> PaperScorer:
    if device != "auto" and scoring_device(model, device) != device:
        raise UsageError(f"{model.path}: {model.arch} scores on the CPU only, not on {device!r}")
    return PaperScorer(model, choose_device(scoring_device(model, device)))
