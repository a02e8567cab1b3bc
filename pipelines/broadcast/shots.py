"""The picture under the graphics: real footage, a simulated camera, and signs that move with it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np

from pipelines.broadcast.art import BLACK, DARK, WHITE, YELLOW, Art, Colour, Style, on_plate, photographed, stack, write
from pipelines.broadcast.layers import Pose, Stage

STILL_BELOW_LEVELS = 5  # the median pixel's change over a shot
Camera = Callable[[int], tuple[float, float, float]]  # in each frame, the x, y and scale of the footage


@dataclass
class Shot:
    frames: range
    pictures: list[np.ndarray]
    move: str = "still"
    camera: Camera = lambda _: (0, 0, 1)
    washed_out: bool = False

    def render(self) -> Iterator[np.ndarray]:
        """Footage that runs out is played back and forth."""
        to_and_fro = cycle(chain(self.pictures, self.pictures[-2:0:-1]))
        for number, picture in zip(self.frames, to_and_fro, strict=False):
            if self.move != "still":
                x, y, scale = self.camera(number)
                view = np.array([[scale, 0, x], [0, scale, y]])
                picture = cv2.warpAffine(picture, view, picture.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
            yield cv2.convertScaleAbs(picture, alpha=0.4, beta=215) if self.washed_out else picture.copy()

    def smear(self, picture: np.ndarray, number: int) -> np.ndarray:
        """Motion blur, for a shutter that is open half the time."""
        if self.move != "pan":
            return picture
        reach = round(abs(self.camera(number + 1)[0] - self.camera(number)[0]) / 4)
        return cv2.blur(picture, (2 * reach + 1, 1)) if reach else picture


def read(stage: Stage, path: Path, count: int) -> list[np.ndarray]:
    """Up to `count` frames from somewhere in a video, cropped to fill the stage."""
    with av.open(path) as file:
        stream = file.streams.video[0]
        spare_s = max(0, file.duration / av.time_base - count / stream.average_rate)
        file.seek(int(stage.rng.uniform(0, spare_s) * av.time_base))
        scale = max(stage.width / stream.cctx.width, stage.height / stream.cctx.height)
        width, height = round(stream.cctx.width * scale), round(stream.cctx.height * scale)
        left, top = (width - stage.width) // 2, (height - stage.height) // 2
        converter = av.video.reformatter.VideoReformatter()
        frames = (converter.reformat(frame, width, height, "rgb24") for frame in islice(file.decode(stream), count))
        return [frame.to_ndarray()[top : top + stage.height, left : left + stage.width] for frame in frames]


def camera(stage: Stage, move: str, frames: range) -> Camera:
    rng, size = stage.rng, np.array([stage.width, stage.height])
    near, way = rng.uniform(1.2, 1.9), rng.choice([1, -1])
    aims = np.array([[0, rng.uniform(0.35, 0.65)], [1, rng.uniform(0.35, 0.65)]])[::way]
    hertz, phases = np.array([[rng.uniform(0.2, 0.9), rng.uniform(1, 3)] for _ in "xy"]), rng.uniform(0, 6)
    reach, eased = rng.uniform(0.05, 0.3), stage.chance(0.5)

    def at(number: int) -> tuple[float, float, float]:
        done = (number - frames.start) / len(frames)
        done = done * done * (3 - 2 * done) if eased else done
        match move:
            case "pan":
                scale, aim = near, aims[0] + done * (aims[1] - aims[0])
            case "zoom":
                scale, aim = 1 + (near - 1) * (done if way > 0 else 1 - done), aims[:, 1]
            case "shake":
                sway = np.sin(2 * np.pi * hertz * float(number / stage.fps) + phases) @ (1, 0.25)
                scale, aim = 1.15, 0.5 + reach * sway
            case _:
                return 0, 0, 1
        return *((1 - scale) * size * aim), scale

    return at


def film(stage: Stage, footage: Sequence[Path], shot_s: tuple[float, float], signs: float = 0) -> list[Shot]:
    """Shots through the whole clip. Each has signs with the odds `signs`."""
    shots, start = [], 0
    while start < stage.length:
        stop = start + stage.frames(*shot_s)
        frames = range(start, stop if stop < stage.length - stage.fps else stage.length)
        signed = stage.chance(signs)
        move = stage.rng.choices(["still", "pan", "zoom", "shake"], [1.5, 3, 2, 3] if signed else [15, 1, 1, 1])[0]
        shot = Shot(frames, read(stage, stage.rng.choice(footage), len(frames)), move, camera(stage, move, frames))
        if signed:
            hang_signs(stage, shot, [(stage.rng.uniform(0.25, 0.75), y) for y in (0.32, 0.56)[stage.chance(0.6) :]])
        shots.append(shot)
        start = frames.stop
    return shots


def hang_signs(stage: Stage, shot: Shot, places: Sequence[tuple[float, float]], *tags: str, widest: float = 0.4):
    # A sign can follow only the simulated camera, so footage with motion of its own is frozen.
    if any(np.median(cv2.absdiff(shot.pictures[0], other)) > STILL_BELOW_LEVELS for other in shot.pictures[::-20]):
        shot.pictures = shot.pictures[:1]
    light, rng = np.array(cv2.mean(shot.pictures[0])[:3]), stage.rng
    font = stage.language.font(bold=0.8)
    for x, y in places:
        colour, backing = (WHITE, rng.choice(DARK)) if stage.chance(0.5) else (rng.choice(DARK), WHITE)
        style = Style(font, stage.px(0.04, 0.085), colour)
        texts = [stage.language.phrase(rng.randint(5, 12)).upper() for _ in range(rng.choice([1, 1, 1, 2]))]
        art = stack([write(text, style, widest * stage.width) for text in texts[: 1 if tags else 2]])
        if stage.chance(0.85):
            art = on_plate(art, YELLOW if backing == WHITE and stage.chance(0.3) else backing, style.size_px / 4)
        else:
            art = write(
                texts[0], Style(font, style.size_px, BLACK if light.mean() > 120 else WHITE), widest * stage.width
            )
        pose = stage.pin(photographed(art, rng, light), x, y)
        stage.add("scene", [*(tags or ["sign"]), shot.move, stage.language.script], shot.frames, seen_by(shot, pose))


def seen_by(shot: Shot, pose: Pose) -> Callable[[int], Pose]:
    def at(number: int) -> Pose:
        x, y, scale = shot.camera(number)
        return Pose(pose.art, x + scale * pose.x, y + scale * pose.y, scale)

    return at


def stadium(stage: Stage, footage: Sequence[Path]) -> list[Shot]:
    pictures = read(stage, stage.rng.choice(footage), stage.length)
    shot = Shot(stage.whole, pictures, "pan", camera(stage, "pan", stage.whole))
    places = [(x, y) for x in np.linspace(0.1, 0.9, 5) for y in (0.36, 0.5, 0.64)]
    hang_signs(stage, shot, places, "stadium", widest=0.15)
    return [shot]


def backdrop(stage: Stage, colour: Colour) -> list[Shot]:
    return [Shot(stage.whole, [np.full((stage.height, stage.width, 3), colour, np.uint8)])]


def scrolling_page(stage: Stage) -> list[Shot]:
    """Scrolled by hand, in fits and starts."""
    style, rng = Style(stage.language.font(bold=0), stage.px(0.035, 0.05), BLACK), stage.rng
    speeds = np.zeros(stage.length)
    for frames in stage.turns((0.4, 1.5), (0.3, 1.5)):
        speeds[frames] = np.hanning(len(frames)) * stage.px(0.3, 1.2) / stage.fps
    scrolled = np.cumsum(speeds).round()
    paragraphs: list[Art] = []
    while sum(paragraph.size[1] for paragraph in paragraphs) < stage.height + scrolled[-1]:
        rows = [write(stage.language.speech(60), style, 0.85 * stage.width) for _ in range(rng.randint(2, 6))]
        paragraphs.append(stack(rows, 0))
    page = stack(paragraphs, 0, style.size_px)
    stage.add("scene", ["page"], stage.whole, lambda number: Pose(page, stage.width // 12, -scrolled[number]))
    return backdrop(stage, WHITE)
