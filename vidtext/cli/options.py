"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from vidtext.errors import UsageError

Model = Annotated[Path | None, typer.Option(help="A .safetensors or .onnx model to use in place of the shipped one.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Threshold = Annotated[float | None, typer.Option(help="The score, from 0 to 1, that means text. Default: the model's.")]
Images = Annotated[Path | None, typer.Option(help="The folder that a manifest's paths start at. Default: its own.")]


def output_option(*names: str, help: str) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Outputs")


Out = Annotated[
    list[Path] | None, output_option(help="A .json .srt .vtt .csv .edl .html .mp4 .mkv or .png. Repeatable.")
]
Stills = Annotated[Path | None, output_option(help="A folder for each track's sharpest crop.")]
WholeFrames = Annotated[bool, output_option("--whole-frames", help="Do not crop the stills.")]
VideoSubFinderNames = Annotated[bool, output_option("--videosubfinder-names", help="Name stills as that tool does.")]
PerFrame = Annotated[bool, output_option("--per-frame", help="A .csv gets a row for each frame, not each track.")]
Blank = Annotated[bool, output_option("--blank", help="An overlay blacks out all but the text blocks.")]
Ocr = Annotated[bool, output_option("--ocr", help="Read each track's words. Needs the ocr extra.")]


def area_option(help: str) -> Any:
    return typer.Option(help=f"{help} Fractions of the picture. Repeatable.", metavar="X0,Y0,X1,Y1")


def parse_areas(texts: list[str] | None) -> list[list[float]]:
    try:
        return [[float(edge) for edge in text.strip("[]() ").split(",")] for text in texts or ()]
    except ValueError:
        raise UsageError(f"an area is four numbers, such as 0,0.8,1,1, not {' or '.join(texts or ())}") from None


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
