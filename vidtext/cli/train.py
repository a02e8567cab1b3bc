"""`vidtext train`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from vidtext.cli.options import Device, Images, Threshold
from vidtext.extras import needs_extra

TEACHER_SHARE = 0.4  # labels have slips that a large teacher has not learned; a model being fine-tuned gets no such say


def train(
    data: Annotated[list[Path], typer.Argument(help="Manifests, ICDAR2003 XML files or folders.")],
    out: Annotated[Path, typer.Option(help="The model to write: .safetensors, or .onnx for the CPU alone.")],
    images: Images = None,
    fine_tune: Annotated[bool, typer.Option("--fine-tune", help="Start from the shipped model, or --model.")] = False,
    model: Annotated[Path | None, typer.Option(help="The model to fine-tune.")] = None,
    teacher: Annotated[Path | None, typer.Option(help="A model that labels whatever the data does not.")] = None,
    arch: Annotated[str, typer.Option(help="slim, or teacher.")] = "slim",
    steps: Annotated[int | None, typer.Option(min=1, help="Default: 30000, or 300 to fine-tune.")] = None,
    minutes: Annotated[float | None, typer.Option(min=0.01, help="Fit the schedule into this time.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Default: 32, or 8 to fine-tune.")] = None,
    learning_rate: Annotated[float | None, typer.Option(min=0, help="Default: 0.003, or 0.0003 to fine-tune.")] = None,
    replay: Annotated[int, typer.Option(min=0, help="Earlier frames to reuse per new one. For a large GPU.")] = 0,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    fonts: Annotated[list[Path] | None, typer.Option(help="A folder of fonts. Default: the system's.")] = None,
    threshold: Threshold = None,
    device: Device = "auto",
) -> None:
    """Train or fine-tune a model. Run the same command again to resume."""
    with needs_extra("train"):
        from vidtext.core.settings import Settings
        from vidtext.datasets import read_examples
        from vidtext.scorers.devices import choose_device
        from vidtext.scorers.model_file import read_model
        from vidtext.training import job
        from vidtext.training.fitting import Recipe

        logging.getLogger("vidtext").setLevel(logging.INFO)
        start = read_model(model) if fine_tune or model else None
        recipe = Recipe(
            arch=start.arch if start else arch,
            steps=steps or (300 if start else 30_000),
            minutes=minutes,
            batch_size=batch_size or (8 if start else 32),
            learning_rate=learning_rate or (3e-4 if start else 3e-3),
            seed=seed,
            replay=replay,
            teacher_share=TEACHER_SHARE if teacher else 0,
        )
        examples = [example for path in data for example in read_examples(path, images)]
        # A model that teaches its own fine-tuning does not forget what the new images leave out.
        taught_by = read_model(teacher) if teacher else start
        threshold = Settings(threshold=threshold).threshold
        job.train(job.Job(examples, out, recipe, fonts or [], choose_device(device), start, taught_by, threshold))
