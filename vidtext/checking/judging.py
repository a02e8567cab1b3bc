"""Decides what became of each overlaid text, from two masters' scans and their pixels."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from vidtext.checking.alignment import Alignment, Run, counterpart_s
from vidtext.checking.faint import FaintText
from vidtext.checking.masters import Master, pairs_of
from vidtext.checking.traces import Place, Shown, Trace, amount, lasting, likeness
from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import WHOLE
from vidtext.core.records.events import seconds
from vidtext.core.records.frames import Frame
from vidtext.core.records.scoring import Scorer
from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.core.records.tracks import Track

LONGEST_LEADER_S = 180
SAME_FROM, SAME_TRACK_FROM, ABSENT_BELOW = 0.95, 0.7, 0.4  # the likeness of a track's place in the two masters
PIECE_BELOW_S, PIECES_APART_S = 0.2, 1.0
TRIES = 3  # a scan's best frame may be the faint end of a fade
SURE_SCORE, SURE_S = 0.9, 0.5


class Sight(NamedTuple):
    """A track's place at its best time, in its own master and in the other."""

    track: Track
    place: Place
    patches: tuple[Floats, Floats]
    other_s: float
    other_tracks: list[Track]

    @property
    def is_in_both(self) -> bool:
        return likeness(*self.patches) >= (SAME_TRACK_FROM if self.other_tracks else SAME_FROM)

    @property
    def is_disputed(self) -> bool:
        """Two scans of the same text are two opinions. The other's silence counts against a weak one."""
        if self.other_tracks:
            return self.is_in_both and all(other.kind == "scene" for other in self.other_tracks)
        return self.is_in_both and (self.track.score < SURE_SCORE or self.track.end - self.track.start < SURE_S)

    def is_added(self, alike: list[Run]) -> bool:
        """Text that is missing from the same view in the other master was overlaid, whatever it looks like."""
        is_same_view = counterpart_s(alike, self.track.best_time) is not None
        return (
            is_same_view
            and not self.other_tracks
            and max(likeness(*self.patches), amount(*self.patches)) < ABSENT_BELOW
        )


def sights_of(tracks: list[Track], own: Master, other: Master, runs: list[Run], tries: int = 0) -> Iterator[Sight]:
    """With further `tries` of each overlaid track, its best time becomes that at which the masters differ most."""
    moments = {
        (n, replace(track, best_time=time_s)): other_s
        for n, track in enumerate(tracks)
        for time_s in (track.best_time, *times_in(track, tries * (track.kind != "scene")))
        if (other_s := counterpart_s(runs, time_s)) is not None
    }
    seen = {}
    for (n, track), frame in own.frames_at({key: key[1].best_time for key in moments}):
        place = Place(track, own, other)
        seen[n, track] = replace(track, best_time=seconds(frame.time_s)), place, place.patch(own, frame)
    sights: dict[int, list[Sight]] = defaultdict(list)
    for key, frame in other.frames_at(moments):
        (track, place, patch), time_s = seen[key], frame.time_s + TIME_SLACK_S
        there = other.tracks_at(place.box, time_s, time_s)
        sights[key[0]].append(Sight(track, place, (patch, place.patch(other, frame)), frame.time_s, there))
    return (max(tried, key=lambda sight: np.square(np.subtract(*sight.patches)).mean()) for tried in sights.values())


