"""Reads a result's video again, for the outputs that need its pictures."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from threading import Event as Signal

from vidtext.core.records.events import seconds
from vidtext.core.records.frames import Frame, Pixels
from vidtext.core.records.looks import Edge
from vidtext.core.records.result import Result
from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.core.records.tracks import Track
from vidtext.errors import SourceError
from vidtext.fingerprints import may_be
from vidtext.locations import public_name
from vidtext.runners.opening import source_at
from vidtext.runners.scanning import Progress
from vidtext.sources.breaks import Unread
from vidtext.sources.prefetch import prefetch
from vidtext.sources.source import FrameSource

SAME_WITHIN_S = 0.01


class Stopped(Exception):
    """An output was left unfinished on request."""


def find_video(result: Result, stored_at: Path, given: str | None) -> str | None:
    """The result's own folder comes before the working one, which may hold another video of the same name."""
    path = result.source.path
    places = stored_at.parent / path, stored_at.parent / os.path.basename(path.replace("\\", "/")), path
    found = [given] if given else [str(place) for place in places if os.path.isfile(place)]
    for place in found:
        if may_be(place, result.source.fingerprint):
            return place
    if found:
        raise another_video(found[0])
    return None


def another_video(location: str) -> SourceError:
    return SourceError(f"{public_name(location)}: is not the video that was scanned, or has changed since")


def as_scanned(frames: Iterator[Frame], result: Result) -> Iterator[Frame]:
    """Up to 0.2.0 a scan left damaged frames out, and numbered only those that the decoder gave."""
    starts_s, shift = [moment.start for moment in result.timeline], 0
    for frame in frames:
        moment = result.timeline[bisect_right(starts_s, time_s := seconds(frame.time_s)) - 1]
        shift = moment.first_frame - frame.index if time_s == moment.start else shift
        if time_s < moment.end:
            yield replace(frame, index=frame.index + shift)


class Rereading:
    def __init__(self, result: Result, location: str, progress: Progress | None, stop: Signal) -> None:
        self.location, self._result, self._progress, self._stop = location, result, progress, stop

    def items(self, wanted_s: Sequence[float] = (), scored_only: bool = False) -> Iterator[Frame | Unread]:
        """What the scan saw, and the unread ranges in their place. Given `wanted_s`, other frames may be left out.

        It is quicker with `scored_only`, a promise to look at no other frames' pictures.
        """
        result = self._result
        video = self._source()
        video.stride_s = result.scan_settings.stride_s if scored_only else 0
        unread = [Unread(*times) for times in reversed(result.unread)]
        if result.timeline:
            start_s, end_s = result.timeline[0].start, result.timeline[-1].end
            last = result.timeline[-1].scored_frames[-1]  # the last frame is always scored
            # Between skips a frame's number can be off, and so can any in a fast scan.
            numbered = not wanted_s and not result.settings.get("fast")
            starts = {moment.first_frame: moment.start for moment in result.timeline if numbered}
            with closing(prefetch(video.read(wanted_s or [start_s]), self._stop)) as items:
                frames = (item for item in items if isinstance(item, Frame) and seconds(item.time_s) >= start_s)
                for frame in as_scanned(frames, result) if result.unread and numbered else frames:
                    late_s = abs(frame.time_s - starts.get(frame.index, frame.time_s))
                    if video.size != (result.source.width, result.source.height) or late_s > SAME_WITHIN_S:
                        raise another_video(self.location)
                    while unread and unread[-1].start_s <= seconds(frame.time_s):
                        yield unread.pop()
                    yield frame
                    if self._progress:
                        self._progress(frame.time_s, end_s)
                    if frame.index >= last if numbered else frame.time_s + frame.duration_s >= end_s - TIME_SLACK_S:
                        break
                else:
                    raise (
                        Stopped
                        if self._stop.is_set()
                        else SourceError(f"{video.name}: is shorter than the video that was scanned")
                    )
        yield from reversed(unread)

    def edges(self) -> Iterator[Edge | Unread]:
        """As `items`, without pictures. Nothing is decoded if the file states the very times that the scan saw."""
        result = self._result
        is_plain = not (result.unread or any(result.settings.get(name) for name in ("start", "end", "fast")))
        times_s = self._source().stated_times() if is_plain else []
        if len(times_s) == len(set(times_s)) == result.source.frames == result.run.scanned_frames > 0 and all(
            seconds(times_s[moment.first_frame]) == moment.start for moment in result.timeline
        ):
            return starmap(Edge, enumerate(times_s))
        return (item if isinstance(item, Unread) else Edge.before(item) for item in self.items(scored_only=True))

    def frames(self, wanted_s: Sequence[float] = (), scored_only: bool = False) -> Iterator[Frame]:
        return (item for item in self.items(wanted_s, scored_only) if isinstance(item, Frame))

    def frame_at(self, time_s: float) -> Frame:
        return self._next_at(time_s, self.frames([time_s]))

    def best_stills(self) -> Generator[tuple[Track, Pixels]]:
        """Each track with its whole best frame, at full size."""
        waiting = defaultdict(list)
        for track in self._result.chosen_tracks:
            waiting[track.best_time].append(track)
        frames = self.frames(list(waiting), scored_only=True)
        for time_s in sorted(waiting):
            picture = self._next_at(time_s, frames).picture
            pixels = picture.rgb(picture.size)
            yield from ((track, pixels) for track in waiting[time_s])

    def _source(self) -> FrameSource:
        source = self._result.source
        if not may_be(self.location, source.fingerprint):
            raise another_video(self.location)
        return source_at(self.location, stream=source.stream if source.other_streams else None)

    def _next_at(self, time_s: float, frames: Iterator[Frame]) -> Frame:
        frame = next((frame for frame in frames if seconds(frame.time_s) >= time_s), None)
        if not frame or frame.time_s - time_s > SAME_WITHIN_S:
            raise another_video(self.location)
        return frame
