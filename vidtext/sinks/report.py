"""One HTML file to review a result in. It loads nothing but the video, and that only from a file."""

import os
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import jinja2

from vidtext.core.records.kinds import KINDS
from vidtext.core.records.result import Result
from vidtext.sinks.album import Album
from vidtext.sinks.table import clock
from vidtext.sinks.timecodes import Timecodes


def report_html(result: Result, album: Album, page: Path, video: str) -> str:
    timecodes, numbers = Timecodes(result.source), {time_s: n for n, time_s in enumerate(album.frames)}
    about = {
        "kinds": KINDS,
        "frameOf": {track.id: numbers.get(track.best_time) for track in result.chosen_tracks},
        "timecode": {"first": timecodes.first, "rate": timecodes.whole_rate, "drops": timecodes.drops},
        "videos": links_to(video, page, PurePath(result.source.path)),
    }
    stored = result.to_json().replace("<", "\\u003c")  # which could end its element
    name = PurePath(result.source.path).name
    return rendered("report.html", result=result, stored=stored, name=name, about=about, album=album)


def links_to(video: str, page: Path, named: PurePath) -> list[str]:
    """Where the video was when the page was made, and beside the page. Quoting keeps each a local path."""
    links = [quote(named.name, errors="replace")]
    if os.path.isfile(video):
        here = Path(os.path.abspath(video))
        if here.drive == page.absolute().drive:
            links.insert(0, quote(os.fsencode(Path(os.path.relpath(here, page.parent)).as_posix())))
        if named.is_absolute():  # the page tells that path anyway
            links.append(here.as_uri())
    return list(dict.fromkeys(links))


def rendered(template: str, **values: Any) -> str:
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__name__, "pages"), autoescape=True)
    return templates.get_template(template).render(clock=clock, **values)
