"""`vidtext eval`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import track

from vidtext.cli.options import Device, Images, Model, Threshold
from vidtext.core.records.settings import Settings
from vidtext.errors import DataError, UsageError
from vidtext.extras import needs_extra
from vidtext.files import check_output, write_atomically


def evaluate(
    data: Annotated[Path, typer.Argument(help="A manifest, an ICDAR2003 XML file or a folder.")],
    out: Annotated[Path | None, typer.Option(help="The .json to write. A plot and a gallery go beside it.")] = None,
    images: Images = None,
    threshold: Threshold = None,
    model: Model = None,
    device: Device = "auto",
) -> None:
    """Measure a model on labelled images."""
    from vidtext.datasets import read_examples
    from vidtext.evaluation.report import report, score_examples
    from vidtext.scorers import open_scorer

    settings, examples = Settings(threshold=threshold), read_examples(data, images)
    if unlabelled := [example.path for example in examples if example.has_text is None]:
        raise DataError(
            f"{data}: {len(unlabelled)} of its images have no label, such as {unlabelled[0]}; "
            'each needs "has_text", a box file, or a folder named text or non-text'
        )
    if out:
        with needs_extra("eval"):
            from vidtext.evaluation.pictures import gallery_html, precision_recall_png
        if out.suffix.lower() != ".json":
            raise UsageError(f"{out}: the output's name must end in .json")
        plot, gallery = out.with_name(f"{out.stem}-pr.png"), out.with_name(f"{out.stem}-errors.html")
        for path in out, plot, gallery:
            check_output(path, [data, *(example.path for example in examples)])

    scorer = open_scorer(model, device)
    threshold = settings.threshold or scorer.model.threshold
    shown = track(examples, "", console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    scored = score_examples(scorer, shown)
    figures = report(scored, scorer, threshold)
    if out:
        write_atomically(out, json.dumps(figures, indent=1).encode())
        write_atomically(plot, precision_recall_png(scored, figures))
        write_atomically(gallery, gallery_html(scored, scorer, threshold).encode(errors="replace"))
    elif not sys.stdout.isatty():
        typer.echo(json.dumps(figures, indent=1))
    typer.echo(summary(figures) + (f"\nwrote {out}, {plot} and {gallery}" if out else ""), err=True)


def summary(figures: dict[str, Any]) -> str:
    names = "threshold", "precision", "recall", "f_measure", "text_right", "non_text_right"
    lines = [" " * 6 + "".join(f"{name:>{len(name) + 2}}" for name in names)]
    for title, row in ("in use", figures), ("best", figures["best"]):
        if row:
            cells = (("-" if row[name] is None else f"{row[name]:.3f}").rjust(len(name) + 2) for name in names)
            lines.append(f"{title:6}" + "".join(cells))
    counts = f"{figures['text_images']} text and {figures['non_text_images']} non-text images"
    return "\n".join([*lines, f"{counts}, {1000 * figures['seconds_per_image']:.1f} ms each on {figures['device']}"])
