"""The outputs that are the video's own pictures: marked, redacted, or as masks."""

from pathlib import Path
from typing import BinaryIO

import av

from vidtext.core.records.result import Result
from vidtext.core.records.scoring import Scorer
from vidtext.errors import OutputError
from vidtext.exporting.outputs import VIDEO_SUFFIXES, Outputs
from vidtext.exporting.rereading import Rereading
from vidtext.files import replacing
from vidtext.scorers import open_scorer
from vidtext.sinks.drawing import Painter, encoded


def write_picture(file: BinaryIO, suffix: str, result: Result, outputs: Outputs, video: Rereading) -> None:
    """An image is of the frame with the most text."""
    from vidtext.masking.redaction import Redaction
    from vidtext.sinks.overlay import write_overlay

    redaction = Redaction(result, outputs.redact) if outputs.redact else None
    if suffix not in VIDEO_SUFFIXES:
        frame = video.frame_at(max(result.timeline, key=lambda moment: sum(map(int, moment.blocks))).start)
        if redaction:
            file.write(redaction.image(frame, suffix))
        else:
            file.write(encoded(Painter(result, outputs.blank).paint(frame, frame.picture.size), suffix))
    elif redaction:
        redaction.write_video(file, suffix, video.location, video.frames(), outputs.codec, outputs.quality)
    else:
        write_overlay(file, suffix, result, video.location, video.frames(), Painter(result, outputs.blank))


def write_masks(path: Path, result: Result, outputs: Outputs, video: Rereading, scorer: Scorer | None) -> None:
    from vidtext.masking.folder import write_mask_folder
    from vidtext.masking.masks import masks_of, write_mask_video

    if not result.timeline:
        raise OutputError(f"{path}: no frame was read, so there is nothing to mask")
    masks = masks_of(result, video.frames, scorer or open_scorer(device="cpu"), outputs.mask_margin)
    if not outputs.has_mask_video:
        write_mask_folder(path, masks, video.location)
        return
    try:
        with replacing(path) as file:
            write_mask_video(file, path.suffix.lower(), result, masks)
    except av.FFmpegError as error:
        raise OutputError(f"{path}: cannot be made: {error.strerror}") from None
