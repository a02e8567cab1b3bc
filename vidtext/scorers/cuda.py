"""The CUDA worker: PyTorch, in half precision and in batches. On the CPU it is the float reference.

All of a call's batches are queued before any is awaited, so each upload overlaps the work on the one before.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.dlpack import from_dlpack

from vidtext.core.records.frames import Nv12Picture, Picture, Pixels, Size, YuvColours, YuvPicture, input_size
from vidtext.core.records.scoring import Scores
from vidtext.errors import ModelError
from vidtext.networks.backbones import Slim
from vidtext.networks.model_file import ModelFile, Part
from vidtext.networks.mspnet import MSPNet, Scoring
from vidtext.networks.scaling import Scaling
from vidtext.networks.weights import load_parts, on_device
from vidtext.scorers.devices import cause_of
from vidtext.scorers.gathering import Gathering
from vidtext.scorers.network import NetworkScorer, Outputs

log = logging.getLogger(__name__)

GATHERED_BY_A_DETECTOR, MOST_ROWS = 16, 64
PROGRAMS_KEPT = 32
CALLS_BEFORE_A_GRAPH = 3  # a shape that is seen once is not worth recording

recording = Lock()  # PyTorch allows one capture at a time in a process, and no emptying of its cache meanwhile


Kind = tuple[Part, tuple[tuple[int, ...], ...], tuple[Size, YuvColours] | None, type]


class Upload(NamedTuple):
    """RGB at the network's size, or else the planes of a larger picture and what to make of them."""

    part: Part
    arrays: Sequence[Any]  # in NumPy, or tensors that are on the GPU already
    conversion: tuple[Size, YuvColours] | None = None

    @property
    def kind(self) -> Kind:
        return self.part, tuple(array.shape for array in self.arrays), self.conversion, type(self.arrays[0])


class Program:
    """The work for one shape of batch. The network is so small that launching its kernels takes longer than running
    them, so they are recorded as one CUDA graph."""

    def __init__(self, network: nn.Module, scaling: Scaling | None, record_on: torch.cuda.Stream | None) -> None:
        self._network, self._scaling, self._record_on = network, scaling, record_on
        self._calls = 0
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, inputs: list[Tensor]) -> dict[str, Tensor]:
        """The outputs hold until the next call."""
        self._calls += 1
        if not self._record_on or self._calls <= CALLS_BEFORE_A_GRAPH:
            return self._compute(inputs)
        if not self._graph:
            self._graph = self._record(inputs, self._record_on)
        for fixed, tensor in zip(self._inputs, inputs, strict=True):
            fixed.copy_(tensor)
        self._graph.replay()
        return self._outputs

    def _record(self, inputs: list[Tensor], stream: torch.cuda.Stream) -> torch.cuda.CUDAGraph:
        self._inputs, graph = [tensor.clone() for tensor in inputs], torch.cuda.CUDAGraph()
        callers_stream = torch.cuda.current_stream()
        with recording, torch.cuda.stream(stream):
            stream.wait_stream(callers_stream)
            # cuBLAS and cuDNN set up anew for each thread and stream, which a capture cannot hold.
            self._compute(self._inputs)
            with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                self._outputs = self._compute(self._inputs)
        return graph

    def _compute(self, inputs: list[Tensor]) -> dict[str, Tensor]:
        if not self._scaling:
            return dict(self._network(inputs[0]))
        pixels = self._scaling(*inputs)
        return {**self._network(pixels), "pixels": pixels}


