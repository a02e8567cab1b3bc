"""Whole processes, timed from outside."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    cpu_seconds: float


def python(*words: str | Path) -> Command:
    return [sys.executable, *words]


def vidtext(*words: str | Path) -> Command:
    return python("-m", "vidtext", *words)


def peer(name: str, *videos: Path) -> Command:
    return python(Path(__file__).with_name("peers.py"), name, *videos)


def measure(command: Command, good_codes: Sequence[int] = (0,)) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in good_codes:
        sys.exit(f"failed: {command}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def in_turn(*commands: Command, rounds: int = 3) -> list[Cost]:
    """Each one's medians."""
    costs = [[measure(command) for command in commands] for _ in range(rounds)]
    return [Cost(*map(median, zip(*own, strict=True))) for own in zip(*costs, strict=True)]


def heading(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
