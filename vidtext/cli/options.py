"""Options that several commands share."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from vidtext.errors import UsageError
from vidtext.files import check_output

Model = Annotated[Path | None, typer.Option(help="A .safetensors or .onnx model to use in place of the shipped one.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Threshold = Annotated[float | None, typer.Option(help="The score, from 0 to 1, that means text. Default: the model's.")]
Images = Annotated[Path | None, typer.Option(help="The folder that a manifest's paths start at. Default: its own.")]


def duration_option(help: str) -> Any:
    return typer.Option(help=help, parser=parse_seconds, metavar="SECONDS")


def parse_seconds(text: str | float) -> float:
    """`90`, `1:30` or `0:01:30.0`."""
    sign, digits = (-1, str(text)[1:]) if str(text).startswith("-") else (1, str(text))
    try:
        parts = zip(reversed(digits.split(":")), (1, 60, 3600)[: digits.count(":") + 1], strict=True)
        return sign * sum(float(part) * unit_s for part, unit_s in parts)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is neither seconds nor h:mm:ss") from None


def check_json_output(path: Path, inputs: Iterable[str | Path]) -> None:
    """The suffix is what keeps `--out other.mp4` from destroying a video."""
    check_output(path, inputs)
    if path.suffix.lower() != ".json" and (os.path.isfile(path) or not os.path.exists(path)):
        raise UsageError(f"{path}: the output's name must end in .json")
