"""Reads a result's video again, for the outputs that need its pictures."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from threading import Event as Signal

from vidtext.core.events import seconds
from vidtext.core.frames import Frame, Pixels
from vidtext.core.result import Result
from vidtext.core.tracks import Track
from vidtext.errors import SourceError
from vidtext.runners.file import Progress
from vidtext.sources.prefetch import prefetch
from vidtext.sources.video import Unread, Video


class Stopped(Exception):
    """An output was left unfinished on request."""


class Rereading:
    def __init__(self, result: Result, location: str, progress: Progress | None, stop: Signal) -> None:
        self.location, self._result, self._progress, self._stop = location, result, progress, stop

    def items(self) -> Iterator[Frame | Unread]:
        """What the scan saw, and the unread ranges in their place."""
        result, video = self._result, Video(self.location)
        unread = [Unread(*times) for times in reversed(result.unread)]
        if result.timeline:
            first, end_s = result.timeline[0].first_frame, result.timeline[-1].end
            last = result.timeline[-1].scored_frames[-1]  # the last frame is always scored
            starts = {moment.first_frame: moment.start for moment in result.timeline}
            with closing(prefetch(video.read(), self._stop)) as items:
                for frame in (item for item in items if isinstance(item, Frame) and item.index >= first):
                    late_s = abs(frame.time_s - starts.get(frame.index, frame.time_s))
                    if video.size != (result.source.width, result.source.height) or late_s > 0.01:
                        raise SourceError(f"{video.name}: is not the video that was scanned")
                    while unread and unread[-1].start_s < frame.time_s:
                        yield unread.pop()
                    yield frame
                    if self._progress:
                        self._progress(frame.time_s, end_s)
                    if frame.index >= last:
                        break
                else:
                    raise (
                        Stopped
                        if self._stop.is_set()
                        else SourceError(f"{video.name}: is shorter than the video that was scanned")
                    )
        yield from reversed(unread)

    def frames(self) -> Iterator[Frame]:
        return (item for item in self.items() if isinstance(item, Frame))

    def frame_at(self, time_s: float) -> Frame:
        return next(frame for frame in self.frames() if seconds(frame.time_s) >= time_s)

    def best_stills(self) -> Iterator[tuple[Track, Pixels]]:
        """Each track with its whole best frame, at full size."""
        waiting = defaultdict(list)
        for track in self._result.tracks:
            waiting[track.best_time].append(track)
        frames = self.frames()
        for time_s in sorted(waiting):
            picture = next(frame for frame in frames if seconds(frame.time_s) >= time_s).picture
            pixels = picture.rgb(picture.size)
            yield from ((track, pixels) for track in waiting[time_s])
