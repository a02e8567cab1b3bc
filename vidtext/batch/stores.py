"""Local folders and object stores behind one interface, which is fsspec's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import fsspec

from vidtext.errors import UsageError, VidtextError
from vidtext.extras import install_hint
from vidtext.locations import is_url, public_name, without_secrets


def store_of(location: str) -> tuple[Any, str]:
    """A file system and the path in it. A local name is never parsed, whatever signs it holds."""
    if not is_url(location):
        return fsspec.filesystem("file"), location
    protocol = location.partition("://")[0]
    try:
        store = fsspec.filesystem(protocol, use_listings_cache=False)  # other processes write there too
    except (ImportError, ValueError) as error:
        cause = install_hint("s3") if protocol == "s3" else error
        raise UsageError(f"{protocol}:// cannot be used in a batch: {cause}") from None
    return store, store._strip_protocol(location)


@contextmanager
def failing_as(kind: type[VidtextError], location: str) -> Iterator[None]:
    """Each store's client has errors of its own, which share no base class."""
    try:
        yield
    except VidtextError:
        raise
    except Exception as error:
        cause = (
            "No such file or directory" if isinstance(error, FileNotFoundError) else getattr(error, "strerror", None)
        )
        raise kind(f"{public_name(location)}: {cause or without_secrets(str(error))}") from error
