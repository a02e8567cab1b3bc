"""Publishes events and retained states to an MQTT broker, from a thread of its own, so that it never stalls detection.

States are read from the statuses, not pieced together from events, so the latest is right whatever was lost or held.
"""

import logging
import ssl
import time
from collections import deque
from collections.abc import Iterator, Sequence
from threading import Event as Signal
from threading import Thread
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from vidtext.core.records.kinds import KINDS
from vidtext.core.records.notices import Notice, Status, new_id
from vidtext.errors import UsageError

log = logging.getLogger(__name__)

PORTS = {"mqtt": 1883, "mqtts": 8883}
WAITING_EVENTS = 1000  # beyond this the oldest are lost
MOST_UNANSWERED = 20
KEEPALIVE_S = 15
FIRST_WAIT_S, LONGEST_WAIT_S = 0.25, 10
POLL_S, CLOSING_S = 0.1, 2
BAD_URL = "a broker is mqtt://USER:PASSWORD@HOST:PORT/PREFIX or mqtts://, with any / ? # @ in a password escaped"


class Mqtt:
    """`lost` counts the events that were not delivered."""

    def __init__(self, url: str, statuses: Sequence[Status]) -> None:
        try:
            parts = urlsplit(url.strip())
            self._host, self._port = parts.hostname or "", parts.port or PORTS.get(parts.scheme, 0)
            self._host.encode("idna")
        except ValueError:  # its text may hold a part of the password
            raise UsageError(BAD_URL) from None
        if parts.scheme not in PORTS or not self._host or parts.query or parts.fragment or "@" in parts.path:
            raise UsageError(BAD_URL)
        self._prefix = unquote(parts.path).strip("/") or "vidtext"
        if set(self._prefix) & set("+#$") or not self._prefix.isprintable():
            raise UsageError("the prefix of MQTT topics cannot hold +, # or $")
        self.lost, self._statuses, self._available = 0, statuses, f"{self._prefix}/available"
        self._waiting: deque[Notice] = deque(maxlen=WAITING_EVENTS)
        self._unanswered: dict[int, bool] = {}  # by message id: whether it is an event
        self._published: dict[str, str] = {}
        self._closing, self._fault = Signal(), ""
        self._client = client = Client(CallbackAPIVersion.VERSION2, f"vidtext{new_id()}")
        if parts.username is not None:
            client.username_pw_set(unquote(parts.username), parts.password and unquote(parts.password))
        if parts.scheme == "mqtts":
            client.tls_set_context(ssl.create_default_context())
        client.will_set(self._available, "offline", qos=1, retain=True)
        client.on_connect, client.on_message = self._on_connect, self._on_availability
        client.on_publish = self._on_answer
        self._thread = Thread(target=self._stay_connected, name="vidtext-mqtt", daemon=True)
        self._thread.start()

    def write(self, notice: Notice) -> None:
        self.lost += len(self._waiting) == WAITING_EVENTS
        self._waiting.append(notice)

    def close(self) -> None:
        self._closing.set()
        self._thread.join(CLOSING_S)
        self.lost += len(self._waiting) + sum(self._unanswered.copy().values())
        if self.lost:
            log.warning("MQTT broker at %s: %d events were not delivered", self._host, self.lost)

    def _stay_connected(self) -> None:
        """The library's own thread would send old states again, after a reconnection, on top of newer ones."""
        wait_s = FIRST_WAIT_S
        while True:
            began_s, is_last_try = time.monotonic(), self._closing.is_set()
            try:
                self._client.connect(self._host, self._port, KEEPALIVE_S)
                if self._serve():
                    return
                self._complain(self._fault or "the connection was lost")
            except OSError as error:
                self._complain(error.strerror or "it does not answer")
            if is_last_try:
                return
            wait_s = FIRST_WAIT_S if time.monotonic() - began_s > LONGEST_WAIT_S else min(2 * wait_s, LONGEST_WAIT_S)
            self._closing.wait(wait_s)

    def _serve(self) -> bool:
        """True once all is delivered at the close, and False if the connection breaks."""
        client = self._client
        while not client.loop(POLL_S):
            is_closing = self._closing.is_set()
            if client.is_connected() and not self._unanswered:
                self._publish(is_closing and not self._waiting)
                if is_closing and not self._unanswered:
                    client.disconnect()
                    return True
        return False

    def _publish(self, is_over: bool) -> None:
        """A few at a time, so that nothing piles up in the library while a broker is frozen."""
        states = dict(self._states()) | {self._available: "offline" if is_over else "online"}
        changed = [(topic, state) for topic, state in states.items() if self._published.get(topic) != state]
        for topic, state in changed[:MOST_UNANSWERED]:
            self._unanswered[self._client.publish(topic, state, qos=1, retain=True).mid] = False
            self._published[topic] = state
        for _ in range(min(len(self._waiting), MOST_UNANSWERED)):
            event = self._waiting.popleft().to_json()
            self._unanswered[self._client.publish(f"{self._prefix}/events", event, qos=1).mid] = True

    def _states(self) -> Iterator[tuple[str, str]]:
        for status in self._statuses:
            stream, counts = f"{self._prefix}/{status.slug}", status.kinds
            yield f"{stream}/state", status.state
            calm = "unknown" if status.state in ("connecting", "failed") else "OFF"
            for alert in status.alerts:
                yield f"{stream}/alerts/{alert.slug}", "ON" if alert.is_active else calm
            for kind in KINDS:
                yield f"{stream}/text/{kind}", str(counts[kind]) if status.state == "connected" else "unknown"

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: ReasonCode, _properties: Any) -> None:
        if reason.is_failure:
            return self._complain(f"it refuses the connection: {reason}")
        self._fault = ""
        self._published.clear()  # a broker that has restarted may have forgotten them
        client.subscribe(self._available)
        return None

    def _on_answer(self, _client: Client, _data: Any, number: int, *_: Any) -> None:
        self._unanswered.pop(number, None)

    def _on_availability(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        """The will of an earlier run can come after this one has begun."""
        if message.payload != b"online" and not self._closing.is_set():
            self._published.pop(self._available, None)

    def _complain(self, fault: str) -> None:
        if fault != self._fault:
            log.warning("MQTT broker at %s: %s; trying again", self._host, fault)
        self._fault = fault
