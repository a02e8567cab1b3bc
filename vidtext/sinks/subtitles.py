"""SubRip, WebVTT and ASS: a cue for each subtitle and caption, and for each stretch of video that was not read."""

import html
import re

import pysubs2

from vidtext.core.records.result import Result
from vidtext.core.records.tracks import Track
from vidtext.sinks.cues import cues_of

WORD_JOINER = "\u2060"
MARKUP = {"srt": r"(?m)[<{\\]|&(?=#?\w+;)|--(?=>)|^(?=.*-->)", "vtt": r"[{\\]", "ass": r"\\"}
FOR_ASS = str.maketrans({"{": "\uff5b", "}": "\uff5d", "\n": r"\N"})  # players agree on no escape for a brace
UNREAD = "[video not read]"


def subtitles(result: Result, form: str) -> str:
    """`form` is a suffix. Times round down, or a cue would miss its first frame and show on one too many."""
    file = pysubs2.SSAFile()
    width, height = result.source.width, result.source.height
    file.info |= {"PlayResX": str(width), "PlayResY": str(height)}
    file.styles["Default"] = pysubs2.SSAStyle(fontsize=round(height / 18), outline=max(1, height // 360), shadow=0)
    cues = [(start, max(end, start + 1), UNREAD) for start, end in result.unread]
    for track in cues_of(result).tracks:
        cues.append((track.start, track.end, tags(track, width, height) * (form == "ass") + words(track, form)))
    unit_ms = 10 if form == "ass" else 1
    for start, end, text in sorted(cues, key=lambda cue: cue[0]):
        start_ms, end_ms = (milliseconds(time_s) // unit_ms * unit_ms for time_s in (start, end))
        file.append(pysubs2.SSAEvent(start_ms, end_ms, text))
    return file.to_string(form, keep_ssa_tags=True, header_notice="")


def milliseconds(time_s: float) -> int:
    return round(time_s * 1e6) // 1000


def words(track: Track, form: str) -> str:
    """SubRip has no escapes, so an invisible character breaks up whatever a player would take for markup."""
    label = f"[{'text' if track.text is None else 'unread text'} {track.id}]"
    text = "\n".join(filter(str.strip, (track.text or "").splitlines())) or label
    if form == "vtt":
        text = html.escape(text, quote=False)
    text = re.sub(MARKUP[form], rf"\g<0>{WORD_JOINER}", text)
    return text.translate(FOR_ASS) if form == "ass" else text


def tags(track: Track, width: int, height: int) -> str:
    """In the middle of where it was, and about as large."""
    box = track.box_at(track.best_time).scaled(width, height)
    size = rf"\fs{round(track.line_height * height)}" if track.line_height else ""
    return (
        rf"{{\an5\pos({(box.x0 + box.x1) / 2:.0f},{(box.y0 + box.y1) / 2:.0f}){size}"
        + r"\i1" * bool(track.italic)
        + "}"
    )
