"""An application that registers the element and reads its messages: `python read_bus.py movie.mp4`."""

import sys

import vidtext

vidtext.register_element()  # which also finds the system's gi package from inside a venv

from gi.repository import Gst  # noqa: E402

pipeline = Gst.parse_launch("filesrc name=file ! decodebin ! videoconvert ! queue ! vidtext ! fakesink")
pipeline.get_by_name("file").props.location = sys.argv[1]
pipeline.set_state(Gst.State.PLAYING)
wanted = Gst.MessageType.ELEMENT | Gst.MessageType.EOS | Gst.MessageType.ERROR
while (message := pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, wanted)).type == Gst.MessageType.ELEMENT:
    if message.has_name("vidtext"):
        fields = message.get_structure()
        track = [fields["track"], fields["kind"]] if fields.has_field("track") else []
        print(fields["event"], fields["stream-time"] / Gst.SECOND, *track)
pipeline.set_state(Gst.State.NULL)
if message.type == Gst.MessageType.ERROR:
    sys.exit(message.parse_error()[0].message)
