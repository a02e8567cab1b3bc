"""Carries a source's sound over to a video that is made from it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av
from av.container import InputContainer, OutputContainer

from vidtext.sources.clock import Clock

PLAYABLE = {  # FFmpeg writes more, which few players read
    "mp4": {"aac", "ac3", "alac", "eac3", "flac", "mp3", "opus"},
    "mov": {
        "aac",
        "ac3",
        "alac",
        "eac3",
        "mp3",
        *(f"pcm_{n}{end}" for n in ("s16", "s24", "s32", "f32") for end in ("le", "be")),
    },
}
AAC_LAYOUTS = {1: "mono", 6: "5.1", 8: "7.1"}

Timed = tuple[float, "av.Packet[Any]"]


class Sound:
    """One sound track: copied if the container takes its codec, and otherwise made AAC."""

    def __init__(self, out: OutputContainer, stream: av.AudioStream, source: InputContainer) -> None:
        playable = PLAYABLE.get(out.format.name) or out.supported_codecs
        self._copied = stream.cctx.codec.canonical_name in playable
        if self._copied:
            self._stream = out.add_stream_from_template(stream)
        else:
            self._stream = out.add_stream("aac", 48_000, layout=AAC_LAYOUTS.get(stream.cctx.channels, "stereo"))
        self._stream.metadata.update(
            {key: value for key, value in stream.metadata.items() if key in ("language", "title")}
        )
        self._origin_s = (source.start_time or 0) / av.time_base
        self._clock = Clock(self._origin_s, 0.02)

    def time_of(self, packet: av.Packet[Any]) -> float:
        stamp_s = None if packet.pts is None else float(packet.pts * packet.time_base)
        if stamp_s is not None and not self._clock.started and stamp_s < self._origin_s:
            return stamp_s - self._origin_s  # an encoder's run-in comes before 0
        return self._clock.place(stamp_s, float((packet.duration or 0) * packet.time_base))[0]

    def packets(self, packet: av.Packet[Any], time_s: float) -> Iterator[av.Packet[Any]]:
        packet.pts = packet.dts = round(time_s / packet.time_base)
        if self._copied:
            packet.stream = self._stream
            yield packet
            return
        with suppress(av.InvalidDataError):  # damaged sound becomes a gap
            for samples in packet.decode():
                yield from self._stream.encode(samples)

    def rest(self) -> list[av.Packet[Any]]:
        return [] if self._copied else self._stream.encode()


def sound_packets(source: InputContainer, sounds: dict[int, Sound], start_s: float, end_s: float) -> Iterator[Timed]:
    with suppress(av.InvalidDataError):  # the result already lists what cannot be read
        for packet in source.demux([source.streams[index] for index in sounds]) if sounds else ():
            if packet.size:
                sound = sounds[packet.stream_index]
                time_s = sound.time_of(packet)
                if time_s < end_s and (time_s >= start_s or not start_s):
                    yield from ((time_s - start_s, part) for part in sound.packets(packet, time_s - start_s))
    yield from ((end_s, packet) for sound in sounds.values() for packet in sound.rest())
