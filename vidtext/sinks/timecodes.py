"""A source's own timecode."""

from timecode.timecode import Timecode

from vidtext.core.records.result import Source

DROP_FRAME_RATES = {30: "29.97", 60: "59.94"}


class Timecodes:
    """Timecode counts frames at a whole rate: 24 for 23.976. Drop-frame skips numbers, never frames."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.whole_rate = max(1, round(source.frame_rate))
        self.drops = ";" in (source.timecode or "") and self.whole_rate in DROP_FRAME_RATES
        self._rate = DROP_FRAME_RATES[self.whole_rate] if self.drops else str(self.whole_rate)
        self.first = Timecode(self._rate, source.timecode or "00:00:00:00").frame_number
        self.one_hour = Timecode(self._rate, "01:00:00:00").frame_number

    @property
    def first_s(self) -> float:
        """The first frame's timecode, read as a clock."""
        hours, minutes, whole_s, frames = Timecode(self._rate).frames_to_tc(self.first + 1)
        return float(3600 * hours + 60 * minutes + whole_s + frames / self.whole_rate)

    def frame_at(self, time_s: float) -> int:
        return self.first + max(0, round((time_s - self._source.first_frame_time) * self._source.frame_rate))

    def label(self, frame: int) -> str:
        return str(Timecode(self._rate, frames=frame + 1))  # the library counts from 1

    def at(self, time_s: float) -> str:
        return self.label(self.frame_at(time_s))
