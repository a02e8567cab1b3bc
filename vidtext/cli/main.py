"""The `vidtext` command. Subcommands import what they need when they run, which keeps `--help` quick."""

import logging
import sys

import typer

from vidtext.cli.train import train
from vidtext.errors import UsageError, VidtextError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(train)


@app.callback()
def root() -> None:
    """Find when and where text is on screen in video."""


def main() -> None:
    logging.getLogger("vidtext").addHandler(logging.StreamHandler())
    try:
        app(prog_name="vidtext")
    except VidtextError as error:
        print(f"vidtext: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
