"""Chooses the device for every command, without importing torch on a machine that has no GPU."""

import ctypes
import logging
import re
import sys

from vidtext.errors import UsageError
from vidtext.extras import needs_extra
from vidtext.networks.model_file import ModelFile, read_model

log = logging.getLogger(__name__)

SVM_ARCHS = "cnn-coding", "llc", "mser-adaboost-llc"  # they start from OpenCV's features


def choose_device(wanted: str, model: ModelFile | None = None) -> str:
    """`auto`, `cpu` or `cuda[:N]` to `cpu`, or to a `cuda:N` that has run the model, by default the shipped one."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", wanted):
        raise UsageError(f"the device is auto, cpu, cuda or cuda:N, not {wanted!r}")
    if model and needs_cpu(model):
        if wanted.startswith("cuda"):
            what = model.arch if model.weights else "an ONNX model"
            raise UsageError(f"{model.path}: {what} scores on the CPU only, not on {wanted}")
        return "cpu"
    if wanted == "cpu" or (wanted == "auto" and not driver_sees_gpu()):
        return "cpu"
    gpu = f"cuda:{gpu_number(wanted)}"
    if not (fault := fault_of(gpu, model or read_model())):
        return gpu
    if wanted != "auto":
        raise UsageError(f"{wanted} was asked for, but it cannot be used: {fault}")
    log.warning("using the CPU, because %s cannot be used: %s", gpu, fault)
    return "cpu"


def needs_cpu(model: ModelFile) -> bool:
    return not model.weights or model.arch in SVM_ARCHS


def gpu_number(device: str) -> int:
    """The first, if it names none."""
    return int(device.partition(":")[2] or 0)


def driver() -> ctypes.CDLL | None:
    """CUDA's, if it sees a GPU."""
    try:
        library = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    return library if library.cuInit(0) == 0 else None


def driver_sees_gpu() -> bool:
    return bool(driver())


def fault_of(gpu: str, model: ModelFile) -> str | None:
    if not driver_sees_gpu():
        return "this machine has no NVIDIA GPU, or no driver for it"
    try:
        with needs_extra("cuda"):
            import torch

            from vidtext.scorers.trial import agrees_with_cpu
        if gpu_number(gpu) >= (count := torch.cuda.device_count()):
            return f"torch {torch.__version__} sees {count} CUDA devices"
        return None if agrees_with_cpu(model, gpu) else "its answer for a test picture is not the CPU's"
    except Exception as error:  # an old card, an old driver and a broken install each raise something else
        return cause_of(error)


def cause_of(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