class TorchScorer(NetworkScorer):
    """Calls from several threads, as for many streams, share batches."""

    def __init__(self, model: ModelFile, device: str) -> None:
        self.model, self.device, self._file = model.without_scout().info, device, model
        self._on_gpu = self.scales_on_device = device != "cpu"
        self.batch_size, self.most_rows = (GATHERED_BY_A_DETECTOR, MOST_ROWS) if self._on_gpu else (1, 1)
        self._dtype = torch.float16 if self._on_gpu else torch.float32
        parts = {part: on_device(network, torch.device(device)) for part, network in load_parts(model).items()}
        if isinstance(finder := parts["finder"], MSPNet) and isinstance(finder.backbone, Slim) and finder.overlay:
            finder.backbone.round_stem()
        # Streams are lent in turn from a small pool for each priority, so this one is never a scorer's upload stream.
        records = self._on_gpu and isinstance(finder, MSPNet)
        self._record_on = torch.cuda.Stream(device, priority=-1) if records else None  # type: ignore[no-untyped-call]
        self._networks = {part: Scoring(network).to(self._dtype).eval() for part, network in parts.items()}
        self._stream = torch.cuda.default_stream(device) if self._on_gpu else None
        self._uploads = torch.cuda.Stream(device) if self._on_gpu else None  # type: ignore[no-untyped-call]
        self._program_for = lru_cache(PROGRAMS_KEPT)(self._program)
        self._gathered = Gathering(self._run_fitting)

    def outputs(self, part: Part, pictures: Sequence[Pixels]) -> list[Outputs]:
        return self._gathered([Upload(part, [pixels]) for pixels in pictures])

    def score(self, pictures: Sequence[Picture]) -> list[Scores]:
        uploads = [self._upload_of(picture) for picture in pictures]
        found = zip(uploads, self._gathered(uploads), strict=True)
        return [Scores(**{"pixels": upload.arrays[0]} | outputs) for upload, outputs in found]

    def _upload_of(self, picture: Picture) -> Upload:
        size = input_size(picture.size, self.model.short_side_px)
        shrinks = self.scales_on_device and size[0] < picture.size[0] and size[1] < picture.size[1]
        if shrinks and isinstance(picture, Nv12Picture) and (nv12 := picture.nv12()):
            # FFmpeg takes no stream to wait on, and needs none: it works on the default one, as `_run_fitting` does.
            luma, chroma = (from_dlpack(plane.__dlpack__()).to(self.device) for plane in nv12.planes)
            return Upload("finder", [luma, *chroma.unbind(2)], (size, nv12.colours))
        if shrinks and isinstance(picture, YuvPicture) and (yuv := picture.yuv()):
            return Upload("finder", yuv.planes, (size, yuv.colours))
        return Upload("finder", [picture.rgb(size)])

    def _run_fitting(self, uploads: list[Upload]) -> list[Outputs]:
        while True:
            try:
                with torch.inference_mode(), torch.cuda.stream(self._stream):
                    return self._run_all(uploads)
            except torch.OutOfMemoryError:
                if self.most_rows == 1:
                    raise ModelError(f"{self.device} has too little free memory for even one frame") from None
            except RuntimeError as error:
                raise ModelError(f"{self.device} has failed: {cause_of(error)}") from error
            self.most_rows //= 2
            log.warning("%s is short of memory, so batches now hold %d frames", self.device, self.most_rows)
            self._program_for.cache_clear()
            with recording:
                torch.cuda.empty_cache()

    def _run_all(self, uploads: list[Upload]) -> list[Outputs]:
        alike = defaultdict(list)
        for position, upload in enumerate(uploads):
            alike[upload.kind].append(position)
        rows = self.most_rows
        batches = [group[first : first + rows] for group in alike.values() for first in range(0, len(group), rows)]
        queued = [self._queue([uploads[position] for position in batch]) for batch in batches]
        if self._on_gpu:
            torch.cuda.current_stream().synchronize()
        found = {
            position: {name: array[row] for name, array in outputs.items()}
            for batch, (_, outputs) in zip(batches, queued, strict=True)
            for row, position in enumerate(batch)
        }
        for outputs in found.values():
            if "blocks" in outputs:  # they are kept for long, and must not hold on to a batch's pinned memory
                outputs["blocks"] = outputs["blocks"].copy()
        return [found[position] for position in range(len(uploads))]

    def _queue(self, batch: list[Upload]) -> tuple[Program, Outputs]:
        """The arrays are filled once the stream has caught up, and the program must live until then."""
        # cuDNN plans anew for each batch size, so only powers of two are used. The spare rows are dropped.
        rows = 1 << (len(batch) - 1).bit_length()
        inputs = [self._stacked(arrays, rows) for arrays in zip(*(upload.arrays for upload in batch), strict=True)]
        program = self._program_for(batch[0].kind, rows)
        outputs = program(inputs).items()
        return program, {name: output[: len(batch)].to("cpu", non_blocking=True).numpy() for name, output in outputs}

    def _stacked(self, arrays: tuple[Any, ...], rows: int) -> Tensor:
        """On the device."""
        if isinstance(arrays[0], Tensor):
            return torch.stack(arrays + arrays[:1] * (rows - len(arrays)))
        stack = torch.empty((rows, *arrays[0].shape), dtype=torch.uint8, pin_memory=self._on_gpu)
        np.stack(arrays, out=stack.numpy()[: len(arrays)])
        if self._stream and self._uploads:
            with torch.cuda.stream(self._uploads):
                stack = stack.to(self.device, non_blocking=True)
            self._stream.wait_stream(self._uploads)
            stack.record_stream(self._stream)
        return stack

    def _program(self, kind: Kind, _rows: int) -> Program:
        part, shapes, conversion, _ = kind
        scaling = Scaling(shapes[0], shapes[1], *conversion).to(self.device, self._dtype) if conversion else None
        return Program(self._networks[part], scaling, None if part == "letters" else self._record_on)
