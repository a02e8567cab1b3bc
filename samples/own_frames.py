"""Feeds the detector frames from another decoder: `python samples/own_frames.py samples/subtitles.mp4`."""

import sys
from collections.abc import Iterator

import av

import vidtext


def events(path: str) -> Iterator[object]:
    detector = vidtext.Detector(vidtext.open_scorer())
    with av.open(path) as container:
        for index, frame in enumerate(container.decode(video=0)):
            pixels = frame.to_ndarray(format="rgb24")
            yield from detector.push(vidtext.Frame.from_rgb(pixels, index, time_s=frame.time, duration_s=0.04))
    yield from detector.flush()


for event in events(sys.argv[1]):
    if isinstance(event, vidtext.Segment):
        print(f"text from {event.start} to {event.end} s")
