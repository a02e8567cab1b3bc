"""Run by test_cluster.py in namespaces of its own: the Ray Data example, on a Ray of one node."""

import runpy
import tempfile

from tests.clips import ROOT
from vidtext.batch.cluster import DEAD_END, PRIVATE, environment_with

# A socket's path must be short.
with tempfile.TemporaryDirectory(dir="/tmp") as folder, environment_with(PRIVATE | DEAD_END):
    import ray

    ray.init("local", num_cpus=2, object_store_memory=10**8, include_dashboard=False, _temp_dir=folder)
    runpy.run_path(str(ROOT / "pipelines/ray_data.py"), run_name="__main__")
    ray.shutdown()
