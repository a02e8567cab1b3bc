"""Finds GObject's Python bindings. On Linux they come from the distribution, out of sight of a venv."""

import sys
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
