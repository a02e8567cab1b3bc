"""The CPU worker: the int8 graph on OpenVINO."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from threading import Lock
from typing import Any

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # read on import

import numpy as np
import openvino as ov
from platformdirs import user_cache_path

from vidtext.core.records.frames import Pixels, Size
from vidtext.core.records.scoring import Scores
from vidtext.errors import ModelError, OutputError
from vidtext.files import write_atomically
from vidtext.networks.model_file import ModelFile
from vidtext.scorers.network import NetworkScorer

__all__ = ["OpenVinoScorer", "ov"]

CONFIG = {
    "INFERENCE_NUM_THREADS": 1,  # whole pictures on separate threads share the cores better than layers do
    "NUM_STREAMS": 0,  # run on the caller's thread
    "ENABLE_CPU_PINNING": False,
    "INFERENCE_PRECISION_HINT": "f32",  # for the few float layers, so that processors agree
}
SIZES_KEPT, SIZES_CACHED = 16, 64
DIGEST_BYTES = 32

loading = Lock()


def infer(request: Any, pixels: Pixels) -> Scores:
    return Scores(*(output[0] for output in request.infer(pixels[None], share_inputs=True).to_tuple()))


class OpenVinoScorer(NetworkScorer):
    """Any number of threads may score at once."""

    device = "cpu"
    batch_size = 1

    def __init__(self, model: ModelFile) -> None:
        if not model.graph:
            raise ModelError(f"{model.path}: has no int8 graph, so it runs on CUDA only")
        self.model, self._file = model.info, model
        self._core = ov.Core()
        self._graph_for = lru_cache(SIZES_KEPT)(self._warmed_up)

    def run(self, pictures: Sequence[Pixels]) -> list[Scores]:
        return [self._run(pixels) for pixels in pictures]

    def _run(self, pixels: Pixels) -> Scores:
        with loading:
            graph, idle = self._graph_for((pixels.shape[1], pixels.shape[0]))
            request = idle.pop() if idle else graph.create_infer_request()
        scores = infer(request, pixels)
        idle.append(request)
        return scores

    def _warmed_up(self, size: Size) -> tuple[Any, list[Any]]:
        """A graph and its idle requests. OpenVINO's bindings deadlock if two threads make the very first call."""
        graph = self._load(size)
        infer(request := graph.create_infer_request(), np.zeros((size[1], size[0], 3), np.uint8))
        return graph, [request]

    def _load(self, size: Size) -> Any:
        """Compiling takes seven times as long as loading what was compiled, so that is kept in the user's cache."""
        processor = [self._core.get_property("CPU", key) for key in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
        key = repr((self.model.sha256, size, CONFIG, ov.__version__, processor))
        path = user_cache_path("vidtext") / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.blob"
        with suppress(OSError, RuntimeError):
            stored = path.read_bytes()
            if hashlib.sha256(blob := stored[DIGEST_BYTES:]).digest() == stored[:DIGEST_BYTES]:
                return self._core.import_model(blob, "CPU", CONFIG)
        compiled = self._compile(size)
        blob = compiled.export_model().getvalue()
        with suppress(OSError, OutputError):  # a read-only home costs only time
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            write_atomically(path, hashlib.sha256(blob).digest() + blob)
            for old in sorted(path.parent.glob("*.blob"), key=os.path.getmtime)[:-SIZES_CACHED]:
                old.unlink()
        return compiled

    def _compile(self, size: Size) -> Any:
        """A graph of a fixed size runs much faster than a dynamic one."""
        try:
            graph = self._core.read_model(self._file.graph)
            graph.reshape([1, size[1], size[0], 3])
            return self._core.compile_model(graph, "CPU", CONFIG)
        except RuntimeError as error:
            raise ModelError(f"{self._file.path}: OpenVINO cannot run its graph") from error
