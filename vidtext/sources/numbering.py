"""Numbers frames from their packets, so that one which is never decoded still takes up its number."""

import math
from bisect import insort
from collections.abc import Iterable
from typing import Any, NamedTuple

import av

type Packet = av.Packet[Any]

MOST_WAITING = 256  # far more than reordering and decoding threads hold back


class Waiting(NamedTuple):
    """A packet whose frame has not come. They sort as they are shown."""

    run: int  # timestamps begin again where recordings were joined
    stamp: int
    may_be_left_out: bool
    frames: float


def frames_in(packet: Packet) -> float:
    """An edit list hides some packets, and broadcast H.264 often has one for each field."""
    if packet.is_discard or not packet.stream:
        return 0
    codec = packet.stream.cctx
    if codec.name == "h264" and packet.duration and codec.framerate and codec.field_order > 1:
        return 0.5 if packet.duration * packet.time_base * codec.framerate < 0.75 else 1
    return 1


def frames_among(packets: Iterable[Packet]) -> int:
    return round(sum(map(frames_in, packets)))


class Numbering:
    """A sound packet that was decoded in full and gave no picture is no frame.

    Nor is one that is shown before the first key frame, unless it gives a picture: so decode the opening in full.
    """

    def __init__(self) -> None:
        self._waiting: list[Waiting] = []
        self._count, self._run, self._latest_dts = 0.0, 0, -math.inf
        self._first_key: tuple[int, float] | None = None  # its run and its stamp

    def see_packet(self, packet: Packet, may_be_left_out: bool) -> None:
        """Takes those that go to the decoder, which `may_be_left_out` if it has been told to skip some frames."""
        if packet.dts is not None:
            self._run += packet.dts < self._latest_dts
            self._latest_dts = packet.dts
        if packet.pts is None:
            return
        if packet.is_keyframe and not self._first_key:
            self._first_key = self._run, packet.pts
        is_decodable = self._first_key and (self._run, packet.pts) >= self._first_key
        insort(self._waiting, Waiting(self._run, packet.pts, may_be_left_out, frames_in(packet) if is_decodable else 0))
        if len(self._waiting) > MOST_WAITING:
            self._count += self._waiting.pop(0).frames

    def see_skip(self, frames: int) -> None:
        """Takes the number that never go to the decoder, once it has given up all that it held."""
        self._count += frames + sum(waiting.frames for waiting in self._waiting if waiting.may_be_left_out)
        self._waiting.clear()

    def number(self, stamp: int | None, after_damage: bool) -> int:
        """Of the decoder's next frame."""
        position = next((n for n, waiting in enumerate(self._waiting) if waiting.stamp == stamp), None)
        taken = 1.0
        if position is not None:
            *passed, own = self._waiting[: position + 1]
            del self._waiting[: position + 1]
            self._count += sum(waiting.frames for waiting in passed if waiting.may_be_left_out or after_damage)
            taken = own.frames or 1
        # Half a frame is left over where a second field was decoded with its first.
        number = math.ceil(self._count)
        self._count = number + taken
        return number
