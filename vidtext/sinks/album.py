"""The pictures that a page holds."""

import base64
import math

from vidtext.core.records.frames import Pixels, resize
from vidtext.core.records.tracks import Track
from vidtext.sinks.drawing import encoded

# Whole frames shrink as they grow in number, so that a long programme's page still opens at once.
ALL_FRAMES_PX, LARGEST_FRAME_PX, SMALLEST_FRAME_PX = 100e6, 1280 * 720, 192 * 108
FRAME_QUALITY = 60


class Album:
    """A page's pictures in base 64: each track's crop by its `id`, and each whole frame by its time."""

    def __init__(self, frames: int) -> None:
        self.crops: dict[int, str] = {}
        self.frames: dict[float, str] = {}
        self._frame_px = min(LARGEST_FRAME_PX, max(SMALLEST_FRAME_PX, ALL_FRAMES_PX / max(1, frames)))

    def add(self, track: Track, pixels: Pixels) -> None:
        from vidtext.sinks.stills import crop, thumbnail  # which a plain scan need not load

        self.crops[track.id] = base64.b64encode(thumbnail(crop(pixels, track))).decode()
        if track.best_time not in self.frames:
            self.frames[track.best_time] = self.whole(pixels)

    def whole(self, pixels: Pixels) -> str:
        height, width = pixels.shape[:2]
        scale = min(1, math.sqrt(self._frame_px / (width * height)))
        small = resize(pixels, (math.ceil(width * scale), math.ceil(height * scale)))
        return base64.b64encode(encoded(small, ".jpg", FRAME_QUALITY)).decode()
