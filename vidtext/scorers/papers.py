"""Scores with one of the papers' methods, on the PyTorch worker."""

from collections.abc import Sequence

from vidtext.core.records.frames import Picture
from vidtext.core.records.scoring import Scores
from vidtext.scorers.cuda import TorchScorer


class PaperScorer(TorchScorer):
    def score(self, pictures: Sequence[Picture]) -> list[Scores]:
        """Without second looks, which neither paper takes."""
        return self.first_looks(pictures)
