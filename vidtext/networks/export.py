"""The int8 ONNX graphs that the CPU worker runs."""

import base64
import logging
import os
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import

import onnx
import torch
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from torch import nn

from vidtext.core.records.frames import Pixels
from vidtext.networks.model_file import GRAPH_KEYS, ModelFile
from vidtext.networks.mspnet import Scoring
from vidtext.networks.verifier import Verifier

KERNEL_LEVELS = 64  # on either side of zero


class Calibration(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, pictures: Sequence[Pixels]) -> None:
        self._feeds = ({"pictures": picture[None]} for picture in pictures)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)


@torch.no_grad()
def round_kernels(network: nn.Module) -> None:
    """To the values that int8 can hold, so that the float network and its graph have the very same weights."""
    for kernel in (module.weight for module in network.modules() if isinstance(module, nn.Conv2d)):
        step = kernel.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-9) / KERNEL_LEVELS
        kernel.copy_((kernel / step).round() * step)


def onnx_file(model: ModelFile) -> bytes:
    finder = onnx.load_from_string(model.graphs["finder"])
    others = {
        GRAPH_KEYS[part]: base64.b64encode(graph).decode() for part, graph in model.graphs.items() if part != "finder"
    }
    onnx.helper.set_model_props(finder, model.metadata | others)
    return bytes(finder.SerializeToString())


def graph_of(network: nn.Module, pictures: Sequence[Pixels]) -> bytes:
    """`pictures` set the range of each layer's activations."""
    with tempfile.TemporaryDirectory() as folder, quiet():
        exact, quantised = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        scoring, example = Scoring(network).eval(), torch.from_numpy(pictures[0][None])
        torch.onnx.export(
            scoring,
            (example,),
            exact,
            input_names=["pictures"],
            output_names=list(scoring(example)),
            dynamic_shapes=None
            if isinstance(network, Verifier)
            else (dict.fromkeys([1, 2], torch.export.Dim.DYNAMIC),),
            external_data=False,
            verbose=False,
        )
        quantize_static(
            exact,
            quantised,
            Calibration(pictures),
            op_types_to_quantize=["Conv", "Clip"],
            activation_type=QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # full-range weights overflow on processors without VNNI
            extra_options={
                "OpTypesToExcludeOutputQuantization": ["Conv"],
                "QuantizeBias": False,
            },
        )
        graph = onnx.load(quantised)
    # The exporter notes each node's stack trace, with this machine's paths in it.
    for part in (graph.graph, *graph.graph.node, *graph.graph.value_info, *graph.graph.input, *graph.graph.output):
        del part.metadata_props[:]
    return bytes(graph.SerializeToString())


@contextmanager
def quiet() -> Iterator[None]:
    """Both tools give advice that is meant for us, not for users."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
