"""A real RTSP server on loopback that a test can kill, freeze and restart."""

import socket
import subprocess
import sys

from tests.clips import ROOT


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Camera:
    def __init__(self, clip, login=None):
        self.clip, self.login, self.port, self.process = clip, login, free_port(), None
        self.url = f"rtsp://127.0.0.1:{self.port}/live"

    def start(self):
        words = [self.clip, "--port", str(self.port), *(["--login", self.login] if self.login else [])]
        self.process = subprocess.Popen([sys.executable, ROOT / "samples/camera.py", *words], stdout=subprocess.PIPE)
        with self.process.stdout as announcements:
            assert announcements.readline().decode().strip() == self.url
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
