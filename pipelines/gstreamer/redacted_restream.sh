#!/bin/sh
# A camera as HLS with its text hidden, until Ctrl-C: redacted_restream.sh rtsp://camera/live FOLDER [blur|fill|inpaint].
# Run `vidtext gst install` first. If it falls 5 s behind, the oldest frames are dropped, and never sent.
set -eu
mkdir -p "$2"
exec gst-launch-1.0 -q -e rtspsrc location="$1" protocols=tcp latency=200 ! application/x-rtp,media=video \
    ! decodebin ! videoconvert ! video/x-raw,format=I420 \
    ! queue leaky=downstream max-size-bytes=0 max-size-buffers=0 max-size-time=5000000000 \
    ! vidtext redact="${3:-blur}" ! queue ! openh264enc bitrate=3000000 ! h264parse \
    ! hlssink2 target-duration=2 location="$2/%05d.ts" playlist-location="$2/live.m3u8"
