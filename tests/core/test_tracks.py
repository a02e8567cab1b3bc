"""The whole engine with the shipped model, on drawn frames."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageDraw, ImageFont

from samples.make import Cue, draw_frame, landscape
from vidtext import Detector, Frame, Settings, build_tracks
from vidtext.core.coverage import largest_rectangle


@given(arrays(bool, (5, 6)))
def test_the_largest_rectangle_is_that_of_a_full_search(free):
    spans = [[(a, b) for a in range(n) for b in range(a + 1, n + 1)] for n in free.shape]
    best = max((free[a:b, c:d].size for (a, b), (c, d) in product(*spans) if free[a:b, c:d].all()), default=0)
    found = largest_rectangle(free)
    assert (found.area if found else 0) == pytest.approx(best / free.size, abs=1e-3)
    assert not found or free[found.scaled(6, 5).rounded(0).slices].all()


def follow(scorer, pictures, frame_s=0.04, **options):
    detector, events = Detector(scorer, Settings(**options)), []
    for index, picture in enumerate(pictures):
        events += detector.push(Frame.from_rgb(np.asarray(picture), index, index * frame_s, frame_s))
    return build_tracks(events + detector.flush(), (index + 1) * frame_s, detector.settings)


def tracks_of(scorer, cues, frames, **options):
    return follow(scorer, (draw_frame(number, cues) for number in range(frames)), **options)[0]


def spans(tracks):
    return [(track.first_frame, track.last_frame) for track in tracks]


@settings(max_examples=8)
@given(st.integers(0, 9), st.lists(st.tuples(st.integers(5, 14), st.integers(0, 6)), min_size=3, max_size=3))
def test_lines_one_word_apart_get_exact_edges(scorer, first, lengths_and_gaps):
    cues = []
    for word, (length, gap) in zip(["north", "south", "never"], lengths_and_gaps, strict=True):
        cues.append(Cue(first, first + length - 1, f"We went {word} before the sun was up"))
        first += length + gap
    assert spans(tracks_of(scorer, cues, first + 3)) == [cue[:2] for cue in cues]


def test_a_word_added_to_a_line_starts_a_track(scorer):
    def picture(number):
        frame = landscape(number, 640, 360)
        ImageDraw.Draw(frame).text(
            (60, 310), "Wait for me" + " here" * (number > 16), "white", ImageFont.load_default(24)
        )
        return frame

    assert spans(follow(scorer, map(picture, range(40)))[0]) == [(0, 16), (17, 39)]


def test_shot_changes_and_noise_do_not_end_a_track(scorer):
    rng = np.random.default_rng(0)

    def picture(number):
        shot = landscape(number * 9, 640, 360).rotate(180 * (number // 11 % 2))
        ImageDraw.Draw(shot).text(
            (150, 300), "One line, four shots", "white", ImageFont.load_default(26), stroke_width=2, stroke_fill="black"
        )
        return Image.fromarray(np.clip(shot + rng.normal(0, 6, (360, 640, 1)), 0, 255).astype(np.uint8))

    assert spans(follow(scorer, map(picture, range(44)))[0]) == [(0, 43)]


def test_each_slide_at_one_frame_a_second_is_a_track(scorer):
    slides = ["Why the hills", "Getting there", "What it costs"]
    pictures = [draw_frame(0, [Cue(0, 0, text)]) for text in slides]
    assert spans(follow(scorer, pictures, frame_s=1)[0]) == [(0, 0), (1, 1), (2, 2)]


def test_a_new_shape_of_picture_ends_a_track(scorer):
    pictures = (
        draw_frame(n, [Cue(0, 40, "Over the hills")], *((640, 360) if n < 13 else (360, 640))) for n in range(30)
    )
    assert spans(follow(scorer, pictures)[0]) == [(0, 12), (13, 29)]


def test_a_dissolve_ends_a_track(scorer):
    titles = [
        draw_frame(0, [Cue(0, 0, text, y=0.8)]) for text in ("Directed by nobody much", "Music played by the wind")
    ]
    tracks, _ = follow(scorer, (Image.blend(*titles, np.clip((n - 25) / 15, 0, 1)) for n in range(70)))
    assert len(tracks) == 2 and 25 <= tracks[1].first_frame <= 45


def test_a_clock_is_one_persistent_track_and_can_be_ignored(scorer):
    ticks = [
        Cue(25 * n, 25 * n + 24, f"12:{(55 + n) // 60 + 19}:{(55 + n) % 60:02}", 0.15, 0.1, 0.06) for n in range(11)
    ]
    pictures = (draw_frame(number, [*ticks, Cue(61, 99, "A passing line")]) for number in range(275))
    tracks, segments = follow(scorer, pictures, ignore_persistent=True)
    assert [(track.persistent, *span) for track, span in zip(tracks, spans(tracks), strict=True)] == [
        (True, 0, 274),
        (False, 61, 99),
    ]
    assert spans(segments) == [(61, 99)]


def test_lines_that_replace_each_other_are_never_persistent(scorer):
    lines = ["0123 4567 8901 2345", "7788 1020 3456 9012", "5091 8273 6450 1928"] * 4
    tracks = tracks_of(scorer, [Cue(23 * n, 23 * n + 22, line) for n, line in enumerate(lines)], 23 * 12)
    assert [track.persistent for track in tracks] == [False] * 12


def test_a_running_timecode_is_one_track_and_leaves_other_edges_exact(scorer):
    digits = [Cue(n, n, f"10:00:{n // 25:02}:{n % 25:02}", y=0.1) for n in range(60)]
    cues = [Cue(7, 28, "The first of two lines"), Cue(29, 52, "And here is the other one")]
    assert spans(tracks_of(scorer, digits + cues, 60)) == [(0, 59), (7, 28), (29, 52)]


def test_a_crawl_is_one_moving_track(scorer):
    items = ["Markets close higher", "Rain expected in the west", "Ferry service resumes"]
    crawl = [Cue(n, n, text, x=0.6 + 0.6 * k - n / 120) for n in range(150) for k, text in enumerate(items)]
    [track] = tracks_of(scorer, crawl, 150)
    assert (track.moving, track.first_frame, track.last_frame) == (True, 0, 149) and track.box.width > 0.95


def test_a_credit_roll_is_one_moving_track(scorer):
    jobs = ["Camera", "Sound recording", "Editing", "Catering and travel", "Music", "With thanks to the hills"]
    roll = [Cue(n, n, job, y=0.7 + 0.16 * k - n / 130) for n in range(150) for k, job in enumerate(jobs)]
    [track] = tracks_of(scorer, roll, 150)
    assert track.moving and track.box.height > 0.9


@pytest.mark.parametrize(
    ("options", "first_frames"),
    [
        ({}, [2, 9]),
        ({"roi": [(0, 0.7, 1, 1)]}, [9]),
        ({"roi": [(0, 0.7, 1, 1), (0, 0, 0.5, 0.3)]}, [2, 9]),
        ({"exclude": [(0, 0.7, 1, 1)]}, [2]),
        ({"roi": [(0, 0, 1, 0.5)], "exclude": [(0, 0, 0.5, 0.2)]}, []),
    ],
)
def test_areas(scorer, options, first_frames):
    cues = [Cue(2, 20, "Top left", 0.2, 0.1), Cue(9, 24, "At the bottom")]
    tracks, segments = follow(scorer, (draw_frame(number, cues) for number in range(30)), **options)
    assert [track.first_frame for track in tracks] == first_frames
    assert [segment.first_frame for segment in segments] == first_frames[:1]
