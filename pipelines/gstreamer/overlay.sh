#!/bin/sh
# A video with its text marked: overlay.sh movie.mp4 overlay.webm. Run `vidtext gst install` first.
set -eu
exec gst-launch-1.0 -q filesrc location="$1" ! decodebin ! videoconvert ! queue ! vidtext overlay=true \
    ! videoconvert ! vp8enc deadline=1 target-bitrate=4000000 ! webmmux ! filesink location="$2"
