"""Ray listens on every interface and may look for a cloud, so it runs where there is only loopback."""

import os
import secrets
import shutil
import subprocess
import sys

import pyarrow.parquet
from requests.utils import get_environ_proxies

from tests.clips import ROOT
from tests.library import assert_as_scanned, make_library, rows_in
from vidtext.batch.cluster import DEAD_END, environment_with


def run_apart(*arguments):
    """The namespace for processes also ends all of Ray's when this one does."""
    apart = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
    words = [*apart, "sh", "-c", 'ip link set lo up && "$@"', "sh", sys.executable, *arguments]
    token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    return subprocess.run(words, env=os.environ | token, cwd=ROOT, capture_output=True, text=True, timeout=500)


def test_two_nodes_survive_the_loss_of_a_worker_and_of_a_node(clip, scanned, tmp_path):
    done = run_apart("-m", "tests.batch.two_nodes", make_library(tmp_path / "library", clip, 100), tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert_as_scanned(tmp_path / "out", 100, scanned)
    assert len(rows_in(tmp_path / "job")) == 5


def test_a_local_cluster_needs_no_set_up(clip, scanned, tmp_path):
    library = make_library(tmp_path / "library", clip, 10)
    done = run_apart("-m", "vidtext", "batch", library, "--out-dir", tmp_path / "out", "--ray", "local")
    assert done.returncode == 3, done.stderr
    assert_as_scanned(tmp_path / "out", 10, scanned)


def test_ray_data_keeps_only_what_is_known_to_be_clean(clip, ffmpeg, tmp_path):
    clean = ffmpeg("clean.mp4", "-t 0.2")
    shutil.copy(clip, tmp_path)
    (tmp_path / "broken.mp4").write_text("<html>")
    done = run_apart("-m", "tests.batch.ray_data", tmp_path, kept := tmp_path.with_suffix(".kept"))
    assert done.returncode == 0, done.stderr
    assert pyarrow.parquet.read_table(kept)["path"].to_pylist() == [str(clean)]


def test_a_private_ray_has_no_way_round_its_dead_proxy_and_the_environment_is_restored(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "cloud.invalid")
    before = dict(os.environ)
    with environment_with(DEAD_END):
        assert get_environ_proxies("http://cloud.invalid/")["http"] == "http://127.0.0.1:0"  # which sends nothing
    assert os.environ == before
