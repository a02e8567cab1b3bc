"""Graphics in time. A layer notes where it really put ink, and its answer is made from those notes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from random import Random
from typing import Any, NamedTuple

import cv2
import numpy as np

from pipelines.broadcast.art import Art, left_part, over
from pipelines.broadcast.words import Language

# Text that the edge of the picture cuts is legible once this share of it shows, or else this many letters.
LEGIBLE_SHARE, LEGIBLE_LETTERS = 0.7, 4
FAINT_BELOW_LEVELS = 18
PATH_EVERY_FRAMES = 5


class Pose(NamedTuple):
    art: Art
    x: float
    y: float
    scale: float = 1


class Mark(NamedTuple):
    """A layer's lettering in one frame, in pixels."""

    box: tuple[int, int, int, int]
    point: tuple[int, int]
    legible: bool
    contrast: float  # levels between the strokes and what is just around them


@dataclass
class Layer:
    kind: str | None  # None for a band or a plate
    tags: list[str]
    frames: range
    pose: Callable[[int], Pose]
    effect: str = "cut"  # or "fade", "wipe", "slide"
    effect_frames: int = 0
    opacity: float = 1
    window: tuple[int, int, int, int] | None = None
    marks: dict[int, Mark] = field(default_factory=dict)

    def draw(self, picture: np.ndarray, number: int) -> None:
        art, x, y, scale = self.pose(number)
        height, width = picture.shape[:2]
        opacity, done = self.opacity, self._progress(number)
        if self.effect == "fade":
            opacity *= done
        elif self.effect == "wipe" and done < 1:
            art = left_part(art, done)
        elif self.effect == "slide":
            x -= (1 - done) ** 2 * (x + art.size[0])
        window = self.window or (0, 0, width, height)
        left, top = np.maximum(np.floor((x, y)), window[:2]).astype(int)
        right, bottom = np.minimum(np.ceil((x, y) + scale * art.size), window[2:]).astype(int)
        if left >= right or top >= bottom:
            return
        move, size = np.array([[scale, 0, x - left], [0, scale, y - top]], float), (right - left, bottom - top)
        rgba = cv2.convertScaleAbs(cv2.warpAffine(art.rgba, move, size), alpha=opacity)
        picture[top:bottom, left:right] = over(rgba, picture[top:bottom, left:right])
        ink = cv2.warpAffine(art.ink, move, size)
        strokes = cv2.compare(ink, 100, cv2.CMP_GT)
        x, y, w, h = cv2.boundingRect(strokes)
        if w:
            enough = min(LEGIBLE_SHARE, LEGIBLE_LETTERS / len("".join(art.rows))) * cv2.sumElems(art.ink)[0] * scale**2
            box = left + x, top + y, left + x + w, top + y + h
            inked_x, inked_y = central_ink(ink[y : y + h, x : x + w])
            point, legible = (box[0] + inked_x, box[1] + inked_y), cv2.sumElems(ink)[0] >= enough
            self.marks[number] = Mark(box, point, legible, contrast(picture[top:bottom, left:right], strokes))

    def _progress(self, number: int) -> float:
        total = self.effect_frames + 1
        return min(1, (number - self.frames.start + 1) / total, (self.frames.stop - number) / total)

    def answer(self, size: tuple[int, int], fps: Fraction) -> dict[str, Any]:
        """Call it once every frame is drawn. What is never legible, or too faint at an end, is `optional`."""
        seen = list(self.marks)
        legible = [number for number in seen if self.marks[number].legible]
        shown = legible or seen
        first, last, middle = shown[0], shown[-1], shown[len(shown) // 2]
        settled = [number for number in shown if self._progress(number) == 1] or shown
        boxes = {number: np.divide(self.marks[number].box, size * 2).round(4).tolist() for number in settled}
        corners = np.array(list(boxes.values()))
        answer = {
            "kind": self.kind,
            "tags": sorted({*self.tags, self.effect}),
            "first_frame": first,
            "last_frame": last,
            "start": round(float(first / fps), 3),
            "end": round(float((last + 1) / fps), 3),
            "slack": [max(first - seen[0], settled[0] - first), max(seen[-1] - last, last - settled[-1])],
            "box": [*corners[:, :2].min(axis=0).tolist(), *corners[:, 2:].max(axis=0).tolist()],
            "point": (np.add(self.marks[middle].point, 0.5) / size).round(4).tolist(),
            "point_frame": middle,
            "lines": list(self.pose(last).art.rows),
        }
        if len({self.pose(number)[1:] for number in (first, middle, last)}) > 1:
            answer["path"] = [[n, *boxes[n]] for n in sorted({*settled[::PATH_EVERY_FRAMES], settled[-1]})]
        ends = settled[: round(fps / 2)], settled[-round(fps / 2) :]
        faint = any(max(self.marks[number].contrast for number in end) < FAINT_BELOW_LEVELS for end in ends)
        return answer | {"optional": True} if faint or not legible else answer


def contrast(picture: np.ndarray, strokes: np.ndarray) -> float:
    around = cv2.dilate(strokes, None) - strokes
    return float(np.abs(np.subtract(cv2.mean(picture, strokes), cv2.mean(picture, around))).max())


def central_ink(ink: np.ndarray) -> tuple[int, int]:
    """The x and y of a well-inked pixel near the middle."""
    row = int(np.argmax(ink.max(axis=1) * bump(ink.shape[0])))
    return int(np.argmax(ink[row] * bump(ink.shape[1]))), row


def bump(length: int) -> np.ndarray:
    return 1 - np.abs(np.linspace(-0.3, 0.3, length))


@dataclass
class Stage:
    """One clip as it is being laid out."""

    rng: Random
    language: Language
    english: Language
    width: int
    height: int
    fps: Fraction
    length: int
    letterbox_px: int = 0
    layers: list[Layer] = field(default_factory=list)

    @property
    def whole(self) -> range:
        return range(self.length)

    def px(self, least: float, most: float) -> float:
        """A size between two shares of the shorter side."""
        return self.rng.uniform(least, most) * min(self.width, self.height)

    def frames(self, least_s: float, most_s: float) -> int:
        return round(self.rng.uniform(least_s, most_s) * self.fps)

    def chance(self, odds: float) -> bool:
        return self.rng.random() < odds

    def turns(self, held_s: tuple[float, float], gap_s: tuple[float, float], gapless: float = 0) -> list[range]:
        """Spells one after another, through the clip."""
        spells, start = [], 0 if self.chance(0.4) else self.frames(0.2, 1.2)
        while start < self.length - 0.6 * self.fps:
            stop = start + self.frames(*held_s)
            spells.append(range(start, min(stop, self.length)))
            start = stop + (0 if self.chance(gapless) else self.frames(*gap_s))
        return spells

    def pin(self, art: Art, x: float, y: float, anchor: tuple[float, float] = (0.5, 0.5)) -> Pose:
        """With its `anchor` at (x, y), all as shares, but inside the picture."""
        size = np.array([self.width, self.height])
        return Pose(art, *np.clip(size * (x, y) - art.size * anchor, 0, size - art.size).round())

    def transition(self, *effects: str) -> dict[str, Any]:
        effect = self.rng.choice(effects)
        return {"effect": effect, "effect_frames": 0 if effect == "cut" else self.frames(0.15, 0.5)}

    def add(self, kind: str | None, tags: list[str], frames: range, pose: Pose | Callable[[int], Pose], **how: Any):
        self.layers.append(Layer(kind, tags, frames, pose if callable(pose) else lambda _: pose, **how))

    def is_free(self, pose: Pose, frames: range) -> bool:
        """Whether no graphic so far lies there at that time."""

        def meets(other: Pose) -> bool:
            here, there = np.array(pose[1:3]), np.array(other[1:3])
            return bool(np.all((here < there + other.art.size) & (there < here + pose.art.size)))

        return not any(
            meets(layer.pose(layer.frames[-1]))
            for layer in self.layers
            if layer.kind != "scene" and layer.frames.start < frames.stop and frames.start < layer.frames.stop
        )
