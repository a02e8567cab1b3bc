"""Makes room in the other branches of a `tee` for the buffers that the element holds back.

A sink takes no second buffer until every sink has had its first. Its queue then fills and blocks the tee, and the
element never gets the frames that it is waiting for. A default queue is full after four frames of 1080p.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

from vidtext.errors import UsageError
from vidtext.gstreamer.gst import Gst, GstBase, GstVideo

QUEUES = "queue", "queue2", "multiqueue"
MOST_OF_A_LIMIT = 2**32 - 1


def make_room(element: Any, delay_s: float, undo: ExitStack) -> None:
    """Raises each limit of those queues by what `delay_s` of video takes."""
    for tee, entry, branch in other_branches(element.sinkpad):
        for end in reached(branch, lambda other: is_queue(other) or waits(other)):
            if is_queue(end):
                raise_limits(end, [entry.get_current_caps(), element.sinkpad.get_current_caps()], delay_s, undo)
            elif is_awaited(element):
                raise UsageError(f"hold and overlay delay the video: put a queue between {tee.name} and {end.name}")


def raise_limits(queue: Any, caps: list[Any], delay_s: float, undo: ExitStack) -> None:
    """The queue's buffers are taken to be the largest and most frequent of those that `caps` describe."""
    videos = [GstVideo.VideoInfo.new_from_caps(one) for one in caps if one.get_structure(0).has_name("video/x-raw")]
    frames = math.ceil(delay_s * max(video.fps_n / video.fps_d or 60 for video in videos))
    held = {"buffers": frames, "bytes": frames * max(video.size for video in videos), "time": delay_s * Gst.SECOND}
    for unit, more in held.items():
        if limit := queue.get_property(name := f"max-size-{unit}"):  # 0 is no limit
            queue.set_property(name, min(limit + round(more), math.inf if unit == "time" else MOST_OF_A_LIMIT))
            undo.callback(queue.set_property, name, limit)


def other_branches(sink_pad: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Of each tee upstream: the tee, its input, and a pad that leads elsewhere."""
    if own := sink_pad.get_peer():
        for entry in own.iterate_internal_links() or ():  # some pads inside rtspsrc do not tell
            if factory_of(tee := own.get_parent()) == "tee":
                yield from ((tee, entry, pad) for pad in entry.iterate_internal_links() if pad != own)
            yield from other_branches(entry)


def reached(source_pad: Any, is_end: Callable[[Any], bool]) -> Iterator[Any]:
    """The first element downstream, on each path, for which `is_end` holds."""
    if pad := source_pad.get_peer():
        if is_end(pad.get_parent()):
            yield pad.get_parent()
        else:
            for onward in pad.iterate_internal_links() or ():
                yield from reached(onward, is_end)


def factory_of(part: Any) -> str | None:
    """Inside a bin's own pad, the parent is that pad."""
    return factory.name if isinstance(part, Gst.Element) and (factory := part.get_factory()) else None


def is_queue(part: Any) -> bool:
    return factory_of(part) in QUEUES


def waits(part: Any) -> bool:
    """A mixer blocks until all its inputs have a buffer, and a sink until the pipeline plays."""
    return isinstance(part, GstBase.Aggregator | GstBase.BaseSink)


def is_awaited(element: Any) -> bool:
    """Whether the pipeline cannot play before the element's first buffer is out."""
    sinks = reached(element.srcpad, lambda other: isinstance(other, GstBase.BaseSink))
    return any(sink.is_async_enabled() and sink.current_state != Gst.State.PLAYING for sink in sinks)
