#!/bin/sh
# A camera's events, until Ctrl-C: rtsp_events.sh rtsp://camera/live events.jsonl. Run `vidtext gst install` first.
# The queue drops the oldest frames if the element falls behind.
set -eu
exec gst-launch-1.0 -q -e rtspsrc location="$1" protocols=tcp latency=200 ! decodebin ! videoconvert \
    ! queue leaky=downstream max-size-bytes=0 ! vidtext location="$2" ! fakesink
