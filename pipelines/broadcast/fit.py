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

SOFTNESS = 0.5  # scikit-learn's C
# These would only learn the habits of the clips at hand. The networks have already judged the paint.
NOT_FOR_ORIGIN = "small", "large", "faint", "dark on light", "on a coloured band", "rows of unlike size", "many rows"
NOT_FOR_STILL_KINDS = "moves with the camera", "jitters", "moves evenly", "small"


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


def fitted(folders: list[list[Example]], label_of, unused: tuple[str, ...]) -> dict:
    """`label_of` gives None for an example to leave out."""
    kept = [[example for example in folder if label_of(example)] for folder in folders]
    examples = [example for folder in kept for example in folder]
    weights = np.concatenate([[len(examples) / len(kept) / len(folder)] * len(folder) for folder in kept])
    names = [name for name in examples[0].traits if name not in unused]
    inputs = np.array([[example.traits[name] for name in names] for example in examples])
    labels, clips = np.array([label_of(example) for example in examples]), [example.clip for example in examples]
    model = LogisticRegression(C=SOFTNESS, max_iter=1000)
    guesses = cross_val_predict(model, inputs, labels, groups=clips, cv=GroupKFold(), params={"sample_weight": weights})
    ends = np.cumsum([len(folder) for folder in kept])[:-1]
    print("right on clips left out:", *(f"{right.mean():.3f}" for right in np.split(guesses == labels, ends)))
    model.fit(inputs, labels, weights)
    rows = np.column_stack([model.intercept_, model.coef_]).round(2).tolist()
    kinds = model.classes_[-len(rows) :].tolist()  # of two classes, only the second has a row
    return {kind: dict(zip(["prior", *names], row, strict=True)) for kind, row in zip(kinds, rows, strict=True)}


def still_kind(example: Example) -> str | None:
    """Only reading could tell a clock that never ticks."""
    is_told = example.kind in STILL_KINDS and (example.kind != "clock" or example.traits["ticked"])
    return example.kind if example.is_still and is_told else None


def weights_of(folders: list[list[Example]]) -> dict:
    origin = fitted(folders, lambda example: "scene" if example.kind == "scene" else "overlaid", NOT_FOR_ORIGIN)
    return origin | fitted(folders, still_kind, NOT_FOR_STILL_KINDS)


if __name__ == "__main__":
    out, *folders = map(Path, sys.argv[1:])
    scorer = vidtext.open_scorer()
    found = [[e for clip in labelled(folder) for e in examples_in(*clip, scorer)] for folder in folders]
    out.write_text(json.dumps(weights_of(found), indent=1) + "\n")
