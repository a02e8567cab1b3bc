"""MMIF, for CLAMS: a time frame for each track, aligned with its best moment, its box there and its words."""

import mimetypes
from importlib.metadata import version
from typing import Any

from mmif import AnnotationTypes, Document, DocumentTypes, Mmif

from vidtext.core.records.kinds import KINDS
from vidtext.core.records.result import Result
from vidtext.sinks.subtitles import milliseconds

LABELS = [*KINDS, "text", "unread"]  # `text` is for a track without a kind


def mmif_json(result: Result, video_url: str) -> str:
    source, file, video = result.source, Mmif(), Document()
    video.at_type, video.id, video.location = DocumentTypes.VideoDocument, "d1", video_url
    media_type = mimetypes.guess_type(video_url)[0] or ""
    video.add_property("mime", media_type if media_type.startswith("video/") else "video")
    file.add_document(video)
    view = file.new_view()
    view.metadata.app = f"urn:vidtext:{version('vidtext')}"
    about = {"document": video.id, "timeUnit": "milliseconds"}
    view.new_contain(AnnotationTypes.TimePoint, **about)
    for labelled in AnnotationTypes.TimeFrame, AnnotationTypes.BoundingBox:
        view.new_contain(labelled, **about, labelset=LABELS)

    def time_frame(start_s: float, end_s: float, label: str, **more: Any) -> Any:
        times = {"start": milliseconds(start_s), "end": milliseconds(end_s)}
        return view.new_annotation(AnnotationTypes.TimeFrame, **times, label=label, **more)

    def align(first: Any, second: Any) -> None:
        view.new_annotation(AnnotationTypes.Alignment, source=first.id, target=second.id)

    for track in result.chosen_tracks:
        label, best_ms = track.kind or "text", milliseconds(track.best_time)
        point = view.new_annotation(AnnotationTypes.TimePoint, timePoint=best_ms)
        frame = time_frame(track.start, track.end, label, representatives=[point.id], track=track.id, score=track.score)
        x0, y0, x1, y1 = map(round, track.box_at(track.best_time).scaled(source.width, source.height))
        box = view.new_annotation(AnnotationTypes.BoundingBox, coordinates=[[x0, y0], [x1, y1]], label=label)
        align(point, box)
        if track.text:
            words = view.new_textdocument(track.text, lang="und")
            align(frame, words)
            align(box, words)
    for start_s, end_s in result.unread:
        time_frame(start_s, end_s, "unread")
    return str(file.serialize(pretty=True, factor_out_shared_properties=False))
