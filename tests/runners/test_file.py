import json
import subprocess
import sys
import threading

import jsonschema
import pytest

import vidtext
from samples.make import Cue, draw_frame, write_clip
from tests.clips import FRAMES, ROOT, SAMPLE, TIMES, frames_of, times_of

ANSWERS = json.loads((ROOT / "samples/answers.json").read_bytes())
SCHEMA = json.loads((ROOT / "vidtext/result.schema.json").read_bytes())


@pytest.mark.parametrize("name", ANSWERS)
def test_the_samples_match_their_answers_and_the_schema(scorer, name):
    result = json.loads(vidtext.scan(ROOT / "samples" / name, scorer=scorer).to_json())
    jsonschema.validate(result, SCHEMA)
    found, wanted = (
        [[s[key] for key in ("start", "end", "first_frame", "last_frame")] for s in segments]
        for segments in (result["tracks"], ANSWERS[name])
    )
    assert found == wanted
    assert result["run"]["scored_frames"] < result["source"]["frames"] / 3


def test_a_callers_own_frames_give_the_same_segments(clip):
    printed = subprocess.check_output([sys.executable, ROOT / "samples/own_frames.py", clip], text=True)
    assert printed.splitlines() == [f"text from {start} to {end} s" for start, end in TIMES]


@pytest.mark.parametrize(
    ("start", "end", "frames"),
    [(2, None, FRAMES[1:]), (0, 2, FRAMES[:1]), (0.4, 3.6, [(10, 21), (79, 89)]), (3.3, 3.31, [(82, 82)]), (1, 3, [])],
)
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_window_keeps_the_files_frame_numbers(ffmpeg, scorer, name, start, end, frames):
    result = vidtext.scan(ffmpeg(name, "-c copy"), start=start, end=end, scorer=scorer)
    assert (result.status, frames_of(result), result.source.duration) == ("complete", frames, 4)


def test_a_start_past_the_end_is_an_error_and_not_an_empty_result(clip, scorer):
    with pytest.raises(vidtext.UsageError, match="ends at 4"):
        vidtext.scan(clip, start=60, scorer=scorer)


def test_every_frame_keeps_a_flash(tmp_path, scorer):
    flash = write_clip(tmp_path / "flash.mp4", (draw_frame(n, [Cue(12, 12, "Buy now")]) for n in range(25)))
    assert frames_of(vidtext.scan(flash, scorer=scorer)) == []
    assert frames_of(vidtext.scan(flash, vidtext.Settings(every_frame=True), scorer=scorer)) == [(12, 12)]


def test_a_minimum_text_height_keeps_only_the_title(scorer):
    assert frames_of(vidtext.scan(SAMPLE, vidtext.Settings(min_text_height=0.1), scorer=scorer)) == [(13, 49)]


def test_stopping_keeps_what_was_found_and_ends_the_decoder(clip, scorer):
    stop = threading.Event()
    result = vidtext.scan(clip, scorer=scorer, stop=stop, progress=lambda done_s, _: done_s > 1.99 and stop.set())
    assert (result.status, result.unread, times_of(result)) == ("incomplete", [(2, 4)], TIMES[:1])
    assert "vidtext-read" not in [thread.name for thread in threading.enumerate()]
