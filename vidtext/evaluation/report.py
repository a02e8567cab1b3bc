"""Scores labelled images, and gives the figures that the papers report."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidtext.core.records.blocks import Floats, Mask
from vidtext.core.records.scoring import Scorer
from vidtext.core.verifying import still_score
from vidtext.datasets.examples import Example
from vidtext.evaluation.metrics import best_metrics, metrics_at

FORMAT = "vidtext-eval/1"


@dataclass(frozen=True)
class Scored:
    examples: Sequence[Example]
    scores: Floats
    seconds_per_image: float
    cpu_seconds_per_image: float

    @property
    def has_text(self) -> Mask:
        return np.array([example.has_text for example in self.examples], bool)


def clocks_s() -> NDArray[np.float64]:
    """The wall clock, and the CPU time of all the process's threads."""
    return np.array([time.perf_counter(), time.process_time()])


def score_examples(scorer: Scorer, examples: Iterable[Example]) -> Scored:
    """The times are medians for scaling and scoring. Reading the file is left out."""
    seen, scores, times_s = [], [], []
    for example in examples:
        picture = example.picture()
        started = clocks_s()
        scores.append(still_score(scorer, picture))
        times_s.append(clocks_s() - started)
        seen.append(example)
    return Scored(seen, np.array(scores, np.float32), *np.median(times_s, axis=0).tolist())


def report(scored: Scored, scorer: Scorer, threshold: float) -> dict[str, Any]:
    scores, has_text = scored.scores, scored.has_text
    sources = np.array([example.source for example in scored.examples])
    both_classes = has_text.any() and not has_text.all()

    def figures(chosen: Mask) -> dict[str, Any]:
        counts = {"text_images": int(has_text[chosen].sum()), "non_text_images": int((~has_text[chosen]).sum())}
        return counts | asdict(metrics_at(scores[chosen], has_text[chosen], threshold))

    return {
        "format": FORMAT,
        "model": {"name": scorer.model.name, "sha256": scorer.model.sha256},
        "device": scorer.device,
        **figures(np.ones_like(has_text)),
        "best": asdict(best_metrics(scores, has_text)) if both_classes else None,
        "seconds_per_image": round(scored.seconds_per_image, 6),
        "cpu_seconds_per_image": round(scored.cpu_seconds_per_image, 6),
        "sources": {str(source): figures(sources == source) for source in np.unique(sources) if source},
        "images": [
            {"image": str(example.path), "has_text": example.has_text, "score": round(float(score), 4)}
            for example, score in zip(scored.examples, scores, strict=True)
        ],
    }
