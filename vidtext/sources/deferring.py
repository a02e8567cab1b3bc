"""Puts off decoding the frames that no other frame needs and that will not be scored, until they are looked at.

The detector looks at them only to find an edge, and gets the very pixels that it would have got. Going back means
decoding that group of pictures again as far as the edge, so nothing is put off while that costs more than it saves.
"""

import math
from bisect import bisect_right, insort
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from av.video.stream import VideoStream

from vidtext.core.records.frames import ArrayPicture, Pixels, Size, Yuv
from vidtext.core.timing.sampler import stride_number
from vidtext.sources.numbering import Packet, frames_in
from vidtext.sources.pictures import DecodedPicture, Display, PlanarPicture
from vidtext.sources.replay import REORDERED_PACKETS, Group, Replay
from vidtext.sources.skipping import HELD_BYTES, Skipped, TimeOf
from vidtext.sources.units import CODECS, Role, roles_of

LEAST_PIXELS = 960 * 540  # smaller frames cost too little to decode
REMEMBERED_PACKETS = 750
# On real clips the frames that are put off are 0.27 of the work. The rest is done twice, while the detector waits.
MOST_SHARE_REPEATED = 0.3
# The detector is never this far behind, so what it has asked of earlier frames does not hang on the threads' timing.
SETTLED_AFTER_PACKETS = 256
STRIDES_ASKED = 2  # an edge is sought in the latest stride or in the one before


@dataclass
class Demand:
    """Of one group. Packets are numbered from the stream's first."""

    start: int
    end: float = math.inf
    asked: set[int] = field(default_factory=set)

    def repeated_before(self, number: int) -> int:
        """How many packets it takes to go back for those that were asked for."""
        return max((asked for asked in self.asked.copy() if asked < number), default=self.start) - self.start


class Spare(NamedTuple):
    """A frame that is, or could have been, put off. It stands in for the decoder's."""

    pts: int
    duration: int
    number: int
    demand: Demand
    group: Group | None  # if it is put off
    dts: None = None
    key_frame: bool = False
    is_corrupt: bool = False


class Deferral:
    def __init__(self, stream: VideoStream, stride_s: float, time_of: TimeOf) -> None:
        self._roles = roles_of(stream.cctx.name, stream.cctx.extradata or b"")
        self.replay = Replay(stream.cctx, STRIDES_ASKED * stride_s / float(stream.time_base))
        self._stride_s, self._time_of = stride_s, time_of
        self._times_s: list[float] = []  # of the packets around the one in hand
        self._demands: deque[Demand] = deque()
        self._group: Group | None = None
        self._number, self._latest_dts = 0, -math.inf
        self._key_stamp, self._latest_stamp = math.inf, -math.inf
        self._spares: dict[int, Spare] = {}
        self.is_off = False  # for good, as after any damage

    @staticmethod
    def suits(stream: VideoStream) -> bool:
        codec = stream.cctx
        is_large = codec.width * codec.height >= LEAST_PIXELS
        # How old 4:4:4 streams of x264 are decoded hangs on a note in their first packet.
        return codec.name in CODECS and is_large and not codec.is_hwaccel and "444" not in (codec.pix_fmt or "")

    def sorted(self, packets: Iterable[Packet | Skipped]) -> Iterator[tuple[Packet | Skipped, bool]]:
        """Each, and whether it is put off."""
        ahead: deque[Packet | Skipped] = deque()
        for packet in packets:
            ahead.append(packet)
            if not isinstance(packet, Skipped):
                insort(self._times_s, self._time_of(packet))
                del self._times_s[: -4 * REORDERED_PACKETS]
            if len(ahead) > REORDERED_PACKETS:
                yield ahead[0], self._puts_off(ahead.popleft())
        # Where damage has ended a file early, the last packet may be its only trace.
        yield from ((packet, False) for packet in ahead)

    def shown_before(self, stamp: float) -> list[Spare]:
        """Takes those that were put off."""
        spares = [self._spares.pop(at) for at in sorted(self._spares) if at < stamp]
        return [spare for spare in spares if spare.group]

    def decoded(self, stamp: int | None) -> Spare | None:
        return None if stamp is None else self._spares.pop(stamp, None)

    def _puts_off(self, packet: Packet | Skipped) -> bool:
        if isinstance(packet, Skipped):
            self._group, self._key_stamp = None, math.inf
            return False
        role = "unsound" if self.is_off else self._role_of(packet)
        if role == "unsound" or packet.pts is None:
            self.is_off = True
            return False
        self._number += 1
        if role == "entry":
            self._begin_group()
        if packet.is_keyframe and self._demands:
            self._key_stamp = packet.pts
        # Timestamps that never step back may be in the order of decoding, and then they cannot place a frame.
        is_spare = role == "spare" and self._key_stamp < packet.pts < self._latest_stamp
        self._latest_stamp = max(self._latest_stamp, packet.pts)
        if self._group:
            if is_spare:
                self._group.spare_stamps.add(packet.pts)
            self._group.packets.append(packet)
            self._group.nbytes += packet.size
            self._group = self._group if self._group.nbytes < HELD_BYTES else None
        if not is_spare or frames_in(packet) != 1 or self._is_scored(packet):
            return False
        self._spares[packet.pts] = Spare(packet.pts, packet.duration or 0, self._number, self._demands[-1], self._group)
        return bool(self._group)

    def _role_of(self, packet: Packet) -> Role:
        goes_back = packet.dts is not None and packet.dts <= self._latest_dts
        self._latest_dts = self._latest_dts if packet.dts is None else packet.dts
        if goes_back or packet.is_corrupt or packet.pts in self._spares or packet.has_sidedata("new_extradata"):
            return "unsound"
        return self._roles(memoryview(packet), packet.is_keyframe)

    def _begin_group(self) -> None:
        settled, demands = self._number - SETTLED_AFTER_PACKETS, self._demands
        if demands:
            demands[-1].end = self._number
        demands.append(Demand(self._number))
        while demands[0].end < settled - REMEMBERED_PACKETS:
            demands.popleft()
        repeated = sum(demand.repeated_before(settled) for demand in demands)
        self._group = Group() if repeated <= MOST_SHARE_REPEATED * max(0, settled - demands[0].start) else None

    def _is_scored(self, packet: Packet) -> bool:
        """A wrong guess costs only time."""
        time_s = self._time_of(packet)
        following = self._times_s[bisect_right(self._times_s, time_s) :][:1]
        return not following or stride_number(following[0], self._stride_s) > stride_number(time_s, self._stride_s)


@dataclass(frozen=True)
class SparePicture(PlanarPicture):
    """`near` is its own picture, or if it was put off the one before, which a player shows if this one is lost."""

    spare: Spare
    near: DecodedPicture
    display: Display  # so its bytes count as if it were decoded, which the sampler's choice of frames hangs on
    replay: Replay
    on_damage: Callable[[], None]

    def rgb(self, size: Size) -> Pixels:
        return self._decoded.rgb(size)

    @cached_property
    def _planes(self) -> Yuv | ArrayPicture:
        return self.display.planes(self._decoded.frame)

    @cached_property
    def _decoded(self) -> DecodedPicture:
        spare = self.spare
        spare.demand.asked.add(spare.number)
        if not spare.group:
            return self.near
        frame = self.replay.frame(spare.group, spare.pts)
        if not frame or frame.is_corrupt:
            self.on_damage()
        return DecodedPicture(frame, self.display) if frame else self.near
