"""The precision-recall plot, and a gallery of the worst errors."""

import base64
import io
from typing import Any

import cv2
import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from vidtext.core.records.blocks import BLOCKS, Floats, Mask
from vidtext.core.records.frames import input_size
from vidtext.core.records.scoring import Scorer
from vidtext.datasets.examples import Example
from vidtext.evaluation.metrics import curve
from vidtext.evaluation.report import Scored

WORST_OF_EACH_KIND = 48
THUMBNAIL_SHORT_SIDE_PX = 288
OUTLINE_RGB = (255, 40, 160)


def curve_axes(size_inches: tuple[float, float]) -> tuple[Figure, Axes]:
    figure = Figure(figsize=size_inches, dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1))
    axes.grid(alpha=0.3)
    return figure, axes


def plot_curve(axes: Axes, scores: Floats, has_text: Mask, **style: Any) -> Line2D:
    _, precision, recall = curve(scores, has_text)
    return axes.plot([0, *recall], [precision[0], *precision], clip_on=False, **style)[0]


def as_png(figure: Figure) -> bytes:
    png = io.BytesIO()
    figure.savefig(png, format="png", metadata={"Software": None})
    return png.getvalue()


def precision_recall_png(scored: Scored, figures: dict[str, Any]) -> bytes:
    figure, axes = curve_axes((5.5, 4.5))
    plot_curve(axes, scored.scores, scored.has_text, color="0.2")
    for name, point, marker in ("in use", figures, "o"), ("best", figures["best"], "x"):
        if point and point["precision"] is not None and point["recall"] is not None:
            label = f"{name}: threshold {point['threshold']:.2f}, F {point['f_measure']:.3f}"
            axes.plot(point["recall"], point["precision"], marker, label=label, markersize=8, clip_on=False)
            axes.legend(loc="lower left")
    axes.set_ylim(top=1)
    axes.set_title(figures["model"]["name"], parse_math=False)
    return as_png(figure)


def gallery_html(scored: Scored, scorer: Scorer, threshold: float) -> str:
    wrong = np.flatnonzero((scored.scores >= threshold) != scored.has_text).tolist()
    worst_first = sorted(wrong, key=lambda n: -abs(scored.scores[n] - threshold))
    sections = []
    for title, has_text in ("Missed text", True), ("False alarms", False):
        errors = [n for n in worst_first if scored.examples[n].has_text == has_text]
        cards = [(scored.examples[n], scored.scores[n]) for n in errors[:WORST_OF_EACH_KIND]]
        sections.append((title, len(errors), [(e.path, score, thumbnail(e, scorer, threshold)) for e, score in cards]))
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__name__, "."), autoescape=True)
    return templates.get_template("gallery.html").render(model=scorer.model, threshold=threshold, sections=sections)


def thumbnail(example: Example, scorer: Scorer, threshold: float) -> str:
    """A JPEG in base 64, with the text blocks outlined, or else the block that came closest."""
    picture = example.picture()
    scores = scorer.score([picture])[0].blocks
    size = input_size(picture.size, THUMBNAIL_SHORT_SIDE_PX)
    pixels = picture.rgb(size).copy()
    for n in np.flatnonzero(scores >= min(threshold, float(scores.max()))):
        corner, opposite = (np.reshape(BLOCKS[n].box, (2, 2)) * np.subtract(size, 1)).round().astype(int).tolist()
        cv2.rectangle(pixels, corner, opposite, OUTLINE_RGB, 2)
    return base64.b64encode(
        cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
    ).decode()
