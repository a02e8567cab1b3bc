"""One HTML file with the timeline, the score curve and a contact sheet. It loads nothing from anywhere."""

import base64
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import PurePath

import jinja2

from vidtext.core.records.result import Result
from vidtext.sinks.table import clock


def report_html(result: Result, thumbnails: Mapping[int, bytes]) -> str:
    data = {
        "tracks": [
            asdict(track) | {"still": base64.b64encode(thumbnails.get(track.id, b"")).decode()}
            for track in result.chosen_tracks
        ],
        "segments": [(segment.start, segment.end) for segment in result.segments],
        "scores": [(moment.start, moment.end, moment.score) for moment in result.timeline],
        "unread": result.unread,
        "threshold": result.settings["threshold"],
    }
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__name__, "."), autoescape=True)
    name = PurePath(result.source.path).name
    return templates.get_template("report.html").render(result=result, name=name, data=data, clock=clock)
