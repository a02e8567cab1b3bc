"""Run by test_cluster.py in namespaces of its own: a batch on two Ray nodes that loses a worker and then a node."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from tests.clips import ROOT
from tests.library import results_in, wait_for

library, out = map(Path, sys.argv[1:])
ray, address = Path(sys.executable).with_name("ray"), "127.0.0.1:6379"
node = [ray, "start", "--num-cpus=1", "--object-store-memory=100000000", "--disable-usage-stats"]


def processes(title):
    return [process for process in psutil.process_iter(["cmdline"]) if title in " ".join(process.info["cmdline"][:1])]


with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
    head = ["--head", "--include-dashboard=false", f"--temp-dir={folder}"]
    subprocess.run([*node, *head, "--node-ip-address=127.0.0.1"], check=True)
    [first] = processes("raylet/raylet")
    subprocess.run([*node, f"--address={address}", "--node-ip-address=127.0.0.1"], check=True)
    [second] = set(processes("raylet/raylet")) - {first}
    with subprocess.Popen(
        [sys.executable, "-m", "vidtext", "batch", library, "--out-dir", out, "--ray", address]
    ) as run:
        wait_for(lambda: len(results_in(out)) >= 3 and len(processes("ray::Scanner")) == 2)
        next(actor for actor in processes("ray::Scanner") if first in actor.parents()).kill()
        before = len(results_in(out))
        wait_for(lambda: len(results_in(out)) >= before + 5)
        for process in second, *second.children(recursive=True):
            process.kill()
        assert run.poll() is None
    assert run.returncode == 3
    job = subprocess.run(
        [sys.executable, ROOT / "pipelines/ray_job.py", library / "shelf 0", out.with_name("job")],
        env=os.environ | {"RAY_ADDRESS": address},
    )
    assert job.returncode == 0
