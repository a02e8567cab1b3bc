"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Model = Annotated[Path | None, typer.Option(help="A .safetensors or .onnx model to use in place of the shipped one.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Threshold = Annotated[float | None, typer.Option(help="The score, between 0 and 1, that means text. Default: the model's.")]
Images = Annotated[Path | None, typer.Option(help="The folder that a manifest's paths start at. Default: its own.")]
