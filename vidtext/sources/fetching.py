"""Fetches the parts of one playlist: over HTTP if it came that way, and otherwise from files alone."""

import ssl
import string
from http.client import HTTPException
from typing import IO, NamedTuple
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote, urlsplit

from vidtext.errors import HopelessError, SourceError
from vidtext.sources.tls import distrust

FAILURES = OSError, HTTPException, ValueError
REFUSED = "the server refused the user name, password or token"


class Fetched(NamedTuple):
    file: IO[bytes]
    url: str  # after any redirection


class Fetcher:
    """A password goes only to the server that it was given for, and cookies only where they belong."""

    def __init__(self, is_local: bool, timeout_s: float) -> None:
        self._is_local, self._timeout_s = is_local, timeout_s
        self._passwords = request.HTTPPasswordMgrWithDefaultRealm()
        if not is_local:
            self._opener = request.build_opener(
                request.HTTPSHandler(context=ssl.create_default_context()),
                request.HTTPCookieProcessor(),
                request.HTTPDigestAuthHandler(self._passwords),
                request.HTTPBasicAuthHandler(self._passwords),
            )
            self._opener.addheaders = [("User-Agent", "vidtext")]

    def fetch(self, url: str, first_byte: int = 0, end_byte: int = 0) -> Fetched:
        """Raises one of `FAILURES`."""
        parts = urlsplit(url)
        if parts.scheme == "data":
            return Fetched(request.urlopen(url), url)
        if parts.scheme not in (("file",) if self._is_local else ("http", "https")):
            raise OSError(f"a {'local' if self._is_local else 'remote'} playlist may not open {parts.scheme}: URLs")
        if self._is_local:
            return Fetched(open(request.url2pathname(parts.path), "rb"), url)
        server = parts.netloc.rpartition("@")[2]
        if parts.username is not None:
            login = unquote(parts.username), unquote(parts.password or "")
            self._passwords.add_password(None, f"{parts.scheme}://{server}/", *login)
        url = quote(parts._replace(netloc=server).geturl(), safe=string.punctuation)
        headers = {"Range": f"bytes={first_byte}-{end_byte - 1}"} if end_byte else {}
        response = self._opener.open(request.Request(url, headers=headers), timeout=self._timeout_s)
        if first_byte and response.status != 206:
            response.close()
            raise OSError("the server does not give parts of a file")
        return Fetched(response, response.url)


def explained(error: Exception, name: str) -> SourceError:
    if isinstance(error, HTTPError):
        kind, cause = (HopelessError, REFUSED) if error.code in (401, 403) else (SourceError, f"HTTP {error.code}")
        return kind(f"{name}: {cause}")
    reason = error.reason if isinstance(error, URLError) else error
    if isinstance(reason, ssl.SSLCertVerificationError):
        return HopelessError(f"{name}: {distrust(reason)}")
    if isinstance(reason, TimeoutError):
        return SourceError(f"{name}: no answer in time")
    if isinstance(reason, HTTPException | ValueError):  # whose text can hold the whole URL
        return SourceError(f"{name}: the address or the server's answer is not sound HTTP")
    return SourceError(f"{name}: {getattr(reason, 'strerror', None) or reason}")
