"""Scans one video from start to end."""

import os
from threading import Event as Signal

from vidtext.core.records.result import Result
from vidtext.core.records.scoring import Scorer
from vidtext.core.records.settings import Settings, Window
from vidtext.errors import SourceError, UndecodableError, UsageError
from vidtext.locations import is_pipe
from vidtext.reading.reader import Reader, reader_of
from vidtext.runners.parts import scan_in_parts
from vidtext.runners.scanning import EndsTooSoonError, Job, Progress
from vidtext.scorers import open_scorer
from vidtext.scorers.devices import gpu_number
from vidtext.sources import memory


def scan(
    path: str | os.PathLike[str] | memory.Data,
    settings: Settings | None = None,
    *,
    start: float = 0,
    end: float | None = None,
    scorer: Scorer | None = None,
    progress: Progress | None = None,
    stop: Signal | None = None,
    fast: bool = False,
    stream: int | None = None,
    every_stream: bool = False,
    threads: int | None = None,
    parts: int = 1,
    nvdec: bool = False,
    ocr: bool | Reader = False,
) -> Result:
    """Find the text in a video file, an image, a URL, a `gst:` pipeline, `-` for stdin, bytes or a file object.

    start, end: scan only the frames on screen between these times, in seconds.
    scorer: from `open_scorer`, to choose the model and the device, or to load them once for many scans.
    progress: called with the seconds reached and the seconds to reach, if known.
    stop: set it, from any thread, to get what was found so far, marked incomplete.
    fast: look at key frames only. `run.timing_precision` says how far apart they were.
    stream: which video stream to scan, from 0. By default, the one that a player shows.
    every_stream: go on to the other streams until one has text. The result is that one's, or else the first that is
        incomplete, or else the player's.
    threads: for decoding and for scoring. By default they suit the machine's cores.
    parts: scan a long file in up to this many processes at once. The result is the same.
    nvdec: decode on the NVIDIA GPU that scores, or on the first one.
    ocr: read each track's words. It may be a reader from `open_reader`, to name languages or to load it once.
    """
    window = Window(start, end, fast, stream, every_stream)
    window.check(settings or Settings())
    if parts < 1:
        raise UsageError(f"a scan has 1 or more parts, not {parts}")
    reader, scorer = reader_of(ocr), scorer or open_scorer()
    gpu = gpu_number(scorer.device) if nvdec else None
    location, file = (
        (os.fspath(path), None) if isinstance(path, str | os.PathLike) else (memory.NAME, memory.own_file(path))
    )
    stop = stop or Signal()

    def scan_stream(number: int | None) -> Result:
        job = Job(location, file, number, settings, window, scorer, reader, threads, gpu)
        return scan_in_parts(job, parts, stop, progress) or job.run(stop, progress)

    result = scan_stream(stream)
    for other in result.source.other_streams if every_stream else ():
        if result.segments or (result.unread and stop.is_set()):
            break
        if is_pipe(location):
            raise SourceError(f"{location}: has several video streams, and a pipe cannot be read again for each")
        try:
            found = scan_stream(other.number)
        except EndsTooSoonError:
            continue
        except UndecodableError as error:  # a scrambled one too, which nobody can vouch for
            raise SourceError(f"{error} (stream {other.number})") from None
        result = found if found.segments or (found.unread and not result.unread) else result
    return result
