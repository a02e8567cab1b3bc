"""HLS (RFC 8216). FFmpeg demuxes it, but every file of it is fetched here.

By itself FFmpeg passes over a missing segment in silence, downloads every variant, and checks the segments'
certificates against no store but its own.
"""

import io
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import quote, urljoin

import av

from vidtext.core.records.result import VideoStreamInfo
from vidtext.errors import SourceError
from vidtext.locations import is_url
from vidtext.sources.breaks import Unread
from vidtext.sources.fetching import FAILURES, Fetcher, explained

MARK, END = "#EXTM3U", "#EXT-X-ENDLIST"
MOST_BYTES = 64 * 2**20
URI = re.compile(r'(?m)(?<=[:,]URI=")[^"]+|^[^#\s].*')
VARIANT = re.compile(r"(?m)^#EXT-X-STREAM-INF:(.*)\n(?:#.*\n)*([^#\n].*)")
SEGMENT = re.compile(r"(?m)^#EXTINF: *(\d+\.?\d*).*\n(?:#.*\n)*([^#\n].*)")
SOUND_RENDITION = re.compile(r"(?m)^#EXT-X-MEDIA:.*TYPE=AUDIO.*\n")
ONLY_SOUND = re.compile(r'(?i)CODECS="(?: *(?:mp4a|ac-[34]|ec-3|opus|flac)[\w.]*,?)+"')
SHORTEST_SEGMENT_S = 0.1


class Variant(NamedTuple):
    attributes: str
    url: str

    @property
    def size(self) -> tuple[int, int]:
        found = re.search(r"RESOLUTION=(\d+)x(\d+)", self.attributes)
        return (int(found[1]), int(found[2])) if found else (0, 0)

    @property
    def quality(self) -> tuple[int, int]:
        bandwidth = re.search(r"(?<!-)BANDWIDTH=(\d+)", self.attributes)
        return self.size[1], int(bandwidth[1]) if bandwidth else 0


class Playlist:
    """Give `open` to PyAV as its `io_open`, and have it open `url`. Of a master playlist it sees one variant."""

    def __init__(self, location: str, name: str, timeout_s: float) -> None:
        self._is_local = not is_url(location)
        self.url = Path(location).absolute().as_uri() if self._is_local else location
        self._name, self._fetcher = name, Fetcher(self._is_local, timeout_s)
        self._texts: dict[str, str] = {}  # those that were read ahead of FFmpeg
        self._playlists: set[str] = set()
        self._times: dict[str, Unread] = {}  # by segment
        self._least_s, self._is_growing = 0.0, False
        self.failure: SourceError | None = None
        self.missing: list[Unread] = []
        self.variant, self.variants = 0, list[VideoStreamInfo]()

    def load(self, variant: int | None, whole: bool, sound: bool) -> bool:
        """False if it is no playlist. `whole` ends a local one where it ends now, and does not wait for more."""
        if not (text := self._read(self.url)):
            return False
        self.url = media_url = self.url.partition("#")[0]
        if variants := [Variant(*found) for found in VARIANT.findall(text) if not ONLY_SOUND.search(found[0])]:
            self.variants = [VideoStreamInfo(number, None, *each.size) for number, each in enumerate(variants)]
            best = variants.index(max(variants, key=lambda each: each.quality))
            self.variant = variant if variant is not None and variant < len(variants) else best
            attributes, media_url = variants[self.variant]
            sounds = "".join(SOUND_RENDITION.findall(text)) * sound
            self._playlists |= set(URI.findall(sounds))
            self._texts[self.url] = f"{MARK}\n{sounds}#EXT-X-STREAM-INF:{attributes}\n{media_url}\n"
            text = self._read(media_url)
        self._is_growing = END not in text and whole and self._is_local
        self._texts[media_url] = text = text + f"{END}\n" * self._is_growing
        self._playlists |= set(self._texts)
        if END in text:
            self._note_times(text)
        return True

    def ends_early(self, reached_s: float) -> bool:
        return self._is_growing or reached_s < self._least_s

    def open(self, url: str, _flags: int, options: dict[str, str]) -> Any:
        """What cannot be had is empty, since an exception here would end the whole stream."""
        plain_url = re.sub(r"^crypto[+:]", "", url)
        try:
            if url in self._playlists:
                return io.BytesIO((self._texts.pop(url, None) or self._read(url)).encode(errors="surrogateescape"))
            file = self._fetcher.fetch(plain_url, int(options.get("offset", 0)), int(options.get("end_offset", 0))).file
            if url != plain_url:
                return decrypted(file, options)
            return file if self._is_local else Download(file, lambda error: self._lose(plain_url, error))
        except (*FAILURES, SourceError, av.FFmpegError) as error:
            self._lose(plain_url, error)
            return io.BytesIO()

    def _lose(self, url: str, error: Exception) -> None:
        self.failure = error if isinstance(error, SourceError) else explained(error, self._name)
        if url in self._times:
            self.missing.append(self._times[url])

    def _read(self, url: str) -> str:
        """With every address in it made whole. Empty if it is no playlist."""
        try:
            file, base = self._fetcher.fetch(url)
            with file:
                head = file.read(16).removeprefix(b"\xef\xbb\xbf")
                data = head + file.read(MOST_BYTES) if head.startswith(MARK.encode()) else b""
        except FAILURES as error:  # not chained: its text can hold the whole URL
            raise explained(error, self._name) from None
        if len(data) > MOST_BYTES:
            raise SourceError(f"{self._name}: is over the limit of {MOST_BYTES >> 20} MB for a playlist")

        def whole(uri: re.Match[str]) -> str:
            is_path = self._is_local and not re.match(r"\w+://|data:", uri[0])
            return urljoin(base, quote(uri[0], errors="surrogateescape") if is_path else uri[0])

        lines = (line.strip() for line in data.decode(errors="surrogateescape").splitlines())
        return URI.sub(whole, "".join(f"{line}\n" for line in lines if line))

    def _note_times(self, text: str) -> None:
        end_s = 0.0
        for duration, url in SEGMENT.findall(text):
            start_s, end_s = end_s, end_s + float(duration)
            self._times[url] = Unread(self._times[url].start_s if url in self._times else start_s, end_s)
            self._least_s = start_s + min(SHORTEST_SEGMENT_S, float(duration) / 2)


class Download:
    """A response that ends early, and reports it, where it would have raised."""

    def __init__(self, response: Any, report: Callable[[Exception], None]) -> None:
        self._response, self._report, self.close = response, report, response.close

    def read(self, size: int) -> bytes:
        try:
            data = self._response.read(size)
            if not data and vars(self._response).get("length"):  # what is left of its Content-Length
                raise ConnectionError("a segment was cut short")
        except FAILURES as error:
            self._report(error)
            self.close()
            return b""
        return bytes(data)


def decrypted(file: IO[bytes], options: dict[str, str]) -> IO[bytes]:
    """By FFmpeg's own AES, whose `data` format hands over a file's bytes as they are."""
    with file, tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "segment")).open("wb") as copy:
            shutil.copyfileobj(file, copy)
        with av.open(f"crypto:file:{path}", "r", "data", {key: options[key] for key in ("key", "iv")}) as plain:
            return io.BytesIO(b"".join(bytes(packet) for packet in plain.demux() if packet.size))
