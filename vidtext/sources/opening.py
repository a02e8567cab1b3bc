"""Opens a file, a playlist, a URL or a pipe, and readies its video for decoding."""

import errno
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import IO, TYPE_CHECKING, Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from vidtext.cores import usable_cores
from vidtext.errors import HopelessError, SourceError, UndecodableError
from vidtext.locations import PIPELINE_PREFIX, STDIN, is_pipe, is_url, public_name
from vidtext.sources.joins import Parts
from vidtext.sources.nvdec import nvdec
from vidtext.sources.unfinished import is_unfinished_matroska

if TYPE_CHECKING:
    from vidtext.sources.playlists import Playlist

LARGEST_SIDE_PX = 16384
MOST_PIXELS = 8192 * 8192
SIZE_LIMIT = f"{LARGEST_SIDE_PX} pixels a side and {MOST_PIXELS // 10**6} million in all"
NOT_A_VIDEO = "not a video or an image, or its header is missing"
NETWORK_TIMEOUT_S = 20
SPARE_THREADS, MOST_THREADS = 2, 16  # frame threads wait for each other, so a few more than cores keep those busy
MOST_AV1_FRAMES = 8
ROUGH_FROM_PX = 720  # the networks see such a picture at half its size or less, which hides the edges of its blocks
HEAD_BYTES = 2048
FOLLOW_PIDS = "merge_pmt_versions"  # within one programme, which is all that can be done for a stream that is not cut
OPTIONS = {
    "max_pixels": str(MOST_PIXELS),  # probing decodes a frame
    "pattern_type": "none",  # or `%d` in a name would mean an image sequence
    "http_persistent": "0",  # or a missing segment fails an assertion, which ends the process
    "seg_format_options": f"{FOLLOW_PIDS}=1",
}
SELF_CONTAINED = {"protocol_whitelist": "data"}  # a playlist on a pipe, or in bytes, must not open anything else


def check_size(width: int, height: int, name: str) -> None:
    if max(width, height) > LARGEST_SIDE_PX or width * height > MOST_PIXELS:
        raise SourceError(f"{name}: its picture is {width}x{height}, and the limit is {SIZE_LIMIT}")


