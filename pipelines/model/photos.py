"""Gathers the photos that come with labels: `python pipelines/model/photos.py CLONES STILLS OUT`.

STILLS has train.jsonl and test.jsonl, of the sets in the model card. OUT gets photos.jsonl: the first of those, and two
more sets from CLONES without any near-copy of a test photo. All become JPEG, which decodes far faster than WebP.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import cv2
import numpy as np
from clones import clone_of, content, names

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import Pixels, resize
from vidtext.datasets import read_examples

SHORT_SIDE_PX, LEAST_SIDE_PX = 384, 160
SAME_WITHIN_BITS = 6
MASKS_SHRUNK_TO = 0.65

Photo = tuple[Pixels, dict[str, object]]


def image(clone: Path, name: str) -> Pixels | None:
    data = np.frombuffer(content(clone, name), np.uint8)
    return cv2.imdecode(data, cv2.IMREAD_COLOR_RGB) if data.size else None


def fingerprint(pixels: Pixels) -> np.uint64:
    small = cv2.resize(pixels[..., 1], (9, 8), interpolation=cv2.INTER_AREA)
    return np.packbits(small[:, 1:] > small[:, :-1]).view(np.uint64)[0]


def from_mask(clone: Path, name: str) -> list[Floats]:
    ink = (image(clone, name.replace("/", "_mask/"))[..., 0] > 127).view(np.uint8)
    words = map(cv2.minAreaRect, cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
    return [cv2.boxPoints((at, np.add(size, 1) / MASKS_SHRUNK_TO, turn)) for at, size, turn in words]


def from_columns(clone: Path, name: str) -> list[Floats]:
    """Each line has four x and then four y."""
    lines = content(clone, PurePosixPath(name.replace("Images", "Annotation")).with_suffix(".txt")).splitlines()
    rows = [line.split(b",")[:8] for line in lines]
    return [
        np.array(row).astype(float).reshape(2, 4).T for row in rows if len(row) == 8 and all(map(bytes.isdigit, row))
    ]


SETS = {
    "street-text": ("ruan1998/text_data", r"(train|validation)/img_[1-9]\d{3}\.jpg", from_mask),
    "devanagari": ("dev-shah-2073/patchwise-scene-text-detection", r"Data/Images/.*\.(jpe?g|png)", from_columns),
}


def cloned(clones: Path, tests: Path) -> Iterator[Photo]:
    seen = np.array([fingerprint(example.read()) for example in read_examples(tests)], np.uint64)
    for source, (repository, files, polygons_of) in SETS.items():
        for name in names(clone := clone_of(clones, repository), files):
            if (pixels := image(clone, name)) is None or min(pixels.shape[:2]) < LEAST_SIDE_PX:
                continue
            scale = min(1, SHORT_SIDE_PX / min(pixels.shape[:2]))
            pixels = resize(pixels, (round(pixels.shape[1] * scale), round(pixels.shape[0] * scale)))
            text = [(polygon * scale).round().tolist() for polygon in polygons_of(clone, name)]
            if text and (np.bitwise_count(seen ^ (mark := fingerprint(pixels))) > SAME_WITHIN_BITS).all():
                seen = np.append(seen, mark)
                yield pixels, {"source": source, "text": text, "overlaid": False}


def listed(manifest: Path) -> Iterator[Photo]:
    for example in read_examples(manifest):
        if example.source != "houses":  # many have unlabelled watermarks, so they come through footage.csv
            polygons = {name: [polygon.tolist() for polygon in getattr(example, name)] for name in ("text", "ignore")}
            labels = {"has_text": example.has_text, "overlaid": example.source == "born-digital", **polygons}
            yield example.read(), {"source": example.source, **labels}


clones, stills, out = map(Path, sys.argv[1:])
out.mkdir(exist_ok=True)
with (out / "photos.jsonl").open("w") as manifest:
    for kind, photos in ("listed", listed(stills / "train.jsonl")), ("cloned", cloned(clones, stills / "test.jsonl")):
        for number, (pixels, labels) in enumerate(photos):
            cv2.imwrite(out / f"{kind}-{number}.jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])
            manifest.write(json.dumps({"image": f"{kind}-{number}.jpg", **labels}) + "\n")
