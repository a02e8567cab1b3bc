"""Local folders and object stores behind one interface, which is fsspec's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import fsspec

from vidtext.errors import UsageError, VidtextError
from vidtext.extras import install_hint
from vidtext.locations import is_url, public_name

CONNECT_S = 30


def store_of(location: str) -> tuple[Any, str]:
    """A file system and the path in it. A local name is never parsed, whatever signs it holds."""
    if not is_url(location):
        return fsspec.filesystem("file"), location
    protocol = location.partition("://")[0].lower()
    try:
        store = fsspec.filesystem(protocol, **options_for(protocol))
    except (ImportError, ValueError) as error:
        cause = install_hint("s3") if protocol == "s3" else error
        raise UsageError(f"{protocol}:// cannot be used in a batch: {cause}") from None
    return store, store._strip_protocol(location)


def options_for(protocol: str) -> dict[str, Any]:
    options: dict[str, Any] = {"use_listings_cache": False}  # other processes write there too
    if protocol in ("http", "https"):
        from aiohttp import ClientTimeout

        # By default a whole download gets five minutes. One that stalls is the watchdog's to end.
        options["client_kwargs"] = {"timeout": ClientTimeout(total=None, sock_connect=CONNECT_S)}
    return options


@contextmanager
def failing_as(kind: type[VidtextError], location: str) -> Iterator[None]:
    """Each store's client has errors of its own, which share no base class."""
    try:
        yield
    except VidtextError:
        raise
    except Exception as error:
        raise kind(f"{public_name(location)}: {cause_of(error, location)}") from None  # its text can hold the URL


def cause_of(error: BaseException, location: str) -> str:
    if isinstance(error, FileNotFoundError):
        if not (error.__cause__ and location.lower().startswith("http")):
            return "No such file or directory"
        error = error.__cause__  # over HTTP, fsspec calls every failure that
    if status := getattr(error, "status", None):
        return f"the server answers with status {status}"
    # A client that cannot parse a password quotes it in pieces.
    text = "" if "@" in location and is_url(location) else str(error).replace(location, public_name(location))
    return getattr(error, "strerror", None) or text or type(error).__name__
