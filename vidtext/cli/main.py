"""The `vidtext` command. Subcommands import what they need when they run, which keeps `--help` quick."""

import errno
import logging
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from vidtext.cli import gst
from vidtext.cli.batch import batch
from vidtext.cli.checking import collisions, compare
from vidtext.cli.evaluate import evaluate
from vidtext.cli.export import export
from vidtext.cli.scan import scan
from vidtext.cli.train import train
from vidtext.cli.watch import watch
from vidtext.errors import UsageError, VidtextError
from vidtext.locations import public_name, without_secrets

NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


class Discreet(TyperGroup):
    """The parser's complaints quote the arguments, and a URL among them may hold a password."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if isinstance(message := getattr(error, "message", None), str):
                for argument in sys.argv[1:]:  # only these say where a password with a space in it ends
                    message = message.replace(argument, public_name(argument))
                vars(error)["message"] = without_secrets(message)
            raise


app = typer.Typer(cls=Discreet, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(scan)
app.command()(watch)
app.command()(batch)
app.command()(export)
app.command()(compare)
app.command()(collisions)
app.command("eval")(evaluate)
app.command()(train)
app.add_typer(gst.app, name="gst")


def show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"vidtext {version('vidtext')}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[bool, typer.Option("--version", callback=show_version, help="Show the version.")] = False,
) -> None:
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
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try once more, as it exits
        print(f"vidtext: {error.filename or 'standard output'}: cannot be written: {error.strerror}", file=sys.stderr)
        sys.exit(1)
