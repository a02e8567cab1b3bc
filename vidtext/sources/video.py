"""Whatever FFmpeg reads, as a source of frames."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from threading import Event
from typing import IO

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from vidtext.core.records.frames import Frame
from vidtext.errors import SourceError, UndecodableError, UsageError
from vidtext.fingerprints import fingerprint
from vidtext.locations import is_url, public_name
from vidtext.sources import live
from vidtext.sources.breaks import Break, Item, Unread
from vidtext.sources.damage import stated_seconds
from vidtext.sources.decoding import Decoder
from vidtext.sources.numbering import Packet
from vidtext.sources.nvdec import Credit
from vidtext.sources.opening import NETWORK_TIMEOUT_S, Input, prepare_decoder
from vidtext.sources.pages import pages_of
from vidtext.sources.prefetch import Reader
from vidtext.sources.skipping import Skipped, key_frames, leading_to
from vidtext.sources.source import FrameSource
from vidtext.sources.streams import described, shown_by_players, video_streams


class Video(FrameSource):
    """`stream` is a number among its video streams, by default the one that a player shows. `transport` is RTSP's."""

    def __init__(
        self,
        location: str,
        threads: int | None = None,
        nvdec_gpu: int | None = None,
        *,
        stream: int | None = None,
        name: str = "",
        transport: str = "tcp",
        file: IO[bytes] | None = None,
    ) -> None:
        super().__init__(name or public_name(location))
        self.fingerprint, self._file = None if file else fingerprint(location), file
        self._location, self._threads, self._nvdec_gpu = location, threads, nvdec_gpu
        self._asked_stream, self._transport = stream, transport
        self._frames, self._reached_s = 0, 0.0

    def read(self, wanted_s: Sequence[float] = (), fast: bool = False) -> Generator[Item]:
        with ExitStack() as stack:
            opened = Input(
                self._location, self.name, stack, nvdec_gpu=self._nvdec_gpu, variant=self._asked_stream, file=self._file
            )
            yield from self._items(opened, wanted_s, fast)

    def stated_times(self) -> list[float]:
        with ExitStack() as stack, suppress(av.FFmpegError):
            opened = Input(self._location, self.name, stack, variant=self._asked_stream, file=self._file)
            if stream := self._choose(opened, opened.container):
                decoder = Decoder(opened.container, stream, self.name)
                packets = (packet for packet in opened.container.demux(stream) if packet.size and not packet.is_discard)
                return sorted(map(decoder.time_of, packets)) if decoder.can_skip else []
        return []

    def follow(self, stop: Event, stack: ExitStack) -> Iterator[Item]:
        location = self._location
        always_live = is_url(location) and location.lower().startswith(live.ALWAYS_LIVE)
        options = live.RTSP_OPTIONS | {"rtsp_transport": self._transport} if location[:4].lower() == "rtsp" else {}
        timeout_s = live.SILENCE_S if always_live else NETWORK_TIMEOUT_S
        opened = Input(location, self.name, stack, options, timeout_s, variant=self._asked_stream, whole=False)
        self.is_live = always_live or (is_url(location) and not opened.container.duration)
        if not self.is_live:
            reader = stack.enter_context(closing(Reader(self._items(opened))))
            return (item for item in reader.take(stop) if item is not None)
        if not (stream := self._choose(opened, opened.container)):
            raise self._no_video(opened)
        return live.Connection(opened.container, stream, self.name, self.pace, stack).read(stop)

    def _items(self, opened: Input, wanted_s: Sequence[float] = (), fast: bool = False) -> Generator[Item]:
        """Of all the parts, end to end, and then what is known to be lacking."""
        missing, failure = opened.playlist.missing if opened.playlist else [], None
        self.timecode = start_timecode(opened.container)
        self.stated_s = (opened.container.duration or 0) / av.time_base or None
        for number, container in enumerate(opened.parts()):
            if number:
                yield Break("joined")
            try:
                for item in self._part(opened, container, wanted_s, fast):
                    while missing and missing[0].start_s < self._reached_s:
                        yield missing.pop(0)
                    yield item
            except UndecodableError as error:
                failure = error
                yield from self._unread_to(self._reached_s + error.duration_s)
        if not self._frames:
            raise (opened.playlist and opened.playlist.failure) or failure or self._no_video(opened)
        if missing or opened.ends_early(self._reached_s):
            yield Break("damaged")
            yield from missing
            if opened.ends_early(self._reached_s):
                yield from self._unread_to(self.stated_s or 0)

    def _part(
        self, opened: Input, container: InputContainer | None, wanted_s: Sequence[float], fast: bool
    ) -> Iterator[Item]:
        if not container:
            raise UndecodableError(f"{self.name}: no frame of it can be decoded")
        if not (stream := self._choose(opened, container)):
            self._reached_s += seconds_in(container) if container.format.name == "mpegts" else 0
            return
        if container is opened.container:
            self.stated_s = stated_seconds(container, stream)
        first_index, offset_s = self._frames, self._reached_s
        for lost in opened.playlist.missing if opened.playlist else ():  # FFmpeg counts from the first that it got
            offset_s = lost.end_s if lost.start_s <= offset_s else offset_s
        decoder, credit = Decoder(container, stream, self.name, may_start_late=not first_index), Credit(stream.cctx)
        self.can_aim = decoder.can_aim
        demuxed: Iterable[Packet] = container.demux()
        if container.format.name in ("tiff_pipe", "image2") and stream.name == "tiff":
            demuxed = (page for packet in demuxed for page in pages_of(packet))
        packets = decoder.packets(demuxed)
        chosen: Iterable[Packet | Skipped] = packets
        if fast and decoder.can_skip:
            chosen = key_frames(packets, decoder.time_of)
        elif wanted_s and decoder.can_aim:
            chosen = leading_to(wanted_s, packets, decoder.time_of)
        if not fast:
            decoder.defer(
                self.stride_s, offset_s, lambda *span: self.late_unread.append(Unread(*(offset_s + at for at in span)))
            )
        for item in decoder.frames(chosen):
            if isinstance(item, Frame):
                if first_index or offset_s:
                    item = replace(item, index=first_index + item.index, time_s=offset_s + item.time_s)
                if not self._frames:
                    self.size, self.first_frame_s, self.frame_rate = item.picture.size, item.time_s, decoder.frame_rate
                self._frames, self._reached_s = item.index + 1, item.time_s + item.duration_s
                self.decoder = credit.after_frame()
            elif isinstance(item, Unread):
                item = Unread(offset_s + item.start_s, offset_s + item.end_s)
                self._reached_s = item.end_s
            yield item

    def _unread_to(self, end_s: float) -> Iterator[Unread]:
        start_s, self._reached_s = self._reached_s, max(end_s, self._reached_s + 1 / self.frame_rate)
        yield Unread(start_s, self._reached_s)

    def _choose(self, opened: Input, container: InputContainer) -> VideoStream | None:
        """The stream to decode, if this part has it."""
        streams, asked = video_streams(container, self.name), self._asked_stream
        if not streams:
            return None
        number = shown_by_players(streams)
        if opened.playlist and len(opened.playlist.variants) > 1:  # of which the container holds only one
            self.stream, self.streams = opened.playlist.variant, dict(enumerate(opened.playlist.variants))
        else:
            self.streams = {n: described(n, stream) for n, stream in enumerate(streams)} | self.streams
            if not self._frames:
                self.stream = number if asked is None else asked
            if self.stream < len(streams):
                number = self.stream
            elif asked is not None:
                return None
        if asked not in (None, self.stream):
            return None
        prepare_decoder(streams[number], self.name, self._threads, self.may_be_rough)
        return streams[number]

    def _no_video(self, opened: Input) -> SourceError | UsageError:
        if self.streams:
            numbers = ", ".join(map(str, self.streams))
            return UsageError(f"{self.name}: has no stream {self._asked_stream}, only {numbers}")
        cover = ", only cover art" if opened.container.streams.video else ""
        return SourceError(f"{self.name}: has no video{cover}")


def seconds_in(container: InputContainer) -> float:
    """Reads it as far as it can be read."""
    end_s = start_s = (container.start_time or 0) / av.time_base
    with suppress(av.FFmpegError):
        for packet in container.demux():
            end_s = max(end_s, float(((packet.pts or 0) + (packet.duration or 0)) * (packet.time_base or 0)))
    return end_s - start_s


def start_timecode(container: InputContainer) -> str | None:
    """MXF has it on the container, QuickTime on a stream, and Matroska in capitals."""
    tags = [container.metadata, *(stream.metadata for stream in container.streams)]
    values = (value for metadata in tags for key, value in metadata.items() if key.lower() == "timecode")
    return next((value for value in values if re.fullmatch(r"\d\d:\d\d:\d\d[:;]\d{2,3}", value)), None)
