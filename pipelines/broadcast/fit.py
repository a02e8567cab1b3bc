"""Fits the weights that name a track's kind, on clips with answers, and says how often they are right.

    python -m pipelines.broadcast.fit vidtext/weights/kinds.json MADE_FOLDER REAL_FOLDER

Each folder counts equally, so that a few real clips are not outvoted by many made ones. Kinds steer the following of
lines, so run it twice after a large change.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

import vidtext
from pipelines.broadcast.score import judge, labelled
from vidtext.core.tracking.kinds import STILL_KINDS
from vidtext.runners.opening import source_at

SOFTNESS = 1.0  # scikit-learn's C


class Example(NamedTuple):
    clip: str
    kind: str
    is_still: bool
    traits: dict[str, float]


def examples_in(path: Path, answers: dict, scorer) -> Iterator[Example]:
    detector, events = vidtext.Detector(scorer), []
    for frame in source_at(str(path), threads=1).read():
        events += detector.push(frame)
    found = [event for event in events + detector.flush() if isinstance(event, vidtext.Sighting)]
    verdict = judge(found, answers)
    kinds = {outcome.track: outcome.item["kind"] for outcome in verdict.outcomes if outcome.whole}
    if answers.get("scene_text"):  # it has more of that than is listed
        listed = [outcome.track for outcome in verdict.outcomes]
        kinds |= {seen: "scene" for seen in found if seen not in listed and not is_on_overlay(seen, answers)}
    yield from (Example(path.stem, kind, not seen.moving, seen.traits) for seen, kind in kinds.items())


def is_on_overlay(seen: vidtext.Sighting, answers: dict) -> bool:
    near = seen.box.grown(0.15, 0.1)
    points = (item["point"] for item in answers["items"] if item["kind"] != "scene")
    return any(near.x0 <= x <= near.x1 and near.y0 <= y <= near.y1 for x, y in points)


def fitted(folders: list[list[Example]], label_of) -> dict:
    """`label_of` gives None for an example to leave out."""
    kept = [[example for example in folder if label_of(example) is not None] for folder in folders]
    examples = [example for folder in kept for example in folder]
    weights = np.concatenate([[len(examples) / len(kept) / len(folder)] * len(folder) for folder in kept])
    inputs, labels = np.array([list(e.traits.values()) for e in examples]), np.array([label_of(e) for e in examples])
    model, clips = LogisticRegression(C=SOFTNESS, max_iter=1000), [example.clip for example in examples]
    guesses = cross_val_predict(model, inputs, labels, groups=clips, cv=GroupKFold(), params={"sample_weight": weights})
    ends = np.cumsum([len(folder) for folder in kept])[:-1]
    print("right on clips left out:", *(f"{right.mean():.3f}" for right in np.split(guesses == labels, ends)))
    model.fit(inputs, labels, weights)
    rows = np.column_stack([model.intercept_, model.coef_]).round(2).tolist()
    names = ["prior", *examples[0].traits]
    return {str(kind): dict(zip(names, row, strict=True)) for kind, row in zip(model.classes_[::-1], rows[::-1], strict=False)}


def weights_of(folders: list[list[Example]]) -> dict:
    origin = fitted(folders, lambda e: "scene" if e.kind == "scene" else "overlaid")
    return origin | fitted(folders, lambda e: e.kind if e.is_still and e.kind in STILL_KINDS else None)


if __name__ == "__main__":
    out, *folders = map(Path, sys.argv[1:])
    scorer = vidtext.open_scorer()
    found = [[e for clip in labelled(folder) for e in examples_in(*clip, scorer)] for folder in folders]
    out.write_text(json.dumps(weights_of(found), indent=1) + "\n")
