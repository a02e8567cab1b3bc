"""Decodes a frame that was put off, by going through its group of pictures again with a decoder of its own."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock

import av
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame

from vidtext.sources.numbering import Packet

REORDERED_PACKETS = 16  # at most, in H.264 and HEVC


@dataclass(eq=False)
class Group:
    """The packets from one at which decoding can begin. The reading thread adds to it while others go through it."""

    packets: list[Packet] = field(default_factory=list)
    spare_stamps: set[int | None] = field(default_factory=set)
    nbytes: int = 0


class Replay:
    """It goes on from where it was, so a group is gone through once unless it is asked for more than `reach` back."""

    def __init__(self, codec: VideoCodecContext, reach_ticks: float) -> None:
        self._name, self._extradata, self._options = codec.name, codec.extradata, dict(codec.options)
        self._threads = (codec.thread_count + 1) // 2  # each holds a picture, and the first decoder goes on meanwhile
        self._reorder_depth = codec.reorder_depth
        self._reach_ticks, self._turn = reach_ticks, Lock()
        self._group: Group | None = None
        self._codec: VideoCodecContext | None = None
        self._fed, self._kept_from, self._reached = 0, -math.inf, -math.inf
        self._frames: dict[int, VideoFrame] = {}

    def frame(self, group: Group, stamp: int) -> VideoFrame | None:
        """None if it cannot be decoded."""
        with self._turn:
            # Not every stream states its reordering, and a decoder that expects too little drops a sound frame.
            if not self._reach(group, stamp) and self._reorder_depth < REORDERED_PACKETS:
                self._reorder_depth, self._group = REORDERED_PACKETS, None
            return self._reach(group, stamp)

    def _reach(self, group: Group, stamp: int) -> VideoFrame | None:
        if group is not self._group or stamp < self._kept_from or (not self._codec and stamp > self._reached):
            self._begin(group)
        self._kept_from = max(self._kept_from, stamp - self._reach_ticks)
        self._frames = {at: frame for at, frame in self._frames.items() if at >= self._kept_from}
        while self._codec and self._reached < stamp:
            self._feed(group, self._codec)
        return self._frames.get(stamp)

    def _begin(self, group: Group) -> None:
        self._frames, self._codec = {}, None
        codec = av.CodecContext.create(self._name, "r")
        assert isinstance(codec, VideoCodecContext)
        codec.extradata, codec.options = self._extradata, {**self._options}
        codec.thread_type, codec.thread_count, codec.reorder_depth = "AUTO", self._threads, self._reorder_depth
        self._group, self._codec = group, codec
        self._fed, self._kept_from, self._reached = 0, -math.inf, -math.inf

    def _feed(self, group: Group, codec: VideoCodecContext) -> None:
        packet = group.packets[self._fed] if self._fed < len(group.packets) else None
        self._fed += 1
        if packet is None:  # which drains the decoder
            self._codec = None
        elif packet.pts in group.spare_stamps and (packet.pts or 0) < self._kept_from:
            return
        with suppress(av.FFmpegError):
            for frame in codec.decode(packet):
                self._reached = max(self._reached, stamp := frame.pts or 0)
                if stamp in group.spare_stamps:
                    self._frames[stamp] = frame
