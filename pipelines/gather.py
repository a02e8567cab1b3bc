"""Gathers the extra training images of sources.csv: `python pipelines/gather.py CLONES OUT MANIFEST...`.

CLONES holds a clone of each repository, as OWNER+NAME. OUT gets the images, shrunk, and two manifests:
labelled.jsonl (text-free) and unlabelled.jsonl. Near-copies of the MANIFESTs' images, or of each other, are left out,
so name the test set there.
"""

import csv
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from random import Random

import cv2
import numpy as np

from vidtext.core.frames import Pixels, resize
from vidtext.datasets import read_examples

SHORT_SIDE_PX, LEAST_SIDE_PX = 384, 160
SAME_WITHIN_BITS = 6


def fingerprint(pixels: Pixels) -> np.uint64:
    """The difference hash, of the green channel so that RGB and BGR agree."""
    small = cv2.resize(pixels[..., 1], (9, 8), interpolation=cv2.INTER_AREA)
    return np.packbits(small[:, 1:] > small[:, :-1]).view(np.uint64)[0]


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, check=False).stdout


def shrunk(clone: Path, name: str) -> tuple[np.uint64, bytes] | None:
    data = np.frombuffer(git(clone, "cat-file", "blob", f"HEAD:{name}"), np.uint8)
    pixels = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
    if pixels is None or min(pixels.shape[:2]) < LEAST_SIDE_PX:
        return None
    scale = min(1, SHORT_SIDE_PX / min(pixels.shape[:2]))
    pixels = resize(pixels, (round(pixels.shape[1] * scale), round(pixels.shape[0] * scale)))
    return fingerprint(pixels), cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 72])[1].tobytes()


clones, out, *manifests = map(Path, sys.argv[1:])
seen = np.array(
    [fingerprint(example.read()) for manifest in manifests for example in read_examples(manifest)], np.uint64
)
lines: dict[bool, list[str]] = {True: [], False: []}
for source in csv.DictReader(Path(__file__).with_name("sources.csv").read_text().splitlines()):
    clone, text_free = clones / source["repository"].replace("/", "+"), source["text_free"] == "yes"
    names = git(clone, "ls-tree", "-rz", "--name-only", "HEAD").decode().split("\0")
    names = [n for n in names if fnmatch(n, source["files"]) and n.lower().endswith((".jpg", ".jpeg", ".png"))]
    if not names:
        sys.exit(f"{clone}: no images match {source['files']}")
    Random(0).shuffle(names)
    (out / source["name"]).mkdir(parents=True, exist_ok=True)
    before = len(seen)
    with ThreadPoolExecutor() as pool:
        for mark, jpeg in filter(None, pool.map(partial(shrunk, clone), names[: int(source["most"])])):
            if (np.bitwise_count(seen ^ mark) > SAME_WITHIN_BITS).all():
                seen, image = np.append(seen, mark), f"{source['name']}/{mark:016x}.jpg"
                (out / image).write_bytes(jpeg)
                record = {"image": image, "source": source["name"], "has_text": False if text_free else None}
                lines[text_free].append(json.dumps(record) + "\n")
    print(source["name"], len(seen) - before, flush=True)
for text_free, name in (True, "labelled.jsonl"), (False, "unlabelled.jsonl"):
    (out / name).write_text("".join(lines[text_free]))
