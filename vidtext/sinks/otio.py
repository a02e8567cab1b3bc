"""OpenTimelineIO: the video as one clip, with a marker for each track and each unread range."""

from dataclasses import asdict
from typing import Any

from opentimelineio import adapters, opentime, schema

from vidtext.core.records.result import Result
from vidtext.sinks.edl import caption_of, name_of
from vidtext.sinks.timecodes import Timecodes

COLOURS = {
    "subtitle": "GREEN", "caption": "BLUE", "logo": "YELLOW", "clock": "ORANGE", "crawl": "PURPLE", "roll": "CYAN",
    "scene": "WHITE", None: "GREEN",
}  # fmt: skip


def otio_json(result: Result, video_url: str) -> str:
    source, timecodes = result.source, Timecodes(result.source)

    def span(start_s: float, end_s: float) -> Any:
        start = timecodes.frame_at(start_s)
        frames = start, max(1, timecodes.frame_at(end_s) - start)
        return opentime.TimeRange(*(opentime.RationalTime(count, source.frame_rate) for count in frames))

    whole = span(0, source.duration)
    clip = schema.Clip(name_of(source), schema.ExternalReference(video_url, whole), whole)
    for track in result.chosen_tracks:
        fields = {"vidtext": asdict(track) | {"box": list(track.box)}}
        name = f"TEXT {caption_of(track)}"
        clip.markers.append(schema.Marker(name, span(track.start, track.end), COLOURS[track.kind], fields))
    clip.markers.extend(schema.Marker("UNREAD: may hold text", span(*times), "RED") for times in result.unread)
    timeline = schema.Timeline(name_of(source), [schema.Track("V1", [clip])], whole.start_time)
    return str(adapters.write_to_string(timeline))
