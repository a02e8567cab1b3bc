"""The GStreamer element `vidtext`.

A buffer goes on at once, and its metadata is the latest that is known. With `hold` or `overlay` it waits until the
detector has passed it, so that the marks are on the right frames. With `redact` it waits longer, for any text that is
fading in.
"""

import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from vidtext.core.records.events import Reading
from vidtext.core.records.frames import Frame
from vidtext.core.records.kinds import KINDS
from vidtext.core.records.notices import Notice
from vidtext.core.records.settings import Settings, parse_area
from vidtext.core.tracking.parameters import VERIFY_AFTER_S
from vidtext.errors import VidtextError
from vidtext.gstreamer.branches import make_room
from vidtext.gstreamer.buffers import CAPS, BufferPicture, Format, frame_of, kept, orientation_in
from vidtext.gstreamer.gst import GLib, GObject, Gst, GstBase
from vidtext.gstreamer.marks import attach_regions, chosen, draw_overlay, message_of, redact
from vidtext.live.announcer import announcer_for
from vidtext.masking.areas import FADE_S, Recent
from vidtext.masking.styles import STYLES, check_style
from vidtext.reading.reader import open_reader
from vidtext.scorers import open_scorer
from vidtext.sinks.event_log import EventLog
from vidtext.sources.breaks import Continuity
from vidtext.sources.clock import Clock

HELD_STRIDES, HELD_FRAMES = 2, 3  # one to find a line and one to verify it, and their rounding to frames


def option(kind: type, default: object, blurb: str, **limits: float) -> Any:
    return GObject.Property(type=kind, default=default, blurb=blurb, **limits)


def pad(name: str, direction: Any) -> Any:
    return Gst.PadTemplate.new(name, direction, Gst.PadPresence.ALWAYS, Gst.Caps.from_string(CAPS))


class Element(GstBase.BaseTransform):  # type: ignore[misc]
    __gtype_name__ = "GstVidtext"
    __gstmetadata__ = "Text detector", "Filter/Analyzer/Video", "Finds when and where text is on screen", "vidtext"
    __gsttemplates__ = pad("src", Gst.PadDirection.SRC), pad("sink", Gst.PadDirection.SINK)

    threshold = option(float, 0.0, "The score that means text. 0 is the model's own", minimum=0, maximum=1)
    min_duration = option(
        float, -1.0, "Drop text shown for fewer seconds. -1 is 0.2, or 0 with every-frame", minimum=-1
    )
    max_gap = option(float, Settings.max_gap, "Join segments that are fewer seconds apart", minimum=0)
    min_text_height = option(float, 0.0, "Ignore lower text. A fraction of the short side", minimum=0, maximum=1)
    every_frame = option(bool, False, "Score each frame, and keep even a flash of one")
    roi = option(str, "", "Look only here: x0,y0,x1,y1 as fractions, with ; between areas")
    exclude = option(str, "", "Do not look here: x0,y0,x1,y1 as fractions, with ; between areas")
    ignore_persistent = option(bool, False, "Leave logos and clocks out of the segments")
    kind = option(str, "", f"Report only these kinds, with commas between: {', '.join(KINDS)}")
    ignore_kind = option(str, "", "Do not report these kinds, with commas between")
    ocr = option(bool, False, "Read each track's words, and post them as track_text")
    lang = option(str, "", "The languages or scripts to read, with commas between. By default they are found")
    model = option(str, "", "A model file to use in place of the shipped one")
    device = option(str, "auto", "auto, cpu, cuda or cuda:N")
    overlay = option(bool, False, "Draw the text blocks and boxes on the video")
    redact = option(str, "", f"Hide the text: {', '.join(STYLES)}. Scores every frame, and delays buffers")
    hold = option(bool, False, "Delay buffers until their own metadata is known, as overlay does")
    post_messages = option(bool, True, "Post a bus message for each event")
    location = option(str, "", "A file to append the events to, one line of JSON each")

    def __init__(self) -> None:
        super().__init__()
        self.set_passthrough(True)
        self._run: Run | None = None

    def do_start(self) -> bool:
        return self._guarded(lambda: setattr(self, "_run", Run(self)))

    def do_stop(self) -> bool:
        run, self._run = self._run, None
        return not run or self._guarded(run.close)

    def do_sink_event(self, event: Any) -> bool:
        run = self._run
        if run and not self._guarded(lambda: run.see_event(event)):
            return False
        return bool(GstBase.BaseTransform.do_sink_event(self, event))

    def do_transform_ip(self, buffer: Any) -> Any:
        run = self._run
        return run.flow if run and self._guarded(lambda: run.see_buffer(buffer)) else Gst.FlowReturn.ERROR

    def do_gst_base_transform_query(self, direction: Any, query: Any) -> bool:
        answered = bool(GstBase.BaseTransform.do_query(self, direction, query))
        if answered and query.type == Gst.QueryType.LATENCY and self._run:
            live, least_ns, most_ns = query.parse_latency()
            self._run.is_live = live
            own_ns = round(self._run.delay_s * Gst.SECOND)
            query.set_latency(live, least_ns + own_ns, min(most_ns + own_ns, Gst.CLOCK_TIME_NONE))
        return answered

    def _guarded(self, work: Callable[[], None]) -> bool:
        """GStreamer swallows an exception, and the pipeline would end as if there had been no text."""
        try:
            work()
        except Exception as error:
            text = str(error) if isinstance(error, VidtextError) else f"internal error: {error!r}"
            fault = GLib.Error.new_literal(Gst.library_error_quark(), text, Gst.LibraryError.FAILED)
            self.post_message(Gst.Message.new_error(self, fault, text))
            return False
        return True


