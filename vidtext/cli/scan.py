"""`vidtext scan`."""

import sys
import time
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated

import typer

from vidtext.cli.options import (
    Device,
    FailOnText,
    Masks,
    Model,
    Nvdec,
    Out,
    Stills,
    settings_options,
    style_options,
    window_options,
    with_options,
)
from vidtext.cli.starting import quick_start
from vidtext.cli.terminal import Interruption, progress_bar
from vidtext.core.records.settings import Settings, Window
from vidtext.errors import UsageError
from vidtext.exporting.outputs import SUBTITLE_SUFFIXES, Outputs

if TYPE_CHECKING:
    from vidtext.core.records.result import Result

EXIT_INCOMPLETE, EXIT_TEXT_FOUND = 3, 4


@with_options(settings=settings_options, window=window_options, style=style_options)
def scan(
    video: Annotated[str, typer.Argument(help="A video or an image: a file, a URL, gst:PIPELINE, or - for stdin.")],
    *,
    settings: Settings,
    window: Window,
    fail_on_text: FailOnText = False,
    out: Out = None,
    table: Annotated[bool, typer.Option("--table", help="Print the tracks, even in a pipe or with --out.")] = False,
    stills: Stills = None,
    masks: Masks = None,
    style: Outputs,
    model: Model = None,
    device: Device = "auto",
    nvdec: Nvdec = False,
    parts: Annotated[int, typer.Option(help="Scan a long file in up to this many processes at once.")] = 1,
) -> None:
    """Find when and where text is on screen. Times are seconds, or h:mm:ss.

    Exit codes: 0 complete, 1 unreadable, 2 usage, 3 damaged or cut short, 4 text found, 130 interrupted.
    """
    started, interruption = time.monotonic(), Interruption()
    settings, window = vouching(settings, window) if fail_on_text else (settings, window)
    outputs = replace(style, paths=out or (), stills=stills, masks=masks, ocr=False, lang=())  # the scan reads
    settings = outputs.settings_for(settings, window)
    outputs.check(video)

    with quick_start():
        from vidtext.exporting.export import export
        from vidtext.runners import file
        from vidtext.scorers import open_scorer
        from vidtext.sinks.table import print_tracks, summary

        reader, scorer = style.reader(), open_scorer(model, device)
    with progress_bar() as show:
        result = file.scan(
            video,
            settings,
            **asdict(window),
            scorer=scorer,
            parts=parts,
            nvdec=nvdec,
            progress=show,
            stop=interruption.stop,
            ocr=reader or False,
        )
    with progress_bar(outputs.reads_video) as show:
        result = export(result, outputs, video=video, progress=show, stop=interruption.stop, scorer=scorer)
    if not (out or table or sys.stdout.isatty()):
        typer.echo(result.to_json(), nl=False)
    elif (table or not out) and result.tracks:
        print_tracks(result)
    tell_of_cues(result, outputs)
    typer.echo(summary(result, time.monotonic() - started), err=True)
    raise typer.Exit(interruption.exit_code or exit_code(result, fail_on_text))


def tell_of_cues(result: Result, outputs: Outputs) -> None:
    from vidtext.sinks.cues import notes_on_cues

    for note in notes_on_cues(result) if set(SUBTITLE_SUFFIXES) & set(outputs.suffixes.values()) else ():
        typer.echo(note, err=True)


def vouching(settings: Settings, window: Window) -> tuple[Settings, Window]:
    """What it takes to say that a video has no text: every frame of every stream, unless one stream is named."""
    if window.fast:
        raise UsageError("--fast can miss text, so it cannot vouch for a video as --fail-on-text does")
    return replace(settings, every_frame=True), replace(window, every_stream=window.stream is None)


def exit_code(result: Result, fail_on_text: bool) -> int:
    if fail_on_text and result.segments:
        return EXIT_TEXT_FOUND
    return EXIT_INCOMPLETE if result.unread else 0
