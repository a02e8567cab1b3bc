"""Shortens start-up, which is most of a short scan, in ways that only the owner of the process may use."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

CONVERTER = "openvino.tools.ovc"  # two fifths of OpenVINO's import, which does without it if it cannot be had


@contextmanager
def quick_start() -> Iterator[None]:
    """For loading modules and models. They last as long as the process, so the collector need never look at them."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or NumPy starts one for each core, and they spin
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # so does OpenCV, and our pictures are too small to share out
    sys.modules.setdefault(CONVERTER, None)  # type: ignore[arg-type]
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        if not sys.modules[CONVERTER]:
            del sys.modules[CONVERTER]
