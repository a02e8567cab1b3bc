"""Leaves packets undecoded. They are still read and counted, so frames keep their numbers."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from vidtext.sources.numbering import Packet, frames_among, frames_in

TimeOf = Callable[[Packet], float]  # infinite if the packet has no timestamp

HELD_BYTES = 64 * 2**20  # a longer group of pictures is decoded after all
OPENING_PACKETS = 16  # only the decoder knows how many of these are frames
MOST_SKIPPED = 1000  # then a frame or two are decoded, so that progress shows and a stop is noticed
SAME_WITHIN_S = 1e-5
KEY_FRAMES_APART_S = 1.9


class Skipped(NamedTuple):
    """A key frame comes next. Damage before `resume_stamp` is of no concern."""

    frames: int
    resume_stamp: int | None = None
    for_overload: bool = False  # and not because they were not wanted


def leading_to(times_s: Iterable[float], packets: Iterator[Packet], time_of: TimeOf) -> Iterator[Packet | Skipped]:
    """What it takes to decode the frames on screen at these times, and everything after the last of them."""
    wanted, held, held_bytes = sorted(times_s), list(islice(packets, OPENING_PACKETS)), 0
    skipped, key_s, resumed_s, resume_stamp = 0.0, -math.inf, -math.inf, None

    def release() -> Iterator[Packet | Skipped]:
        nonlocal skipped, held_bytes
        if skipped:
            yield Skipped(round(skipped), resume_stamp)
        for time_s in map(time_of, held):
            del wanted[bisect_left(wanted, time_s - SAME_WITHIN_S) : bisect_right(wanted, time_s + SAME_WITHIN_S)]
        yield from held
        held.clear()
        skipped = held_bytes = 0

    yield from release()
    for packet in packets:
        time_s = time_of(packet)
        if time_s == math.inf or (packet.is_keyframe and time_s < key_s):  # these timestamps cannot be steered by
            wanted, resumed_s = [], -math.inf
        if packet.is_keyframe:
            key_s = time_s
            if held and wanted and skipped < MOST_SKIPPED and time_s <= wanted[0] + SAME_WITHIN_S:
                skipped += frames_among(held)
                held, held_bytes, resumed_s, resume_stamp = [], 0, time_s, packet.pts
        if time_s < resumed_s:  # shown before the key frame, and predicted from what was skipped
            skipped += frames_in(packet)
            continue
        held.append(packet)
        held_bytes += packet.size
        is_due = not wanted or time_s >= wanted[0] - SAME_WITHIN_S or skipped >= MOST_SKIPPED
        if (is_due and time_s > resumed_s) or held_bytes > HELD_BYTES:
            yield from release()
    yield from release()


def key_frames(packets: Iterator[Packet], time_of: TimeOf) -> Iterator[Packet | Skipped]:
    """Key frames that are not close together. What follows the last one is decoded whole, to find the end."""
    held: list[Packet] = []
    held_bytes, too_long = 0, False

    def release(following: Packet | None) -> Iterator[Packet | Skipped]:
        key, *rest = held
        leading = list(takewhile(lambda packet: time_of(packet) < time_of(key), rest))
        yield Skipped(frames_among(leading))
        if following:
            shown = [packet for packet in held[len(leading) + 1 :] if not packet.is_discard]
            key.duration = (key.duration or 0) * (1 + len(shown))  # the clock needs it where timestamps begin again
            yield from (key, Skipped(frames_among([key, *shown]) - 1))
        else:
            yield from (key, *rest[len(leading) :])

    for packet in packets:
        if packet.is_keyframe and (
            too_long or not held or abs(time_of(packet) - time_of(held[0])) >= KEY_FRAMES_APART_S
        ):
            if held:  # a key frame that an edit list hides gives no picture, so its followers must
                yield from release(None if held[0].is_discard else packet)
            held, held_bytes, too_long = [], 0, False
        if too_long or not (held or packet.is_keyframe):
            yield packet
            continue
        held.append(packet)
        held_bytes += packet.size
        if too_long := held_bytes > HELD_BYTES:
            yield from release(None)
            held = []
    if held:
        yield from release(None)
