"""Turns a missing optional dependency into the command that installs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from vidtext.errors import UsageError


def install_hint(extra: str) -> str:
    return f"run pip install '.[{extra}]' in vidtext's source folder"


def check_extra(extra: str, module: str) -> None:
    """Without the time that importing takes."""
    if not find_spec(module):
        raise UsageError(f"{module} is missing: {install_hint(extra)}")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(f"{error.name} is missing: {install_hint(extra)}") from error
