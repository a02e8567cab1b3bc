"""Makes the element known to every GStreamer program of this user."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import vidtext
from vidtext.errors import OutputError, UsageError
from vidtext.extras import install_hint
from vidtext.files import write_atomically
from vidtext.gstreamer.bindings import namespace

PACKAGES = (
    "gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-libav "
    "gstreamer1.0-python3-plugin-loader python3-gst-1.0 gir1.2-gst-plugins-base-1.0"
)
BUILD_PACKAGES = "build-essential libcairo2-dev libgirepository1.0-dev libgstreamer1.0-dev python-gi-dev"
OWN_LOADER = Path(sys.prefix, "lib", "gstreamer-1.0", "libgstpython.so")
BINDINGS_LINK = Path(sysconfig.get_path("platlib"), "gi")
STUB = """# Written by `vidtext gst install`, and removed by `vidtext gst uninstall`.
import site, sys

if sys.version_info[:2] != {version!r}:
    raise ImportError("vidtext needs Python %d.%d, and GStreamer has %d.%d" % ({version!r} + sys.version_info[:2]))
others = list(sys.path)
for folder in {folders!r}:
    site.addsitedir(folder)
sys.path.sort(key=others.__contains__)  # vidtext's own packages first

from vidtext.runners.element import Element, Gst

__gstelementfactory__ = "vidtext", Gst.Rank.NONE, Element
"""


class Check(NamedTuple):
    subject: str
    remedy: str | None  # None if all is well


def stub_path() -> Path:
    """The one folder of the user's that the Python loader reads unasked. The name must not be the package's."""
    return Path.home() / ".gstreamer-1.0" / "plugins" / "python" / "gst_vidtext.py"


def loader_link() -> Path:
    """A plugin here takes the place of the system's of the same name."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return data / "gstreamer-1.0" / "plugins" / OWN_LOADER.name


def build() -> None:
    """A distribution's bindings and loader serve its own Python only."""
    if subprocess.run(["sh", Path(__file__).with_name("build.sh"), sys.executable, sys.prefix]).returncode:
        raise UsageError(f"the build failed; on Debian and Ubuntu it needs: sudo apt-get install {BUILD_PACKAGES}")


def install() -> None:
    folders = [*site.getsitepackages(), *[site.getusersitepackages()] * bool(site.ENABLE_USER_SITE)]
    folders = list(dict.fromkeys([str(Path(vidtext.__file__).parents[1]), *folders]))
    try:
        stub_path().parent.mkdir(parents=True, exist_ok=True)
        unlink_loader()
        if OWN_LOADER.exists():
            loader_link().parent.mkdir(parents=True, exist_ok=True)
            loader_link().symlink_to(OWN_LOADER)
    except OSError as error:
        raise OutputError(f"{error.filename2 or error.filename}: {error.strerror}") from error
    write_atomically(stub_path(), STUB.format(version=sys.version_info[:2], folders=folders).encode())
    link_bindings()
    forget_registry()


def link_bindings() -> None:
    """In an active environment GStreamer's Python takes that for its home, and must find the bindings there."""
    with suppress(UsageError, OSError):  # the doctor says what is missing
        namespace("GLib", "2.0")
        if sys.prefix != sys.base_prefix and not BINDINGS_LINK.exists():
            BINDINGS_LINK.symlink_to(sys.modules["gi"].__path__[0])


def uninstall() -> bool:
    """False if there was nothing to remove."""
    existed = stub_path().exists()
    stub_path().unlink(missing_ok=True)
    if BINDINGS_LINK.is_symlink():
        BINDINGS_LINK.unlink()
    unlink_loader()
    forget_registry()
    return existed


def unlink_loader() -> None:
    if loader_link().is_symlink():
        loader_link().unlink()


def forget_registry() -> None:
    """GStreamer caches its plugins, a failure to load included, and rebuilds the cache when it is gone."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gstreamer-1.0")
    for registry in cache.glob("registry.*.bin"):
        registry.unlink()


def diagnose() -> Iterator[Check]:
    """Stops at the first check that fails, since the later ones depend on it."""
    packages = f"sudo apt-get install {PACKAGES}" if sys.platform == "linux" else install_hint("gst")
    tools = shutil.which("gst-inspect-1.0") and shutil.which("gst-launch-1.0")
    yield Check("gst-launch-1.0 and gst-inspect-1.0", None if tools else packages)
    if not tools:
        return
    try:
        import vidtext.gstreamer.gst  # noqa: F401
    except UsageError:
        own_python = "if those are installed, they are for another Python: vidtext gst build"
        yield Check("GStreamer's Python bindings", f"{packages}; {own_python}")
        return
    yield Check("GStreamer's Python bindings", None)
    yield Check(f"the plugin, {stub_path()}", None if stub_path().exists() else "vidtext gst install")
    if stub_path().exists():
        yield Check("a trial of the element in gst-launch-1.0", trial(packages))


def trial(packages: str) -> str | None:
    launch = "gst-launch-1.0 -q videotestsrc num-buffers=3 ! vidtext device=cpu ! fakesink"
    if not (done := run(launch)).returncode:
        return None
    with tempfile.TemporaryDirectory() as folder:
        fresh = {"GST_REGISTRY": f"{folder}/fresh.bin"}
        if not (done := run(launch, fresh)).returncode:
            return "GStreamer's cache is out of date: vidtext gst install"
        system_first = {"GST_REGISTRY": f"{folder}/other.bin", "PATH": f"/usr/bin{os.pathsep}{os.environ['PATH']}"}
        if not run(launch, system_first).returncode:
            return (
                "GStreamer takes the first python3 on PATH for its own, and this one is not. "
                f"Take it off PATH, then: {sys.executable} -m vidtext gst install"
            )
        if run("gst-inspect-1.0 python", system_first).returncode:
            return packages
    errors = [line for line in done.stderr.splitlines() if "Error" in line or "ERROR" in line] or ["it failed"]
    return f"{errors[0].strip()}; if GStreamer has another Python: vidtext gst build, and then vidtext gst install"


def run(command: str, variables: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command.split(), capture_output=True, text=True, env=os.environ | (variables or {}))
