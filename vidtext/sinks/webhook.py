"""Posts events to a URL, in order, from a thread of its own, so that a slow receiver never stalls detection."""

import logging
from collections import deque
from threading import Condition, Thread
from urllib.parse import unquote

import urllib3

from vidtext.core.records.notices import Notice
from vidtext.errors import UsageError

log = logging.getLogger(__name__)

WAITING_EVENTS = 1000  # beyond this the oldest are lost
CLOSING_S = 0.4
RETRIES = urllib3.Retry(
    6, redirect=False, backoff_factor=0.5, status_forcelist=[408, 429, 500, 502, 503, 504], allowed_methods=None
)


class Webhook:
    """`lost` counts the events that were not delivered."""

    def __init__(self, url: str) -> None:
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
        Thread(target=self._deliver, name="vidtext-webhook", daemon=True).start()

    def write(self, notice: Notice) -> None:
        with self._changed:
            self.lost += len(self._waiting) == WAITING_EVENTS
            self._waiting.append(notice)
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not (self._waiting or self._sending), CLOSING_S)
            self.lost += len(self._waiting) + self._sending
            self._closed = True
            self._changed.notify_all()
        if self.lost:
            log.warning("webhook at %s: %d events were not delivered", self._host, self.lost)

    def _deliver(self) -> None:
        told = None
        with urllib3.PoolManager(headers=self._headers, timeout=5, retries=RETRIES) as http:
            while notice := self._next():
                try:
                    status = http.request("POST", self._url, body=notice.to_json(), redirect=False).status
                    fault = None if status < 300 else f"it answers with status {status}"
                except urllib3.exceptions.HTTPError:
                    fault = "it cannot be reached, or keeps failing"
                if fault and fault != told:
                    log.warning("webhook at %s: %s, so events are being lost", self._host, fault)
                with self._changed:
                    told, self.lost = fault, self.lost + bool(fault)

    def _next(self) -> Notice | None:
        with self._changed:
            self._sending = False
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._waiting or self._closed)
            self._sending = not self._closed
            return None if self._closed else self._waiting.popleft()
