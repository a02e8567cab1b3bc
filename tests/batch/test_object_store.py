import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.camera import free_port
from tests.library import assert_as_scanned, make_library, wait_for


@pytest.fixture
def store(tmp_path):
    """Rclone serves each folder in `tmp_path` as a bucket. Gives a client's variables."""
    rclone, port = shutil.which("rclone", path=f"{Path(sys.prefix, 'rclone/bin')}:{os.environ['PATH']}"), free_port()
    words = [
        "serve",
        "s3",
        tmp_path,
        "--addr",
        f"127.0.0.1:{port}",
        "--auth-key",
        "archivist,hunter2hunter2",
    ]
    with subprocess.Popen([rclone, *words, "--config", os.devnull]) as server:

        def is_up():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        wait_for(is_up)
        keys = {
            "AWS_ACCESS_KEY_ID": "archivist",
            "AWS_SECRET_ACCESS_KEY": "hunter2hunter2",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        yield {"PATH": os.environ["PATH"], "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}", **keys}
        server.kill()


def test_inputs_and_results_in_an_object_store(store, vidtext_cli, clip, scanned, tmp_path):
    make_library(tmp_path / "films", clip, 10)
    (tmp_path / "results").mkdir()
    for given, done_already in ("s3://films", 0), ("s3://films/*/*.mp4", 9):
        done = vidtext_cli("batch", given, "--out-dir", "s3://results/run", "--stills", env=store)
        assert done.returncode == 3 and f" {done_already} were done already" in done.stderr, done.stderr
        assert_as_scanned(tmp_path / "results/run", 10, scanned)
    assert len(os.listdir(tmp_path / "results/run/shelf 0/1.mp4.stills")) == 2
    wrong = vidtext_cli("batch", "s3://films", "--out-dir", tmp_path / "out", env=store | {"AWS_ACCESS_KEY_ID": "you"})
    assert wrong.returncode == 1 and "hunter2" not in wrong.stderr
