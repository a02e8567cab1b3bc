"""What the tests know about their clips."""

import json
import subprocess
from pathlib import Path

from samples.make import Cue

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "samples" / "subtitles.mp4"
CUES = [Cue(8, 21, "Over the hills", x=0.25, y=0.1), Cue(79, 93, "and far away from here")]
FRAMES = [(8, 21), (79, 93)]
TIMES = [(0.32, 0.88), (3.16, 3.76)]


def frames_of(result):
    return [(segment.first_frame, segment.last_frame) for segment in result.segments]


def times_of(result):
    return [(round(segment.start, 3), round(segment.end, 3)) for segment in result.segments]


def spans_of(notices, kind="text_end"):
    return [(round(n.start, 3), round(n.time, 3)) for n in notices if n.event == kind]


def probe(path, stream, entries):
    command = ["ffprobe", "-v", "error", "-of", "json", "-select_streams", stream, "-show_entries", entries, path]
    return json.loads(subprocess.check_output(command))


def frame_times(path):
    return [float(frame["pts_time"]) for frame in probe(path, "v", "frame=pts_time")["frames"]]
