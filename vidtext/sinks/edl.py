"""A CMX 3600 edit list: an event for each track and each unread range, laid end to end on the record side."""

from pathlib import PurePath

from timecode.timecode import Timecode

from vidtext.core.records.result import Result, Source

DROP_FRAME_RATES = {30: "29.97", 60: "59.94"}


class Timecodes:
    """Timecode counts frames at a whole rate: 24 for 23.976. Drop-frame skips numbers, never frames."""

    def __init__(self, source: Source) -> None:
        self._source = source
        whole_rate = max(1, round(source.frame_rate))
        self.drops = ";" in (source.timecode or "") and whole_rate in DROP_FRAME_RATES
        self._rate = DROP_FRAME_RATES[whole_rate] if self.drops else str(whole_rate)
        self._first = Timecode(self._rate, source.timecode or "00:00:00:00").frame_number
        self.one_hour = Timecode(self._rate, "01:00:00:00").frame_number

    def frame_at(self, time_s: float) -> int:
        return self._first + max(0, round((time_s - self._source.first_frame_time) * self._source.frame_rate))

    def label(self, frame: int) -> str:
        return str(Timecode(self._rate, frames=frame + 1))  # the library counts from 1


def edit_list(result: Result) -> str:
    timecodes, name = Timecodes(result.source), one_line(PurePath(result.source.path).name)
    events = [(start, end, "UNREAD: may hold text") for start, end in result.unread]
    for track in result.chosen_tracks:
        words = f": {one_line(track.text)}" if track.text else ""
        events.append((track.start, track.end, f"TEXT {track.id}{' (persistent)' * track.persistent}{words}"))
    lines = [f"TITLE: {name[:70]}", f"FCM: {'DROP' if timecodes.drops else 'NON-DROP'} FRAME", ""]
    record = timecodes.one_hour
    for number, (start, end, comment) in enumerate(sorted(events), 1):
        first = timecodes.frame_at(start)
        length = max(1, timecodes.frame_at(end) - first)
        points = " ".join(map(timecodes.label, (first, first + length, record, record + length)))
        lines += [f"{number:03}  AX       V     C        {points}", f"* FROM CLIP NAME: {name}", f"* {comment}", ""]
        record += length
    return "\r\n".join([*lines, ""])


def one_line(text: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
