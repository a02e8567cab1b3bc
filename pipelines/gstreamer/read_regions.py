"""An application that reads each frame's lines of text off its buffer: `python read_regions.py movie.mp4`."""

import sys
from itertools import count

import vidtext

vidtext.register_element()  # which also finds the system's gi package from inside a venv

from gi.repository import Gst, GstVideo  # noqa: E402


def print_regions(sink):
    sample = sink.emit("pull-sample")
    buffer = sample.get_buffer()
    time_s = sample.get_segment().to_stream_time(Gst.Format.TIME, buffer.pts) / Gst.SECOND
    for number in count():
        if not (region := GstVideo.buffer_get_video_region_of_interest_meta_id(buffer, number)):
            break
        about = region.get_param("vidtext")
        track, kind, score = (about.get_value(name) for name in ("track", "kind", "score"))
        print(f"{time_s:.2f} {track} {kind} {score:.2f} {region.w}x{region.h}+{region.x}+{region.y}")
    return Gst.FlowReturn.OK


pipeline = Gst.parse_launch(
    "filesrc name=file ! decodebin ! videoconvert ! queue ! vidtext hold=true post-messages=false"
    " ! appsink name=sink sync=false emit-signals=true"
)
pipeline.get_by_name("file").props.location = sys.argv[1]
pipeline.get_by_name("sink").connect("new-sample", print_regions)
pipeline.set_state(Gst.State.PLAYING)
message = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, Gst.MessageType.EOS | Gst.MessageType.ERROR)
pipeline.set_state(Gst.State.NULL)
if message.type == Gst.MessageType.ERROR:
    sys.exit(message.parse_error()[0].message)
