"""`vidtext train`."""

import logging
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from vidtext.cli.options import Device, Images, Threshold
from vidtext.errors import UsageError
from vidtext.extras import needs_extra

TEACHER_SHARE = 0.4  # labels have slips that a large teacher has not learned; a model being fine-tuned gets no such say


class Schedule(NamedTuple):
    steps: int
    batch_size: int
    learning_rate: float


FINE_TUNING, FROM_SCRATCH = Schedule(300, 8, 3e-4), Schedule(30_000, 32, 3e-3)
PAPER_SCHEDULES = {
    "mspnet-vgg16": Schedule(150_000, 1, 1e-6),
    "cnn-coding": Schedule(40_000, 128, 5e-4),
    "spp-net": Schedule(10_000, 16, 3e-5),
    "cnn": Schedule(20_000, 16, 2e-4),
    "llc": None,
    "mser-adaboost-llc": None,
}


def train(
    data: Annotated[list[Path], typer.Argument(help="Manifests, ICDAR2003 XML files or folders.")],
    out: Annotated[Path, typer.Option(help="The model to write: .safetensors, or .onnx for the CPU alone.")],
    images: Images = None,
    fine_tune: Annotated[bool, typer.Option("--fine-tune", help="Mend the shipped model, or --model.")] = False,
    model: Annotated[Path | None, typer.Option(help="The model to fine-tune.")] = None,
    start: Annotated[Path | None, typer.Option(help="Train in full, but from this model's weights.")] = None,
    parts: Annotated[
        list[str] | None, typer.Option("--part", help="Train only the finder, verifier or letters. Repeatable.")
    ] = None,
    teacher: Annotated[Path | None, typer.Option(help="A model that labels whatever the data does not.")] = None,
    arch: Annotated[str, typer.Option(help=f"slim, teacher, {', '.join(PAPER_SCHEDULES)}.")] = "slim",
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setting of a paper's method. Repeatable.")
    ] = None,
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
    """Train or fine-tune a model. Run the same command again to resume.

    The defaults below are the slim network's. docs/papers.md gives those of the papers' methods.
    """
    if arch in PAPER_SCHEDULES:
        refuse(
            arch, fine_tune=fine_tune, model=model, start=start, part=parts, teacher=teacher, replay=replay, fonts=fonts
        )
        if not PAPER_SCHEDULES[arch]:
            refuse(arch, steps=steps, minutes=minutes, batch_size=batch_size, learning_rate=learning_rate)
    elif arch in ("slim", "teacher"):
        refuse(arch, set=settings)
    if fine_tunes := bool(fine_tune or model):
        refuse("fine-tuning", start=start, part=parts, teacher=teacher, replay=replay)
    with needs_extra("papers" if arch in PAPER_SCHEDULES else "train"):
        from vidtext.core.records.settings import Settings
        from vidtext.datasets import read_examples
        from vidtext.networks.model_file import read_model
        from vidtext.scorers.devices import choose_device
        from vidtext.training import job
        from vidtext.training.fitting import Recipe

        logging.getLogger("vidtext").setLevel(logging.INFO)
        first = read_model(model or start) if fine_tunes or start else None
        if first and first.settings:
            refuse(first.arch, fine_tune=fine_tune, model=model, start=start)
        default = FINE_TUNING if fine_tunes else PAPER_SCHEDULES.get(arch) or FROM_SCRATCH
        recipe = Recipe(
            arch=first.arch if first else arch,
            steps=steps or default.steps,
            minutes=minutes,
            batch_size=batch_size or default.batch_size,
            learning_rate=learning_rate or default.learning_rate,
            seed=seed,
            replay=replay,
            teacher_share=TEACHER_SHARE if teacher else 0,
        )
        examples = [example for path in data for example in read_examples(path, images)]
        taught_by = read_model(teacher) if teacher else None
        threshold = Settings(threshold=threshold).threshold
        job.train(
            job.Job(
                examples,
                out,
                recipe,
                fonts or [],
                choose_device(device),
                first,
                taught_by,
                threshold,
                settings or [],
                fine_tunes,
                parts or [],
            )
        )


def refuse(arch: str, **options: object) -> None:
    """An option that would do nothing is a mistake."""
    if given := [f"--{name.replace('_', '-')}" for name, value in options.items() if value]:
        raise UsageError(f"{arch} does not take {' or '.join(given)}")
