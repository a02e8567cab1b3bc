"""The one long picture of a crawl or a roll."""

import cv2
import numpy as np

from vidtext.core.records.boxes import Box, enclosing
from vidtext.core.records.frames import Pixels
from vidtext.reading.gathering import Job
from vidtext.reading.samples import fused

LONGEST_PX = 30_000  # few programs open a longer picture
MARGIN = 0.15  # line heights


class Stitching:
    """Of one track. It keeps as much of the beginning as fits."""

    def __init__(self) -> None:
        self._parts: list[tuple[Box, Pixels]] = []

    def add(self, job: Job) -> None:
        for shot in job.shots if job.kind in ("crawl", "roll") else ():
            view = fused(shot.views)[0]
            if job.kind == "roll":
                box = view.box.grown(*[MARGIN * view.box.height] * 2).within(view.area)
                pixels = view.pixels[view._replace(box=box).inner.slices]
                place = box.shifted(0, (shot.place.y0 + shot.place.y1 - box.y0 - box.y1) / 2)
            else:
                pixels = view.pixels[:, view.box.slices[1]]
                last = self._parts[-1][0] if self._parts else Box(0, 0, 0, 0)
                place = Box(0, 0, view.box.width, len(pixels)).shifted(
                    last.x0 - view.box.width if view.travel.real > 0 else last.x1, 0
                )
            whole = enclosing([place, *(box for box, _ in self._parts[:1])])
            if pixels.size and max(whole.width, whole.height) <= LONGEST_PX:
                self._parts.append((place, pixels))

    def picture(self) -> Pixels | None:
        if not self._parts:
            return None
        whole = enclosing(box for box, _ in self._parts)
        ground = np.median([pixels[0, 0] for _, pixels in self._parts], axis=0)
        page = np.full((round(whole.height), round(whole.width), 3), ground, np.uint8)
        for box, pixels in self._parts:
            if (part := page[box.shifted(-whole.x0, -whole.y0).slices]).size:
                part[:] = cv2.resize(pixels, part.shape[1::-1])
        return page
