"""Which tracks a subtitle file holds, and what to say of the rest."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from vidtext.core.records.result import Result
from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.core.records.tracks import Track
from vidtext.sinks.table import MOST_RANGES_NAMED, clock, counted

CUE_KINDS = "subtitle", "caption"
FLEETING_S, LETTERS_PER_S = 0.5, 40  # twice what a quick reader manages


class Cues(NamedTuple):
    tracks: list[Track]
    left_out: Counter[str]
    illegible: list[Track]  # a subtitle among them keeps its cue


def cues_of(result: Result) -> Cues:
    cues, settings = Cues([], Counter(), []), result.scan_settings
    latest: dict[str, int] = {}  # where each wording last stands among the cues
    for track in result.tracks:
        is_asked_for = settings.kind or (track.kind in (*CUE_KINDS, None) and not track.persistent)
        if not (is_asked_for and settings.counts(track.kind, persistent=False)):
            cues.left_out["scene text" if track.kind == "scene" else track.kind or "persistent text"] += 1
        elif not settings.kind and is_fleeting(track):
            cues.left_out["fleeting caption"] += 1
        elif track.text == "" and not track.script:
            cues.left_out["unwritten mark"] += 1
        elif track.text == "":
            cues.illegible.append(track)
            cues.tracks.extend([track] * (track.kind in ("subtitle", None)))
        elif track.text in latest and goes_on(before := cues.tracks[latest[track.text]], track):
            cues.tracks[latest[track.text]] = replace(before, end=max(before.end, track.end))
        else:
            latest |= {track.text: len(cues.tracks)} if track.text else {}
            cues.tracks.append(track)
    return cues


def is_fleeting(track: Track) -> bool:
    """Nobody could read it, as when a graphic is passed in a quick cut or a wipe."""
    duration_s = track.end - track.start
    return track.kind == "caption" and duration_s < FLEETING_S and len(track.text or "") > LETTERS_PER_S * duration_s


def goes_on(before: Track, track: Track) -> bool:
    return track.start <= before.end + TIME_SLACK_S and track.box.overlap(before.box) > 0.5


def notes_on_cues(result: Result) -> list[str]:
    tracks, left_out, illegible = cues_of(result)
    notes = []
    if left_out:
        counts = ", ".join(counted(count, noun) for noun, count in left_out.most_common())
        notes.append(f"{counted(len(tracks), 'cue')}; left out of the subtitles: {counts}")
    if unread := [f"{track.kind or 'track'} {track.id} at {clock(track.start)}" for track in illegible]:
        named = ", ".join(unread[:MOST_RANGES_NAMED]) + " and more" * (len(unread) > MOST_RANGES_NAMED)
        notes.append(f"could not read the writing in {counted(len(unread), 'track')}: {named}")
    return notes
