"""A result for people to read."""

from vidtext.core.records.result import Result
from vidtext.core.records.tracks import Track

PLACES = (("top left", "top", "top right"), ("left", "centre", "right"), ("bottom left", "bottom", "bottom right"))
MOST_RANGES_NAMED = 3


def clock(time_s: float) -> str:
    minutes, milliseconds = divmod(round(time_s * 1000), 60_000)
    return f"{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def place(track: Track) -> str:
    x0, y0, x1, y1 = track.box
    where = PLACES[int(3 * (y0 + y1) / 2)][int(3 * (x0 + x1) / 2)]
    return where + ", moving" * track.moving


def print_tracks(result: Result) -> None:
    from rich.console import Console  # slow to load, and of no use in a pipe
    from rich.table import Column, Table
    from rich.text import Text

    numbers = (Column(name, justify="right", no_wrap=True) for name in ("track", "start", "end", "frames", "score"))
    has_words = any(track.text for track in result.tracks)
    table = Table(*numbers, "kind", "where", *["text"] * has_words, box=None)
    for t in result.chosen_tracks:
        cells = str(t.id), clock(t.start), clock(t.end), f"{t.first_frame}-{t.last_frame}", f"{t.score:.2f}"
        table.add_row(*cells, t.kind, place(t), *[Text(t.text or "")] * has_words)
    Console().print(table)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def summary(result: Result, elapsed_s: float) -> str:
    text_s = sum(segment.end - segment.start for segment in result.segments)
    scanned_s = sum(moment.end - moment.start for moment in result.timeline)
    found = f"{counted(len(result.chosen_tracks), 'track')} and {counted(len(result.segments), 'segment')}"
    took = f"took {elapsed_s:.1f} s on {result.run.device}" + ", with NVDEC" * ("NVDEC" in (result.run.decoder or ""))
    lines = [f"{found}, {text_s:.1f} s of text in the {scanned_s:.1f} s scanned; {took}"]
    if result.run.timing_precision:
        lines.append(
            f"fast scan: times are right to {result.run.timing_precision:.1f} s, and briefer text can be missed"
        )
    if any(track.persistent for track in result.tracks) and not result.scan_settings.leaves_text_out:
        lines.append(
            "hint: some text stays on screen, as a logo does; --ignore-persistent leaves it out of the segments"
        )
    if result.source.other_streams:
        lines.append(streams_note(result))
    return "\n".join([*lines, unread_note(result)] if result.unread else lines)


def streams_note(result: Result) -> str:
    source = result.source
    if result.settings.get("every_stream") and not result.segments and not result.unread:
        return f"no text in any of the {len(source.other_streams) + 1} video streams"
    others = ", ".join(f"{s.number}" + f" ({s.width}x{s.height})" * bool(s.width) for s in source.other_streams)
    return f"this is of video stream {source.stream} alone; --stream chooses another: {others}"


def unread_note(result: Result) -> str:
    ranges = [f"{clock(a)} to {clock(b)}" if a < b else f"{clock(a)} on" for a, b in result.unread]
    more = f" and {len(ranges) - MOST_RANGES_NAMED} more" if len(ranges) > MOST_RANGES_NAMED else ""
    return f"incomplete: did not read {', '.join(ranges[:MOST_RANGES_NAMED])}{more}"
