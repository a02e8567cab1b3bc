"""PP-OCRv6's recogniser, from RapidOCR's package, on OpenVINO. It reads Latin, Chinese and Japanese."""

from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import Pixels
from vidtext.networks.runtime import ov

HEIGHT_PX, STEP_PX = 48, 8
WIDTH_UNIT_PX = 64  # a width that OpenVINO has met before runs a third faster
CONFIG = {"INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 0, "ENABLE_CPU_PINNING": False}


class Letter(NamedTuple):
    text: str
    x: float  # its middle, in heights of the picture that was read
    chance: float
    space_before: float = 0  # the best chance that a space had, since the letter before


class Recognised(NamedTuple):
    letters: list[Letter]
    features: Floats  # a row for each step along the line


class Paddle:
    """For one thread at a time."""

    def __init__(self) -> None:
        package = find_spec("rapidocr")  # importing it would take longer than loading the model does
        assert package and package.origin
        core = ov.Core()
        graph = core.read_model(Path(package.origin).with_name("models") / "PP-OCRv6_rec_small.onnx")
        self._alphabet = ["", *graph.get_rt_info(["framework", "character"]).astype(str).split("\n"), " "]
        last = {layer.get_type_name(): layer for layer in graph.get_ordered_ops()}
        graph.add_outputs([last["AvgPool"].output(0), last["MatMul"].input_value(0)])
        self._request = core.compile_model(graph, "CPU", CONFIG).create_infer_request()

    def read(self, line: Pixels, stretch: float = 1) -> Recognised:
        """Of one row in RGB. A `stretch` gives narrow letters more steps, without which "ll" is read as "l"."""
        width_px = max(STEP_PX, round(stretch * line.shape[1] * HEIGHT_PX / line.shape[0]))
        how = cv2.INTER_AREA if line.shape[0] > HEIGHT_PX else cv2.INTER_CUBIC
        scaled = cv2.resize(line, (width_px, HEIGHT_PX), interpolation=how)
        batch = np.zeros((1, 3, HEIGHT_PX, width_px + -width_px % WIDTH_UNIT_PX), np.float32)
        batch[0, ..., :width_px] = scaled.transpose(2, 0, 1)[::-1] / np.float32(127.5) - 1
        self._request.infer(batch, share_inputs=True, share_outputs=True)
        chances, shapes, meanings = (tensor.data[0] for tensor in self._request.output_tensors)
        features = np.hstack([shapes[:, 0].T, meanings])[: -(-width_px // STEP_PX)]
        return Recognised(self._letters_in(chances, STEP_PX / HEIGHT_PX / stretch), features)

    def _letters_in(self, chances: Floats, step: float) -> list[Letter]:
        """A run of steps with the same best class is one letter, and class 0 parts them."""
        best = chances.argmax(axis=1)
        starts = np.flatnonzero(np.diff(best, prepend=-1))
        peaks = np.maximum.reduceat(chances[np.arange(len(best)), best], starts)
        middles = (starts + np.append(starts[1:], len(best))) / 2 * step
        spaces = np.append(0, np.maximum.reduceat(chances[:, -1], starts)[:-1])
        runs = zip(best[starts].tolist(), middles.tolist(), peaks.tolist(), spaces.tolist(), strict=True)
        return [Letter(self._alphabet[number], *rest) for number, *rest in runs if number]
