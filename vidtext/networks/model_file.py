"""Model files. One safetensors file serves both workers: it holds the float weights and, as bytes, the CPU's graphs.

An ONNX file is the first stage's graph, with the others in its metadata.
"""

import base64
import hashlib
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from vidtext.core.records.frames import CELL_PX
from vidtext.core.records.scoring import ModelInfo
from vidtext.errors import ModelError

SHIPPED = Path(__file__).parents[1] / "weights" / "mspnet-slim.safetensors"
FORMAT, FORMATS_READ = "vidtext-model/2", ("vidtext-model/1", "vidtext-model/2")  # the first has only a finder
METADATA_KEY = "vidtext"
LARGEST_SHORT_SIDE_PX = 2160
PAPER_ARCHS = ("mspnet-vgg16", "cnn-coding", "spp-net", "cnn", "llc", "mser-adaboost-llc")

Part = Literal["finder", "verifier", "letters", "scout"]
GRAPH_KEYS: dict[Part, str] = {
    "finder": "int8.onnx",
    "verifier": "verifier.onnx",
    "letters": "letters.onnx",
    "scout": "scout.onnx",  # it has no float weights, since a GPU has no need of it
}

Weights = dict[str, NDArray[Any]]  # the finder's under their own names, and the other parts' after `PART.`
Graphs = dict[Part, bytes]


@dataclass(frozen=True)
class ModelFile:
    """An ONNX file has no `weights`, and a teacher no `graphs`. The papers' methods have `settings` for those."""

    path: Path
    info: ModelInfo
    arch: str
    weights: Weights
    graphs: Graphs = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)

    def without_scout(self) -> ModelFile:
        """A scout knows only what the very networks that taught it find."""
        graphs: Graphs = {part: graph for part, graph in self.graphs.items() if part != "scout"}
        return replace(self, info=replace(self.info, has_scout=False), graphs=graphs)

    @property
    def metadata(self) -> dict[str, str]:
        """What either kind of file says of itself."""
        fields = {
            name: getattr(self.info, name) for name in ("name", "short_side_px", "threshold", "candidate_threshold")
        }
        return {METADATA_KEY: json.dumps({"format": FORMAT, "arch": self.arch, **fields, "settings": self.settings})}


def pack(model: ModelFile) -> bytes:
    """As a safetensors file."""
    graphs = {GRAPH_KEYS[part]: np.frombuffer(graph, np.uint8) for part, graph in model.graphs.items()}
    return safetensors.numpy.save(model.weights | graphs, model.metadata)


def read_model(path: str | Path | None = None) -> ModelFile:
    path = Path(path or SHIPPED)
    if path.suffix.lower() not in (".safetensors", ".onnx"):
        raise ModelError(f"{path}: a model is a .safetensors or an .onnx file; pickles are never loaded")
    try:
        data = path.read_bytes()
        metadata, weights, graphs = _unpack_onnx(data) if path.suffix.lower() == ".onnx" else _unpack(path)
        fields = json.loads(metadata)
        if fields["format"] not in FORMATS_READ:
            raise ModelError(f"{path}: is a {fields['format']} file, and this version reads up to {FORMAT}")
        parts = {*graphs, *(name.partition(".")[0] for name in weights)}
        info = ModelInfo(
            str(fields["name"]),
            hashlib.sha256(data).hexdigest(),
            int(fields["short_side_px"]),
            float(fields["threshold"]),
            float(fields.get("candidate_threshold", 1)),
            has_verifier="verifier" in parts,
            has_letters="letters" in parts,
            has_scout="scout" in parts,
        )
        in_range = 0 < info.candidate_threshold <= info.threshold < 1
        if not (in_range and CELL_PX <= info.short_side_px <= LARGEST_SHORT_SIDE_PX):
            raise ModelError(f"{path}: its input size or threshold is out of range")
        return ModelFile(path, info, str(fields["arch"]), weights, graphs, dict(fields.get("settings", {})))
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error
    except (safetensors.SafetensorError, RuntimeError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: not a vidtext model, or a damaged one") from error


def _unpack(path: Path) -> tuple[str, Weights, Graphs]:
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata()[METADATA_KEY]
    weights = safetensors.numpy.load_file(path)
    graphs = {part: weights.pop(key).tobytes() for part, key in GRAPH_KEYS.items() if key in weights}
    return metadata, weights, {part: graph for part, graph in graphs.items() if graph}


def _unpack_onnx(data: bytes) -> tuple[str, Weights, Graphs]:
    from vidtext.networks.runtime import ov

    finder = ov.Core().read_model(data)
    notes = {
        key: finder.get_rt_info(["framework", key]).astype(str)
        for key in finder.get_rt_info(["framework"]).astype(dict)
    }
    graphs = {part: base64.b64decode(notes[key]) for part, key in GRAPH_KEYS.items() if key in notes}
    return notes[METADATA_KEY], {}, graphs | {"finder": data}
