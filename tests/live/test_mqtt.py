"""Against Mosquitto."""

import json
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from tests.broker import Broker, wait_for
from tests.clips import ROOT
from vidtext import Notice, UsageError
from vidtext.core.records.notices import AlertStatus, OpenTrack, Status
from vidtext.sinks import mqtt
from vidtext.sinks.mqtt import Mqtt


@pytest.fixture
def broker(tmp_path):
    made = []
    yield lambda **options: made.append(Broker(tmp_path, **options)) or made[-1]
    for server in made:
        server.kill()


@pytest.fixture
def status():
    return Status("a", "connected", slug="a", alerts=(AlertStatus("logo", "logo", "expect", (0, 0, 1, 1)),))


def numbered(number):
    return Notice("connected", "a", number, "")


def numbers_in(heard):
    return [json.loads(payload)["time"] for topic, payload in heard if topic.endswith("/events")]


def test_a_watch_publishes_its_events_and_states_and_leaves_a_will(broker, camera, tmp_path):
    server, url = broker(login=("me", "hunter/2")).start(), camera(ROOT / "samples/channel.mp4").start().url
    (config := tmp_path / "a.toml").write_text(
        f'[streams."News #1/+"]\nurl = "{url}"\n[streams."News #1/+".expect."a/b"]\narea = [0, 0, 0.2, 0.1]\nwithin = 1'
    )
    address = server.url.replace("//", "//me:hunter%2F2@") + "/tv/text"
    command = [sys.executable, "-m", "vidtext", "watch", "--config", config, "--mqtt", address, "--events", "alerts"]
    with server.listening() as (heard, latest), subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            event = json.loads(process.stdout.readline())
            wanted = {"state": "connected", "alerts/a_b": "ON", "text/logo": "1", "text/roll": "0"}
            wait_for(lambda: all(latest.get(f"tv/text/News_1_/{topic}") == wanted[topic] for topic in wanted))
            assert json.loads(wait_for(lambda: latest.get("tv/text/events"))) == event
            assert latest["tv/text/available"] == "online" and len(numbers_in(heard)) == 1
        finally:
            process.kill()
        wait_for(lambda: latest["tv/text/available"] == "offline")
    with server.listening() as (_, retained):
        wait_for(lambda: retained == {topic: state for topic, state in latest.items() if topic != "tv/text/events"})


def test_a_late_or_restarted_broker_gets_what_waited_and_the_present_states(broker, status):
    server = broker()
    with closing(Mqtt(server.url, [status])) as publisher:
        with server.start().listening() as (_, latest):
            wait_for(lambda: latest.get("vidtext/a/alerts/logo") == "OFF")
        server.process.send_signal(signal.SIGSTOP)
        status.tracks = (OpenTrack("", 1, "logo", 0, (), None),)
        wait_for(lambda: publisher._unanswered)  # which the library sends again later
        server.kill()
        status.tracks, status.alerts[0].cause = (), numbered(0)
        with server.start().listening() as (heard, latest):
            for number in range(100):
                publisher.write(numbered(number))
            wait_for(lambda: numbers_in(heard) == list(range(100)))
            states = [latest[f"vidtext/{topic}"] for topic in ("a/alerts/logo", "a/text/logo", "a/state", "available")]
            assert states == ["ON", "0", "connected", "online"]
            status.state, status.alerts[0].cause = "connecting", None
            wait_for(lambda: latest["vidtext/a/alerts/logo"] == latest["vidtext/a/text/logo"] == "unknown")
    assert publisher.lost == 0


def test_a_frozen_broker_loses_the_oldest_events_and_counts_them(broker, status, monkeypatch):
    monkeypatch.setattr(mqtt, "WAITING_EVENTS", 50)
    server = broker().start()
    with server.listening() as (heard, latest):
        publisher = Mqtt(server.url, [status])
        wait_for(lambda: latest.get("vidtext/available"))
        server.process.send_signal(signal.SIGSTOP)
        for number in range(5000):
            publisher.write(numbered(number))
        server.process.send_signal(signal.SIGCONT)
        publisher.close()
        wait_for(lambda: latest["vidtext/available"] == "offline")
        wait_for(lambda: numbers_in(heard)[-50:] == list(range(4950, 5000)))
    assert publisher.lost == 5000 - len(numbers_in(heard)) >= 4900


def test_the_will_of_another_run_does_not_leave_this_one_offline(broker, status):
    server = broker().start()
    with server.listening() as (heard, latest), closing(Mqtt(server.url, [status])):
        wait_for(lambda: latest.get("vidtext/available"))
        Mqtt(server.url, []).close()
        wait_for(lambda: ("vidtext/available", "offline") in heard and latest["vidtext/available"] == "online")


def test_tls_trusts_only_known_certificates(broker, status, tmp_path, monkeypatch, caplog):
    certificate, key = tmp_path / "certificate", tmp_path / "key"
    words = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *words.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    url = broker(extra=f"certfile {certificate}\nkeyfile {key}").start().url.replace("mqtt", "mqtts")
    for lost in 1, 0:
        with closing(Mqtt(url, [status])) as publisher:
            publisher.write(numbered(0))
        assert publisher.lost == lost and "certificate" in caplog.text
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))


def test_a_wrong_password_is_told_once_and_not_shown(broker, vidtext_cli, clip):
    url = broker(login=("me", "right")).start().url.replace("//", "//me:hunter2@")
    done = vidtext_cli("watch", clip, "--mqtt", url)
    assert done.stderr.count("Not authorized") == 1 and "were not delivered" in done.stderr
    assert done.returncode == 0 and "hunter2" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    "url", ["http://me:hunter2@host", "me:hunter2@host", "mqtt://me:hunter2/@host", "mqtt://me:1#hunter2@host"]
)
def test_a_bad_url_is_refused_and_not_repeated(url):
    with pytest.raises(UsageError, match="mqtt://") as error:
        Mqtt(url, [])
    assert "hunter2" not in str(error.value)
