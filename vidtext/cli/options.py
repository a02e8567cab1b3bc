"""Options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from vidtext.core.records.kinds import KINDS
from vidtext.core.records.settings import Settings, Window, parse_area
from vidtext.exporting.outputs import Outputs
from vidtext.masking.styles import CODECS
from vidtext.times import parse_time

Command = Callable[..., None]
Model = Annotated[Path | None, typer.Option(help="A .safetensors or .onnx model to use in place of the shipped one.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Nvdec = Annotated[bool, typer.Option("--nvdec", help="Decode on an NVIDIA GPU, which can hide damage.")]
Threshold = Annotated[float | None, typer.Option(help="The score, from 0 to 1, that means text. Default: the model's.")]
FailOnText = Annotated[bool, typer.Option("--fail-on-text", help="Exit with 4 if any frame of any stream has text.")]
Images = Annotated[Path | None, typer.Option(help="The folder that the data's paths start at. Default: its own.")]


def output_option(*names: str, help: str) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Outputs")


Out = Annotated[
    list[Path] | None,
    output_option(help="A .json .srt .vtt .ass .csv .edl .otio .mmif .html .mp4 .mkv .mov .png or .jpg. Repeatable."),
]
ToCuts = Annotated[bool, output_option("--to-cuts", help="An .edl's events reach the cuts of their shots.")]
Handles = Annotated[int, output_option(help="Frames to add at each end of an .edl's events.")]
MergeEvents = Annotated[bool, output_option("--merge-events", help="An .edl's events that overlap become one.")]
Stills = Annotated[Path | None, output_option(help="A folder for each track's sharpest crop.")]
Masks = Annotated[Path | None, output_option(help="A folder for a PNG mask of each frame, or one .mkv or .mp4.")]
Ocr = Annotated[bool, output_option("--ocr", help="Read each track's words. Needs the ocr extra.")]
Lang = Annotated[list[str] | None, output_option(help="For --ocr, as in ru or korean. Default: found by itself.")]


def area_option(help: str) -> Any:
    return typer.Option(help=f"{help} Fractions of the picture. Repeatable.", metavar="X0,Y0,X1,Y1")


def kind_option(help: str) -> Any:
    return typer.Option(help=f"{help} Repeatable, or with commas.", metavar="KIND")


Roi = Annotated[list[str] | None, area_option("Look only here.")]
Exclude = Annotated[list[str] | None, area_option("Do not look here.")]
IgnorePersistent = Annotated[
    bool, typer.Option("--ignore-persistent", help="Leave logos and clocks out of the segments.")
]
Kinds = Annotated[list[str] | None, kind_option(f"Count only this kind of text: {', '.join(KINDS)}.")]
IgnoredKinds = Annotated[list[str] | None, kind_option("Do not count this kind of text.")]


def duration_option(help: str) -> Any:
    return typer.Option(help=help, parser=parse_seconds, metavar="SECONDS")


def parse_seconds(text: str | float) -> float:
    try:
        return parse_time(str(text))
    except ValueError:
        raise typer.BadParameter(f"{text!r} is neither seconds nor h:mm:ss") from None


def settings_options(
    threshold: Threshold = None,
    min_duration: Annotated[float | None, duration_option("Drop text shown for less. Default: 0.2.")] = None,
    max_gap: Annotated[float, duration_option("Join segments that are closer than this.")] = Settings.max_gap,
    min_text_height: Annotated[float, typer.Option(help="Ignore lower text. A fraction of the short side.")] = 0,
    every_frame: Annotated[bool, typer.Option("--every-frame", help="Keep even a one-frame flash. Slower.")] = False,
    roi: Roi = None,
    exclude: Exclude = None,
    ignore_persistent: IgnorePersistent = False,
    kind: Kinds = None,
    ignore_kind: IgnoredKinds = None,
) -> Settings:
    return Settings(
        threshold=threshold,
        min_duration=min_duration,
        max_gap=max_gap,
        min_text_height=min_text_height,
        every_frame=every_frame,
        **filter_options(roi, exclude, ignore_persistent, kind, ignore_kind),
    )


def filter_options(
    roi: Roi = None,
    exclude: Exclude = None,
    ignore_persistent: IgnorePersistent = False,
    kind: Kinds = None,
    ignore_kind: IgnoredKinds = None,
) -> dict[str, Any]:
    areas = {"roi": list(map(parse_area, roi or ())), "exclude": list(map(parse_area, exclude or ()))}
    return areas | {"ignore_persistent": ignore_persistent, "kind": kind or (), "ignore_kind": ignore_kind or ()}


def window_options(
    start: Annotated[float, duration_option("Scan from here.")] = 0,
    end: Annotated[float | None, duration_option("Scan up to here.")] = None,
    fast: Annotated[bool, typer.Option("--fast", help="Triage: key frames only. Can miss brief text.")] = False,
    stream: Annotated[int | None, typer.Option(help="Which video stream, from 0. Default: a player's.")] = None,
) -> Window:
    return Window(start, end, fast, stream)


def style_options(
    whole_frames: Annotated[bool, output_option("--whole-frames", help="Do not crop the stills.")] = False,
    videosubfinder_names: Annotated[
        bool, output_option("--videosubfinder-names", help="Name stills as that tool does.")
    ] = False,
    per_frame: Annotated[
        bool, output_option("--per-frame", help="A .csv gets a row for each frame, not each track.")
    ] = False,
    blank: Annotated[bool, output_option("--blank", help="An overlay blacks out all but the text blocks.")] = False,
    ocr: Ocr = False,
    lang: Lang = None,
    redact: Annotated[
        str | None, output_option(help="blur, fill or inpaint: a video or image is a copy with its text hidden.")
    ] = None,
    codec: Annotated[
        str | None, output_option(help=f"Of that copy: {', '.join(CODECS)}. Default: the source's.")
    ] = None,
    quality: Annotated[int | None, output_option(help="Of that copy, as a CRF: lower is better.")] = None,
    mask_margin: Annotated[int, output_option(help="Grow the masks by this many pixels.")] = Outputs.mask_margin,
    to_cuts: ToCuts = False,
    handles: Handles = 0,
    merge_events: MergeEvents = False,
) -> Outputs:
    masking: dict[str, Any] = {"redact": redact, "codec": codec, "quality": quality, "mask_margin": mask_margin}
    editing: dict[str, Any] = {"to_cuts": to_cuts, "handles": handles, "merge_events": merge_events}
    return Outputs(
        (), None, whole_frames, videosubfinder_names, per_frame, blank, ocr, lang or (), **masking, **editing
    )


def with_options(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Puts a function's options in place of the command's parameter of that name, which gets what it returns."""
    options = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def decorate(command: Command) -> Command:
        def run(**given: Any) -> None:
            made = {name: groups[name](**{key: given.pop(key) for key in keys}) for name, keys in options.items()}
            command(**given, **made)

        parameters = [
            parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for parameter in (options[name].values() if name in options else [own])
        ]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__name__, run.__doc__ = command.__name__, command.__doc__
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