def times_in(track: Track, count: int) -> list[float]:
    """The starts of frames, evenly spread."""
    frames = track.last_frame - track.first_frame + 1
    return [track.start + (track.end - track.start) * (frames * (n + 1) // (count + 1)) / frames for n in range(count)]


class Judge:
    def __init__(self, texted: Master, textless: Master, alignment: Alignment) -> None:
        self._texted, self._textless, self._alignment = texted, textless, alignment
        self._removed: list[Track] = []
        self._left: list[Track] = []
        self._doubtful: list[Track] = []
        self._traces: list[Trace] = []
        self._ids = count(len(textless.result.tracks) + 1)

    def verdicts(self, scorer: Scorer) -> dict[str, list[Track]]:
        """By the names of a `Comparison`'s lists."""
        self._judge_textless()
        self._judge_texted()
        self._search_difference(scorer)
        opening_s, tracks = min(run.flipped.start for run in self._alignment.alike), self._texted.result.tracks
        leader = [track for track in self._left if track.end - TIME_SLACK_S <= opening_s <= LONGEST_LEADER_S]
        lists = {
            "removed": self._removed,
            "left": [track for track in self._left if track not in leader],
            "doubtful": [track for track in self._doubtful if not any(covers(left, track) for left in self._left)],
            "leader": leader,
            "unmatched": [
                t for t in tracks if t.kind != "scene" and counterpart_s(self._alignment.runs, t.best_time) is None
            ],
        }
        return {name: joined(tracks) for name, tracks in lists.items()}

    def _judge_textless(self) -> None:
        tracks, back = self._textless.result.tracks, [run.flipped for run in self._alignment.alike]
        sights = {sight.track: sight for sight in sights_of(tracks, self._textless, self._texted, back)}
        for track in tracks:
            sight = sights.get(track)
            if track.kind != "scene":
                (self._doubtful if sight and sight.is_disputed else self._left).append(track)
            elif sight and sight.is_added(back):
                self._left.append(replace(track, kind="caption"))

    def _judge_texted(self) -> None:
        masters = self._texted, self._textless
        for sight in sights_of(joined(self._texted.result.tracks), *masters, self._alignment.runs, TRIES):
            if sight.track.kind == "scene" and not sight.is_added(self._alignment.alike):
                continue
            track = replace(sight.track, kind="caption") if sight.track.kind == "scene" else sight.track
            if sight.is_in_both:
                self._add(moved(sight, self._textless), self._doubtful if sight.is_disputed else self._left)
            elif track.moving:
                self._removed.append(track)
            else:
                self._traces.append(Trace(track, sight.place, sight.patches, masters))

    def _search_difference(self, scorer: Scorer) -> None:
        masters, known = (self._texted, self._textless), [*self._removed, *(trace.track for trace in self._traces)]
        faint, runs = FaintText(masters, (known, self._left), scorer), self._alignment.runs
        for frames in traced(pairs_of(*masters, runs), self._traces):
            if counterpart_s(self._alignment.alike, frames[0].time_s + TIME_SLACK_S) is not None:
                faint.see(frames)
        faint.flush()
        found = [replace(track, id=n) for n, track in enumerate(faint.found[0], len(self._texted.result.tracks) + 1)]
        sights = [s for s in sights_of(found, *masters, runs, TRIES) if likeness(*s.patches) < SAME_FROM]
        traces = [Trace(sight.track, sight.place, sight.patches, masters, is_rough=True) for sight in sights]
        self._removed += [track for track in found if track.id not in {trace.track.id for trace in traces}]
        for trace in traces:
            for frames in pairs_of(*masters, within(runs, trace.start_s, trace.end_s)):
                trace.see(frames)
        for trace in *self._traces, *traces:
            for track in (remains := list(trace.remains())):
                self._add(track, self._left)
            self._removed += [] if remains else [trace.whole()]
        for track in faint.found[1]:
            self._add(track, self._left)

    def _add(self, track: Track, to: list[Track]) -> None:
        """One that the scan of the textless master may not have given."""
        if not any(covers(known, track) for known in (*self._left, *to)):
            to.append(replace(track, id=next(self._ids)))


def traced(pairs: Iterator[tuple[Frame, Frame]], traces: list[Trace]) -> Iterator[tuple[Frame, Frame]]:
    """Shows each pair of frames, as it passes, to the traces that last over it."""
    coming = sorted(traces, key=lambda trace: -trace.start_s)
    current: list[Trace] = []
    for frames in pairs:
        time_s = frames[0].time_s + TIME_SLACK_S
        while coming and coming[-1].start_s <= time_s:
            current.append(coming.pop())
        for trace in (current := [trace for trace in current if time_s < trace.end_s]):
            trace.see(frames)
        yield frames


def within(runs: list[Run], start_s: float, end_s: float) -> list[Run]:
    return [
        Run(max(r.start, start_s), min(r.end, end_s), r.offset) for r in runs if r.start < end_s and start_s < r.end
    ]


def moved(sight: Sight, to: Master) -> Track:
    """A track that the other master's scan missed, in that master's times and places."""
    track, source = sight.track, to.result.source
    later_s = sight.other_s - track.best_time
    start_s, end_s = max(source.first_frame_time, track.start + later_s), min(source.duration, track.end + later_s)
    first, after = (round((time_s - source.first_frame_time) * source.frame_rate) for time_s in (start_s, end_s))
    box = to.from_shared(sight.place.box).within(WHOLE).rounded(4)
    track = replace(track, box=box, best_time=seconds(sight.other_s), moving=False)
    return lasting(track, Shown(first, seconds(start_s), 0), Shown(max(first, after - 1), 0, seconds(end_s)))


def joined(tracks: list[Track]) -> list[Track]:
    """Faint text can come from a scan in brief or doubled pieces. Subtitles that follow each other stay apart."""
    wholes: list[Track] = []
    is_brief: list[bool] = []  # each one's latest piece
    for track in sorted(tracks, key=lambda track: track.start):
        brief = track.end - track.start < PIECE_BELOW_S
        for n, whole in enumerate(wholes):
            gap_s = PIECES_APART_S if brief or is_brief[n] else -TIME_SLACK_S
            if (
                track.start < whole.end + gap_s
                and (whole.kind == "scene") == (track.kind == "scene")
                and not (whole.moving or track.moving)
                and whole.box.iou(track.box) > 0.7
            ):
                last, main = max(whole, track, key=lambda t: t.end), max(whole, track, key=lambda t: t.score)
                wholes[n] = lasting(main, Shown(whole.first_frame, whole.start, 0), Shown(last.last_frame, 0, last.end))
                is_brief[n] = brief if last is track else is_brief[n]
                break
        else:
            wholes.append(track)
            is_brief.append(brief)
    return wholes


def covers(known: Track, track: Track) -> bool:
    return known.start <= track.best_time < known.end and known.box.overlap(track.box) > 0.5
