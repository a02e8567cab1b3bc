"""`vidtext scan`."""

import sys
import time
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from vidtext.cli.options import Device, Model, Threshold, check_json_output, duration_option
from vidtext.cli.terminal import Interruption, progress_bar
from vidtext.core.settings import Settings
from vidtext.files import write_atomically

EXIT_INCOMPLETE = 3


def scan(
    video: Annotated[str, typer.Argument(help="A video or an image: a file, a URL, or - for standard input.")],
    out: Annotated[Path | None, typer.Option(help="The .json to write. Default: standard output.")] = None,
    threshold: Threshold = None,
    min_duration: Annotated[float | None, duration_option("Drop text shown for less. Default: 0.2.")] = None,
    max_gap: Annotated[float, duration_option("Join segments that are closer than this.")] = Settings.max_gap,
    min_text_height: Annotated[float, typer.Option(help="Ignore lower text. A fraction of the short side.")] = 0,
    start: Annotated[float, duration_option("Scan from here.")] = 0,
    end: Annotated[float | None, duration_option("Scan up to here.")] = None,
    every_frame: Annotated[bool, typer.Option("--every-frame", help="Keep even a one-frame flash. Slower.")] = False,
    model: Model = None,
    device: Device = "auto",
) -> None:
    """Find when and where text is on screen. Times are seconds, or h:mm:ss.

    Exit codes: 0 complete, 1 unreadable, 2 usage, 3 damaged or cut short, 130 interrupted.
    """
    started, interruption = time.monotonic(), Interruption()
    settings = Settings(
        threshold=threshold,
        min_duration=min_duration,
        max_gap=max_gap,
        min_text_height=min_text_height,
        every_frame=every_frame,
    )
    if out:
        check_json_output(out, ["/dev/stdin" if video == "-" else video])

    from vidtext.runners import file
    from vidtext.scorers import open_scorer
    from vidtext.sinks.table import segment_table, summary

    scorer = open_scorer(model, device)
    with progress_bar() as show:
        result = file.scan(video, settings, start=start, end=end, scorer=scorer, progress=show, stop=interruption.stop)
    if out:
        write_atomically(out, result.to_json().encode())
    elif not sys.stdout.isatty():
        typer.echo(result.to_json(), nl=False)
    elif result.segments:
        Console().print(segment_table(result))
    typer.echo(summary(result, time.monotonic() - started), err=True)
    raise typer.Exit(interruption.exit_code or (EXIT_INCOMPLETE if result.unread else 0))
