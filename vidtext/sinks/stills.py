"""Each track's best still: its crop, its thumbnail and its file name."""

from vidtext.core.records.frames import Pixels, resize
from vidtext.core.records.tracks import Track
from vidtext.sinks.drawing import encoded
from vidtext.sinks.subtitles import milliseconds

MARGIN = 0.015  # of the picture's short side
THUMBNAIL_PX = 360, 96


def crop(pixels: Pixels, track: Track) -> Pixels:
    height, width = pixels.shape[:2]
    box = track.box.scaled(width, height)
    margin_px = MARGIN * min(width, height) + 0.1 * min(box.width, box.height)
    return pixels[box.grown(margin_px, margin_px).slices]


def thumbnail(cropped: Pixels) -> bytes:
    height, width = cropped.shape[:2]
    scale = min(1, THUMBNAIL_PX[0] / width, THUMBNAIL_PX[1] / height)
    return encoded(resize(cropped, (max(1, round(width * scale)), max(1, round(height * scale)))), ".jpg", 75)


def still_name(track: Track, videosubfinder: bool) -> str:
    """VideoSubFinder's names hold the times, which Subtitle Edit and RapidVideOCR read back."""
    if not videosubfinder:
        return f"{track.id:04}_{stamp(track.start)}.png"
    return f"{stamp(track.start)}__{stamp(track.end)}_{track.id:02}.jpeg"


def stamp(time_s: float) -> str:
    whole_s, rest_ms = divmod(milliseconds(time_s), 1000)
    return f"{whole_s // 3600}_{whole_s // 60 % 60:02}_{whole_s % 60:02}_{rest_ms:03}"
