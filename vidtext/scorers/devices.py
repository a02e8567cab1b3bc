"""Chooses a device without importing torch on a machine that has no GPU."""

import ctypes
import logging
import re
import sys
from importlib.util import find_spec

from vidtext.errors import UsageError
from vidtext.extras import install_hint, needs_extra

log = logging.getLogger(__name__)


def choose_device(wanted: str) -> str:
    """`auto`, `cpu` or `cuda[:N]` to `cpu` or `cuda:N`."""
    if wanted == "cpu":
        return "cpu"
    if wanted == "auto":
        if not driver_sees_gpu():
            return "cpu"
        if find_spec("torch") and torch_gpus():
            return "cuda:0"
        log.warning("hint: to use this machine's GPU, %s, with a CUDA build of torch", install_hint("cuda"))
        return "cpu"
    if not (match := re.fullmatch(r"cuda(?::(\d+))?", wanted)):
        raise UsageError(f"the device is auto, cpu, cuda or cuda:N, not {wanted!r}")
    if not driver_sees_gpu():
        raise UsageError(f"{wanted} was asked for, but this machine has no NVIDIA GPU, or no driver for it")
    with needs_extra("cuda"):
        count = torch_gpus()
    if (number := int(match[1] or 0)) >= count:
        raise UsageError(f"{wanted} was asked for, but torch sees {count} CUDA devices")
    return f"cuda:{number}"


def driver_sees_gpu() -> bool:
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return bool(driver.cuInit(0) == 0)


def torch_gpus() -> int:
    import torch

    return torch.cuda.device_count()
