"""`vidtext gst`."""

import typer

app = typer.Typer(no_args_is_help=True, help="Set up the GStreamer element.")


@app.command()
def install() -> None:
    """Let gst-launch-1.0 and other programs load the element, and try it."""
    from vidtext.gstreamer import plugin

    plugin.install()
    doctor()


@app.command()
def build() -> None:
    """Download GStreamer's bindings and build them for this Python, if it is not the system's. Debian and Ubuntu."""
    from vidtext.gstreamer import plugin

    plugin.build()


@app.command()
def doctor() -> None:
    """Name what is missing, and the command that mends it."""
    from vidtext.gstreamer import plugin

    for subject, remedy in plugin.diagnose():
        typer.echo(f"FAILED  {subject}\n        {remedy}" if remedy else f"ok      {subject}")
        if remedy:
            raise typer.Exit(1)


@app.command()
def uninstall() -> None:
    """Remove what install wrote."""
    from vidtext.gstreamer import plugin

    typer.echo(f"removed {plugin.stub_path()}" if plugin.uninstall() else "the element was not installed")
