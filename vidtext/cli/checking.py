"""`vidtext compare` and `vidtext collisions`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import vidtext
from vidtext.cli.options import (
    Device,
    Handles,
    MergeEvents,
    Model,
    Threshold,
    ToCuts,
    filter_options,
    output_option,
    with_options,
)
from vidtext.cli.scan import EXIT_INCOMPLETE, EXIT_TEXT_FOUND
from vidtext.cli.terminal import progress_bar
from vidtext.core.records.settings import Settings
from vidtext.exporting.outputs import Outputs

if TYPE_CHECKING:
    from vidtext.checking.collisions import Collisions
    from vidtext.checking.comparison import Comparison


@with_options(filters=filter_options)
def compare(
    texted: Annotated[str, typer.Argument(help="The master with its titles and captions.")],
    textless: Annotated[str, typer.Argument(help="The master that should have none.")],
    *,
    out: Annotated[list[Path] | None, output_option(help="A .json .html .csv or .edl. Repeatable.")] = None,
    to_cuts: ToCuts = False,
    handles: Handles = 0,
    merge_events: MergeEvents = False,
    threshold: Threshold = None,
    filters: dict[str, Any],
    model: Model = None,
    device: Device = "auto",
) -> None:
    """List the overlaid text that a textless master has lost, and any that is left in it.

    Exit codes: 0 none is left, 1 unreadable or not the same programme, 2 usage, 3 damaged, 4 text is left.
    """
    from vidtext.checking.comparison import check_outputs

    settings = Settings(threshold=threshold, **filters)
    outputs = Outputs(out or (), to_cuts=to_cuts, handles=handles, merge_events=merge_events)
    check_outputs(outputs, [texted, textless])
    with progress_bar() as show:
        found = vidtext.compare(texted, textless, settings, scorer=vidtext.open_scorer(model, device), progress=show)
        found.write(outputs)
    finish(found, bool(out), bool(found.left))


@with_options(filters=filter_options)
def collisions(
    video: Annotated[str, typer.Argument(help="The video, or the .json of its scan.")],
    subtitles: Annotated[Path, typer.Argument(help="A SubRip, WebVTT or ASS file.")],
    *,
    out: Annotated[
        list[Path] | None, output_option(help="A .json, or a copy of the subtitles with those cues moved. Repeatable.")
    ] = None,
    filters: dict[str, Any],
    model: Model = None,
    device: Device = "auto",
) -> None:
    """List the cues that would cover overlaid text.

    Exit codes: 0 none would, 1 unreadable, 2 usage, 3 some are over video that was not read, 4 some would.
    """
    from vidtext.checking import collisions as checking
    from vidtext.checking.cues import read_cues

    file, outputs = read_cues(subtitles), Outputs(out or ())
    checking.check_outputs(outputs, file, [video])
    if video.lower().endswith(".json"):
        result = vidtext.narrowed(vidtext.read_result(video), **filters)
    else:
        with progress_bar() as show:
            result = vidtext.scan(video, Settings(**filters), scorer=vidtext.open_scorer(model, device), progress=show)
    (found := checking.collisions(result, file)).write(outputs)
    finish(found, bool(out), bool(found.collisions))


def finish(found: Comparison | Collisions, is_written: bool, has_faults: bool) -> None:
    if not (is_written or sys.stdout.isatty()):
        typer.echo(found.to_json(), nl=False)
    typer.echo("\n".join(found.notes()), err=True)
    raise typer.Exit(EXIT_TEXT_FOUND if has_faults else EXIT_INCOMPLETE * (found.status != "complete"))
