"""What an installed vidtext loads, and what it touches."""

import ast
import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler
from importlib.metadata import distribution

from packaging.requirements import Requirement

from tests.clips import ROOT, SAMPLE
from tests.library import serving


def packages_loaded(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "vidtext", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


def test_help_loads_no_heavy_library():
    assert not packages_loaded("--help") & {"av", "cv2", "numpy", "openvino", "torch"}


def test_a_cpu_scan_needs_no_extra():
    loaded = packages_loaded("scan", SAMPLE, "--device", "cpu")
    assert "openvino" in loaded
    assert not loaded & {"torch", "PIL", "matplotlib", "onnx", "onnxruntime", "jinja2", "gi", "ray", "urllib3"}


def test_a_scan_opens_no_connection_and_leaves_only_its_cache_at_home(tmp_path):
    home, trace = tmp_path / "home", tmp_path / "trace"
    home.mkdir()
    # OpenVINO's telemetry keeps quiet by itself when it sees CI, which would hide a fault here.
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
    strace = ["strace", "-f", "-o", trace, "-e", "trace=socket,connect,execve"]
    subprocess.run(
        [*strace, sys.executable, "-m", "vidtext", "scan", SAMPLE, "--device", "cpu"], env=environment, check=True
    )
    assert "execve" in trace.read_text() and "AF_INET" not in trace.read_text()
    assert {path.parent for path in home.rglob("*") if path.is_file()} == {home / ".cache" / "vidtext"}


def test_the_wheel_scans_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    program = f"import vidtext; print(vidtext.__file__); print(vidtext.scan({str(SAMPLE)!r}).to_json())"
    origin, result = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).split("\n", 1)
    assert origin.startswith(str(tmp_path)) and len(json.loads(result)["segments"]) == 4
    assert (tmp_path / "vidtext/result.schema.json").exists() and (
        tmp_path / "vidtext/evaluation/gallery.html"
    ).exists()
    assert sum(path.stat().st_size for path in (tmp_path / "vidtext/weights").iterdir()) < 8e6


def link_installed(requirements, site, extras=()):
    """Links what pip would install for these requirements, and no more."""
    for needed in map(Requirement, requirements):
        if not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            installed = distribution(needed.name)
            for name in {file.parts[0] for file in installed.files} - {"..", "__pycache__", *os.listdir(site)}:
                (site / name).symlink_to(installed.locate_file(name))
            link_installed(installed.requires or (), site, needed.extras)


def test_the_base_install_runs_a_batch_with_no_other_package_or_program(tmp_path):
    (site := tmp_path / "site").mkdir()
    link_installed(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"], site)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    environment = {"PATH": "", "PYTHONPATH": f"{ROOT}:{site}", "HOME": str(tmp_path)}
    with serving(partial(SimpleHTTPRequestHandler, directory=SAMPLE.parent)) as host:
        words = f"batch http://{host}/{SAMPLE.name} --out-dir out --format srt,vtt,csv,edl,html,png --stills"
        command = [tmp_path / "bare/bin/python", "-m", "vidtext", *words.split()]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and done.stderr.startswith("1 complete"), done.stderr


LAYERS = (
    "core", "networks", "scorers", "sources reading", "sinks", "masking", "gstreamer", "live",
    "runners datasets", "exporting", "batch checking training evaluation", "cli",
)  # fmt: skip


def test_imports_run_one_way():
    height = {folder: number for number, layer in enumerate(LAYERS) for folder in layer.split()}
    upward = [
        (str(path), used)
        for folder in height
        for path in (ROOT / "vidtext" / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for used in re.findall(r"vidtext(?:\.| import )(\w+)", ast.unparse(node))
        if height.get(used, 0) > height[folder]
    ]
    assert upward == []
