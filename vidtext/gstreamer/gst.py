"""GStreamer, loaded and started."""

import ctypes
import sys
from contextlib import suppress

from vidtext.errors import UsageError
from vidtext.gstreamer.bindings import namespace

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
