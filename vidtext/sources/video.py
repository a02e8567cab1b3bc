"""Reads a video once, from start to end."""

import re
from collections.abc import Generator, Iterable, Sequence

from av.container import InputContainer

from vidtext.core.records.frames import Frame, Size
from vidtext.fingerprints import fingerprint
from vidtext.locations import PIPELINE_PREFIX, public_name
from vidtext.sources.credit import Credit
from vidtext.sources.decoding import USUAL_RATE, Decoder, Unread
from vidtext.sources.opening import open_video
from vidtext.sources.skipping import Packet, Skipped, key_frames, leading_to


class Video:
    """The attributes are filled in as `read` goes. `stated_s` is the header's duration, which may be wrong."""

    def __init__(self, location: str, threads: int | None = None, nvdec_gpu: int | None = None) -> None:
        self.name, self.fingerprint = public_name(location), fingerprint(location)
        self.size: Size = 0, 0
        self.stated_s: float | None = None
        self.frame_rate, self.first_frame_s = float(USUAL_RATE), 0.0
        self.timecode: str | None = None
        self._location, self._threads, self._nvdec_gpu = location, threads, nvdec_gpu
        self.decoder: str | None = None

    def read(self, wanted_s: Sequence[float] = (), fast: bool = False) -> Generator[Frame | Unread]:
        """May leave out frames before the last of `wanted_s`, but for those on screen then. `fast` keeps key frames."""
        if self._location.startswith(PIPELINE_PREFIX):
            yield from self._read_pipeline()
            return
        with open_video(self._location, self._threads, nvdec_gpu=self._nvdec_gpu) as (container, stream):
            decoder = Decoder(container, stream, self.name)
            self.stated_s, self.frame_rate = decoder.stated_s, decoder.frame_rate
            self.timecode = start_timecode(container)
            packets = decoder.packets(container.demux())
            chosen: Iterable[Packet | Skipped] = packets
            if fast and decoder.can_skip:
                chosen = key_frames(packets, decoder.time_of)
            elif wanted_s and decoder.can_aim:
                chosen = leading_to(wanted_s, packets, decoder.time_of)
            credit = Credit(stream.cctx)
            for item in decoder.frames(chosen):
                self.size, self.first_frame_s = decoder.size, decoder.first_frame_s
                self.decoder = credit.after_frame()
                yield item

    def _read_pipeline(self) -> Generator[Frame | Unread]:
        from vidtext.gstreamer.pipeline import Pipeline

        self.decoder = "GStreamer"
        with Pipeline(self._location) as pipeline:
            for frame in pipeline.frames():
                if not frame.index:
                    self.size, self.first_frame_s = frame.picture.size, frame.time_s
                    self.stated_s, self.frame_rate = pipeline.stated_s, pipeline.frame_rate
                yield frame


def start_timecode(container: InputContainer) -> str | None:
    """MXF has it on the container, QuickTime on a stream, and Matroska in capitals."""
    tags = [container.metadata, *(stream.metadata for stream in container.streams)]
    values = (value for metadata in tags for key, value in metadata.items() if key.lower() == "timecode")
    return next((value for value in values if re.fullmatch(r"\d\d:\d\d:\d\d[:;]\d{2,3}", value)), None)
