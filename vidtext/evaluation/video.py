"""Compares scans with the labels of their clips."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vidtext.core.records.blocks import Mask
from vidtext.core.records.events import Segment
from vidtext.core.records.result import Result
from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.core.records.tracks import Track
from vidtext.datasets.clips import Clip, Stretch
from vidtext.errors import DataError
from vidtext.evaluation.metrics import share

FORMAT = "vidtext-eval-video/1"
SCORED_LABELS = "overlay", "scene", "none"


Timed = Segment | Track


class Ruler:
    """A clip's frames. Labels in seconds are compared at the middles of frames at its mean rate."""

    def __init__(self, result: Result, by_time: bool) -> None:
        source = result.source
        self._by_time, self.frames = by_time, source.frames
        self.duration_s = source.duration - source.first_frame_time
        self._start: float = source.first_frame_time if by_time else 0
        self._step: float = self.duration_s / self.frames if by_time else 1
        self._middles = self._start + self._step * (np.arange(self.frames) + 0.5)

    def within(self, start: float, end: float) -> slice:
        """What is too brief to hold a middle gets the frame that it is in."""
        first, stop = np.searchsorted(self._middles, [start, end]).tolist()
        if first == stop:
            first = max(0, int((start - self._start + TIME_SLACK_S) / self._step))
        return slice(first, max(stop, first + 1))

    def of(self, item: Timed) -> slice:
        return self.within(item.start, item.end) if self._by_time else slice(item.first_frame, item.last_frame + 1)

    def covered(self, items: Iterable[Timed]) -> Mask:
        mask = np.zeros(self.frames, bool)
        for item in items:
            mask[self.of(item)] = True
        return mask


@dataclass(frozen=True)
class Marked:
    """One clip's counts. `clean` is None unless the whole clip is text-free."""

    name: str
    frames: Counter[str]
    right: Counter[str]
    origin_right: Counter[str]
    text_free_s: float
    false_segments: list[tuple[float, float]]
    clean: bool | None
    wrong: list[dict[str, Any]]


def mark(clip: Clip, result: Result) -> Marked:
    ruler = Ruler(result, clip.by_time)
    called = ruler.covered(result.segments)
    overlaid = ruler.covered(track for track in result.tracks if track.kind != "scene")
    frames, right, origin_right, wrong = Counter[str](), Counter[str](), Counter[str](), []
    places = [(stretch, place_of(stretch, ruler, clip)) for stretch in clip.stretches]
    for stretch, place in places:
        if (label := stretch.label) in SCORED_LABELS:
            good, good_origin = called[place] == (label != "none"), overlaid[place] == (label == "overlay")
            frames[label] += len(good)
            right[label] += int(good.sum())
            origin_right[label] += int(good_origin.sum())
            if not (good & good_origin).all():
                counts = {"wrong_frames": int((~good).sum()), "wrong_origin_frames": int((~good_origin).sum())}
                wrong.append({"at": stretch.written, "label": label, **counts})
    text_free = text_free_frames(places, ruler.frames)
    # By most of its frames, so that true text which runs a little over its label is not false.
    false = [s for s in result.segments if 2 * text_free[ruler.of(s)].sum() > len(text_free[ruler.of(s)])]
    text_free_s, clean = ruler.duration_s * float(text_free.mean()), not false if text_free.all() else None
    return Marked(clip.name, frames, right, origin_right, text_free_s, [(s.start, s.end) for s in false], clean, wrong)


def place_of(stretch: Stretch, ruler: Ruler, clip: Clip) -> slice:
    if (place := ruler.within(stretch.start, stretch.end)).start >= ruler.frames:
        length = f"{ruler.frames} frames, counted from 0, and lasts {ruler.duration_s:.2f} s"
        raise DataError(f'{clip.name}: "{stretch.written}" is past its end; it has {length}')
    return place


def text_free_frames(places: Sequence[tuple[Stretch, slice]], frames: int) -> Mask:
    """Single frames are samples: if none of several has text, they speak for the whole clip."""
    sampled = len(places) > 1 and all(s.label == "none" and place.stop - place.start == 1 for s, place in places)
    mask = np.full(frames, sampled)
    for stretch, place in places:
        mask[place] |= stretch.label == "none" and place.stop - place.start > 1
    return mask


def figures(marked: Sequence[Marked]) -> dict[str, Any]:
    """A share of nothing is None."""
    frames, right, origin_right = (
        sum((getattr(clip, name) for clip in marked), Counter[str]()) for name in ("frames", "right", "origin_right")
    )
    hits, text = right["overlay"] + right["scene"], frames["overlay"] + frames["scene"]
    called = hits + frames["none"] - right["none"]
    clean = [clip.clean for clip in marked if clip.clean is not None]
    text_free_s, false = sum(clip.text_free_s for clip in marked), sum(len(clip.false_segments) for clip in marked)
    return {
        "frames": {label: frames[label] for label in SCORED_LABELS},
        "right": {label: share(right[label], frames[label]) for label in SCORED_LABELS},
        "origin_right": {label: share(origin_right[label], frames[label]) for label in SCORED_LABELS},
        "precision": share(hits, called),
        "recall": share(hits, text),
        "f_measure": share(2 * hits, called + text) if text else None,
        "text_free_clips": len(clean),
        "clean_clips": sum(clean),
        "text_free_seconds": round(text_free_s, 2),
        "false_segments": false,
        "false_segments_an_hour": round(3600 * false / text_free_s, 1) if text_free_s else None,
    }


def report(scans: Iterable[tuple[Clip, Result]]) -> dict[str, Any]:
    """A clip that could not be read whole is left out, since its frames cannot be matched with their labels."""
    marked, incomplete = [], []
    for clip, result in scans:
        if result.unread:
            incomplete.append(clip.name)
        else:
            marked.append(mark(clip, result))
    return {
        "format": FORMAT,
        "model": {"name": result.model.name, "sha256": result.model.sha256},
        "device": result.run.device,
        "settings": result.settings,
        **figures(marked),
        "incomplete": incomplete,
        "errors": [
            {"clip": clip.name, "wrong": clip.wrong, "false_segments": clip.false_segments}
            for clip in marked
            if clip.wrong or clip.false_segments
        ],
    }
