"""Writes a result in each of its formats. A format's libraries are imported only when it is asked for."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from threading import Event as Signal

import av

from vidtext.core.records.result import Result
from vidtext.core.records.scoring import Scorer
from vidtext.errors import OutputError, SourceError, UsageError
from vidtext.exporting.outputs import DRAWN_SUFFIXES, Outputs
from vidtext.exporting.pictures import write_masks, write_picture
from vidtext.exporting.rereading import Rereading, Stopped
from vidtext.files import replacing
from vidtext.locations import is_url, public_name
from vidtext.reading.reader import Reader, open_reader
from vidtext.runners.scanning import Progress
from vidtext.sinks.album import Album
from vidtext.sinks.drawing import encoded
from vidtext.sources.prefetch import prefetch

log = logging.getLogger(__name__)


def export(
    result: Result,
    outputs: Outputs,
    *,
    video: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    stop: Signal | None = None,
    reader: Reader | None = None,
    scorer: Scorer | None = None,
) -> Result:
    """Write a result's outputs, and return it, with its tracks' words if `outputs.ocr` is set.

    video: where the video is now. By default, the result's own path, unless that is a URL.
    stop: set it to leave out whatever still needs the video. The other outputs are written.
    reader: from `open_reader`, to load the recognisers once for many exports. Its languages overrule `outputs.lang`.
    scorer: the one that finds lines and letters for words, stills and masks. By default, the shipped model on the CPU.
    """
    location = os.fspath(video or result.source.path)
    if outputs.reads_video and not video and (is_url(location) or not os.path.isfile(location)):
        raise SourceError(f"{location}: these outputs need the video; say where it is with --video")
    outputs.check(location)
    if outputs.redact and not result.scan_settings.every_frame:
        raise UsageError("a copy could show text, since this scan passed over frames: scan with --every-frame")
    stop = stop or Signal()
    job = Export(result, outputs, Rereading(result, location, progress, stop), stop.is_set() and bool(result.unread))
    try:
        try:
            if outputs.ocr:
                job.read_words(reader or open_reader(outputs.lang), scorer)
            if outputs.needs_stills:
                job.visit_stills(scorer)
        finally:  # a scan is never lost to a failure in a later output
            job.write_all(with_video=False)
        job.write_all(with_video=True)
        job.write_masks(scorer)
    except Stopped:
        log.warning("stopped before all the outputs that need the video were written")
    return job.result


class Export:
    """What was cut short, or lacks the words that were asked for, replaces nothing that is there."""

    def __init__(self, result: Result, outputs: Outputs, video: Rereading, cut_short: bool) -> None:
        self.result, self._outputs, self._video = result, outputs, video
        self._cut_short, self._lacks_words = cut_short, outputs.ocr
        self._album = Album(len({track.best_time for track in result.chosen_tracks}))

    def read_words(self, reader: Reader, scorer: Scorer | None) -> None:
        from vidtext.exporting.revisiting import words_for

        if self._cut_short:
            raise Stopped
        words = words_for(self.result.chosen_tracks, self._video, reader, scorer)
        self.result = replace(self.result, tracks=[t.with_words(words.get(t.id)) for t in self.result.tracks])
        self._lacks_words = False

    def visit_stills(self, scorer: Scorer | None) -> None:
        from vidtext.exporting.revisiting import stitched_stills
        from vidtext.sinks.stills import crop, still_name
        from vidtext.sinks.stills_folder import StillsFolder

        if self._cut_short:
            raise Stopped
        outputs = self._outputs
        folder = StillsFolder(Path(outputs.stills), [self._video.location]) if outputs.stills else None
        flows = [track for track in self.result.chosen_tracks if track.kind in ("crawl", "roll")]
        if not folder or outputs.whole_frames or outputs.videosubfinder_names:
            flows = []
        stitched = {track: encoded(pixels, ".png") for track, pixels in stitched_stills(flows, self._video, scorer)}
        for track, pixels in prefetch(self._video.best_stills(), Signal(), depth=2):
            cropped = crop(pixels, track)
            if ".html" in outputs.suffixes.values():
                self._album.add(track, pixels)
            # VideoSubFinder's readers make a subtitle of every file.
            if folder and not (track.persistent and outputs.videosubfinder_names):
                name = still_name(track, outputs.videosubfinder_names)
                still = pixels if outputs.whole_frames else cropped
                folder.write(name, stitched.get(track.id) or encoded(still, Path(name).suffix))
        if folder:
            folder.remove_earlier()

    def write_all(self, with_video: bool) -> None:
        for path, suffix in self._outputs.suffixes.items():
            if self._outputs.needs_video(suffix) == with_video:
                if with_video and self._cut_short:
                    raise Stopped
                try:
                    self._write(self._place_for(path), suffix)
                except av.FFmpegError as error:  # not chained: its text can hold the whole URL
                    raise OutputError(f"{path}: cannot be made: {error.strerror}") from None

    def write_masks(self, scorer: Scorer | None) -> None:
        if self._outputs.masks:
            if self._cut_short:
                raise Stopped
            write_masks(Path(self._outputs.masks), self.result, self._outputs, self._video, scorer)

    def _place_for(self, path: Path) -> Path:
        if not ((self._cut_short or self._lacks_words) and path.is_file() and path.stat().st_size and path.suffix):
            return path
        beside = path.with_suffix(f".partial{path.suffix}")
        log.warning("%s is kept, and the unfinished output is %s", path, beside)
        return beside

    def _write(self, path: Path, suffix: str) -> None:
        result, video = self.result, self._video
        if suffix in DRAWN_SUFFIXES and not result.timeline:
            raise OutputError(f"{path}: no frame was read, so there is nothing to draw on")
        with replacing(path) as file:
            if suffix in DRAWN_SUFFIXES:
                write_picture(file, suffix, result, self._outputs, video)
            elif suffix == ".csv":
                from vidtext.sinks.spreadsheet import frame_rows, track_rows, write_csv

                per_frame = self._outputs.per_frame
                write_csv(file, frame_rows(result, video.edges()) if per_frame else track_rows(result))
            else:
                file.write(self._text(path, suffix).encode(errors="replace"))

    def _video_url(self) -> str:
        """A URL is the result's own, which holds no secrets."""
        named = self.result.source.path
        return named if is_url(named) else Path(os.path.abspath(public_name(self._video.location))).as_uri()

    def _text(self, path: Path, suffix: str) -> str:
        if suffix == ".json":
            return self.result.to_json()
        if suffix == ".html":
            from vidtext.sinks.report import report_html

            return report_html(self.result, self._album, path, self._video.location)
        if suffix == ".edl":
            from vidtext.exporting.shots import edits_for
            from vidtext.sinks.edl import edit_list

            return edit_list(
                self.result.source, edits_for(self.result, self.result.chosen_tracks, self._outputs, self._video)
            )
        if suffix == ".otio":
            from vidtext.sinks.otio import otio_json

            return otio_json(self.result, self._video_url())
        if suffix == ".mmif":
            from vidtext.sinks.mmif import mmif_json

            return mmif_json(self.result, self._video_url())
        from vidtext.sinks.subtitles import subtitles

        return subtitles(self.result, suffix[1:])
