"""A CMX 3600 edit list: an event for each track and each unread range, laid end to end on the record side."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import NamedTuple

from vidtext.core.records.result import Result, Source
from vidtext.core.records.tracks import Track
from vidtext.sinks.timecodes import Timecodes

MOST_EVENT_NUMBER = 999  # the format has three columns for it


class Edit(NamedTuple):
    """Frames count as `Timecodes` does, and `end` is exclusive."""

    source: Source
    start: int
    end: int
    comments: tuple[str, ...]


def edits_of(
    result: Result,
    tracks: Iterable[Track],
    label: str = "TEXT",
    *,
    handles: int = 0,
    merge: bool = False,
    cuts_s: Sequence[float] | None = None,
) -> list[Edit]:
    """Each is widened to the cuts around it, if there are `cuts_s`, and then by `handles` frames, within the video."""
    source, timecodes = result.source, Timecodes(result.source)
    spans = [(start, end, "UNREAD: may hold text") for start, end in result.unread]
    spans += [(track.start, track.end, f"{label} {caption_of(track)}") for track in tracks]
    video_end = timecodes.frame_at(source.duration)
    scanned_s = (result.timeline[0].start, result.timeline[-1].end) if result.timeline else (0, source.duration)
    cuts = sorted(map(timecodes.frame_at, [*scanned_s, *(cuts_s or ())]))
    edits: list[Edit] = []
    for start_s, end_s, comment in sorted(spans):
        start = timecodes.frame_at(start_s)
        end = max(start + 1, timecodes.frame_at(end_s))
        if cuts_s is not None and cuts[0] <= start and end <= cuts[-1]:
            start, end = cuts[bisect_right(cuts, start) - 1], cuts[bisect_left(cuts, end)]
        edit = Edit(source, max(timecodes.first, start - handles), max(end, min(video_end, end + handles)), (comment,))
        if merge and edits and edit.start <= (last := edits[-1]).end:
            edits[-1] = last._replace(end=max(last.end, edit.end), comments=(*last.comments, comment))
        else:
            edits.append(edit)
    return edits


def edit_list(source: Source, edits: Iterable[Edit]) -> str:
    """The title and the record side are those of `source`."""
    recorded = Timecodes(source)
    lines, record = [f"TITLE: {name_of(source)[:70]}", mode_of(recorded), ""], recorded.one_hour
    mode = mode_of(recorded)
    for count, edit in enumerate(edits):
        timecodes, length = Timecodes(edit.source), edit.end - edit.start
        if mode != (mode := mode_of(timecodes)):
            lines.append(mode)
        points = *map(timecodes.label, (edit.start, edit.end)), *map(recorded.label, (record, record + length))
        lines.append(f"{count % MOST_EVENT_NUMBER + 1:03}  AX       V     C        {' '.join(points)}")
        lines += [f"* FROM CLIP NAME: {name_of(edit.source)}", *(f"* {comment}" for comment in edit.comments), ""]
        record += length
    return "\r\n".join([*lines, ""])


def mode_of(timecodes: Timecodes) -> str:
    return f"FCM: {'DROP' if timecodes.drops else 'NON-DROP'} FRAME"


def name_of(source: Source) -> str:
    return one_line(PurePath(source.path).name)


def caption_of(track: Track) -> str:
    kind = track.kind or "persistent" * track.persistent
    return f"{track.id}" + f" ({kind})" * bool(kind) + (f": {one_line(track.text)}" if track.text else "")


def one_line(text: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
