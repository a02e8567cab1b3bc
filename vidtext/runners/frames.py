"""Scans frames that are already in memory."""

from collections.abc import Sequence
from typing import Any

from vidtext.core.records.result import Result
from vidtext.core.records.scoring import Scorer
from vidtext.core.records.settings import Settings, Window
from vidtext.reading.reader import Reader, reader_of
from vidtext.runners.scanning import Scan
from vidtext.scorers import open_scorer
from vidtext.sources.arrays import Arrays


def scan_frames(
    frames: Any,
    settings: Settings | None = None,
    *,
    fps: float | None = None,
    times: Sequence[float] | None = None,
    layout: str | None = None,
    value_range: tuple[float, float] | None = None,
    scorer: Scorer | None = None,
    ocr: bool | Reader = False,
) -> Result:
    """Find the text in a NumPy array or a PyTorch tensor of RGB or grey frames, uint8 or float, on any device.

    fps, times: the frames' rate, or else the second at which each starts.
    layout: the order of the axes, such as `CTHW`. By default it is THWC or TCHW, whichever fits.
    value_range: the values of black and of white. By default (0, 255) for uint8, and (0, 1) for floats.
    scorer: from `open_scorer`, to choose the model and the device, or to load them once for many scans.
    ocr: read each track's words, as in `scan`.
    """
    source = Arrays(frames, fps, times, layout, value_range)
    job = Scan(source, scorer or open_scorer(), settings, Window(), None, reader_of(ocr))
    for frame in source.read():
        job.take(frame)
    return job.finish(stopped=False)
