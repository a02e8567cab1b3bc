"""Tells which frames cannot be trusted. FFmpeg hides most damage, so this gathers the traces that it leaves.

A damaged frame spoils those predicted from it, so trust comes back only with a sound key frame.
"""

import math
from typing import Any

import av
from av.container import InputContainer
from av.format import Flags
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from vidtext.sources.deferring import Spare
from vidtext.sources.unfinished import is_unfinished_jpeg

SKIPPED_BYTES = 1024  # more than Matroska puts between two packets
LONGEST_SILENCE_S = 0.7  # MPEG's systems standard asks for a timestamp this often
END_SLACK_S = 0.5
UNKNOWN_AVI_FRAMES = 2**30  # what a muxer writes when it cannot go back to the header
LOOK_AHEAD_PACKETS = 2  # to tell a join from damage before the decoder gets there


def stated_seconds(container: InputContainer, stream: VideoStream) -> float | None:
    """The header's duration. For an AVI that was cut short, FFmpeg shrinks it to fit, but not the frame count."""
    if container.format.name == "avi":
        return float(stream.frames * stream.time_base) if 0 < stream.frames < UNKNOWN_AVI_FRAMES else None
    return container.duration / av.time_base if container.duration else None


class Damage:
    def __init__(self, container: InputContainer, stream: VideoStream, may_start_late: bool) -> None:
        self._stream = stream
        self._skips_zeros = stream.name.startswith("mpeg")  # these decoders pass over a blanked packet in silence
        self._is_photo = stream.name == "mjpeg" and container.format.name in ("image2", "jpeg_pipe")
        self._is_matroska = "matroska" in container.format.name
        flags = Flags(container.format.flags)
        self._is_broadcast = Flags.ts_discont in flags
        guessed_length = self._is_broadcast or Flags.no_timestamps in flags
        self._promised_s = 0 if guessed_length else stated_seconds(container, stream) or 0
        self._delivered_s = 0.0
        self._next_byte = math.inf
        self._skipped = False
        self._previous: av.Packet[Any] | None = None
        self._interval = math.inf
        self._started = False
        self._may_start_late = may_start_late  # a recording may begin between key frames, and that is no damage
        self._lost = False
        # Where every packet is a picture by itself, one that gives none is the only sign of its loss.
        self._awaited_stamps: list[int] | None = [] if stream.cctx.codec.intra_only else None
        self._spoilt = self._broken_off = False
        self._spoilt_stamps: list[int] = []
        self._latest_stamp = self._resumed_stamp = -math.inf

    def see_packet(self, packet: av.Packet[Any]) -> None:
        """Takes the packets of every stream."""
        if packet.pts is not None and packet.stream and packet.stream.type != "data":  # a timecode spans the film
            end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
            self._delivered_s = max(self._delivered_s, end_s)
        if self._is_matroska and packet.pos is not None:  # its reader steps over damage without a sign
            self._skipped |= packet.pos - self._next_byte > SKIPPED_BYTES
            self._next_byte = packet.pos + packet.size
        if packet.stream is self._stream and packet.size:
            self._started |= packet.is_keyframe
            self._lost |= not (self._started or self._may_start_late)
            if self._previous and self._lost_since(self._previous, packet):
                self._spoil_from(self._previous)
                self._resumed_stamp = packet.pts or -math.inf
            is_blank = self._skips_zeros and not any(memoryview(packet)[:16])
            if packet.is_corrupt or is_blank or (self._is_photo and is_unfinished_jpeg(bytes(packet))):
                self._spoil_from(packet)
            self._previous, self._skipped = packet, False

    def see_error(self) -> None:
        self._spoilt |= self._started
        self._lost |= self._started

    def see_decoding(self, packet: av.Packet[Any]) -> None:
        if self._awaited_stamps is not None and packet.pts is not None and not packet.is_discard:
            self._awaited_stamps.append(packet.pts)

    def lost_before(self, frame: VideoFrame | Spare) -> bool:
        """Whether some packet since the last frame could not be decoded. Takes each decoded frame."""
        lost, self._lost = self._lost, False
        if self._awaited_stamps and frame.pts in self._awaited_stamps:
            place = self._awaited_stamps.index(frame.pts)
            del self._awaited_stamps[: place + 1]
            return lost or place > 0
        return lost

    def see_skip(self) -> None:
        self._previous, self._next_byte = None, math.inf

    def see_break(self) -> None:
        """Reading has failed. The frames that the decoder still holds are sound."""
        self._broken_off = self._started

    def forget_before(self, stamp: int | None) -> None:
        self._spoilt_stamps = [spoilt for spoilt in self._spoilt_stamps if stamp is None or spoilt >= stamp]

    def is_stale(self, frame: VideoFrame | Spare) -> bool:
        """Whether the decoder kept this frame from before some damage, and lets it go only after later ones."""
        if frame.pts is None or self._is_broadcast:
            return False
        stale = frame.pts < self._resumed_stamp <= self._latest_stamp
        self._latest_stamp = max(self._latest_stamp, frame.pts)
        return stale

    def spoils(self, frame: VideoFrame | Spare) -> bool:
        """Takes each decoded frame."""
        reached = [stamp for stamp in self._spoilt_stamps if frame.pts is None or stamp <= frame.pts]
        if reached:
            self._spoilt_stamps = [stamp for stamp in self._spoilt_stamps if stamp not in reached]
        self._spoilt = bool(reached) or frame.is_corrupt or (self._spoilt and not frame.key_frame)
        return self._spoilt

    def ends_badly(self, frame_s: float) -> bool:
        """Whether the stream stopped in damage, or well before the end that its header gives."""
        cut_short = self._promised_s - self._delivered_s > END_SLACK_S + frame_s and self._delivered_s > 0
        return self._spoilt or self._broken_off or bool(self._spoilt_stamps or self._awaited_stamps) or cut_short

    def _lost_since(self, previous: av.Packet[Any], packet: av.Packet[Any]) -> bool:
        if packet.dts is None or previous.dts is None:
            return False
        step, usual = packet.dts - previous.dts, previous.duration or self._interval
        self._interval = step
        if self._is_broadcast:
            if step < 0:  # recordings were joined here, and the break in their counters is no loss
                self._spoilt_stamps.clear()
            return step > 4 * usual and step * packet.time_base > LONGEST_SILENCE_S
        # Such additions, an alpha plane for one, lie between the packets.
        return self._skipped and not previous.has_sidedata("matroska_block_additional")

    def _spoil_from(self, packet: av.Packet[Any]) -> None:
        if packet.pts is None:
            self.see_error()
        elif self._started:
            self._spoilt_stamps.append(packet.pts)
