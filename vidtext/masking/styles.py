"""The choices of a redacted copy. They are checked before a scan starts, so this file loads nothing heavy."""

from typing import NamedTuple

from vidtext.errors import UsageError

STYLES = "blur", "fill", "inpaint"


class Codec(NamedTuple):
    """`quality` is the default constant rate factor, and `worst` the highest, if it has one."""

    encoder: str
    suffixes: tuple[str, ...]
    most_bits: int
    quality: int | None = None
    worst: int = 0


CODECS = {
    "h264": Codec("libx264", (".mp4", ".mkv", ".mov"), 10, 18, 51),
    "hevc": Codec("libx265", (".mp4", ".mkv", ".mov"), 12, 20, 51),
    "av1": Codec("libsvtav1", (".mp4", ".mkv"), 10, 26, 63),
    "vp9": Codec("libvpx-vp9", (".mp4", ".mkv"), 8, 26, 63),
    "prores": Codec("prores_ks", (".mov", ".mkv"), 10),
    "ffv1": Codec("ffv1", (".mkv",), 16),
}
LIKE_THE_SOURCE_UP_TO = 51  # a quality that suits whichever codec is chosen


def check_style(style: str) -> None:
    if style not in STYLES:
        raise UsageError(f"a way to redact is one of {', '.join(STYLES)}, not {style!r}")


def check_encoding(name: str | None, quality: int | None, suffix: str) -> None:
    if name is not None and name not in CODECS:
        raise UsageError(f"a codec is one of {', '.join(CODECS)}, not {name!r}")
    if name and suffix not in CODECS[name].suffixes:
        raise UsageError(f"{name} goes in {' or '.join(CODECS[name].suffixes)}, not in {suffix}")
    worst = CODECS[name].worst if name else LIKE_THE_SOURCE_UP_TO
    if quality is not None and not worst:
        raise UsageError(f"{name} has no quality to choose")
    if quality is not None and not 1 <= quality <= worst:
        raise UsageError(f"the quality is from 1, the best, to {worst}, not {quality}")


def codec_like(decoder: str, bits: int, suffix: str, has_quality: bool) -> str:
    """The source's own codec if it fits, or else the commonest that keeps its depth."""
    source = decoder.partition(" ")[0].replace("libdav1d", "av1")
    usable = [
        name
        for name in (source, "h264", "hevc", "ffv1")
        if (codec := CODECS.get(name)) and suffix in codec.suffixes and (codec.worst or not has_quality)
    ]
    return max(usable, key=lambda name: min(CODECS[name].most_bits, bits))
