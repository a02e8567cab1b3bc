"""What every source of frames offers, whether FFmpeg or GStreamer is behind it."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from threading import Event

from vidtext.core.records.frames import Size
from vidtext.core.records.result import VideoStreamInfo
from vidtext.sources.backlog import Pace
from vidtext.sources.breaks import Item, Unread
from vidtext.sources.clock import USUAL_RATE


class FrameSource(ABC):
    """It is read once, and its attributes are filled in as that goes. `stated_s` is a header's, and may be wrong."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.size: Size = 0, 0
        self.stated_s: float | None = None
        self.frame_rate, self.first_frame_s = float(USUAL_RATE), 0.0
        self.timecode: str | None = None
        self.fingerprint: str | None = None
        self.decoder: str | None = None
        self.stream = 0
        self.streams: dict[int, VideoStreamInfo] = {}
        self.is_live = False
        self.can_aim = False  # whether `read` saves time by leaving frames out
        self.pace = Pace()
        self.may_be_rough = False  # set it if the pictures are only sampled for text, and nobody sees them
        self.stride_s = 0.0  # set it to the sampler's, and `read` may leave other frames to be decoded when looked at
        self.late_unread: list[Unread] = []  # those of them that then proved to be damaged

    @abstractmethod
    def read(self, wanted_s: Sequence[float] = (), fast: bool = False) -> Generator[Item]:
        """May leave out frames before the last of `wanted_s`, but for those on screen then. `fast` keeps key frames."""

    def stated_times(self) -> list[float]:
        """Each frame's, if they can be had without decoding. Only a sound and simple file states them rightly."""
        return []

    @abstractmethod
    def follow(self, stop: Event, stack: ExitStack) -> Iterator[Item]:
        """Connects, and sets `is_live`. Only a live source drops frames to keep up. Close `stack` when done."""
