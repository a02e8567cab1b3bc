"""`vidtext batch`."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from vidtext.cli.options import (
    Device,
    FailOnText,
    Model,
    Nvdec,
    duration_option,
    output_option,
    settings_options,
    style_options,
    window_options,
    with_options,
)
from vidtext.cli.scan import EXIT_INCOMPLETE, EXIT_TEXT_FOUND, vouching
from vidtext.cli.terminal import Interruption, progress_display
from vidtext.core.records.settings import Settings, Window
from vidtext.exporting.outputs import Outputs

if TYPE_CHECKING:
    from vidtext.batch.job import Outcome


@with_options(settings=settings_options, window=window_options, style=style_options)
def batch(
    inputs: Annotated[list[str], typer.Argument(help="Files, folders, globs, or .txt and .csv lists of paths.")],
    *,
    out_dir: Annotated[str, output_option(help="A new folder, or that of a run to resume. May be a URL.")],
    formats: Annotated[
        list[str] | None,
        output_option("--format", help="Also write srt, vtt, csv, edl, otio, mmif, html, mp4, mkv, mov, png or jpg."),
    ] = None,
    stills: Annotated[bool, output_option("--stills", help="Also write each track's sharpest crop.")] = False,
    masks: Annotated[str | None, output_option(help="A new folder, or the --out-dir, for each video's masks.")] = None,
    mask_video: Annotated[bool, output_option("--mask-video", help="A video's masks are one .mkv.")] = False,
    parquet: Annotated[
        bool, output_option("--parquet", help="Also write the summary and all tracks as Parquet.")
    ] = False,
    style: Outputs,
    settings: Settings,
    window: Window,
    fail_on_text: FailOnText = False,
    model: Model = None,
    device: Device = "auto",
    nvdec: Nvdec = False,
    workers: Annotated[int | None, typer.Option(help="Default: one for each core.")] = None,
    deadline: Annotated[float, duration_option("Give up on a file that makes no progress for this long.")] = 120,
    ray: Annotated[str | None, typer.Option(help="Run on this Ray cluster: an address, auto or local.")] = None,
    gpus: Annotated[float, typer.Option(help="On Ray, each worker's share of a GPU, such as 0.25.")] = 0,
) -> None:
    """Scan whole libraries. Run it again to resume.

    Exit codes: 0 all complete, 1 could not run, 2 usage, 3 some failed or incomplete, 4 text found, 130 interrupted.
    """
    started, interruption, counts = time.monotonic(), Interruption(), Counter[str]()
    settings, window = vouching(settings, window) if fail_on_text else (settings, window)

    from vidtext.batch.run import scan_many

    with tally(counts) as progress:
        rows = scan_many(
            inputs,
            out_dir,
            settings,
            formats=formats or (),
            stills=stills,
            masks=masks,
            mask_video=mask_video,
            style=style,
            parquet=parquet,
            **asdict(window),
            model=model,
            device=device,
            nvdec=nvdec,
            workers=workers,
            deadline=deadline,
            ray=ray,
            gpus=gpus,
            progress=progress,
            stop=interruption.stop,
        )
    found = ", ".join(f"{counts[status]} {status}" for status in ("complete", "incomplete", "failed"))
    typer.echo(f"{found}; {counts['skipped']} were done already; took {time.monotonic() - started:.1f} s", err=True)
    if interruption.exit_code:
        typer.echo("stopped: run the same command to go on", err=True)
        raise typer.Exit(interruption.exit_code)
    if fail_on_text and any(row.segments for row in rows):
        raise typer.Exit(EXIT_TEXT_FOUND)
    raise typer.Exit(EXIT_INCOMPLETE if counts["complete"] < len(rows) else 0)


@contextmanager
def tally(counts: Counter[str]) -> Iterator[Callable[[Outcome, int], None]]:
    """Counts the outcomes, names each failure, and on a terminal shows the progress."""
    started, done, video_s, scanned_s = time.monotonic(), 0, 0.0, 0.0
    with progress_display() as show:

        def add(outcome: Outcome, total: int) -> None:
            nonlocal done, video_s, scanned_s
            row = outcome.row
            counts.update([row.status, *["skipped"] * outcome.skipped])
            done, video_s = done + 1, video_s + (row.duration or 0)
            scanned_s += 0 if outcome.skipped else row.duration or 0
            if row.error:
                print(f"{row.path if row.path.isprintable() else ascii(row.path)}: {row.error}", file=sys.stderr)
            if show:
                speed = scanned_s / (time.monotonic() - started)
                show(done, total, f"{done} of {total} files, {video_s / 3600:.1f} h of video, {speed:.0f}x real time")

        yield add
