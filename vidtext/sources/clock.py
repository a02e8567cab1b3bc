"""From a stream's timestamps to the times that a player shows."""

USUAL_RATE = 25
RESTART_S = 0.5  # a longer step back means that the timestamps began again, as in joined recordings
LEAST_DURATION_S = 0.002  # some muxers write one tick for "unknown"


class Clock:
    """Never goes backwards, and fills in missing timestamps and durations."""

    def __init__(self, start_s: float | None, interval_s: float) -> None:
        self._offset_s = None if start_s is None else -start_s
        self._interval_s = interval_s
        self._latest_s: float | None = None
        self._end_s = 0.0
        self.restarts = 0

    @property
    def started(self) -> bool:
        return self._latest_s is not None

    def place(self, stamp_s: float | None, duration_s: float) -> tuple[float, float]:
        """The next frame's time and duration."""
        time_s = self._end_s
        if stamp_s is not None:
            if self._offset_s is None or stamp_s + self._offset_s < (self._latest_s or 0) - RESTART_S:
                self._offset_s = self._end_s - stamp_s
                self.restarts += self.started
            time_s = max(0, stamp_s + self._offset_s)
        if self._latest_s is not None:
            if time_s > self._latest_s:
                self._interval_s = time_s - self._latest_s
            else:
                time_s = self._end_s
        duration_s = duration_s if duration_s >= LEAST_DURATION_S else self._interval_s
        self._latest_s, self._end_s = time_s, time_s + duration_s
        return time_s, duration_s
