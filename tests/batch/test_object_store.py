import os
import shutil
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from tests.camera import free_port
from tests.library import assert_as_scanned, make_library, rows_in, serving, wait_for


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


def test_a_slow_upload_is_no_hang_and_a_forbidden_prefix_gets_a_row(store, vidtext_cli, clip, tmp_path):
    class Gateway(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if "prefix=locked" in self.path:
                return self.send_error(403)
            if self.command == "PUT" and ".overlay" in self.path:
                time.sleep(6)
            upstream = HTTPConnection(store["AWS_ENDPOINT_URL"].removeprefix("http://"))
            upstream.request(self.command, self.path, body, dict(self.headers))
            data = (answer := upstream.getresponse()).read()
            self.send_response_only(answer.status)
            for name, value in ({"Content-Length": len(data)} | dict(answer.headers)).items():
                if name != "Transfer-Encoding":
                    self.send_header(name, value)
            self.end_headers()
            return self.wfile.write(data)

        do_GET = do_HEAD = do_PUT = do_DELETE = relay

    for folder in "films/open", "films/locked", "results":
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(clip, tmp_path / folder / "a.mp4")
    with serving(Gateway) as host:
        words = "batch s3://films --out-dir s3://results/run --format mp4 --deadline 5 --workers 1"
        done = vidtext_cli(*words.split(), env=store | {"AWS_ENDPOINT_URL": f"http://{host}"})
    found = [(row["path"], row["status"], row["error"]) for row in rows_in(tmp_path / "results/run")]
    assert found == [("s3://films/open/a.mp4", "complete", ""), ("s3://films/locked", "failed", "Forbidden")]
    assert done.returncode == 3
