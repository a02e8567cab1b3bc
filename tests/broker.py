"""Mosquitto on loopback, which a test can kill, freeze and restart, and a client that listens to it."""

import shutil
import subprocess
import time
from contextlib import contextmanager

from paho.mqtt.client import CallbackAPIVersion, Client

from tests.camera import free_port


def wait_for(condition, patience_s=30):
    deadline_s = time.monotonic() + patience_s
    while not (found := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.05)
    return found


class Broker:
    """It forgets all when it is killed."""

    def __init__(self, folder, login=None, extra=""):
        self.login, self.port, self.process, self.config = login, free_port(), None, folder / "mosquitto.conf"
        self.url = f"mqtt://127.0.0.1:{self.port}"
        if login:
            subprocess.run(["mosquitto_passwd", "-c", "-b", folder / "passwords", *login], check=True)
        access = f"password_file {folder / 'passwords'}" if login else "allow_anonymous true"
        # Started by root, it would become a user who cannot read the folder.
        self.config.write_text(f"user root\n{access}\nlistener {self.port} 127.0.0.1\nlog_type information\n{extra}\n")

    def start(self):
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        self.process = subprocess.Popen([program, "-c", self.config], stderr=subprocess.PIPE)
        assert any(b"running" in line for line in self.process.stderr)
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = None

    @contextmanager
    def listening(self):
        """Gives a growing list of (topic, payload), and the latest of each topic."""
        heard, latest, ready, client = [], {}, [], Client(CallbackAPIVersion.VERSION2)

        def hear(_client, _data, message):
            heard.append((message.topic, message.payload.decode()))
            latest.update(heard[-1:])

        client.on_message, client.on_subscribe = hear, lambda *_: ready.append(True)
        if self.login:
            client.username_pw_set(*self.login)
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        try:
            wait_for(lambda: ready)
            yield heard, latest
        finally:
            client.disconnect()
            client.loop_stop()
