"""Compares a texted master with a textless one."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from threading import Event as Signal

from vidtext.checking.alignment import Alignment, Outline, aligned, areas_in
from vidtext.checking.comparison import Comparison
from vidtext.checking.judging import Judge
from vidtext.checking.masters import Master
from vidtext.core.records.frames import Frame, Size
from vidtext.core.records.scoring import Scorer
from vidtext.core.records.settings import Settings
from vidtext.errors import SourceError, UsageError
from vidtext.exporting.rereading import Rereading
from vidtext.files import is_device
from vidtext.locations import PIPELINE_PREFIX, is_pipe, public_name
from vidtext.runners.file import scan
from vidtext.runners.opening import source_at
from vidtext.runners.scanning import Progress
from vidtext.scorers import open_scorer


def compare(
    texted: str | os.PathLike[str],
    textless: str | os.PathLike[str],
    settings: Settings | None = None,
    *,
    scorer: Scorer | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Find which overlaid text a textless master has lost, and which it has kept, in every frame of both.

    settings: as for `scan`. Its kinds choose among the overlaid ones.
    progress: called with the seconds reached and the seconds to reach, anew for each pass over a master.
    """
    locations = os.fspath(texted), os.fspath(textless)
    settings, scorer = replace(settings or Settings(), every_frame=True), scorer or open_scorer()
    alignment = line_up(*locations, progress)
    scans = [scan(location, settings, scorer=scorer, progress=progress) for location in locations]
    first, second = (
        Master(result, Rereading(result, location, progress, Signal()), area)
        for result, location, area in zip(scans, locations, alignment.areas, strict=True)
    )
    verdicts = Judge(first, second, alignment).verdicts(scorer)
    chosen = {name: [t for t in tracks if settings.counts(t.kind, t.persistent)] for name, tracks in verdicts.items()}
    return Comparison(first, second, alignment.runs, **chosen)


def line_up(first: str, second: str, progress: Progress | None) -> Alignment:
    (first_size, frame_rate), (second_size, _) = form_of(first), form_of(second)
    alignment = aligned(
        Outline(frames_in(first, progress), areas_in(first_size, second_size)),
        Outline(frames_in(second, progress), areas_in(second_size, first_size)),
        1 / frame_rate,
    )
    if not alignment:
        names = f"{public_name(first)} and {public_name(second)}"
        raise SourceError(
            f"{names} are not the same programme: most of their pictures differ, however they are lined up"
        )
    return alignment


def form_of(location: str) -> tuple[Size, float]:
    if (
        is_pipe(location)
        or location.startswith(PIPELINE_PREFIX)
        or (is_device(Path(location)) and not os.path.isdir(location))
    ):
        raise UsageError("a master is read several times, so it cannot come from a pipe or pipeline")
    with closing((video := source_at(location)).read()) as items:
        if not any(isinstance(item, Frame) for item in items):
            raise SourceError(f"{video.name}: no frame can be read")
        return video.size, video.frame_rate


def frames_in(location: str, progress: Progress | None) -> Iterator[Frame]:
    for item in (video := source_at(location)).read():
        if isinstance(item, Frame):
            yield item
            if progress:
                progress(item.time_s, video.stated_s)
