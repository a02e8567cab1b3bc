"""Gives the source for a location, for every front end."""

from typing import IO

from vidtext.errors import UsageError
from vidtext.locations import PIPELINE_PREFIX
from vidtext.sources.source import FrameSource
from vidtext.sources.video import Video


def source_at(
    location: str,
    *,
    name: str = "",
    stream: int | None = None,
    threads: int | None = None,
    nvdec_gpu: int | None = None,
    transport: str = "tcp",
    file: IO[bytes] | None = None,
) -> FrameSource:
    """Nothing is opened until it is read. A `file` is read in place of `location`."""
    if not location.startswith(PIPELINE_PREFIX):
        return Video(location, threads, nvdec_gpu, stream=stream, name=name, transport=transport, file=file)
    if stream:
        raise UsageError(f"a pipeline gives one stream, so there is no stream {stream}")
    from vidtext.gstreamer.pipeline import Pipeline

    return Pipeline(location, name)
