"""The streams to watch, and the TOML file that names them."""

import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from vidtext.core.records.settings import Settings
from vidtext.errors import UsageError
from vidtext.locations import public_name

MOST_STREAMS = 256
MOST_CONFIG_BYTES = 2**20
TRANSPORTS = "tcp", "udp"
SETTINGS = [setting.name for setting in fields(Settings)]


@dataclass(frozen=True)
class Stream:
    """`name` stands for it in every output, and is by default its URL without the secrets. `transport` is RTSP's."""

    url: str = field(repr=False)
    name: str = ""
    settings: Settings | None = None
    transport: str = "tcp"

    def __post_init__(self) -> None:
        if self.transport not in TRANSPORTS:
            raise UsageError(f"the transport is tcp or udp, not {self.transport!r}")


def named(streams: Iterable[Stream | str | os.PathLike[str]]) -> list[Stream]:
    """Gives each a name of its own. URLs that differ only in their secrets are numbered."""
    found, uses = [], Counter[str]()
    for given in streams:
        stream = given if isinstance(given, Stream) else Stream(os.fspath(given))
        name = stream.name or public_name(stream.url)
        uses[name] += 1
        found.append(replace(stream, name=name if uses[name] == 1 else f"{name} ({uses[name]})"))
    if not 0 < len(found) <= MOST_STREAMS:
        raise UsageError(f"one watch takes 1 to {MOST_STREAMS} streams, not {len(found)}")
    return found


def read_streams(
    path: str | os.PathLike[str], settings: Settings | None = None, transport: str = "tcp"
) -> list[Stream]:
    """A stream's own keys overrule those at the top of the file, and those overrule the arguments."""
    try:
        with Path(path).open("rb") as file:
            if len(data := file.read(MOST_CONFIG_BYTES + 1)) > MOST_CONFIG_BYTES:
                raise UsageError("is over the limit of 1 MB")
        shared = {"transport": transport} | tomllib.loads(data.decode("utf-8-sig"))
        tables = shared.pop("streams", None)
        check_keys(shared, ["transport", *SETTINGS, "streams"], "")
        if not (isinstance(tables, dict) and tables and all(isinstance(table, dict) for table in tables.values())):
            raise UsageError("needs a [streams.NAME] table, with a url, for each stream")
        return [stream_of(name, shared | table, settings or Settings()) for name, table in tables.items()]
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: is not UTF-8 text; save it as that") from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None


def check_keys(table: dict[str, Any], known: list[str], where: str) -> None:
    if unknown := [key for key in table if key not in known]:
        raise UsageError(f"{where}{unknown[0]!r} is not one of {', '.join(known)}")


def stream_of(name: str, table: dict[str, Any], settings: Settings) -> Stream:
    import msgspec

    check_keys(table, ["url", "transport", *SETTINGS], f"stream {name}: ")
    url, transport = table.pop("url", None), table.pop("transport")
    try:
        if not isinstance(url, str) or not url.strip():
            raise UsageError("needs a url, in quotes")
        return Stream(with_secrets(url.strip()), name, msgspec.convert(vars(settings) | table, Settings), transport)
    except (UsageError, msgspec.ValidationError) as error:
        raise UsageError(f"stream {name}: {error}") from None


def with_secrets(url: str) -> str:
    """Fills in each `${NAME}` from the environment. A user name or a password may hold any character."""

    def fill(match: re.Match[str]) -> str:
        if not (value := os.environ.get(match[1])):
            raise UsageError(f"the environment variable {match[1]} is not set")
        return quote(value, safe="") if "://" in url[: match.start()] and "@" in url[match.end() :] else value

    return re.sub(r"\$\{(\w+)\}", fill, url)
