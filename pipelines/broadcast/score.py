"""Scores vidtext's tracks against the answers beside each clip in a folder.

    python -m pipelines.broadcast.score FOLDER --tag karaoke --misses

whole: one track has the item's start and its end, and takes in no item of another kind.
exact: it is whole, and both edges are within a frame, plus the item's slack. Not asked of `rough` answers.
kind: its track has the item's kind.
extra: tracks that are not scene text, and are no overlaid item's track.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import vidtext

WHOLE_SLACK_S, POINT_SLACK = 0.7, 0.01
Json = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    item: Json
    track: vidtext.Track | None
    whole: bool
    exact: bool | None
    kind: bool


@dataclass(frozen=True)
class Verdict:
    outcomes: list[Outcome]
    extra: list[vidtext.Track]
    tags: list[str]


def kind_of(track: vidtext.Track | None) -> str | None:
    return getattr(track, "kind", None)


def agreement(track: vidtext.Track, item: Json) -> float:
    shared = min(track.end, item["end"]) - max(track.start, item["start"])
    return shared / (max(track.end, item["end"]) - min(track.start, item["start"]))


def holds(box: Sequence[float], point: Sequence[float]) -> bool:
    return all(box[axis] - POINT_SLACK <= at <= box[axis + 2] + POINT_SLACK for axis, at in enumerate(point))


def track_of(item: Json, tracks: Sequence[vidtext.Track]) -> vidtext.Track | None:
    """Of the tracks over the item's point, the one whose times agree best."""
    near = [track for track in tracks if agreement(track, item) > 0 and holds(track.box, item["point"])]
    return max(near, key=lambda track: agreement(track, item), default=None)


def excuses(item: Json, track: vidtext.Track) -> bool:
    left, top, right, bottom = track.box
    inside = "box" in item and holds(item["box"], ((left + right) / 2, (top + bottom) / 2))
    return agreement(track, item) > 0 and (inside or holds(track.box, item["point"]))


def judge(tracks: Sequence[vidtext.Track], answers: Json) -> Verdict:
    """Items marked `optional` are not asked for, and tracks on them are not extra."""
    found = [(item, track_of(item, tracks)) for item in answers["items"] if not item.get("optional")]
    outcomes = []
    for item, track in found:
        mixed = any(its is track and other["kind"] != item["kind"] for other, its in found)
        whole = track is not None and not mixed
        whole = whole and all(abs(getattr(track, edge) - item[edge]) <= WHOLE_SLACK_S for edge in ("start", "end"))
        edges = zip(("first_frame", "last_frame"), item["slack"], strict=True)
        exact = whole and all(abs(getattr(track, edge) - item[edge]) <= 1 + slack for edge, slack in edges)
        outcomes.append(
            Outcome(item, track, whole, None if answers.get("rough") else exact, kind_of(track) == item["kind"])
        )
    optional = [item for item in answers["items"] if item.get("optional") and item["kind"] != "scene"]
    extra = [
        track
        for track in tracks
        if kind_of(track) != "scene"
        and not any(its is track and item["kind"] != "scene" for item, its in found)
        and not any(excuses(item, track) for item in optional)
    ]
    return Verdict(outcomes, extra, answers["tags"])


def tags_of(item: Json, clip_tags: Sequence[str]) -> set[str]:
    return {item["kind"], *item["tags"], *clip_tags}


def labelled(folder: Path, pattern: str = "*", tag: str | None = None) -> Iterator[tuple[Path, Json]]:
    """Each clip with its answers; with `tag`, only those that have an item of that kind, genre or tag."""
    for path in sorted(folder.glob(f"{pattern}.json")):
        answers = json.loads(path.read_bytes())
        if not tag or tag in answers["tags"] or any(tag in tags_of(item, ()) for item in answers["items"]):
            yield path.with_suffix(".mp4"), answers


def scan(clips: Iterable[tuple[Path, Json]]) -> dict[str, Verdict]:
    scorer = vidtext.open_scorer()
    return {path.stem: judge(vidtext.scan(path, scorer=scorer, threads=1).tracks, answers) for path, answers in clips}


def misses(verdicts: dict[str, Verdict], tag: str | None = None) -> Iterator[str]:
    def described(track: vidtext.Track) -> str:
        return f"{kind_of(track)} {track.first_frame}-{track.last_frame} {[round(side, 2) for side in track.box]}"

    for clip, verdict in verdicts.items():
        for outcome in verdict.outcomes:
            item = outcome.item
            failed = [name for name in ("whole", "exact", "kind") if getattr(outcome, name) is False]
            if failed and (not tag or tag in tags_of(item, verdict.tags)):
                wanted = f"{item['kind']} {item['first_frame']}-{item['last_frame']} at {item['point']}"
                got = described(outcome.track) if outcome.track else "nothing"
                yield f"{clip}: not {', '.join(failed)}: {wanted} ({' '.join(item['tags'])}) got {got}"
        yield from (f"{clip}: extra {described(track)}" for track in verdict.extra)


def table(verdicts: dict[str, Verdict], by_tag: bool = True) -> Iterator[str]:
    def row(name: str, outcomes: list[Outcome]) -> str:
        marks = ([getattr(outcome, mark) for outcome in outcomes] for mark in ("whole", "exact", "kind"))
        asked = ([mark for mark in column if mark is not None] for column in marks)
        return f"{name:30}{len(outcomes):6}" + "".join(f"{sum(a) / len(a):7.3f}" if a else "      -" for a in asked)

    kinds, tags = defaultdict(list), defaultdict(list)
    for verdict in verdicts.values():
        for outcome in verdict.outcomes:
            kind = outcome.item["kind"]
            kinds[kind].append(outcome)
            for name in [f"{kind} {tag}" for tag in outcome.item["tags"]] + [f"(clip) {tag}" for tag in verdict.tags]:
                tags[name].append(outcome)
    yield f"{'':30} items  whole  exact   kind"
    for groups in (tags, kinds) if by_tag else (kinds,):
        yield from (row(name, groups[name]) for name in sorted(groups))
        yield ""
    yield row("overlaid", [outcome for kind in kinds if kind != "scene" for outcome in kinds[kind]])
    yield row("all", [outcome for outcomes in kinds.values() for outcome in outcomes])
    extra = sum(len(verdict.extra) for verdict in verdicts.values())
    yield f"{extra} extra overlaid tracks in {len(verdicts)} clips: {extra / len(verdicts):.2f} a clip"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="*", metavar="GLOB", help="clips with such names, as in '00[0-5]*'")
    parser.add_argument("--tag", help="clips with this kind, genre or tag")
    parser.add_argument("--misses", action="store_true", help="list each miss and each extra track")
    parser.add_argument("--brief", action="store_true", help="by kind only")
    arguments = parser.parse_args()
    verdicts = scan(labelled(arguments.folder, arguments.only, arguments.tag))
    if not verdicts:
        parser.error("no such clips")
    if arguments.misses:
        print(*misses(verdicts, arguments.tag), sep="\n")
    print(*table(verdicts, by_tag=not arguments.brief), sep="\n")
