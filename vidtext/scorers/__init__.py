"""The workers that score pictures."""

from pathlib import Path

from vidtext.core.records.scoring import Scorer
from vidtext.extras import needs_extra
from vidtext.networks.model_file import PAPER_ARCHS, ModelFile, read_model
from vidtext.scorers.devices import choose_device


def open_scorer(model: str | Path | None = None, device: str = "auto") -> Scorer:
    """Load a model, by default the shipped one, on `auto`, `cpu` or `cuda[:N]`. A scorer can be pickled."""
    return scorer_of(read_model(model), device)


def scorer_of(file: ModelFile, device: str) -> Scorer:
    if file.arch in PAPER_ARCHS:
        with needs_extra("papers"):
            import vidtext.networks.papers  # noqa: F401
            from vidtext.scorers.cuda import TorchScorer
        return TorchScorer(file, choose_device(device, file))
    if (device := choose_device(device, file)) == "cpu":
        from vidtext.scorers.cpu import OpenVinoScorer

        return OpenVinoScorer(file)
    from vidtext.scorers.cuda import TorchScorer

    return TorchScorer(file, device)
