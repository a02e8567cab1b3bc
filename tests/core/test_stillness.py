"""A picture that only repeats the last is not scored again, and any text makes it a new one."""

import av
import cv2
import numpy as np
import pytest

import vidtext
from samples.make import Cue, draw_frame, write_clip
from tests.clips import frames_of
from vidtext.core.timing import sampler
from vidtext.core.timing.stillness import is_repeat
from vidtext.sources.pictures import DecodedPicture, Display

HEIGHT, WIDTH = 1080, 1920


def slide(time_s=0.0, change=lambda planes: None):
    packed = np.full((HEIGHT * 3 // 2, WIDTH), 128, np.uint8)
    change([packed[:HEIGHT], *packed[HEIGHT:].reshape(2, HEIGHT // 2, WIDTH // 2)])
    picture = av.VideoFrame.from_ndarray(packed, "yuv420p")
    return vidtext.Frame(0, time_s, 0.04, DecodedPicture(picture, Display(picture, 1)))


def test_an_encoders_noise_is_no_change_until_it_is_time_to_look_afresh():
    def noise(planes):
        planes[0] += np.random.default_rng(0).integers(0, 4, planes[0].shape, np.uint8)

    assert is_repeat(slide(1.8, noise), slide()) and not is_repeat(slide(2, noise), slide())


@pytest.mark.parametrize("plane", range(3))
@pytest.mark.parametrize("x", range(300, 308))
def test_one_small_faint_digit_is_a_change_in_any_plane(plane, x):
    def digit(planes):
        cv2.putText(planes[plane], "1", (x, x), cv2.FONT_HERSHEY_SIMPLEX, 0.4 if plane else 0.8, 128 + 25)

    assert not is_repeat(slide(0.2, digit), slide())


def test_slides_are_seldom_scored_and_keep_their_edges(tmp_path, scorer, monkeypatch):
    blank, titled = draw_frame(0, []), draw_frame(0, [Cue(0, 0, "Results so far")])
    path = write_clip(tmp_path / "slides.mp4", (titled if 33 <= n <= 71 else blank for n in range(100)))
    answers = []
    monkeypatch.setattr(sampler, "is_repeat", lambda *frames: answers.append(is_repeat(*frames)) or answers[-1])
    assert frames_of(vidtext.scan(path, scorer=scorer)) == [(33, 71)]
    assert answers.count(True) > len(answers) / 2
