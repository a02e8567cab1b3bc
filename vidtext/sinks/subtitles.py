"""SubRip and WebVTT: a cue for each track that is not persistent."""

import html
import re

import pysubs2

from vidtext.core.records.result import Result
from vidtext.core.records.tracks import Track

WORD_JOINER = "\u2060"
MARKUP = {"srt": r"(?m)[<{\\]|&(?=#?\w+;)|--(?=>)|^(?=.*-->)", "vtt": r"[{\\]"}


def subtitles(result: Result, kind: str) -> str:
    """`kind` is `srt` or `vtt`. Times round down, or a cue would miss its first frame and show on one too many."""
    cues = pysubs2.SSAFile()
    for track in result.chosen_tracks:
        if not track.persistent:
            cues.append(pysubs2.SSAEvent(milliseconds(track.start), milliseconds(track.end), words(track, kind)))
    return cues.to_string(kind, keep_ssa_tags=True)


def milliseconds(time_s: float) -> int:
    return round(time_s * 1e6) // 1000


def words(track: Track, kind: str) -> str:
    """SubRip has no escapes, so an invisible character breaks up whatever a player would take for markup."""
    text = "\n".join(filter(str.strip, (track.text or "").splitlines())) or f"[text {track.id}]"
    if kind == "vtt":
        text = html.escape(text, quote=False)
    return re.sub(MARKUP[kind], rf"\g<0>{WORD_JOINER}", text)
