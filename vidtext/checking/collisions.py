"""Finds the cues of a subtitle file that would cover overlaid text, and moves them clear."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidtext.checking.cues import Cue, CueFile, read_cues
from vidtext.checking.placing import Layout
from vidtext.core.coverage import length_s, without
from vidtext.core.records.boxes import Box
from vidtext.core.records.events import seconds
from vidtext.core.records.result import Result
from vidtext.core.timing.timeline import stretches_of
from vidtext.errors import DataError, UsageError
from vidtext.exporting.outputs import Outputs
from vidtext.files import check_output, write_atomically
from vidtext.sinks.table import clock, counted
from vidtext.sinks.timecodes import Timecodes

FORMAT = "vidtext-collisions/1"
STEP_S = 0.1  # along a moving track's path
MOST_NAMED = 10


@dataclass(frozen=True)
class Collision:
    """A cue over a track, from `start` to `end` of the video. `movable` says whether the cue has a clear place."""

    cue: int
    track: int
    start: float
    end: float
    cue_text: str
    cue_box: Box
    kind: str | None
    track_text: str | None
    track_box: Box
    movable: bool = False


@dataclass(frozen=True)
class Collisions:
    """`unchecked` has the numbers of the cues that are shown over video which was not read."""

    result: Result
    file: CueFile
    collisions: list[Collision]
    unchecked: list[int]
    late: list[int]  # after the video's end
    moved_lines: dict[int, str]

    @property
    def status(self) -> str:
        return "incomplete" if self.unchecked else "complete"

    def to_json(self) -> str:
        about = {"format": FORMAT, "status": self.status, "source": self.result.source, "subtitles": self.file.path}
        found = {"cues": len(self.file.cues), "collisions": self.collisions, "unchecked": self.unchecked}
        return json.dumps(about | found, default=asdict, indent=1) + "\n"

    def notes(self) -> list[str]:
        """For people."""
        colliding = len({collision.cue for collision in self.collisions})
        notes = [f"{colliding} of {counted(len(self.file.cues), 'cue')} would cover overlaid text"]
        for c in self.collisions[:MOST_NAMED]:
            notes.append(f"cue {c.cue}: {c.kind or 'text'} {c.track} from {clock(c.start)} to {clock(c.end)}")
        for numbers, words in (
            (list(dict.fromkeys(c.cue for c in self.collisions if not c.movable)), "no clear place to move to"),
            (self.late, "after the video's end"),
            (self.unchecked, "incomplete: shown over video that was not read"),
        ):
            named = ", ".join(map(str, numbers[:MOST_NAMED])) + " and more" * (len(numbers) > MOST_NAMED)
            notes += [f"{words}: cue {named}"] * bool(numbers)
        return notes

    def write(self, outputs: Outputs) -> None:
        """Each of `outputs.paths`: a .json, or a copy of the subtitles with the cues moved clear."""
        check_outputs(outputs, self.file, [self.result.source.path])
        copy = "".join(self.moved_lines.get(n, line) for n, line in enumerate(self.file.lines))
        for path, suffix in outputs.suffixes.items():
            write_atomically(path, self.to_json().encode() if suffix == ".json" else copy.encode(self.file.encoding))


def check_outputs(outputs: Outputs, file: CueFile, inputs: Sequence[str]) -> None:
    for path, suffix in outputs.suffixes.items():
        if suffix not in (".json", f".{file.form}", Path(file.path).suffix.lower()):
            raise UsageError(f"an output is a .json or a copy as .{file.form}, not {suffix or path.name!r}")
        check_output(path, [file.path, *inputs])


def collisions(result: Result, subtitles: str | os.PathLike[str] | CueFile) -> Collisions:
    """Find the cues of a SubRip, WebVTT or ASS file that would cover a result's overlaid text."""
    file, source = subtitles if isinstance(subtitles, CueFile) else read_cues(subtitles), result.source
    screen, cues = Screen(result, file), [cue for cue in file.cues if cue.text and not cue.event.is_drawing]
    found: list[Collision] = []
    moved_lines: dict[int, str] = {}
    for cue in cues:
        screen.show(cue)
    for cue in cues:
        if hits := list(screen.collisions_of(cue, screen.boxes[cue.line])):
            moved_lines |= (changes := screen.move(cue))
            found += [replace(hit, movable=bool(changes)) for hit in hits]
    seen = without(stretches_of(result.timeline), result.unread)
    unseen = [*without([(source.first_frame_time, source.duration)], seen), *result.unread]
    if result.unread and result.unread[-1][1] >= source.duration:  # it may have gone on
        unseen.append((source.duration, np.inf))
    spans = [(cue.number, screen.span_of(cue)) for cue in cues]
    unchecked = [n for n, span in spans if span[1] - span[0] - length_s(without([span], unseen)) > screen.least_s]
    late = [n for n, span in spans if span[0] >= source.duration and n not in unchecked]
    if late and len(late) == len(cues):
        raise DataError(f"{file.path}: every cue comes after the video's end, at {clock(source.duration)}")
    return Collisions(result, file, found, unchecked, late, moved_lines)