class Input:
    """It is open until `stack` is closed. `name` stands for it in errors, and `options` are FFmpeg's.

    Of an HLS playlist only one `variant` is fetched, by default the best, and its other renditions only for `sound`.
    Unless it is wanted `whole`, a live one is joined near its end. A `file` is read in place of `location`.
    """

    def __init__(
        self,
        location: str,
        name: str,
        stack: ExitStack,
        options: Mapping[str, str] = {},
        timeout_s: float = NETWORK_TIMEOUT_S,
        *,
        nvdec_gpu: int | None = None,
        variant: int | None = None,
        whole: bool = True,
        sound: bool = False,
        file: IO[bytes] | None = None,
    ) -> None:
        self._is_given = bool(file)
        self._location, self._name, self._stack, self._timeout_s = location, name, stack, timeout_s
        self._options = OPTIONS | dict(options) | ({"live_start_index": "0"} if whole else {})
        self._hardware = None if nvdec_gpu is None else nvdec(nvdec_gpu)
        self._playlist_wishes = variant, whole, sound
        self._file: IO[bytes] | None = None  # if it can be sought in
        self._parts: Parts | None = None
        self.playlist: Playlist | None = None
        deadline_s = time.monotonic() + timeout_s
        try:
            self.container = (
                self._open_whole(file) if file else self._open_url() if is_url(location) else self._open_local()
            )
        except (av.FFmpegError, OSError) as error:  # not chained: its text holds the whole URL
            raise self._explained(error, timed_out=time.monotonic() > deadline_s) from None
        self._size = self._file_size()
        self._programmes = len(self.container.programs)

    def parts(self) -> Iterator[InputContainer | None]:
        """The container, or one for each recording that a transport stream was joined from. None is unreadable."""
        if self._file and self.container.format.name == "mpegts":  # the whole was opened to learn its duration
            self._file.seek(0)
            self._parts = Parts(self._file.read(HEAD_BYTES), self._file)
            yield from self._next_part()
        else:
            yield self.container
        while self._parts and self._parts.advance():
            yield from self._next_part()

    def ends_early(self, reached_s: float) -> bool:
        """Once all has been read: whether there is, or will be, more than FFmpeg has given."""
        if self.playlist:
            return self.playlist.ends_early(reached_s)
        if self._file and "matroska" in self.container.format.name and is_unfinished_matroska(self._file):
            return True
        return self._file_size() != self._size or (not self._parts and len(self.container.programs) > self._programmes)

    def _next_part(self) -> Iterator[InputContainer | None]:
        try:
            container = self._av_open(self._parts, format="mpegts")
        except av.FFmpegError:
            yield None
        else:
            with container:
                yield container

    def _file_size(self) -> int:
        return os.fstat(self._file.fileno()).st_size if self._file and not self._is_given else 0

    def _open_local(self) -> InputContainer:
        target = 0 if self._location in STDIN else self._location
        file: IO[bytes] = self._stack.enter_context(open(target, "rb", 0, closefd=target != 0))  # noqa: SIM115
        head = b""
        while len(head) < HEAD_BYTES and (more := file.read(HEAD_BYTES - len(head))):
            head += more
        if not is_pipe(self._location):
            self._file = file
            playlist = self._open_playlist() if b"#EXTM3U" in head[:10] else None
            return playlist or self._open(f"file:{self._location}")  # or a colon in the name would start a protocol
        self._options |= SELF_CONTAINED
        if not file.seekable() and head[4:8] != b"ftyp":
            self._parts = Parts(head, file)
            return self._open(self._parts)
        if not file.seekable():  # an MP4 usually has its index at the end
            pipe, file = file, self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            file.write(head)
            shutil.copyfileobj(pipe, file)
        return self._open_whole(file)

    def _open_whole(self, file: IO[bytes]) -> InputContainer:
        self._options |= SELF_CONTAINED
        file.seek(0)
        self._file = file
        return self._open(file)

    def _open_url(self) -> InputContainer:
        from vidtext.sources.tls import tls_options

        self._options |= tls_options() | {FOLLOW_PIDS: "1"}
        is_http = self._location.lower().startswith(("http:", "https:"))
        if is_http and "m3u" in self._location.lower() and (playlist := self._open_playlist()):
            return playlist
        try:
            container = self._open(self._location)
        except av.InvalidDataError:  # as of a playlist under another name, whose segments FFmpeg cannot fetch
            if is_http and (playlist := self._open_playlist()):
                return playlist
            raise
        if is_http and container.format.name == "hls":
            container.close()
            return self._open_playlist() or self._open(self._location)
        return container

    def _open_playlist(self) -> InputContainer | None:
        from vidtext.sources.playlists import Playlist

        playlist = Playlist(self._location, self._name, self._timeout_s)
        if not playlist.load(*self._playlist_wishes):
            return None
        self.playlist = playlist
        self._options["allowed_extensions"] = "ALL"  # for keys; segments have a list of their own
        return self._open(playlist.url, format="hls", io_open=playlist.open)

    def _open(self, target: Any, **how: Any) -> InputContainer:
        return self._stack.enter_context(self._av_open(target, **how))

    def _av_open(self, target: Any, format: str | None = None, io_open: Any = None) -> InputContainer:
        timeout_s = self._timeout_s if is_url(self._location) else None
        container: InputContainer = av.open(
            target, "r", format, self._options, timeout=timeout_s, io_open=io_open, hwaccel=self._hardware
        )
        return container

    def _explained(self, error: av.FFmpegError | OSError, timed_out: bool) -> SourceError:
        location, name = self._location, self._name
        if self.playlist and self.playlist.failure:
            return self.playlist.failure
        if is_url(location):
            return _refusal(error, location, name, self._timeout_s, timed_out)
        if isinstance(error, av.InvalidDataError):
            empty = os.path.isfile(location) and not os.path.getsize(location)
            return SourceError(f"{name}: {'is empty' if empty else NOT_A_VIDEO}")
        if re.match(r"\w+(src|bin3?) (.* )?! ", location) and not os.path.exists(location):
            return SourceError(f"no such file; to use a GStreamer pipeline, put {PIPELINE_PREFIX} before it")
        return SourceError(f"{name}: {error.strerror}")


def _refusal(error: av.FFmpegError | OSError, url: str, name: str, timeout_s: float, timed_out: bool) -> SourceError:
    from vidtext.sources.fetching import REFUSED
    from vidtext.sources.tls import certificate_fault

    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
        return HopelessError(f"{name}: {REFUSED}")
    if isinstance(error, av.ProtocolNotFoundError):
        way = f"try GStreamer, with '{PIPELINE_PREFIX}uridecodebin uri=...'"
        return HopelessError(f"{name}: PyAV's FFmpeg has no {url.partition(':')[0]} protocol; {way}")
    if timed_out:
        return SourceError(f"{name}: no answer in time")
    if error.errno == errno.EIO and (fault := certificate_fault(url, timeout_s)):
        return HopelessError(f"{name}: {fault}")
    return SourceError(f"{name}: {NOT_A_VIDEO if isinstance(error, av.InvalidDataError) else error.strerror}")


@contextmanager
def open_sound(location: str) -> Iterator[InputContainer]:
    with ExitStack() as stack:
        yield Input(location, public_name(location), stack, sound=True).container


def prepare_decoder(stream: VideoStream, name: str, threads: int | None = None, may_be_rough: bool = False) -> None:
    if stream.cctx is None:
        raise UndecodableError(f"{name}: there is no decoder for its video")
    check_size(stream.cctx.width, stream.cctx.height, name)
    stream.cctx.options = {"max_pixels": str(MOST_PIXELS)}
    stream.cctx.thread_type = "AUTO"  # PyAV's default uses one thread on most files
    stream.cctx.thread_count = threads or min(usable_cores() + SPARE_THREADS, MOST_THREADS)
    if may_be_rough and stream.cctx.name == "h264" and min(stream.cctx.width, stream.cctx.height) >= ROUGH_FROM_PX:
        stream.cctx.options |= {"skip_loop_filter": "noref"}  # a tenth of the work, and no other frame is affected
    if stream.cctx.name == "libdav1d":  # which by itself works on too few frames at once to fill the cores
        stream.cctx.options |= {"max_frame_delay": str(min(stream.cctx.thread_count, MOST_AV1_FRAMES))}
