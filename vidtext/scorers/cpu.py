"""The CPU worker: the int8 graph on OpenVINO."""

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # read on import

import openvino as ov

from vidtext.core.frames import Pixels, Size
from vidtext.core.scoring import Scores
from vidtext.errors import ModelError
from vidtext.scorers.model_file import ModelFile
from vidtext.scorers.network import NetworkScorer

__all__ = ["OpenVinoScorer", "ov"]

CONFIG = {
    "INFERENCE_NUM_THREADS": 1,  # the decoder has better use for the other cores
    "ENABLE_CPU_PINNING": False,
    "INFERENCE_PRECISION_HINT": "f32",  # for the few float layers, so that processors agree
}
SIZES_KEPT = 8


class OpenVinoScorer(NetworkScorer):
    """For one thread at a time."""

    device = "cpu"
    batch_size = 1

    def __init__(self, model: ModelFile) -> None:
        if not model.graph:
            raise ModelError(f"{model.path}: has no int8 graph, so it runs on CUDA only")
        self.model, self._file = model.info, model
        self._core = ov.Core()
        self._request_for = lru_cache(SIZES_KEPT)(self._compile)

    def run(self, pictures: Sequence[Pixels]) -> list[Scores]:
        answers = (self._request_for(pixels.shape[1::-1]).infer(pixels[None], share_inputs=True) for pixels in pictures)
        return [Scores(*(output[0] for output in answer.to_tuple())) for answer in answers]

    def _compile(self, size: Size) -> Any:
        """A graph of a fixed size runs much faster than a dynamic one."""
        try:
            graph = self._core.read_model(self._file.graph)
            graph.reshape([1, size[1], size[0], 3])
            return self._core.compile_model(graph, "CPU", CONFIG).create_infer_request()
        except RuntimeError as error:
            raise ModelError(f"{self._file.path}: OpenVINO cannot run its graph") from error
