"""Model files. One safetensors file serves both workers: it holds the float weights and, as bytes, the int8 graph."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from vidtext.core.records.frames import CELL_PX
from vidtext.core.records.scoring import ModelInfo
from vidtext.errors import ModelError

SHIPPED = Path(__file__).parents[1] / "weights" / "mspnet-slim.safetensors"
FORMAT = "vidtext-model/1"
METADATA_KEY = "vidtext"
GRAPH_KEY = "int8.onnx"
LARGEST_SHORT_SIDE_PX = 2160
PAPER_ARCHS = ("mspnet-vgg16", "cnn-coding", "spp-net", "cnn", "llc", "mser-adaboost-llc")

Weights = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class ModelFile:
    """An ONNX file has no `weights`, and a teacher no `graph`. The papers' methods have `settings`, and no `graph`."""

    path: Path
    info: ModelInfo
    arch: str
    weights: Weights
    graph: bytes
    settings: dict[str, Any] = field(default_factory=dict)


def describe(
    name: str, arch: str, short_side_px: int, threshold: float, settings: dict[str, Any] | None = None
) -> dict[str, str]:
    """The metadata that either kind of file carries."""
    fields = {"format": FORMAT, "name": name, "arch": arch, "short_side_px": short_side_px, "threshold": threshold}
    return {METADATA_KEY: json.dumps(fields | ({"settings": settings} if settings else {}))}


def pack(weights: Weights, graph: bytes, metadata: dict[str, str]) -> bytes:
    return safetensors.numpy.save(weights | {GRAPH_KEY: np.frombuffer(graph, np.uint8)}, metadata)


def read_model(path: str | Path | None = None) -> ModelFile:
    path = Path(path or SHIPPED)
    if path.suffix.lower() not in (".safetensors", ".onnx"):
        raise ModelError(f"{path}: a model is a .safetensors or an .onnx file; pickles are never loaded")
    try:
        data = path.read_bytes()
        metadata, weights, graph = _unpack_onnx(data) if path.suffix.lower() == ".onnx" else _unpack(path)
        fields = json.loads(metadata)
        if fields["format"] != FORMAT:
            raise ModelError(f"{path}: is a {fields['format']} file, and this version reads {FORMAT}")
        digest = hashlib.sha256(data).hexdigest()
        info = ModelInfo(str(fields["name"]), digest, int(fields["short_side_px"]), float(fields["threshold"]))
        if not (CELL_PX <= info.short_side_px <= LARGEST_SHORT_SIDE_PX and 0 < info.threshold < 1):
            raise ModelError(f"{path}: its input size or threshold is out of range")
        return ModelFile(path, info, str(fields["arch"]), weights, graph, dict(fields.get("settings", {})))
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error
    except (safetensors.SafetensorError, RuntimeError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: not a vidtext model, or a damaged one") from error


def _unpack(path: Path) -> tuple[str, Weights, bytes]:
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata()[METADATA_KEY]
    weights = safetensors.numpy.load_file(path)
    return metadata, weights, weights.pop(GRAPH_KEY).tobytes()


def _unpack_onnx(data: bytes) -> tuple[str, Weights, bytes]:
    from vidtext.scorers.cpu import ov

    return ov.Core().read_model(data).get_rt_info(["framework", METADATA_KEY]).astype(str), {}, data
