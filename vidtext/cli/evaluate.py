"""`vidtext eval`."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from vidtext.cli.options import Device, Images, Model, settings_options, with_options
from vidtext.cli.scan import EXIT_INCOMPLETE
from vidtext.core.records.settings import Settings
from vidtext.errors import DataError, UsageError
from vidtext.extras import needs_extra
from vidtext.files import check_output, write_atomically


@with_options(settings=settings_options)
def evaluate(
    data: Annotated[
        Path,
        typer.Argument(help="A .json of labelled clips. For images: a manifest, an ICDAR2003 XML file or a folder."),
    ],
    *,
    out: Annotated[
        Path | None, typer.Option(help="The .json to write. For images, a plot and a gallery go beside it.")
    ] = None,
    images: Images = None,
    settings: Settings,
    model: Model = None,
    device: Device = "auto",
) -> None:
    """Measure accuracy on labelled video or images. Of a scan's settings, images take only --threshold.

    Exit codes: 0 done, 1 could not run, 2 usage, 3 some clips were damaged and left out.
    """
    from vidtext.datasets.clips import holds_clips

    if out and out.suffix.lower() != ".json":
        raise UsageError(f"{out}: the output's name must end in .json")
    (evaluate_clips if holds_clips(data) else evaluate_images)(data, out, images, settings, model, device)


def evaluate_clips(
    data: Path, out: Path | None, folder: Path | None, settings: Settings, model: Path | None, device: str
) -> None:
    from vidtext.datasets.clips import read_clips
    from vidtext.evaluation.summaries import video_summary
    from vidtext.evaluation.video import report
    from vidtext.runners.file import scan
    from vidtext.scorers import open_scorer

    clips = read_clips(data, folder)
    if out:
        check_output(out, [data, *(clip.path for clip in clips)])
    scorer = open_scorer(model, device)
    figures = report((clip, scan(clip.path.absolute(), settings, scorer=scorer)) for clip in with_progress(clips))
    deliver(figures, out)
    typer.echo(video_summary(figures) + (f"\nwrote {out}" if out else ""), err=True)
    raise typer.Exit(EXIT_INCOMPLETE if figures["incomplete"] else 0)


def evaluate_images(
    data: Path, out: Path | None, folder: Path | None, settings: Settings, model: Path | None, device: str
) -> None:
    from vidtext.datasets import read_examples
    from vidtext.evaluation.report import report, score_examples
    from vidtext.evaluation.summaries import image_summary
    from vidtext.scorers import open_scorer

    usual = vars(settings_options(settings.threshold))
    if given := [name for name, value in vars(settings).items() if value != usual[name]]:
        raise UsageError(f"--{given[0].replace('_', '-')} is for labelled video, and {data} holds images")
    examples = read_examples(data, folder)
    if unlabelled := [example.path for example in examples if example.has_text is None]:
        raise DataError(
            f"{data}: {len(unlabelled)} of its images have no label, such as {unlabelled[0]}; "
            'each needs "has_text", a box file, or a folder named text or non-text'
        )
    if out:
        with needs_extra("eval"):
            from vidtext.evaluation.pictures import gallery_html, precision_recall_png
        plot, gallery = out.with_name(f"{out.stem}-pr.png"), out.with_name(f"{out.stem}-errors.html")
        for path in out, plot, gallery:
            check_output(path, [data, *(example.path for example in examples)])

    scorer = open_scorer(model, device)
    threshold = settings.threshold or scorer.model.threshold
    scored = score_examples(scorer, with_progress(examples))
    figures = report(scored, scorer, threshold)
    deliver(figures, out)
    if out:
        write_atomically(plot, precision_recall_png(scored, figures))
        write_atomically(gallery, gallery_html(scored, scorer, threshold).encode(errors="replace"))
    typer.echo(image_summary(figures) + (f"\nwrote {out}, {plot} and {gallery}" if out else ""), err=True)


def with_progress[Item](items: Sequence[Item]) -> Iterable[Item]:
    from rich.console import Console
    from rich.progress import track

    return track(items, "", console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())


def deliver(figures: dict[str, Any], out: Path | None) -> None:
    if out:
        write_atomically(out, json.dumps(figures, indent=1).encode())
    elif not sys.stdout.isatty():
        typer.echo(json.dumps(figures, indent=1))
