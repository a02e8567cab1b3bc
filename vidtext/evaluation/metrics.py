"""The papers' protocol: precision, recall and F on the text class."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidtext.core.records.blocks import Floats, Mask


@dataclass(frozen=True)
class Metrics:
    """A share of nothing, such as the recall on a set without text, is None."""

    threshold: float
    precision: float | None
    recall: float | None
    f_measure: float | None
    text_right: float | None
    non_text_right: float | None


def share(part: np.integer | int, whole: np.integer | int) -> float | None:
    return round(float(part / whole), 4) if whole else None


def metrics_at(scores: Floats, has_text: Mask, threshold: float) -> Metrics:
    called = scores >= threshold
    hits = (called & has_text).sum()
    recall = share(hits, has_text.sum())
    f_measure = share(2 * hits, called.sum() + has_text.sum()) if has_text.any() else None
    non_text_right = share((~called & ~has_text).sum(), (~has_text).sum())
    return Metrics(threshold, share(hits, called.sum()), recall, f_measure, recall, non_text_right)


def curve(scores: Floats, has_text: Mask) -> tuple[NDArray[np.float64], ...]:
    """Thresholds from high to low, each midway to the next score, with their precision and recall."""
    levels, level = np.unique(-scores.astype(float), return_inverse=True)
    called, hits = np.bincount(level).cumsum(), np.bincount(level, has_text).cumsum()
    thresholds = -(levels + np.append(levels[1:], 0)) / 2
    return thresholds, hits / called, hits / max(1, int(has_text.sum()))


def best_metrics(scores: Floats, has_text: Mask) -> Metrics:
    thresholds, precision, recall = curve(scores, has_text)
    f_measure = 2 * precision * recall / np.maximum(precision + recall, 1e-9)
    return metrics_at(scores, has_text, float(thresholds[f_measure.argmax()]))
