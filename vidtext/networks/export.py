"""The int8 ONNX graph that the CPU worker runs."""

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

from vidtext.core.records.frames import Pixels
from vidtext.core.records.scoring import Scores
from vidtext.networks.mspnet import MSPNet, Scoring


class Calibration(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, pictures: Sequence[Pixels]) -> None:
        self._feeds = ({"pictures": picture[None]} for picture in pictures)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)


def int8_graph(network: MSPNet, pictures: Sequence[Pixels], metadata: dict[str, str]) -> bytes:
    """`pictures` set the range of each layer's activations."""
    with tempfile.TemporaryDirectory() as folder, quiet():
        exact, quantised = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        torch.onnx.export(
            Scoring(network).eval(),
            (torch.from_numpy(pictures[0][None]),),
            exact,
            input_names=["pictures"],
            output_names=Scores._fields[:3],
            dynamic_shapes=({1: torch.export.Dim.DYNAMIC, 2: torch.export.Dim.DYNAMIC},),
            external_data=False,
            verbose=False,
        )
        quantize_static(
            exact,
            quantised,
            Calibration(pictures),
            op_types_to_quantize=["Conv", "Relu"],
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
    onnx.helper.set_model_props(graph, metadata)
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
