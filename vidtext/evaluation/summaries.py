"""A report in a few lines, for the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

FALSE_SEGMENTS = "false segments: {false_segments_an_hour} an hour ({false_segments} in {text_free_seconds:.0f} s)"


def shown(value: float | None) -> str:
    return "-" if value is None else str(value) if isinstance(value, int) else f"{value:.3f}"


def table(columns: Sequence[str], rows: Mapping[str, Mapping[str, Any] | None]) -> list[str]:
    widths, indent = {name: max(8, len(name) + 2) for name in columns}, max(map(len, rows))
    lines = [" " * indent + "".join(name.rjust(width) for name, width in widths.items())]
    for title, row in rows.items():
        if row:
            lines.append(title.ljust(indent) + "".join(shown(row[name]).rjust(width) for name, width in widths.items()))
    return lines


def image_summary(figures: dict[str, Any]) -> str:
    columns = "threshold", "precision", "recall", "f_measure", "text_right", "non_text_right"
    lines = table(columns, {"in use": figures, "best": figures["best"]})
    counts = f"{figures['text_images']} text and {figures['non_text_images']} non-text images"
    return "\n".join([*lines, f"{counts}, {1000 * figures['seconds_per_image']:.1f} ms each on {figures['device']}"])


def video_summary(figures: dict[str, Any]) -> str:
    lines = table(list(figures["frames"]), {name: figures[name] for name in ("frames", "right", "origin_right")})
    lines.append(", ".join(f"{name} {shown(figures[name])}" for name in ("precision", "recall", "f_measure")))
    if figures["text_free_clips"]:
        lines.append("clean: {clean_clips} of {text_free_clips} text-free clips".format_map(figures))
    if figures["text_free_seconds"]:
        lines.append(FALSE_SEGMENTS.format_map(figures))
    return "\n".join([*lines, *(f"{name}: is damaged, and was left out" for name in figures["incomplete"])])
