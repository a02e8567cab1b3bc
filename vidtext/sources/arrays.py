"""Frames that are already decoded, in a NumPy array or a PyTorch tensor on any device.

A frame is converted, and leaves the GPU, only if the detector looks at it.
"""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from threading import Event
from typing import Any

import cv2
import numpy as np

from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import ArrayPicture, Frame, Pixels, Size
from vidtext.errors import UsageError
from vidtext.sources.breaks import Item
from vidtext.sources.opening import check_size
from vidtext.sources.source import FrameSource

NAME, AXES, CHANNELS = "<frames>", "THWC", (1, 3)
OVERSHOOT = 0.3  # of the range: what bicubic resizing or a generator may leave beyond it

Range = tuple[float, float]


class Arrays(FrameSource):
    def __init__(
        self, frames: Any, fps: float | None, times: Sequence[float] | None, layout: str | None, values: Range | None
    ) -> None:
        super().__init__(NAME)
        self._frames = in_order(frames, layout)
        count, height, width, _ = self._frames.shape
        check_size(width, height, NAME)
        self._values = range_of(self._frames, values)
        self._edges_s = edges_s = edges_of(count, fps, times)
        self.size, self.first_frame_s, self.stated_s = (width, height), edges_s[0], edges_s[-1]
        self.frame_rate = round(count / (edges_s[-1] - edges_s[0]), 6)

    def read(self, wanted_s: Sequence[float] = (), fast: bool = False) -> Generator[Item]:
        for index, time_s in enumerate(self._edges_s[:-1]):
            picture = HeldPicture(self._frames[index], self._values)
            yield Frame(index, time_s, self._edges_s[index + 1] - time_s, picture)

    def follow(self, stop: Event, stack: ExitStack) -> Iterator[Item]:
        return self.read()


def in_order(frames: Any, layout: str | None) -> Any:
    """A view whose axes are `AXES`."""
    if not (isinstance(frames, np.ndarray) or hasattr(frames, "permute")):
        raise UsageError(f"frames are one NumPy array or PyTorch tensor, not {type(frames).__name__}")
    shape = tuple(frames.shape)
    if len(shape) != len(AXES) or 0 in shape:
        raise UsageError(f"frames have four axes, none of them empty, as THWC or TCHW, not the shape {shape}")
    if layout is not None and sorted(str(layout).upper()) != sorted(AXES):
        raise UsageError(f"a layout is T, H, W and C in some order, such as TCHW, not {layout!r}")
    layouts = [layout.upper()] if layout else [AXES, "TCHW"]
    fitting = [one for one in layouts if shape[one.index("C")] in CHANNELS]
    if not fitting:
        raise UsageError(f"frames have 3 channels (RGB) or 1, and the shape {shape} as {' or '.join(layouts)} has not")
    if len(fitting) > 1:
        raise UsageError(f"the shape {shape} can be read in two ways: give its layout, such as layout='TCHW'")
    axes = [fitting[0].index(axis) for axis in AXES]
    return frames.transpose(axes) if isinstance(frames, np.ndarray) else frames.detach().permute(axes)


def range_of(frames: Any, given: Range | None) -> Range | None:
    """The values of black and of white, or None for uint8 as it is. Frames in another range would show no text."""
    dtype = str(frames.dtype).removeprefix("torch.")
    if dtype == "uint8" and given is None:
        return None
    if dtype != "uint8" and "float" not in dtype:
        raise UsageError(f"frames are uint8 or float, not {dtype}")
    if given is not None and not (np.shape(given) == (2,) and -math.inf < given[0] < given[1] < math.inf):
        raise UsageError(f"a value_range is the values of black and of white, such as (-1, 1), not {given}")
    (black, white), least, most = given or (0, 1), float(frames.min()), float(frames.max())
    if not math.isfinite(least + most):
        raise UsageError("the frames hold NaN or infinity")
    slack = OVERSHOOT * (white - black)
    if least < black - slack or most > white + slack:
        raise UsageError(
            f"the frames' values run from {least:g} to {most:g}, not from {black:g} to {white:g}: "
            "give their value_range, such as (0, 255) or (-1, 1)"
        )
    return black, white


def edges_of(count: int, fps: float | None, times: Any) -> list[float]:
    """When each frame starts, and when the last one ends."""
    if (fps is None) == (times is None):
        raise UsageError("give the frames' fps or their times, and not both")
    if fps is not None:
        if isinstance(fps, str) or not 0 < fps < math.inf:
            raise UsageError(f"fps is a number above 0, not {fps!r}")
        return [number / float(fps) for number in range(count + 1)]
    starts = np.array(times.tolist() if hasattr(times, "tolist") else times, float)
    if starts.shape != (count,) or not (starts[0] >= 0 and all(np.diff([*starts, math.inf]) > 0)):
        raise UsageError(f"times are seconds that rise from 0 or more, one for each of the {count} frames")
    return [*starts.tolist(), float(2 * starts[-1] - starts[-2] if count > 1 else starts[0] + 1)]


@dataclass(frozen=True)
class HeldPicture:
    """`pixels` are the caller's own, as HWC."""

    pixels: Any
    values: Range | None

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def nbytes(self) -> int:
        return 3 * math.prod(self.size)

    def rgb(self, size: Size) -> Pixels:
        return self._converted.rgb(size)

    def crop(self, box: Box, size: Size) -> Pixels:
        return self._converted.crop(box, size)

    def luma(self) -> Pixels:
        return self._converted.luma()

    def chroma(self) -> tuple[Pixels, Pixels]:
        return self._converted.chroma()

    @cached_property
    def _converted(self) -> ArrayPicture:
        pixels, is_tensor = self.pixels, not isinstance(self.pixels, np.ndarray)
        if self.values:
            black, white = self.values
            levels = (pixels.float() if is_tensor else pixels.astype(np.float32)) - black
            levels *= 255 / (white - black)
            levels += 0.5
            pixels = levels.clamp_(0, 255).byte() if is_tensor else levels.clip(0, 255, levels).astype(np.uint8)
        pixels = pixels.cpu().numpy() if is_tensor else pixels
        if pixels.flags.c_contiguous and pixels.shape[2] == 3:
            return ArrayPicture(pixels)
        return ArrayPicture(cv2.merge([pixels[..., n % pixels.shape[2]] for n in range(3)]))
