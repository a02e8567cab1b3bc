"""Takes clips and frames from the repositories of footage.csv: `python pipelines/model/footage.py CLONES OUT`.

CLONES holds a clone of each, as OWNER+NAME. OUT gets the clips, the frames, and frames.jsonl, which says of each frame
which video it is from, and whether that video is for training or for validation.
"""

import csv
import json
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from random import Random

import av
import cv2
import numpy as np
from clones import clone_of, content, names

from vidtext.core.records.frames import Pixels

SHORT_SIDE_PX = 720
APART_S = 1.5
# MSR-VTT videos that other projects' sample clips, on which vidtext is scored, were cut from.
SCORED = "24 176 185 231 236 257 676 1490 1678 1820 2163 2262 2345 2374 2752 2768 2902 4382 4565 4906 5101 5311 7060 \
7090 7202 7843 8683 8942 9560 9746 9769 9908"


def source_videos(source: str, clone: Path, files: list[str]) -> dict[str, str]:
    """The video that each file was cut from."""
    paths = {name: PurePosixPath(name) for name in files}
    match source:
        case "youtube":
            urls = {
                str(row["ID"]): row["Video URL"]
                for row in map(json.loads, content(clone, "AUTO-EVAL-VIDEO.json").splitlines())
            }
            return {name: urls[path.stem] for name, path in paths.items()}
        case "cctv":
            cuts = content(clone, "videos.txt").decode().split("http")
            return {
                name: next((cut.split()[0] for cut in cuts if f"\n{path.stem}" in cut), "")
                for name, path in paths.items()
            }
        case "msr-vtt":
            one_a_shot = {path.parent.name.rpartition("_")[0]: name for name, path in paths.items()}.values()
            numbers = {name: re.findall(r"_video(\d+)", name)[0] for name in one_a_shot}
            return {name: number for name, number in numbers.items() if number not in SCORED.split()}
        case "tvsum" | "anime":
            return {name: path.parent.name for name, path in paths.items()}
        case "film":
            return dict.fromkeys(files, source)
    return {name: path.stem for name, path in paths.items()}


def frames_of(clip: Path, most: int) -> Iterator[tuple[float, Pixels]]:
    with av.open(clip) as container:
        stream = container.streams.video[0]
        stream.codec_context.skip_frame = "NONREF"
        length_s = container.duration / av.time_base
        count = max(1, min(most, int(length_s / APART_S)))
        due_s = [min(length_s, 5 * count) * (n + 0.5) / count for n in range(count)]
        for frame in container.decode(stream):
            if frame.time >= due_s[0]:
                scale = min(1, SHORT_SIDE_PX / min(frame.width, frame.height))
                size = {"width": round(frame.width * scale), "height": round(frame.height * scale)}
                pixels = frame.to_ndarray(format="bgr24", interpolation="AREA", **size)
                yield frame.time, np.rot90(pixels, frame.rotation // 90)
                if not (due_s := due_s[1:]):
                    return


def take(source: dict[str, str], name: str, data: bytes, stem: Path) -> Iterator[tuple[dict[str, object], Pixels]]:
    if not name.endswith((".jpg", ".png")):
        (clip := stem.with_suffix(PurePosixPath(name).suffix)).write_bytes(data)
        with suppress(av.InvalidDataError):  # a few files are not video
            for time_s, pixels in frames_of(clip, int(source["frames"])):
                yield {"clip": f"{source['name']}/{clip.name}", "time_s": round(time_s, 3)}, pixels
        return
    if (pixels := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)) is None:
        return
    if source["name"] == "msr-vtt":  # two frames of a shot, side by side
        pixels, later = np.hsplit(pixels, 2)
        cv2.imwrite(f"{stem}-later.jpg", later)
        yield {"later": f"{source['name']}/{stem.name}-later.jpg"}, pixels
    else:
        scale = min(1, SHORT_SIDE_PX / min(pixels.shape[:2]))
        yield {}, cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def records(source: dict[str, str], clone: Path, folder: Path) -> Iterator[dict[str, object]]:
    videos = list(source_videos(source["name"], clone, names(clone, source["files"])).items())
    for name, video in Random(0).sample(videos, min(len(videos), int(source["most"]))):
        held_out = zlib.crc32(video.encode()) % 100 < 100 * float(source["held_out"])
        about = {"source": source["name"], "video": video, "split": "validation" if held_out else "train"}
        stem = folder / f"{zlib.crc32(name.encode()):08x}"
        for n, (place, pixels) in enumerate(take(source, name, data, stem) if (data := content(clone, name)) else ()):
            cv2.imwrite(f"{stem}-{n}.jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 93])
            yield {"image": f"{source['name']}/{stem.name}-{n}.jpg", **about, **place}


clones, out = map(Path, sys.argv[1:])
out.mkdir(exist_ok=True)
with (out / "frames.jsonl").open("a+", buffering=1) as manifest:
    manifest.seek(0)
    done = {json.loads(line)["source"] for line in manifest}
    for source in csv.DictReader(Path(__file__).with_name("footage.csv").read_text().splitlines()):
        if source["name"] not in done:
            (folder := out / source["name"]).mkdir(exist_ok=True)
            found = records(source, clone_of(clones, source["repository"]), folder)
            manifest.write("".join(json.dumps(record) + "\n" for record in found))
