"""Makes train.jsonl and validation.jsonl of the teachers' readings: `python pipelines/model/label.py FOOTAGE`.

The teachers cannot read every script, and cannot tell overlaid text from scene text. reviews.csv has what a vision
model said of the frames with text, and, at `x` and `y`, of doubtful lines. Any other doubtful line is ignored.
text-free.json, for `vidtext eval`, lists the validation clips with no text in those frames nor, by a review, between.
"""

import csv
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from vidtext.training.canvas import corners, line_height_px

Record = dict[str, Any]
OVERLAID = {"overlaid": True, "scene": False}
USUALLY = dict.fromkeys(["cctv", "houses", "games", "tiktok", "speeches"], "overlaid") | dict.fromkeys(
    ["night-roads", "voc2007", "nips2017", "groceries"], "scene"
)
COUNTDOWN_S = 3.5  # the driving clips start with one, and a lone digit is never taken as read
VIDEO, SCENE_REPEATS = ("msr-vtt", "youtube", "tvsum"), 3  # or blur alone would pass for a sign of overlaid text
SAME_WITHIN_PX = 6  # another processor rounds the teachers' lines differently
SCORED_FROM = 0.02  # of the short side: a frame with only smaller text is not scored


def is_read(line: Record) -> bool:
    letters, read, detected = sum(map(str.isalnum, line["words"])), line["read"], line["detected"]
    return (
        (letters >= 3 and read >= 0.85)
        or (letters >= 2 and read >= 0.93 and detected > 0.6)
        or (letters >= 4 and read >= 0.6 and detected > 0.7 and line["ours"] > 0.8)
    )


def is_doubtful(line: Record, is_blurred: bool) -> bool:
    """In a blurred frame the teachers miss most logos, so any hint counts."""
    is_unread = line["read"] > 0.7 or line["ours"] > 0 or not line["words"]
    return line["ours"] >= (0.15 if is_blurred else 0.45) or (line["detected"] > 0.6 and is_unread)


def review_of(line: Record, reviews: dict[tuple[int, ...], str]) -> str | None:
    centre = np.mean(line["polygon"], axis=0)
    return next((label for at, label in reviews.items() if at and np.hypot(*(centre - at)) < SAME_WITHIN_PX), None)


def labelled(frame: Record, reviews: dict[tuple[int, ...], str]) -> Record:
    kind = reviews.get((), USUALLY.get(frame["source"]))
    text, overlaid, ignore, suspect = [], [], [], False
    for line in frame["lines"]:
        review = review_of(line, reviews)
        if review in OVERLAID or (not review and is_read(line) and kind not in ("unsure", "none")):
            text.append(line["polygon"])
            overlaid.append(OVERLAID.get(review or kind))
        elif (
            review != "none"
            and kind != "none"
            and (review or is_read(line) or is_doubtful(line, min(frame["size"]) < 300))
        ):
            ignore.append(line["polygon"])
            suspect |= bool(review) or is_read(line) or (line["read"] > 0.8 and len(line["words"]) > 1)
    width, height = frame["size"]
    if frame["source"] == "houses":  # agents' watermarks, often too faint for the teachers
        ignore.append(corners(0, 0.85 * height, width, 0.15 * height).tolist())
    record = {name: frame[name] for name in ("image", "source", "video")}
    if text:
        return record | {
            "has_text": True,
            "text": text,
            "overlaid": overlaid,
            "ignore": ignore,
            "complete": True,
            "kind": kind,
        }
    return record | {"has_text": False, "ignore": ignore, "kind": "unsure" if suspect or kind == "unsure" else "none"}


def for_validation(record: Record, frame: Record) -> Record | None:
    """Its `source` is what it has: overlay, scene or none."""
    heights = [line_height_px(np.float32(polygon)) / min(frame["size"]) for polygon in record.get("text", [])]
    if record["kind"] == "unsure" or max(heights, default=1) < SCORED_FROM:
        return None
    has_overlay = record["kind"] == "both" or any(record.get("overlaid", []))
    return record | {"source": "overlay" if has_overlay else "scene" if heights else "none"}


footage, reviews = Path(sys.argv[1]), defaultdict(dict)
for row in csv.DictReader(Path(__file__).with_name("reviews.csv").read_text().splitlines()):
    reviews[row["image"]][(int(row["x"]), int(row["y"])) if row["x"] else ()] = row["label"]
manifests, clips = {"train": [], "validation": []}, defaultdict(set)
for frame in map(json.loads, (footage / "readings.jsonl").read_text().splitlines()):
    if frame["source"] == "driving" and frame["time_s"] < COUNTDOWN_S:
        continue
    record = labelled(frame, reviews[frame["image"]])
    if frame["split"] == "validation" and "clip" in frame:
        clips[frame["clip"]].add("text" if record["has_text"] else record["kind"])
    if frame["split"] == "train" or (record := for_validation(record, frame)):
        is_rare = frame["split"] == "train" and frame["source"] in VIDEO and record["kind"] == "scene"
        manifests[frame["split"]] += [json.dumps(record) + "\n"] * (SCENE_REPEATS if is_rare else 1)
for split, lines in manifests.items():
    (footage / f"{split}.jsonl").write_text("".join(lines))
    print(split, len(lines))
text_free = {
    clip: {f"{COUNTDOWN_S}s-1:00:00": "none"} if clip.startswith("driving/") else "none"
    for clip, kinds in clips.items()
    if kinds == {"none"} and clip not in reviews
}
(footage / "text-free.json").write_text(json.dumps(text_free, indent=1))
