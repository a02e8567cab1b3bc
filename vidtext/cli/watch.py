"""`vidtext watch`."""

import os
import sys
from collections.abc import Callable, Container
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vidtext.cli.options import Device, Lang, Model, Ocr, duration_option, output_option, settings_options, with_options
from vidtext.cli.starting import quick_start
from vidtext.cli.terminal import Interruption
from vidtext.core.records.settings import Settings
from vidtext.errors import UsageError
from vidtext.exporting.outputs import Outputs

if TYPE_CHECKING:
    from vidtext.core.records.notices import Notice

DETAILS = "track_start", "track_kind", "track_end"  # a terminal gets them only if events are chosen


def port_option(help: str) -> Any:
    return typer.Option(help=help, min=1, max=65535, metavar="PORT", rich_help_panel="Outputs")


@with_options(settings=settings_options)
def watch(
    urls: Annotated[list[str] | None, typer.Argument(help="RTSP or other URLs, files, or gst:PIPELINE.")] = None,
    *,
    config: Annotated[Path | None, typer.Option(help="A TOML file of named streams and their alerts.")] = None,
    duration: Annotated[float | None, duration_option("Stop after this long.")] = None,
    transport: Annotated[str, typer.Option(help="For RTSP: tcp or udp.")] = "tcp",
    settings: Settings,
    out: Annotated[Path | None, output_option(help="Append the events here. Default: standard output.")] = None,
    events: Annotated[
        list[str] | None,
        output_option(help="Send only these: names of events, or alerts, tracks, segments, connection. With commas."),
    ] = None,
    webhook: Annotated[
        str | None,
        typer.Option(help="POST each event to this URL.", envvar="VIDTEXT_WEBHOOK", rich_help_panel="Outputs"),
    ] = None,
    mqtt: Annotated[
        str | None,
        typer.Option(help="Publish to mqtt://HOST/PREFIX.", envvar="VIDTEXT_MQTT", rich_help_panel="Outputs"),
    ] = None,
    http: Annotated[int | None, port_option("Serve a status page.")] = None,
    http_host: Annotated[str, output_option(help="The address to serve it on. Any other needs a token.")] = "127.0.0.1",
    http_token: Annotated[
        str | None,
        typer.Option(help="What its visitors must give.", envvar="VIDTEXT_HTTP_TOKEN", rich_help_panel="Outputs"),
    ] = None,
    snapshots: Annotated[Path | None, output_option(help="A folder for a picture of each start and alert.")] = None,
    snapshots_mb: Annotated[float, output_option(help="The oldest snapshots go beyond this size.")] = 1000,
    metrics_port: Annotated[int | None, port_option("Serve Prometheus metrics.")] = None,
    metrics_host: Annotated[str, output_option(help="The address to serve them on.")] = "127.0.0.1",
    ocr: Ocr = False,
    lang: Lang = None,
    model: Model = None,
    device: Device = "auto",
) -> None:
    """Report text in live streams as it comes and goes, one line of JSON for each event.

    Exit codes: 0 stopped or finished, 1 a stream failed for good or never gave a frame, 2 usage.
    """
    interruption = Interruption()
    if not urls and not config:
        raise UsageError("name a stream to watch, or a file of them with --config")

    with quick_start():
        from vidtext.live.streams import Stream, read_streams
        from vidtext.runners import live
        from vidtext.scorers import open_scorer
        from vidtext.sinks.event_log import EventLog

        scorer = open_scorer(model, device)
    streams = [Stream(url, transport=transport) for url in urls or ()]
    streams += read_streams(config, settings, transport) if config else []
    with ExitStack() as stack:
        running = live.watch(
            streams,
            settings,
            scorer=scorer,
            duration=duration,
            snapshots=snapshots,
            snapshots_mb=snapshots_mb,
            stop=interruption.stop,
            ocr=Outputs(ocr=ocr, lang=lang or ()).reader() or False,
            events=events or "all",
        )
        printed = partial(show, untold=() if events or any(stream.events for stream in streams) else DETAILS)
        sinks: list[Callable[[Notice], None]] = [stack.enter_context(closing(EventLog(out))).write if out else printed]
        if webhook:
            from vidtext.sinks.webhook import Webhook

            only_files = all(os.path.isfile(stream.url) for stream in streams)
            hook = stack.enter_context(closing(Webhook(webhook, interruption.stop, can_wait=only_files)))
            sinks.append(hook.write)
        if http:
            from vidtext.sinks import overview, status_page

            shown = overview.Overview(running.statuses)
            stack.enter_context(status_page.serving(shown, http_host, http, http_token))
            sinks.append(shown.write)
        if mqtt:
            from vidtext.sinks.mqtt import Mqtt

            broker = stack.enter_context(closing(Mqtt(mqtt, running.statuses)))
            sinks.append(broker.write)
        if metrics_port:
            from vidtext.sinks.metrics import Statuses, serving

            def lost() -> dict[str, int]:
                return {"webhook": hook.lost if webhook else 0, "mqtt": broker.lost if mqtt else 0}

            stack.enter_context(serving(Statuses(running.statuses, lost), metrics_host, metrics_port))
        if has_table := sys.stderr.isatty():
            from vidtext.sinks.board import board

            stack.enter_context(board(running.statuses))
        for notice in stack.enter_context(running).unfiltered:
            for sink in sinks if running.is_chosen(notice) else ():
                sink(notice)
            if not has_table:
                warn(notice)
    unseen = [status for status in running.statuses if status.state == "failed" or not status.frames]
    for status in unseen:
        if status.state != "failed":
            typer.echo(f"vidtext: {status.name}: no frame was seen: {status.error or 'no answer yet'}", err=True)
    raise typer.Exit(1 if unseen else 0)


def show(notice: Notice, untold: Container[str]) -> None:
    """On a terminal, a short line above the table."""
    if not (sys.stdout.isatty() and sys.stderr.isatty()):
        print(notice.to_json(), flush=True)
    elif notice.event not in untold:
        words = " / ".join((notice.text or "").splitlines())
        about = ": ".join(filter(None, [notice.alert or notice.kind, notice.reason, words]))
        print(f"{notice.wall_time}  {notice.stream}  {notice.event}  {about}", file=sys.stderr)


def warn(notice: Notice) -> None:
    if notice.event == "disconnected" and notice.reason not in ("stopped", "finished"):
        typer.echo(f"vidtext: {notice.stream}: {notice.reason}", err=True)
