"""The made broadcast clips' answers are true of their pixels, and the scorer tells right tracks from wrong."""

import json
import subprocess
from fractions import Fraction
from random import Random
from types import SimpleNamespace

import av
import numpy as np
import pytest

from pipelines.broadcast.genres import GENRES
from pipelines.broadcast.layers import Stage
from pipelines.broadcast.make import encode, items
from pipelines.broadcast.score import judge
from pipelines.broadcast.words import Language

SIZE = 320, 240


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    path = tmp_path_factory.mktemp("footage") / "plain.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "color=teal:320x240:d=1", path], check=True)
    return path


def decoded(stage, shots, path):
    encode(stage, shots, path, crf=0)
    with av.open(path) as file:
        return np.array([frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)])


@pytest.mark.parametrize("genre", dict.fromkeys(GENRES))
def test_taking_an_item_away_changes_the_pixels_that_its_answer_names(genre, plain, tmp_path):
    rng = Random(genre.__name__)
    english = Language(rng, "en_US")
    stage = Stage(rng, english, english, *SIZE, Fraction(10), 40)
    shots = genre(stage, [plain])
    whole = decoded(stage, shots, tmp_path / "whole.mp4")
    answers = json.loads(json.dumps(items(stage, shots)))
    layer, item = rng.choice(list(zip([layer for layer in stage.layers if layer.marks], answers, strict=True)))
    stage.layers.remove(layer)
    changed = (whole != decoded(stage, shots, tmp_path / "less.mp4")).any(axis=3)

    x, y = np.multiply(item["point"], SIZE).astype(int)
    assert changed[item["point_frame"], y, x]
    frames = np.flatnonzero(changed.any(axis=(1, 2)))
    assert item["first_frame"] in frames and item["last_frame"] in frames
    if "path" not in item:  # the plate or shadow of moving text comes into view before its letters
        assert item["first_frame"] - frames[0] <= item["slack"][0]
        assert frames[-1] - item["last_frame"] <= item["slack"][1]
    for number, *box in item.get("path", [[item["point_frame"], *item["box"]]]):
        left, top, right, bottom = np.multiply(box, SIZE * 2).round().astype(int)
        assert changed[number, top:bottom, left:right].any()


def test_judging():
    def piece(kind, first, last, **rest):
        return {"kind": kind, "first_frame": first, "last_frame": last, "start": first / 25, "end": last / 25, **rest}

    def marks(*tracks):
        cue = piece("subtitle", 25, 99, point=[0.5, 0.9], slack=[3, 0], tags=[])
        found = [SimpleNamespace(**piece(*track, box=(0.3, 0.85, 0.7, 0.95))) for track in tracks]
        verdict = judge(found, {"items": [cue], "tags": []})
        (outcome,) = verdict.outcomes
        return outcome.whole, outcome.exact, outcome.kind, len(verdict.extra)

    assert marks(("subtitle", 29, 100)) == (True, True, True, 0)
    assert marks(("caption", 25, 102), ("scene", 0, 9)) == (True, False, False, 0)
    assert marks(("subtitle", 25, 60), ("subtitle", 61, 99)) == (False, False, True, 1)
    assert marks() == (False, False, False, 0)
