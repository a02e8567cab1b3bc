"""What comparing two masters found, and its formats."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from vidtext.checking.alignment import Run, counterpart_s
from vidtext.checking.masters import Master
from vidtext.core.coverage import length_s, without
from vidtext.core.records.tracks import Track
from vidtext.errors import UsageError
from vidtext.exporting.outputs import Outputs
from vidtext.exporting.shots import edits_for
from vidtext.files import check_output, replacing
from vidtext.sinks.album import Album
from vidtext.sinks.edl import edit_list, name_of
from vidtext.sinks.report import rendered
from vidtext.sinks.spreadsheet import TRACK_COLUMNS, Row, rows_of, write_csv
from vidtext.sinks.table import clock, counted, unread_note
from vidtext.sinks.timecodes import Timecodes

FORMAT = "vidtext-comparison/1"
SIDES = {"left": 1, "doubtful": 1, "removed": 0, "leader": 1, "unmatched": 0}  # whose times each list is in
MOST_NAMED = 10
SUFFIXES = ".json", ".html", ".csv", ".edl"


def check_outputs(outputs: Outputs, inputs: Sequence[str]) -> None:
    for path, suffix in outputs.suffixes.items():
        if suffix not in SUFFIXES:
            raise UsageError(f"a comparison's format is one of {' '.join(SUFFIXES)}, not {suffix or path.name!r}")
        check_output(path, inputs)
    outputs.check_formats()


@dataclass(frozen=True)
class Comparison:
    """`removed` and `unmatched` are in the texted master's times and places; the others in the textless's.

    doubtful: text in both masters that only one of the two scans takes for overlaid.
    leader: text before the programme starts, such as a slate.
    unmatched: text in a part of the texted master that the textless one does not have.
    """

    texted: Master
    textless: Master
    alignment: list[Run]
    removed: list[Track]
    left: list[Track]
    doubtful: list[Track]
    leader: list[Track]
    unmatched: list[Track]

    @property
    def offset(self) -> float:
        """How many seconds later the textless master shows most of the programme."""
        return max(self.alignment, key=lambda run: run.end - run.start).offset

    @property
    def status(self) -> str:
        return "incomplete" if self.texted.result.unread or self.textless.result.unread else "complete"

    def to_json(self) -> str:
        masters = {"texted": self.texted, "textless": self.textless}
        fields = {"format": FORMAT, "status": self.status, "model": self.texted.result.model, "offset": self.offset}
        fields |= {n: asdict(m.result.source) | {"area": m.area, "unread": m.result.unread} for n, m in masters.items()}
        fields |= {name: value for name, value in vars(self).items() if name not in masters}
        return json.dumps(fields, default=asdict, indent=1) + "\n"

    def notes(self) -> list[str]:
        """For people."""
        notes = [f"{counted(len(self.removed), 'overlaid track')} removed, {len(self.left)} left"]
        notes += [
            f"left: {track.kind} from {clock(track.start)} to {clock(track.end)}" for track in self.left[:MOST_NAMED]
        ]
        if any(run.offset for run in self.alignment):
            offsets = dict.fromkeys(f"{run.offset:+.3f} s" for run in self.alignment)
            notes.append(f"the textless is offset by {', then '.join(offsets)}")
        if self.doubtful:
            notes.append(f"not counted: {counted(len(self.doubtful), 'doubtful track')} in both, maybe scene text")
        if self.leader:
            notes.append(f"not counted: {counted(len(self.leader), 'track')} in the textless's leader")
        source = self.texted.result.source
        lacking = without([(source.first_frame_time, source.duration)], [(r.start, r.end) for r in self.alignment])
        if length_s(lacking) > 1.5 / source.frame_rate:
            tracks = counted(len(self.unmatched), "overlaid track")
            notes.append(f"the textless lacks {length_s(lacking):.1f} s of the texted, with {tracks}")
        for result in self.texted.result, self.textless.result:
            name = name_of(result.source)
            notes += [f"{name}: {unread_note(result)}"] * bool(result.unread)
            notes += [f"{name}: only video stream {result.source.stream} was compared"] * bool(
                result.source.other_streams
            )
        return notes

    def write(self, outputs: Outputs) -> None:
        """Each of `outputs.paths`: a .json, an .html, a .csv, or an .edl with that format's options."""
        check_outputs(outputs, [self.texted.video.location, self.textless.video.location])
        for path, suffix in sorted(outputs.suffixes.items(), key=lambda item: item[1] != ".json"):
            with replacing(path) as file:
                if suffix == ".csv":
                    write_csv(file, self._rows())
                elif suffix == ".edl":
                    file.write(self._edit_list(outputs).encode(errors="replace"))
                else:
                    file.write((self.to_json() if suffix == ".json" else self._page()).encode(errors="replace"))

    def _rows(self) -> Iterator[Row]:
        yield "verdict", "master", *TRACK_COLUMNS
        for side, name in (1, "textless"), (0, "texted"):
            labelled = [
                (verdict, track) for verdict in SIDES if SIDES[verdict] == side for track in getattr(self, verdict)
            ]
            labels = iter(verdict for verdict, _ in labelled)
            for row in rows_of(getattr(self, name).result, (track for _, track in labelled)):
                yield next(labels, "unread"), name, *row

    def _edit_list(self, outputs: Outputs) -> str:
        parts = (self.textless, self.left, "LEFT"), (self.texted, self.removed, "REMOVED")
        edits = [e for one, tracks, label in parts for e in edits_for(one.result, tracks, outputs, one.video, label)]
        return edit_list(self.texted.result.source, edits)

    def _page(self) -> str:
        """A row for each track, with the frame of each master."""
        masters, back = (self.texted, self.textless), [run.flipped for run in self.alignment]
        rows = [(verdict, side, track) for verdict, side in SIDES.items() for track in getattr(self, verdict)]
        album, columns = Album(2 * len(rows)), []
        for master in masters:
            views: list[dict[str, Any]] = [{} for _ in rows]
            times_s: dict[int, float] = {}
            timecodes = Timecodes(master.result.source)
            for n, (_, side, track) in enumerate(rows):
                own, time_s = masters[side], track.best_time
                views[n]["box"] = master.from_shared(own.to_shared(track.box_at(time_s)))
                views[n]["span"] = f"{timecodes.at(track.start)} to {timecodes.at(track.end)}"
                shown_s = time_s if own is master else counterpart_s(back if side else self.alignment, time_s)
                times_s |= {} if shown_s is None else {n: shown_s}
            for n, frame in master.frames_at(times_s):
                views[n] |= {
                    "jpeg": album.whole(frame.picture.rgb(frame.picture.size)),
                    "at": timecodes.at(frame.time_s),
                }
            columns.append(views)
        names = [name_of(master.result.source) for master in masters]
        return rendered("comparison.html", comparison=self, names=names, rows=zip(rows, *columns, strict=True))
