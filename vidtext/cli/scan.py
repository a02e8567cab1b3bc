"""`vidtext scan`."""

import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from vidtext.cli.options import (
    Blank,
    Device,
    Model,
    Ocr,
    Out,
    PerFrame,
    Stills,
    Threshold,
    VideoSubFinderNames,
    WholeFrames,
    area_option,
    duration_option,
    parse_areas,
)
from vidtext.cli.terminal import Interruption, progress_bar
from vidtext.core.settings import Settings

if TYPE_CHECKING:
    from vidtext.core.result import Result

EXIT_INCOMPLETE, EXIT_TEXT_FOUND = 3, 4


def scan(
    video: Annotated[str, typer.Argument(help="A video or an image: a file, a URL, or - for standard input.")],
    out: Out = None,
    threshold: Threshold = None,
    min_duration: Annotated[float | None, duration_option("Drop text shown for less. Default: 0.2.")] = None,
    max_gap: Annotated[float, duration_option("Join segments that are closer than this.")] = Settings.max_gap,
    min_text_height: Annotated[float, typer.Option(help="Ignore lower text. A fraction of the short side.")] = 0,
    start: Annotated[float, duration_option("Scan from here.")] = 0,
    end: Annotated[float | None, duration_option("Scan up to here.")] = None,
    every_frame: Annotated[bool, typer.Option("--every-frame", help="Keep even a one-frame flash. Slower.")] = False,
    roi: Annotated[list[str] | None, area_option("Look only here.")] = None,
    exclude: Annotated[list[str] | None, area_option("Do not look here.")] = None,
    ignore_persistent: Annotated[
        bool, typer.Option("--ignore-persistent", help="Leave logos and clocks out of the segments.")
    ] = False,
    fail_on_text: Annotated[bool, typer.Option("--fail-on-text", help="Exit with 4 if there is any segment.")] = False,
    stills: Stills = None,
    whole_frames: WholeFrames = False,
    videosubfinder_names: VideoSubFinderNames = False,
    per_frame: PerFrame = False,
    blank: Blank = False,
    ocr: Ocr = False,
    model: Model = None,
    device: Device = "auto",
) -> None:
    """Find when and where text is on screen. Times are seconds, or h:mm:ss.

    Exit codes: 0 complete, 1 unreadable, 2 usage, 3 damaged or cut short, 4 text found, 130 interrupted.
    """
    started, interruption = time.monotonic(), Interruption()
    settings = Settings(
        threshold=threshold,
        min_duration=min_duration,
        max_gap=max_gap,
        min_text_height=min_text_height,
        every_frame=every_frame,
        roi=parse_areas(roi),
        exclude=parse_areas(exclude),
        ignore_persistent=ignore_persistent,
    )

    from vidtext.runners import file
    from vidtext.runners.export import Outputs, export
    from vidtext.scorers import open_scorer
    from vidtext.sinks.table import summary, track_table

    outputs = Outputs(out or (), stills, whole_frames, videosubfinder_names, per_frame, blank, ocr)
    outputs.check(video)
    scorer = open_scorer(model, device)
    with progress_bar() as show:
        result = file.scan(video, settings, start=start, end=end, scorer=scorer, progress=show, stop=interruption.stop)
    with progress_bar(outputs.reads_video) as show:
        result = export(result, outputs, video=video, progress=show, stop=interruption.stop)
    if not out and not sys.stdout.isatty():
        typer.echo(result.to_json(), nl=False)
    elif not out and result.tracks:
        Console().print(track_table(result))
    typer.echo(summary(result, time.monotonic() - started), err=True)
    raise typer.Exit(interruption.exit_code or exit_code(result, fail_on_text))


def exit_code(result: "Result", fail_on_text: bool) -> int:
    if fail_on_text and result.segments:
        return EXIT_TEXT_FOUND
    return EXIT_INCOMPLETE if result.unread else 0
