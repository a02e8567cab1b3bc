"""GStreamer's Python bindings. On Linux they come from the distribution, out of sight of a venv."""

import ctypes
import sys
from contextlib import suppress
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

from vidtext.errors import UsageError

VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
SYSTEM_FOLDERS = [
    "/usr/lib/python3/dist-packages",
    f"/usr/lib64/python{VERSION}/site-packages",
    f"/usr/lib/python{VERSION}/site-packages",
]


def namespace(name: str, version: str = "1.0") -> Any:
    # That one package, and not the folder, whose other packages would mix with the environment's.
    if "gi" not in sys.modules and not find_spec("gi") and (spec := PathFinder.find_spec("gi", SYSTEM_FOLDERS)):
        assert spec.loader
        sys.modules["gi"] = module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules["gi"])
        except ImportError:  # built for another version of Python
            del sys.modules["gi"]
    try:
        import_module("gi").require_version(name, version)
        return import_module(f"gi.repository.{name}")
    except (ImportError, ValueError) as error:
        raise UsageError(f"GStreamer's {name} cannot be loaded in Python {VERSION}: run vidtext gst doctor") from error


if sys.platform == "linux":
    # GStreamer brings libunwind, with which a C++ library loaded later would abort at its first exception.
    ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)
Gst = namespace("Gst")
if not hasattr(Gst, "MapError"):
    raise UsageError("gst-python is missing: run vidtext gst doctor")
Gst.init(None)
GLib, GObject = namespace("GLib", "2.0"), namespace("GObject", "2.0")
GstBase, GstVideo = namespace("GstBase"), namespace("GstVideo")
GstAnalytics = None
with suppress(UsageError):  # from GStreamer 1.24
    GstAnalytics = namespace("GstAnalytics")
