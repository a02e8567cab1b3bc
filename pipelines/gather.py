"""Gathers the extra training images of sources.csv: `python pipelines/gather.py CLONES OUT MANIFEST...`.

CLONES holds a clone of each repository, as OWNER+NAME. OUT gets the images, shrunk, and two manifests: labelled.jsonl
and unlabelled.jsonl. Near-copies of the MANIFESTs' images, or of each other, are left out, so name the test set there.
A `sifted` source's images are called text-free where the shipped model is sure that they are.
"""

import csv
import json
import subprocess
import sys
from fnmatch import fnmatch
from functools import cache
from pathlib import Path, PurePosixPath
from random import Random

import cv2
import numpy as np

from vidtext import open_scorer
from vidtext.core.records.frames import ArrayPicture, Pixels, resize
from vidtext.datasets import read_examples

SHORT_SIDE_PX, LEAST_SIDE_PX = 384, 160
SAME_WITHIN_BITS = 6
TEXT_FREE_BELOW = 0.25
MASKS_SHRUNK_TO = 0.65


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, check=False).stdout


def content(clone: Path, name: object) -> bytes:
    return git(clone, "cat-file", "blob", f"HEAD:{name}")


def image(clone: Path, name: str) -> Pixels | None:
    data = np.frombuffer(content(clone, name), np.uint8)
    return cv2.imdecode(data, cv2.IMREAD_COLOR_RGB) if data.size else None


def fingerprint(pixels: Pixels) -> np.uint64:
    small = cv2.resize(pixels[..., 1], (9, 8), interpolation=cv2.INTER_AREA)
    return np.packbits(small[:, 1:] > small[:, :-1]).view(np.uint64)[0]


def from_mask(clone: Path, name: str) -> dict[str, list]:
    ink = (image(clone, name.replace("/", "_mask/"))[..., 0] > 127).view(np.uint8)
    words = map(cv2.minAreaRect, cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
    return {"text": [cv2.boxPoints((at, np.add(size, 1) / MASKS_SHRUNK_TO, turn)) for at, size, turn in words]}


@cache
def label_list(clone: Path, folder: PurePosixPath) -> dict[str, str]:
    return dict(line.split("\t") for line in content(clone, folder / "train_icdar2015_label.txt").decode().splitlines())


def from_list(clone: Path, name: str) -> dict[str, list]:
    folder = PurePosixPath(name).parents[1]
    polygons = {"text": [], "ignore": []}
    for word in json.loads(label_list(clone, folder)[name.removeprefix(f"{folder}/")]):
        polygons["ignore" if word["transcription"] == "###" else "text"].append(word["points"])
    return polygons


def from_columns(clone: Path, name: str) -> dict[str, list]:
    """Each line has four x and then four y."""
    lines = content(clone, PurePosixPath(name.replace("Images", "Annotation")).with_suffix(".txt")).splitlines()
    rows = [line.split(b",")[:8] for line in lines]
    return {
        "text": [
            np.array(row).astype(float).reshape(2, 4).T
            for row in rows
            if all(map(bytes.isdigit, row)) and len(row) == 8
        ]
    }


def labels(kind: str, clone: Path, name: str, pixels: Pixels, scale: float) -> dict[str, object]:
    if reader := {"masks": from_mask, "list": from_list, "columns": from_columns}.get(kind):
        return {
            key: [np.multiply(p, scale).round().tolist() for p in found] for key, found in reader(clone, name).items()
        }
    if kind == "sifted":  # at one size, because each new one costs a compilation
        sure = scorer.score([ArrayPicture(resize(pixels, (512, 360)))])[0].blocks.max() < TEXT_FREE_BELOW
        return {"has_text": False} if sure else {}
    return {"has_text": False} if kind == "text-free" else {}


clones, out, *manifests = map(Path, sys.argv[1:])
seen = np.array([fingerprint(e.read()) for manifest in manifests for e in read_examples(manifest)], np.uint64)
scorer, lines = open_scorer(), {"labelled.jsonl": [], "unlabelled.jsonl": []}
for source in csv.DictReader(Path(__file__).with_name("sources.csv").read_text().splitlines()):
    clone, before = clones / source["repository"].replace("/", "+"), len(seen)
    names = git(clone, "ls-tree", "-rz", "--name-only", "HEAD").decode().split("\0")
    names = [n for n in names if fnmatch(n, source["files"]) and n.lower().endswith((".jpg", ".jpeg", ".png"))]
    if not names:
        sys.exit(f"{clone}: no images match {source['files']}")
    Random(0).shuffle(names)
    (out / source["name"]).mkdir(parents=True, exist_ok=True)
    for name in names[: int(source["most"])]:
        if (pixels := image(clone, name)) is None or min(pixels.shape[:2]) < LEAST_SIDE_PX:
            continue
        scale = min(1, SHORT_SIDE_PX / min(pixels.shape[:2]))
        pixels = resize(pixels, (round(pixels.shape[1] * scale), round(pixels.shape[0] * scale)))
        if (np.bitwise_count(seen ^ (mark := fingerprint(pixels))) > SAME_WITHIN_BITS).all():
            seen, path = np.append(seen, mark), f"{source['name']}/{mark:016x}.jpg"
            cv2.imwrite(out / path, pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 72])
            record = {"image": path, "source": source["name"], **labels(source["labels"], clone, name, pixels, scale)}
            is_labelled = record.get("text") or "has_text" in record
            lines["labelled.jsonl" if is_labelled else "unlabelled.jsonl"].append(json.dumps(record) + "\n")
    print(source["name"], len(seen) - before, flush=True)
for name, records in lines.items():
    (out / name).write_text("".join(records))
