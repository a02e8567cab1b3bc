"""Several reports of `vidtext eval` on the same images, side by side."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vidtext.errors import DataError
from vidtext.evaluation.pictures import as_png, curve_axes, plot_curve
from vidtext.evaluation.report import FORMAT

Report = dict[str, Any]

COLUMNS = "Method", "Precision", "Recall", "F", "F, own threshold", "ICDAR2003 called text", "Non-text right", "CPU ms"


def read_reports(paths: Sequence[Path]) -> list[Report]:
    """From the best F down."""
    reports = [read_report(path) for path in paths]
    if len({tuple(Path(image["image"]).name for image in report["images"]) for report in reports}) > 1:
        raise DataError("the reports are not all of the same images")
    return sorted(reports, key=lambda report: -report["best"]["f_measure"])


def read_report(path: Path) -> Report:
    try:
        report: Report = json.loads(path.read_bytes())
        if report["format"] != FORMAT or not report["best"]:
            raise ValueError
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from error
    except (KeyError, TypeError, ValueError) as error:
        raise DataError(f"{path}: not a report of vidtext eval on images with and without text") from error
    return report


def markdown_table(reports: Sequence[Report]) -> str:
    """The first three figures are at the best threshold, and the next three at the model's own."""
    rows: list[Sequence[str]] = [COLUMNS, ("---",) * len(COLUMNS)]
    for report in reports:
        shares = [report["best"][name] for name in ("precision", "recall", "f_measure")]
        shares += [
            report["f_measure"],
            report["sources"].get("icdar2003", {}).get("text_right"),
            report["non_text_right"],
        ]
        cells = ["-" if share is None else f"{share:.3f}" for share in shares]
        cpu_s = report.get("cpu_seconds_per_image")
        rows.append((report["model"]["name"], *cells, "-" if cpu_s is None else f"{1000 * cpu_s:.0f}"))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def curves_png(reports: Sequence[Report]) -> bytes:
    """A dot marks each curve's best F."""
    figure, axes = curve_axes((7, 5))
    for report in reports:
        scores, has_text = (np.array([image[key] for image in report["images"]]) for key in ("score", "has_text"))
        best = report["best"]
        line = plot_curve(axes, scores, has_text, label=f"{report['model']['name']}, F {best['f_measure']:.3f}")
        axes.plot(best["recall"], best["precision"], "o", color=line.get_color(), clip_on=False)
    axes.set_ylim(top=1)
    axes.legend(loc="lower left")
    return as_png(figure)
