"""OpenVINO, with its telemetry off."""

import os

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # read on import

import openvino as ov

__all__ = ["ov"]
