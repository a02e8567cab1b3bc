"""What the element adds to a pipeline: an overlay, metadata on buffers, and the contents of bus messages."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from vidtext.core.records.blocks import blocks_under
from vidtext.core.records.events import Reading, Region
from vidtext.core.records.notices import Notice
from vidtext.core.records.settings import Settings
from vidtext.gstreamer.buffers import Format
from vidtext.gstreamer.gst import GLib, GObject, Gst, GstAnalytics, GstVideo
from vidtext.masking.areas import Area
from vidtext.masking.hiding import Plane, hide
from vidtext.sinks.drawing import Colour, Marks

LABEL = "text"
RGB_TO_YUV = np.array([[0.183, 0.614, 0.062, 16], [-0.101, -0.339, 0.439, 128], [0.439, -0.399, -0.040, 128]])  # BT.709


def chosen(reading: Reading, settings: Settings) -> Reading:
    """Without the lines of kinds that are not wanted, and their blocks."""
    regions = tuple(region for region in reading.regions if settings.counts(region.kind, persistent=False))
    if len(regions) == len(reading.regions):
        return reading
    return Reading(reading.span, reading.is_text & blocks_under(region.box for region in regions), regions)


def draw_overlay(buffer: Any, format: Format, reading: Reading) -> None:
    marks = Marks.of(reading)
    with format.planes(buffer, write=True) as planes:
        for plane, channels in zip(planes, format.layout.planes, strict=True):
            marks.draw(format.display.upright(plane), partial(in_channels, channels))


def redact(buffer: Any, format: Format, areas: Sequence[Area], style: str) -> None:
    with format.planes(buffer, write=True) as planes:
        blacks = (in_channels(channels, (0, 0, 0)) for channels in format.layout.planes)
        hide(
            list(map(Plane, map(format.display.upright, planes), blacks, strict=True)),
            areas,
            style,
            format.display.size,
        )


def in_channels(channels: str, rgb: Colour) -> Colour:
    values = dict(zip("RGBYUV", [*rgb, *(RGB_TO_YUV @ [*rgb, 1])], strict=True))
    return [round(values.get(channel, 255)) for channel in channels]


def attach_regions(buffer: Any, format: Format, regions: Sequence[Region]) -> None:
    """In pixels of the buffer as stored, before any rotation. Their ids count from 0, as Python finds them by id."""
    relations = GstAnalytics and GstAnalytics.buffer_add_analytics_relation_meta(buffer)
    for number, region in enumerate(regions):
        stored = format.display.stored(region.box).scaled(*format.stored_size)
        place = [round(value) for value in (stored.x0, stored.y0, stored.width, stored.height)]
        meta = GstVideo.buffer_add_video_region_of_interest_meta(buffer, LABEL, *place)
        meta.id = number
        meta.add_param(structure_of(track=region.track, kind=region.kind, score=float(region.score)))
        if relations:
            relations.add_od_mtd(GLib.quark_from_string(LABEL), *place, region.score)


def message_of(notice: Notice, segment: Any) -> Any:
    """Its times are named as the stock analysers name them. A plain Python int would be cut to 32 bits."""
    stream_ns = round(notice.time * Gst.SECOND)
    pts = segment.position_from_stream_time(Gst.Format.TIME, stream_ns)
    times = {"timestamp": pts, "stream-time": stream_ns, "running-time": segment.to_running_time(Gst.Format.TIME, pts)}
    if notice.start is not None:
        times["duration"] = round((notice.time - notice.start) * Gst.SECOND)
    fields = {name: GObject.Value(GObject.TYPE_UINT64, time_ns) for name, time_ns in times.items()}
    about = {name: getattr(notice, name) for name in ("event", "id", "track", "kind", "score", "text")}
    return structure_of(**about, **fields, json=notice.to_json())


def structure_of(**fields: Any) -> Any:
    """Without those that are None."""
    structure = Gst.Structure.new_empty("vidtext")
    for name, value in fields.items():
        if value is not None:
            structure.set_value(name, value)
    return structure
