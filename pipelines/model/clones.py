"""Reads files out of a git clone, which may be bare or partial."""

import re
import subprocess
from pathlib import Path


def clone_of(clones: Path, repository: str) -> Path:
    return clones / repository.replace("/", "+")


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, check=False).stdout


def content(clone: Path, name: object) -> bytes:
    """Empty if the clone lacks the file."""
    return git(clone, "cat-file", "blob", f"HEAD:{name}")


def names(clone: Path, pattern: str) -> list[str]:
    listed = git(clone, "ls-tree", "-rz", "--name-only", "HEAD").decode().split("\0")
    if not (matching := [name for name in listed if re.fullmatch(pattern, name)]):
        raise SystemExit(f"{clone}: no files match {pattern}")
    return matching