class Run:
    """An element from its start to its stop. The properties are read at the start."""

    def __init__(self, element: Element) -> None:
        settings = Settings(
            threshold=element.threshold or None,
            min_duration=None if element.min_duration < 0 else element.min_duration,
            max_gap=element.max_gap,
            min_text_height=element.min_text_height,
            every_frame=bool(element.every_frame or element.redact),
            roi=[parse_area(area) for area in element.roi.split(";") if area.strip()],
            exclude=[parse_area(area) for area in element.exclude.split(";") if area.strip()],
            ignore_persistent=element.ignore_persistent,
            kind=element.kind,
            ignore_kind=element.ignore_kind,
        )
        scorer = open_scorer(element.model or None, element.device)
        self._announcer = announcer_for(
            element.name, scorer, settings, open_reader(element.lang) if element.ocr else None
        )
        self._element, self._overlay = element, bool(element.overlay)
        self._hold, self._style = bool(element.hold or element.overlay or element.redact), element.redact or ""
        if self._style:
            check_style(self._style)
        self._recent = Recent()
        self._read: deque[tuple[Frame, Reading]] = deque()  # held for `redact`
        self._log = EventLog(Path(element.location)) if element.location else None
        self._segment = Gst.Segment.new()
        self._caps: Any = None
        self._orientation: str | None = None
        self._format: Format | None = None
        self._latest: Reading | None = None
        self._clock, self._index = Clock(0, 0.04), 0
        self._continuity, self.is_live = Continuity(self._clock), False
        self._held: deque[Frame] = deque()
        self._room = ExitStack()
        self.flow = Gst.FlowReturn.OK

    @property
    def delay_s(self) -> float:
        frame_s = 1 / self._format.frame_rate if self._format else 0.1
        finding_s = HELD_STRIDES * self._announcer.detector.settings.stride_s + HELD_FRAMES * frame_s
        return self._hold * finding_s + bool(self._style) * (VERIFY_AFTER_S + FADE_S)

    def see_event(self, event: Any) -> None:
        if event.type == Gst.EventType.FLUSH_STOP:
            self._drop_held()
            self._break("seek")
        elif event.type == Gst.EventType.CAPS:
            if not (self._caps and event.parse_caps().is_equal(self._caps)):
                self._break("new caps")
                self._caps, self._format = event.parse_caps().copy(), None
        elif event.type == Gst.EventType.SEGMENT:
            self._break("new segment")
            self._segment, self._clock = event.parse_segment().copy(), Clock(0, 0.04)
            self._continuity = Continuity(self._clock)
        elif event.type in (Gst.EventType.EOS, Gst.EventType.SEGMENT_DONE):
            self._break(None)
        elif event.type == Gst.EventType.STREAM_START:
            self._orientation = self._format = None
        elif (orientation := orientation_in(event)) and orientation != self._orientation:
            self._break("rotation")
            self._orientation, self._format = orientation, None

    def see_buffer(self, buffer: Any) -> None:
        """Sets `flow`. A buffer that is passing through is not ours to change, so a copy goes on in its place."""
        self.flow = Gst.FlowReturn.OK
        if self._segment.rate < 0:  # rewinding: times would run backwards
            self.flow = Gst.FlowReturn.CUSTOM_SUCCESS if self._style else self.flow  # never shown unexamined
            return
        if not self._format:
            self._format = Format(self._caps, self._orientation)
            self._room.close()
            if self._hold:
                make_room(self._element, self.delay_s, self._room)
        frame, self._index = frame_of(buffer, self._format, self._segment, self._clock, self._index), self._index + 1
        if self.is_live and (broken := self._continuity.break_before(frame)):
            self._break(broken.reason)
        if self._hold:
            self._held.append(frame)
            self.flow = Gst.FlowReturn.CUSTOM_SUCCESS  # BaseTransform's "dropped"
        self._report(self._announcer.push(frame, time.time()))
        if not self._hold and self._latest and self._announcer.has_text and self._latest.is_text.any():
            self.flow = Gst.FlowReturn.CUSTOM_SUCCESS
            self._pass_on(frame, self._latest)

    def close(self) -> None:
        self._drop_held()
        self._room.close()
        self._break("stopped")
        if self._log:
            self._log.close()

    def _drop_held(self) -> None:
        self._held.clear()
        self._read.clear()

    def _break(self, interruption: str | None) -> None:
        self._report(self._announcer.flush(interruption))
        if interruption in (None, "stopped"):
            self._report(self._announcer.finish())
        self._release(math.inf)
        self._latest, self._recent = None, Recent()

    def _report(self, notices: list[Notice]) -> None:
        for notice in notices:
            if self._log:
                self._log.write(notice)
            if self._element.post_messages:
                self._element.post_message(Gst.Message.new_element(self._element, message_of(notice, self._segment)))
        for reading in self._announcer.readings:
            self._latest = chosen(reading, self._announcer.detector.settings)
            if self._style:  # a line may turn out to be of any kind
                regions = [*self._latest.regions, *(region for region in reading.regions if not region.kind)]
                self._recent.add(regions, reading.span.start_s, reading.span.end_s)
            while self._held and self._held[0].index <= reading.span.last_frame:
                self._read.append((self._held.popleft(), self._latest))
            self._release(reading.span.start_s - FADE_S if self._style else math.inf)

    def _release(self, until_s: float) -> None:
        while self._read and self._read[0][0].time_s <= until_s:
            self._pass_on(*self._read.popleft())

    def _pass_on(self, frame: Frame, reading: Reading) -> None:
        picture = frame.picture
        assert isinstance(picture, BufferPicture)
        buffer = kept(picture.buffer)
        if areas := self._recent.areas(frame.time_s, picture.size):
            redact(buffer, picture.format, areas, self._style)
        if reading.is_text.any():
            if self._overlay:
                draw_overlay(buffer, picture.format, reading)
            attach_regions(buffer, picture.format, reading.regions)
        if (flow := self._element.srcpad.push(buffer)) != Gst.FlowReturn.OK:
            self.flow = flow
