"""Posts events to a URL, in order, from a thread of its own, so that a slow receiver never stalls detection."""

import logging
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from threading import Condition, Thread
from threading import Event as Signal
from urllib.parse import unquote

import urllib3

from vidtext.core.records.notices import Notice
from vidtext.errors import UsageError

log = logging.getLogger(__name__)

WAITING_EVENTS = 1000  # beyond this the oldest are lost
POLL_S, CLOSING_S = 0.1, 0.4
RETRY_WAITS_S = 0.5, 1, 2, 4, 8, 16
LONGEST_ASKED_WAIT_S = 10  # every later event waits too
PASSING_FAULTS = 408, 429, 500, 502, 503, 504
DOWN = "it cannot be reached, or keeps failing"


class Webhook:
    """`lost` counts the events that were not delivered.

    stop: once it is set, nothing waits for the receiver.
    can_wait: the events come from files, so a full queue holds up `write` and loses nothing.
    """

    def __init__(self, url: str, stop: Signal | None = None, can_wait: bool = False) -> None:
        try:
            parts = urllib3.util.parse_url(url)
        except ValueError:  # its text holds the URL
            parts = urllib3.util.Url()
        if parts.scheme not in ("http", "https") or not parts.host:
            raise UsageError("a webhook is an http:// or https:// URL")
        self.lost = 0
        self._url, self._host = parts._replace(auth=None).url, parts.host  # many services put their key in the path
        self._headers = {"Content-Type": "application/json"}
        self._headers |= urllib3.make_headers(
            basic_auth=parts.auth and unquote(parts.auth), basic_auth_encoding="utf-8"
        )
        self._waiting: deque[Notice] = deque(maxlen=WAITING_EVENTS)
        self._changed, self._sending, self._closed = Condition(), False, False
        self._stop, self._can_wait = stop or Signal(), can_wait
        self._fault: str | None = None  # of the latest event
        Thread(target=self._deliver, name="vidtext-webhook", daemon=True).start()

    def write(self, notice: Notice) -> None:
        with self._changed:
            self._wait_until(lambda: not self._can_wait or len(self._waiting) < WAITING_EVENTS or self._fault == DOWN)
            self.lost += len(self._waiting) == WAITING_EVENTS
            self._waiting.append(notice)
            self._changed.notify_all()

    def close(self) -> None:
        """Delivers what waits, until an event has used up its retries."""

        def is_drained() -> bool:
            return not (self._waiting or self._sending)

        with self._changed:
            lost = self.lost
            self._wait_until(lambda: is_drained() or (self._fault == DOWN and self.lost > lost))
            self._changed.wait_for(is_drained, CLOSING_S)
            self.lost += len(self._waiting) + self._sending
            self._closed = True
            self._changed.notify_all()
        if self.lost:
            log.warning("webhook at %s: %d events were not delivered", self._host, self.lost)

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        while not (condition() or self._stop.is_set()):
            self._changed.wait(POLL_S)

    def _deliver(self) -> None:
        # The library's own retries would log the URL's path, and sleep for as long as a receiver says.
        with urllib3.PoolManager(headers=self._headers, timeout=5, retries=False) as http:
            while notice := self._next():
                fault = self._post(http, notice)
                if fault and fault != self._fault:
                    log.warning("webhook at %s: %s, so events are being lost", self._host, fault)
                with self._changed:
                    self._fault, self.lost = fault, self.lost + bool(fault and not self._closed)

    def _post(self, http: urllib3.PoolManager, notice: Notice) -> str | None:
        """Gives the fault, if the event is lost."""
        for wait_s in *RETRY_WAITS_S, None:
            asked_s = 0.0
            with suppress(urllib3.exceptions.HTTPError):
                answer = http.request("POST", self._url, body=notice.to_json(), redirect=False)
                if answer.status not in PASSING_FAULTS:
                    return None if answer.status < 300 else f"it answers with status {answer.status}"
                asked_s = min(LONGEST_ASKED_WAIT_S, seconds_asked(answer.headers.get("Retry-After", "0")))
            with self._changed:
                if wait_s is None or self._changed.wait_for(lambda: self._closed, max(wait_s, asked_s)):
                    break
        return DOWN

    def _next(self) -> Notice | None:
        with self._changed:
            self._sending = False
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._waiting or self._closed)
            self._sending = not self._closed
            return None if self._closed else self._waiting.popleft()


def seconds_asked(retry_after: str) -> float:
    """Receivers also send fractions, which the standard does not have."""
    try:
        return float(retry_after)
    except ValueError:
        return urllib3.Retry().parse_retry_after(retry_after)
