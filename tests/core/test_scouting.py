"""The finder is spared where the scout and the lines' own pixels leave no doubt."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.stage import Oracle, Text, events_of, frames_of, ground, spans, staged
from vidtext import Detector, Reading, Settings, build_tracks

WORDS = "We set out early", "and came home late", "Nobody had waited up"


class Scouted(Oracle):
    """Its scout's hints rise with the finder's answer, by `sight`, and are at least `haze` everywhere."""

    def __init__(self, pictures, sight=1, haze=-10):
        super().__init__()
        self.model, self.searches = replace(self.model, has_scout=True), 0
        self._staged, self._sight, self._haze = {id(picture.pixels): picture for picture in pictures}, sight, haze

    def score(self, pictures):
        self.searches += len(pictures)
        return super().score([self._staged[id(picture.pixels)] for picture in pictures])

    def scout(self, pixels):
        text_map = self._scores(self._staged[id(pixels)]).text_map
        return (16 * self._sight * cv2.resize(text_map, None, fx=0.5, fy=0.5) - 10).clip(self._haze)


def tracks_of(pictures, scorer=None, **options):
    return build_tracks(events_of(pictures, scorer=scorer, **options), 0, Settings(**options))[0]


def showing(text, frames, count=100):
    plain, marked = staged(), staged(text)
    return [marked if number in frames else plain for number in range(count)]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(5, 40), st.sampled_from([0, 0, 6, 23])), min_size=1, max_size=3), st.booleans())
def test_a_scout_that_sees_changes_no_edge(cues, has_logo):
    logo = Text("NEWS 24", 50, 20) if has_logo else None
    pictures = [staged(logo)] * 8
    for words, (length, gap) in zip(WORDS, cues, strict=False):
        pictures += [staged(logo, Text(words))] * length + [staged(logo)] * gap
    assert spans(tracks_of(pictures, Scouted(pictures))) == spans(tracks_of(pictures))


@pytest.mark.parametrize("haze", [-10, 3])
@pytest.mark.parametrize("frames", [range(0), range(250)])
def test_where_nothing_comes_or_goes_it_searches_about_once_a_second(frames, haze):
    scorer = Scouted(pictures := showing(Text(), frames, 250), haze=haze)
    assert len(tracks_of(pictures, scorer)) == bool(frames)
    assert 10 <= scorer.searches <= 13


def test_a_sign_is_followed_between_searches_as_the_camera_pans():
    pictures = [staged(Text("Bakery", 400 - 2 * n, 120, overlay=0.01), on=ground(2 * n)) for n in range(150)]
    [track] = tracks_of(pictures, scorer := Scouted(pictures))
    assert (track.kind, track.first_frame, track.last_frame) == ("scene", 0, 149)
    assert scorer.searches <= 10


@pytest.mark.parametrize(("sight", "haze"), [(0.7, -10), (1, 2)])
def test_brief_text_is_found_from_a_faint_hint_or_through_false_ones(sight, haze):
    pictures = showing(Text(), range(32, 40))
    assert spans(tracks_of(pictures, Scouted(pictures, sight, haze))) == [(32, 39)]


@pytest.mark.parametrize("speed_px", [0, 2])
@pytest.mark.parametrize("first", [27, 33, 44])
def test_text_that_the_scout_misses_is_found_within_a_second_and_dated_back(first, speed_px):
    pictures = [staged(Text(x=300 - speed_px * n) if 90 > n >= first else None) for n in range(100)]
    [track] = tracks_of(pictures, Scouted(pictures, sight=0))
    assert first <= track.first_frame < first + 5 and abs(track.last_frame - 89) <= speed_px


def test_words_that_are_typed_stay_one_track():
    pictures = [staged(Text(WORDS[2][: 4 + n // 3], 60, anchor="left")) for n in range(90)]
    assert spans(tracks_of(pictures, Scouted(pictures, sight=0))) == [(0, 89)]


@pytest.mark.parametrize("options", [{"every_frame": True}, {"threshold": 0.4}])
def test_settings_that_ask_for_more_do_without_the_scout(options):
    pictures = showing(Text(), range(32, 40))
    assert spans(tracks_of(pictures, Scouted(pictures, sight=0), **options)) == [(32, 39)]


@pytest.mark.parametrize("spare_cores", [False, True])
def test_searching_ahead_changes_no_event(spare_cores):
    pictures = [staged(Text(WORDS[n // 10 % 3]) if 10 < n < 70 else None) for n in range(150)]
    alone, ahead = Scouted(pictures), Scouted(pictures)
    with ThreadPoolExecutor(2) as pool:
        detector = Detector(ahead, pool=pool, spare_cores=spare_cores)
        events = [event for frame in frames_of(pictures) for event in detector.push(frame)] + detector.flush()
    assert repr(events) == repr(events_of(pictures, scorer=alone))
    assert alone.searches < ahead.searches and (ahead.searches == detector.scored_frames) == spare_cores


def test_scores_are_carried_on_between_searches():
    pictures = showing(Text(score=0.2), range(100))
    readings = [event for event in events_of(pictures, scorer=Scouted(pictures)) if isinstance(event, Reading)]
    assert {round(float(reading.span.scores.max()), 2) for reading in readings} == {0.2}
