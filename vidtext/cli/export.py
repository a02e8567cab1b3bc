"""`vidtext export`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from vidtext.cli.options import Masks, Out, Stills, filter_options, style_options, with_options
from vidtext.cli.scan import exit_code, tell_of_cues
from vidtext.cli.starting import quick_start
from vidtext.cli.terminal import Interruption, progress_bar
from vidtext.errors import UsageError
from vidtext.exporting.outputs import Outputs


@with_options(style=style_options, filters=filter_options)
def export(
    result: Annotated[Path, typer.Argument(help="The .json of a scan.")],
    *,
    out: Out = None,
    video: Annotated[str | None, typer.Option(help="Where the video is, if it has moved or is a URL.")] = None,
    stills: Stills = None,
    masks: Masks = None,
    style: Outputs,
    filters: dict[str, Any],
) -> None:
    """Make any output from a stored result, without scoring again. Exit codes are those of scan."""
    if not (out or stills or masks):
        raise UsageError("name what to make, with --out, --stills or --masks")
    interruption = Interruption()

    with quick_start():
        from vidtext.core.narrowing import narrowed
        from vidtext.exporting import export as runner
        from vidtext.exporting.rereading import find_video
        from vidtext.sinks.table import unread_note
        from vidtext.sources.results import read_result

    stored = narrowed(read_result(result), **filters)
    outputs = replace(style, paths=out or (), stills=stills, masks=masks)
    if outputs.reads_video or {".otio", ".mmif"} & {*outputs.suffixes.values()}:  # these say where it is
        video = find_video(stored, result, video)
    with progress_bar() as show:
        stored = runner.export(stored, outputs, video=video, progress=show, stop=interruption.stop)
    tell_of_cues(stored, outputs)
    if stored.unread:
        typer.echo(unread_note(stored), err=True)
    raise typer.Exit(interruption.exit_code or exit_code(stored, fail_on_text=False))
