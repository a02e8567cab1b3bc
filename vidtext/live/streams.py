"""The streams to watch, and the TOML file that names them."""

import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from vidtext.core.records.notices import parse_events
from vidtext.core.records.settings import Settings
from vidtext.errors import UsageError
from vidtext.live.rules import Expect, Forbid, Rule
from vidtext.locations import public_name

MOST_STREAMS, MOST_ALERTS = 256, 64
MOST_CONFIG_BYTES = 2**20
TRANSPORTS = "tcp", "udp"
SETTINGS = [setting.name for setting in fields(Settings)]
RULES = {"expect": Expect, "forbid": Forbid}
KEYS = "transport", "events", *SETTINGS, *RULES


@dataclass(frozen=True)
class Stream:
    """`name` stands for it in every output, and is by default its URL without the secrets. `transport` is RTSP's.

    `events` are those that go out, by default the watch's.
    """

    url: str = field(repr=False)
    name: str = ""
    settings: Settings | None = None
    transport: str = "tcp"
    alerts: Sequence[Rule] = ()
    events: str | Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.transport not in TRANSPORTS:
            raise UsageError(f"the transport is tcp or udp, not {self.transport!r}")
        if self.events is not None:
            object.__setattr__(self, "events", parse_events(self.events))
        if len(self.alerts) > MOST_ALERTS:
            raise UsageError(f"a stream takes up to {MOST_ALERTS} alerts, not {len(self.alerts)}")
        for name, uses in Counter(rule.name for rule in self.alerts).items():
            if uses > 1:
                raise UsageError(f"two alerts are named {name!r}")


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
        check_keys(shared, [*KEYS, "streams"])
        if not (isinstance(tables, dict) and tables and all(isinstance(table, dict) for table in tables.values())):
            raise UsageError("needs a [streams.NAME] table, with a url, for each stream")
        return [stream_of(name, table, shared, settings or Settings()) for name, table in tables.items()]
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: is not UTF-8 text; save it as that") from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None


@contextmanager
def blaming(where: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from None


def check_keys(table: dict[str, Any], known: Sequence[str]) -> None:
    if unknown := [key for key in table if key not in known]:
        raise UsageError(f"{unknown[0]!r} is not one of {', '.join(known)}")


def converted[Record](table: dict[str, Any], record: type[Record]) -> Record:
    import msgspec

    lists = {key: [table[key]] for key in ("kind", "ignore_kind", "events") if isinstance(table.get(key), str)}
    try:
        return msgspec.convert(table | lists, record)
    except msgspec.ValidationError as error:
        raise UsageError(re.sub(r"(.*) - at `\$\.(.*)`", r"\2: \1", str(error))) from None


def stream_of(name: str, own: dict[str, Any], shared: dict[str, Any], settings: Settings) -> Stream:
    with blaming(f"stream {name}"):
        check_keys(own, ["url", *KEYS])
        table = shared | own
        if not isinstance(url := table.get("url"), str) or not url.strip():
            raise UsageError("needs a url, in quotes")
        settings = converted(vars(settings) | table, Settings)
        alerts = [rule for verb in RULES for rule in rules_of(verb, [shared, own], settings)]
        stream = converted(table | {"url": with_secrets(url.strip()), "name": name}, Stream)
        return replace(stream, settings=settings, alerts=alerts)


def rules_of(verb: str, tables: list[dict[str, Any]], settings: Settings) -> Iterator[Rule]:
    """A stream's own rule replaces a shared one of the same name."""
    found: dict[str, dict[str, Any]] = {}
    for rules in (table.get(verb, {}) for table in tables):
        if not (isinstance(rules, dict) and all(isinstance(rule, dict) for rule in rules.values())):
            raise UsageError(f"{verb}: each alert is a table with a name, as in [streams.NAME.{verb}.ALERT]")
        found |= rules
    for name, table in found.items():
        with blaming(f"{verb}.{name}"):
            check_keys(table, [key.name for key in fields(RULES[verb])[1:]])
            rule: Rule = converted(table | {"name": name}, RULES[verb])
            rule.check_in_view(settings)
        yield rule


def with_secrets(url: str) -> str:
    """Fills in each `${NAME}` from the environment. A user name or a password may hold any character."""

    def fill(match: re.Match[str]) -> str:
        if not (value := os.environ.get(match[1])):
            raise UsageError(f"the environment variable {match[1]} is not set")
        return quote(value, safe="") if "://" in url[: match.start()] and "@" in url[match.end() :] else value

    return re.sub(r"\$\{(\w+)\}", fill, url)
