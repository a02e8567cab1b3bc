"""The `vidtext` command. Subcommands import what they need when they run, which keeps `--help` quick."""

import logging
import sys

import typer

from vidtext.cli.evaluate import evaluate
from vidtext.cli.export import export
from vidtext.cli.scan import scan
from vidtext.cli.train import train
from vidtext.errors import UsageError, VidtextError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(scan)
app.command()(export)
app.command("eval")(evaluate)
app.command()(train)


@app.callback()
def root() -> None:
    """Find when and where text is on screen in video."""


def main() -> None:
    log = logging.getLogger("vidtext")
    log.addHandler(logging.StreamHandler())
    log.propagate = False  # ONNX Runtime gives the root logger a handler too
    try:
        app(prog_name="vidtext")
    except VidtextError as error:
        print(f"vidtext: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
