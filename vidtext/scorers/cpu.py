"""The CPU worker: the int8 graphs on OpenVINO."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from vidtext.core.records.frames import CELL_PX, Pixels, Size
from vidtext.errors import ModelError, OutputError
from vidtext.files import write_atomically
from vidtext.networks.model_file import ModelFile, Part
from vidtext.networks.runtime import ov
from vidtext.scorers.network import OUTPUT_NAMES, NetworkScorer, Outputs

__all__ = ["OpenVinoScorer", "ov"]

CONFIG = {
    "INFERENCE_NUM_THREADS": 1,  # whole pictures on separate threads share the cores better than layers do
    "NUM_STREAMS": 0,  # run on the caller's thread
    "ENABLE_CPU_PINNING": False,
    "INFERENCE_PRECISION_HINT": "f32",  # for the few float layers, so that processors agree
}
SIZES_KEPT, SIZES_CACHED = 16, 64
DIGEST_BYTES = 32
ANY_SIZE = -1, -1

loading = Lock()


def infer(request: Any, names: Sequence[str], pixels: Pixels) -> Outputs:
    """`request.output_tensors` would throw a C++ exception inside, which is slow in GStreamer's process."""
    outputs = request.infer(pixels[None], share_inputs=True).to_tuple()
    return {name: batch[0] for name, batch in zip(names, outputs, strict=True)}


class OpenVinoScorer(NetworkScorer):
    """Any number of threads may score at once."""

    device = "cpu"
    batch_size = 1

    def __init__(self, model: ModelFile) -> None:
        if not model.graphs:
            raise ModelError(f"{model.path}: has no int8 graph, so it runs on CUDA only")
        self.model, self._file = model.info, model
        self._core = ov.Core()
        self._graph_for = lru_cache(SIZES_KEPT)(self._warmed_up)

    def outputs(self, part: Part, pictures: Sequence[Pixels]) -> list[Outputs]:
        return [self._run(part, pixels) for pixels in pictures]

    def _run(self, part: Part, pixels: Pixels) -> Outputs:
        size = ANY_SIZE if part == "letters" else (pixels.shape[1], pixels.shape[0])  # no two lines are equally long
        with loading:
            graph, names, idle = self._graph_for(part, size)
            request = idle.pop() if idle else graph.create_infer_request()
        outputs = infer(request, names, pixels)
        idle.append(request)
        return outputs

    def _warmed_up(self, part: Part, size: Size) -> tuple[Any, list[str], list[Any]]:
        """A graph, its outputs' names and its idle requests.

        OpenVINO's bindings deadlock if two threads make the very first call.
        """
        graph = self._load(part, size)
        request = graph.create_infer_request()
        names = [min(output.names & OUTPUT_NAMES) for output in graph.outputs]  # each also bears its layers' names
        infer(request, names, np.zeros((max(size[1], CELL_PX), max(size[0], CELL_PX), 3), np.uint8))
        return graph, names, [request]

    def _load(self, part: Part, size: Size) -> Any:
        """Compiling takes seven times as long as loading what was compiled, so that is kept in the user's cache."""
        processor = [self._core.get_property("CPU", key) for key in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
        key = repr((self.model.sha256, part, size, CONFIG, ov.__version__, processor))
        path = user_cache_path("vidtext") / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.blob"
        with suppress(OSError, RuntimeError):
            stored = path.read_bytes()
            if hashlib.sha256(blob := stored[DIGEST_BYTES:]).digest() == stored[:DIGEST_BYTES]:
                return self._core.import_model(blob, "CPU", CONFIG)
        compiled = self._compile(part, size)
        blob = compiled.export_model().getvalue()
        with suppress(OSError, OutputError):  # a read-only home costs only time
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            write_atomically(path, hashlib.sha256(blob).digest() + blob)
            for old in sorted(path.parent.glob("*.blob"), key=os.path.getmtime)[:-SIZES_CACHED]:
                old.unlink()
        return compiled

    def _compile(self, part: Part, size: Size) -> Any:
        """A graph of a fixed size runs much faster than a dynamic one."""
        try:
            graph = self._core.read_model(self._file.graphs[part])
            graph.reshape([1, size[1], size[0], 3])
            return self._core.compile_model(graph, "CPU", CONFIG)
        except RuntimeError as error:
            raise ModelError(f"{self._file.path}: OpenVINO cannot run its graph") from error
