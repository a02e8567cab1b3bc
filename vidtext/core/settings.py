"""The options of a scan."""

import math
from dataclasses import dataclass

from vidtext.errors import UsageError

TIME_SLACK_S = 0.0015  # Matroska rounds each timestamp to a millisecond


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Times are in seconds.

    threshold: the score that means text. None is the model's own.
    min_duration: text shown for less is dropped, unless it fills the input.
    max_gap: segments closer than this are joined.
    min_text_height: lower lines are not text. A fraction of the picture's short side.
    every_frame: score each frame and keep each hit, with no minimum duration and no smoothing.
    """

    threshold: float | None = None
    min_duration: float = 0.2
    max_gap: float = 0.2
    min_text_height: float = 0.0
    every_frame: bool = False

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 < self.threshold < 1:
            raise UsageError(f"the threshold is between 0 and 1, not {self.threshold}")
        if not 0 <= self.min_text_height <= 1:
            raise UsageError(f"the minimum text height is a fraction, such as 0.05, not {self.min_text_height}")
        for name, seconds in ("minimum duration", self.min_duration), ("maximum gap", self.max_gap):
            if not 0 <= seconds < math.inf:
                raise UsageError(f"the {name} is 0 or more seconds, not {seconds}")
