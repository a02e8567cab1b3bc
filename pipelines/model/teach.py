"""Asks RapidOCR's models where each frame has text: `python pipelines/model/teach.py FOOTAGE MODEL`.

FOOTAGE is what footage.py wrote, and gets readings.jsonl. The recogniser also reads the lines that only MODEL, a
vidtext model, finds. Run it again to go on from where it stopped.
"""

import json
import sys
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np
import onnx

from vidtext import open_scorer
from vidtext.core.lines import find_lines
from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import ArrayPicture, Pixels, resize
from vidtext.scorers.cpu import ov
from vidtext.training.canvas import corners

MODELS = files("rapidocr") / "models"
CONFIG = {"INFERENCE_NUM_THREADS": 1}
SIZES = np.array([(640, 360), (480, 360), (360, 360), (360, 480), (360, 640)])  # few, as each costs a compilation
MOST_READ = 10
UNSHRINK = 1.25  # the detector marks a line's core; this much of its area over its perimeter takes it out to the ink

detector, recogniser = (
    ov.Core().compile_model(str(MODELS / f"PP-OCRv6_{name}_small.onnx"), "CPU", CONFIG) for name in ("det", "rec")
)
alphabet = ["", *onnx.load(str(MODELS / "PP-OCRv6_rec_small.onnx")).metadata_props[0].value.splitlines(), " "]


def ask(model: ov.CompiledModel, bgr: Pixels) -> Floats:
    return model(bgr.transpose(2, 0, 1)[None] / np.float32(127.5) - 1)[0][0]


def detect(bgr: Pixels, size: np.ndarray) -> Iterator[tuple[float, Floats]]:
    size = np.round(size * (4 / 3 if min(bgr.shape[:2]) > 400 else 1) / 32).astype(int) * 32
    heat = ask(detector, resize(bgr, tuple(size.tolist())))[0]
    count, patches, boxes, _ = cv2.connectedComponentsWithStats((heat > 0.25).view(np.uint8))
    for number, (x, y, width, height, area) in list(enumerate(boxes))[1:count]:
        if area >= 8:
            cells = np.argwhere(patches[y : y + height, x : x + width] == number)[:, ::-1] + (x, y)
            centre, sides, angle = cv2.minAreaRect(((cells + 0.5) * bgr.shape[1::-1] / size).astype(np.float32))
            sides = np.add(sides, 1)
            quad = cv2.boxPoints((centre, sides + UNSHRINK * sides.prod() / sides.sum(), angle))
            yield float(heat[cells[:, 1], cells[:, 0]].mean()), quad


def read(bgr: Pixels, quad: Floats) -> tuple[str, float]:
    top = np.argmax((np.roll(quad, -1, axis=0) - quad)[:, 0] / (1e-6 + np.hypot(*(np.roll(quad, -1, axis=0) - quad).T)))
    quad = np.roll(quad, -top, axis=0)
    if np.hypot(*(quad[3] - quad[0])) > 1.8 * np.hypot(*(quad[1] - quad[0])):
        quad = np.roll(quad, -1, axis=0)
    length = 36 * np.hypot(*(quad[1] - quad[0])) / np.hypot(*(quad[3] - quad[0]))
    warp = cv2.getPerspectiveTransform(quad, corners(8, 6, length, 36))
    crop = cv2.warpPerspective(bgr, warp, (min(int(length) + 16, 256), 48), borderMode=cv2.BORDER_REPLICATE)
    chances = ask(recogniser, np.pad(crop, ((0, 0), (0, -crop.shape[1] % 32), (0, 0)), constant_values=127))
    best = chances.argmax(axis=1)
    kept = (best > 0) & (np.diff(best, prepend=0) != 0)
    words = "".join(alphabet[n] for n in best[kept]).strip()
    return words, float(chances[kept, best[kept]].mean()) if words else 0


def shared(one: Floats, other: Floats) -> float:
    """Of the first."""
    return cv2.intersectConvexConvex(one, other)[0] / max(1, cv2.contourArea(one))


def readings(bgr: Pixels) -> Iterator[dict[str, object]]:
    size = SIZES[np.abs(np.log(SIZES[:, 0] / SIZES[:, 1] * bgr.shape[0] / bgr.shape[1])).argmin()]
    scores = scorer.score([ArrayPicture(np.ascontiguousarray(resize(bgr, tuple(size.tolist()))[..., ::-1]))])[0]
    own = [
        (line.score, (corners(*line.box[:2], line.box.width, line.box.height) * bgr.shape[1::-1] / size).astype("f"))
        for line in find_lines(scores, 0.15)
    ]
    found = sorted(detect(bgr, size), key=lambda pair: -cv2.contourArea(pair[1]))
    found += [(0, quad) for _, quad in own if sum(shared(quad, taught) for _, taught in found) < 0.3]
    for rank, (detected, quad) in enumerate(found):
        words, sureness = read(bgr, quad) if rank < MOST_READ or not detected else ("", 0)
        ours = max((score for score, line in own if max(shared(line, quad), shared(quad, line)) > 0.3), default=0)
        figures = {"detected": round(detected, 2), "read": round(sureness, 2), "ours": round(ours, 2)}
        yield {"polygon": quad.astype(float).round(1).tolist(), "words": words, **figures}


footage, scorer = Path(sys.argv[1]), open_scorer(sys.argv[2], "cpu")
with (footage / "readings.jsonl").open("a+", buffering=1) as out:
    out.seek(0)
    done = {json.loads(line)["image"] for line in out}
    for frame in map(json.loads, (footage / "frames.jsonl").read_text().splitlines()):
        if frame["image"] not in done:
            bgr = cv2.imread(footage / frame["image"])
            out.write(json.dumps(frame | {"size": bgr.shape[1::-1], "lines": list(readings(bgr))}) + "\n")
