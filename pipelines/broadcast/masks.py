"""Scores masks against the letters of made clips.

    python -m pipelines.broadcast.masks FOOTAGE OUT --seeds 0 20

The arguments are those of `make`, and a clip that is already in OUT is not made again. The letters include their
outline or shadow, and count in full from the first step of a fade. An item that no mask touches is the detector's miss,
and is counted apart. The area is a frame's whole mask, false tracks included, over its letters with a rim of 2 pixels.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

import vidtext
from pipelines.broadcast.art import WHITE, Art, tinted
from pipelines.broadcast.layers import Layer, Stage
from pipelines.broadcast.make import lay_out, make

ENOUGH, MOST_AREA = 0.99, 2
RIM = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def letters_of(layer: Layer, stage: Stage, number: int) -> np.ndarray:
    pose = layer.pose(number)
    body = ink = pose.art.ink
    if {"outlined", "shadowed"} & {*layer.tags}:
        body = np.maximum(ink, np.minimum(pose.art.rgba[..., 3], cv2.dilate(ink, RIM)))
    pose, effect = pose._replace(art=Art(tinted(body, WHITE), np.zeros_like(ink))), layer.effect.replace("fade", "cut")
    picture = np.zeros((stage.height, stage.width, 3), np.uint8)
    replace(layer, pose=lambda _: pose, effect=effect, opacity=1).draw(picture, number)
    if layer.kind == "scene":
        picture[: stage.letterbox_px] = picture[stage.height - stage.letterbox_px :] = 0
    return picture[..., 0] > 127


def judge(stage: Stage, masks: list[np.ndarray]) -> tuple[list[tuple[Layer, list[float]]], list[float]]:
    """Each item's covered share in each of its frames, and the area in each frame that has letters."""
    shares, areas = [(layer, []) for layer in stage.layers if layer.kind], []
    for number, mask in enumerate(masks):
        every = np.zeros(mask.shape, np.uint8)
        for layer, own in shares:
            if number in layer.frames and (letters := letters_of(layer, stage, number)).any():
                own.append(np.count_nonzero(mask[letters]) / np.count_nonzero(letters))
                every[letters] = 1
        if every.any():
            areas.append(np.count_nonzero(mask) / np.count_nonzero(cv2.dilate(every, RIM)))
    return [(layer, own) for layer, own in shares if own], areas


def masks_of(clip: Path, scorer) -> list[np.ndarray]:
    with TemporaryDirectory() as folder:
        vidtext.export(vidtext.scan(clip, scorer=scorer, threads=1), vidtext.Outputs(masks=folder), scorer=scorer)
        return [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in sorted(Path(folder).iterdir())]


def report(items: list[tuple[Layer, list[float]]], areas: list[float]) -> None:
    by_kind = defaultdict(list)
    for layer, shares in items:
        by_kind[layer.kind].append(shares)
    print(f"| Kind | Items | Missed | Frames | Letters covered | Frames with {ENOUGH:.0%} | Items with it throughout |")
    print("|---" * 7 + "|")
    for kind, own in [*sorted(by_kind.items()), ("all", [shares for _, shares in items])]:
        found = [shares for shares in own if max(shares) > 0]
        frames, whole = np.concatenate(found or [[0]]), sum(min(shares) >= ENOUGH for shares in found)
        figures = f"{len(frames)} | {frames.mean():.1%} | {np.mean(frames >= ENOUGH):.1%} | {whole}"
        print(f"| {kind} | {len(own)} | {len(own) - len(found)} | {figures} |")
    within = np.mean(np.less_equal(areas, MOST_AREA))
    print(f"\nThe median area is {np.median(areas):.2f}, and it is at most {MOST_AREA} in {within:.1%} of the frames.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("footage", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 20), metavar=("FIRST", "STOP"))
    parser.add_argument("--model")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    arguments.out.mkdir(parents=True, exist_ok=True)
    footage, scorer = sorted(arguments.footage.iterdir()), vidtext.open_scorer(arguments.model, "cpu")
    all_items, all_areas = [], []
    for seed in range(*arguments.seeds):
        clip = next(arguments.out.glob(f"{seed:04}_*.mp4"), None) or make(seed, footage, arguments.out)
        items, areas = judge(lay_out(seed, footage)[0], masks_of(clip, scorer))
        all_items, all_areas = all_items + items, all_areas + areas
    report(all_items, all_areas)