class Screen:
    """A video's overlaid text, and the cues over it. `boxes` has each cue's by its line in the file."""

    def __init__(self, result: Result, file: CueFile) -> None:
        source, settings = result.source, result.scan_settings
        self._tracks = [t for t in result.tracks if t.kind != "scene" and settings.counts(t.kind, t.persistent)]
        self._track_spans = np.array([(track.start, track.end) for track in self._tracks]).reshape(-1, 2)
        self._cues, self._cue_spans = file.cues, np.array([(cue.start, cue.end) for cue in file.cues])
        self._layout, self.least_s = Layout(file, (source.width or 16, source.height or 9)), 0.5 / source.frame_rate
        self.boxes: dict[int, Box] = {}
        # Broadcast subtitles are often timed from the master's timecode, such as 10:00:00:00.
        origin_s = Timecodes(source).first_s
        is_in_timecode = (
            self._cue_spans.min() >= origin_s > 0 and self._cue_spans.max() > source.duration + origin_s / 2
        )
        self._early_s = (origin_s - source.first_frame_time) * is_in_timecode

    def span_of(self, cue: Cue) -> tuple[float, float]:
        return cue.start - self._early_s, cue.end - self._early_s

    def show(self, cue: Cue) -> None:
        box = self._layout.box_of(cue)
        for other in sorted(self._beside(cue), key=lambda other: other.y0, reverse=box.y0 > 0.5):
            if self._layout.stacks(cue) and box.within(other).area:
                box = box.shifted(0, other.y0 - box.y1 if box.y0 > 0.5 else other.y1 - box.y0)
        self.boxes[cue.line] = box

    def move(self, cue: Cue) -> dict[int, str]:
        """To the first clear place. Gives the lines of the file that change."""
        for moved, changes in self._layout.alternatives(cue):
            box = self._layout.box_of(moved)
            if not any(self.collisions_of(cue, box)) and not any(box.within(other).area for other in self._beside(cue)):
                self.boxes[cue.line] = box
                return changes
        return {}

    def collisions_of(self, cue: Cue, box: Box) -> Iterator[Collision]:
        cue_start, cue_end = self.span_of(cue)
        for n in self._during(self._track_spans, cue_start, cue_end):
            track = self._tracks[n]
            start, end = max(cue_start, track.start), min(cue_end, track.end)
            edges = np.linspace(start, end, 2 + int((end - start) / STEP_S)).tolist()
            if over := [
                (a, b, there) for a, b in pairwise(edges) if box.within(there := track.box_at((a + b) / 2)).area
            ]:
                cue_part = seconds(over[0][0]), seconds(over[-1][1]), cue.text, box.rounded(4)
                yield Collision(cue.number, track.id, *cue_part, track.kind, track.text, over[0][2].rounded(4))

    def _beside(self, cue: Cue) -> list[Box]:
        lines = (self._cues[n].line for n in self._during(self._cue_spans, cue.start, cue.end))
        return [self.boxes[line] for line in lines if line in self.boxes and line != cue.line]

    def _during(self, spans: NDArray[np.float64], start_s: float, end_s: float) -> list[int]:
        return list(np.flatnonzero(np.minimum(spans[:, 1], end_s) - np.maximum(spans[:, 0], start_s) > self.least_s))
