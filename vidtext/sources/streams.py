"""Lists a container's video streams, and chooses the one that a player would show."""

from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from vidtext.core.records.result import VideoStreamInfo
from vidtext.errors import SourceError

TEXT_ART_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}  # FFmpeg plays a text file as a video of itself
PREVIEWS = Disposition.still_image | Disposition.timed_thumbnails


def video_streams(container: InputContainer, name: str) -> list[VideoStream]:
    """Programme by programme. A stream's place in this list is its number."""
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if container.format.name in TEXT_ART_FORMATS:
        raise SourceError(f"{name}: is a text file, not a video")
    if sum(bool(stream.disposition & Disposition.dependent) for stream in streams) > 1:
        raise SourceError(f"{name}: is stored as tiles, as HEIC photos are; convert it to JPEG or PNG")
    order = [stream.index for programme in container.programs for stream in programme.streams]
    return sorted(streams, key=lambda stream: order.index(stream.index) if stream.index in order else len(order))


def shown_by_players(streams: list[VideoStream]) -> int:
    """The first that is marked as the default, or else the first, of those that are more than a preview."""

    def rank(stream: VideoStream) -> tuple[bool, ...]:
        is_preview = stream.frames == 1 or stream.disposition & PREVIEWS
        # A programme that is listed but off the air has no start.
        return not is_preview, stream.start_time is not None, bool(stream.disposition & Disposition.default)

    return streams.index(max(streams, key=rank))


def described(number: int, stream: VideoStream) -> VideoStreamInfo:
    if stream.cctx is None:
        return VideoStreamInfo(number, None, 0, 0)
    return VideoStreamInfo(number, stream.cctx.codec.canonical_name, stream.cctx.width, stream.cctx.height)
