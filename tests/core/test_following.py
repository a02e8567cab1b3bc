"""The rules by which one line is followed, dated and verified."""

import gc
import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.stage import HEIGHT, WIDTH, Oracle, Text, events_of, ground, played, spans, staged
from vidtext import Detector, Frame, Sighting
from vidtext.core.records.events import Glimpse, Reading
from vidtext.core.tracking.parameters import MOST_CROPS

WHITE = np.full((HEIGHT, WIDTH, 3), 255, np.uint8)
LOGO = Text("HILL TV", 430, 22, 18)


def tracks(scene, count, **options):
    return played(scene, count, **options)[0]


def in_turn(words, frames, **style):
    return lambda n: staged(Text(words[n // frames], **style))


@settings(max_examples=10)
@given(st.integers(0, 9), st.lists(st.tuples(st.integers(5, 14), st.integers(0, 6)), min_size=3, max_size=3))
def test_cues_get_exact_edges_over_a_moving_picture(first, lengths_and_gaps):
    cues = []
    for word, (length, gap) in zip(["north", "quickly", "away"], lengths_and_gaps, strict=True):
        cues.append((first, first + length - 1, Text(f"We went {word} at dawn")))
        first += length + gap
    found = tracks(lambda n: staged(*(t for a, b, t in cues if a <= n <= b), on=ground(3 * n)), first + 3)
    assert spans(found) == [cue[:2] for cue in cues]


def test_captions_that_differ_in_one_number_stay_apart_and_none_is_persistent():
    found = tracks(in_turn([f"The price today is {price} euros" for price in (19, 45, 70)], 101), 303)
    assert spans(found) == [(0, 100), (101, 201), (202, 302)] and not any(track.persistent for track in found)


def test_a_short_word_does_not_grow_into_the_next():
    words = ["SO", "A", "CAT", "IT", "BIT", "ME"]
    assert spans(tracks(in_turn(words, 8, y=170, size=30), 48)) == [(8 * n, 8 * n + 7) for n in range(6)]


def test_a_typed_line_is_one_track_with_its_final_box():
    words = "The well has run dry again"
    [track] = tracks(lambda n: staged(Text(words[: 2 + n // 2], x=90, anchor="left") if n > 2 else None), 70)
    assert spans([track]) == [(3, 69)] and track.box.width > 0.45 and track.best_time > 1.5


def test_words_added_after_a_pause_make_a_new_text_of_the_whole_line():
    first, second = tracks(lambda n: staged(Text("Wait for me" + " over there" * (n > 27), x=150, anchor="left")), 50)
    assert spans([first, second]) == [(0, 27), (28, 49)] and second.box.x0 == pytest.approx(first.box.x0, abs=0.01)


@pytest.mark.parametrize("later", [ground(), WHITE])
def test_a_line_takes_in_the_words_that_the_detector_notices_late(later):
    def scene(n):
        rest = Text("over there", 262, anchor="left", score=float(n > 25))
        return staged(Text("Wait for me", 150, anchor="left"), rest, on=later if n > 20 else None)

    [seen] = (event for event in events_of([scene(n) for n in range(100)]) if isinstance(event, Sighting))
    assert seen.box.x1 > 340 / WIDTH and len(seen.lines) == 1


def test_a_sign_that_drifts_out_of_sight_is_dated_between_two_looks():
    assert spans(tracks(lambda n: staged(Text("BAKERY", y=100, overlay=0.01) if n < 31 else None), 50)) == [(0, 32)]


def test_a_detection_that_spills_onto_the_picture_changes_nothing():
    def scene(n):
        spill = Text("over there", 262, anchor="left", opacity=0, score=float(n > 25))
        return staged(Text("Wait for me", 150, anchor="left"), spill, on=ground(3 * n))

    [track] = tracks(scene, 100)
    assert spans([track]) == [(0, 99)] and track.box.x1 < 275 / WIDTH


def test_what_a_wipe_leaves_of_a_line_is_no_track():
    def scene(n):
        return staged(
            Text("The ferry is late again today"[: 29 if n < 54 else 9], 100, anchor="left") if n < 57 else None
        )

    assert spans(tracks(scene, 70)) == [(0, 53)]


def test_a_new_colour_or_shot_changes_no_word():
    def scene(n):
        return staged(Text(fill=(255, 255, 255) if n < 22 else (255, 220, 40)), on=ground(shot=n // 9))

    assert spans(tracks(scene, 45)) == [(0, 44)]


def test_the_same_words_after_a_gap_are_a_new_track_only_if_it_is_long_enough():
    def with_gap(frames):
        return spans(tracks(lambda n: staged(None if 18 <= n < 18 + frames else Text()), 40))

    assert (with_gap(3), with_gap(6)) == ([(0, 39)], [(0, 17), (24, 39)])


def test_a_fade_is_dated_from_before_it_was_detected_to_after():
    def scene(n):
        opacity = float(np.interp(n, [10, 35, 60, 85], [0, 1, 1, 0]))
        return staged(Text(opacity=opacity, score=float(opacity > 0.8)))

    [track] = tracks(scene, 100)
    assert 10 <= track.first_frame <= 20 and 75 <= track.last_frame <= 85


def test_letters_are_not_followed_for_ever_without_the_detector():
    [track] = tracks(lambda n: staged(Text(score=float(n < 12))), 200)
    assert 3 < track.end < 4.2


@pytest.mark.parametrize(("frames_away", "count"), [(75, 1), (200, 2)])
def test_a_logo_that_washes_out_is_hidden_for_a_while(frames_away, count):
    found = tracks(lambda n: staged(on=WHITE) if 50 <= n < 50 + frames_away else staged(LOGO), 90 + frames_away)
    assert len(found) == count and found[0].kind == "logo"


def test_a_logo_that_is_back_is_dated_to_the_frame():
    events = events_of([staged(None if 52 <= n < 103 else LOGO) for n in range(130)])
    empty = spans(event.span for event in events if isinstance(event, Reading) and not event.regions)
    assert (empty[0][0], empty[-1][1]) == (52, 102)


def test_a_zooming_title_is_one_track():
    def scene(n):
        picture = staged(Text("A TALE OF THE HILLS", y=HEIGHT / 2, size=26))
        zoom = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0, 1 + n / 900)
        return type(picture)(cv2.warpAffine(picture.pixels, zoom, (WIDTH, HEIGHT)), picture.found)

    assert spans(tracks(scene, 75)) == [(0, 74)]


def test_a_sign_is_one_track_through_a_pan_and_ends_at_the_cut():
    def scene(n):
        shot, pan = n // 43, 2 * n + 6 * np.sin(n / 4)
        return staged(Text(["BAKERY", "Garage 21"][shot], 380 - pan, 100, overlay=0.2), on=ground(pan + 10, shot))

    first, second = tracks(scene, 70)
    assert spans([first, second]) == [(0, 42), (43, 69)] and (first.kind, first.moving) == ("scene", True)
    assert first.box_at(1.0).x0 + first.box_at(1.0).x1 == pytest.approx(2 * 330 / WIDTH, abs=0.03)
    assert first.box_at(1.0).width < 0.6 * first.box.width


def test_a_title_that_slides_in_has_the_box_in_which_it_rests():
    [track] = tracks(lambda n: staged(Text("Market report", 240 - 6 * max(0, 12 - n), 200)), 75)
    assert not track.moving and track.box.x0 + track.box.x1 == pytest.approx(1, abs=0.02)
    assert track.box_at(0).x0 < track.box.x0 - 0.1


def test_text_does_not_take_its_start_from_the_clutter_in_its_place():
    def scene(n):
        return staged(Text() if n >= 33 else Text("//////////", opacity=0.3, score=0.35))

    assert spans(tracks(scene, 60)) == [(33, 59)]


def test_clutter_that_flickers_is_verified_once():
    scorer = Oracle(writing=0.001)
    assert played(lambda n: staged(Text(score=0.9 * (n % 25 < 10))), 100, scorer) == ([], [])
    assert sum(scorer.verified) == 1


def test_clutter_that_has_gone_leaves_room_for_text():
    def scene(n):
        places = [(20 + 55 * k, 12 + 18 * (n // 5 % 11)) for k in range(9)]
        return staged(Text() if n >= 53 else None, *(Text("///", x, y, 16, score=0.32) for x, y in places))

    assert spans(tracks(scene, 75)) == [(53, 74)]


def test_a_title_that_looks_like_a_sign_does_not_take_its_start_from_a_busy_ground():
    busy = np.random.default_rng(0).integers(0, 255, (34, 60, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    title = Text("OPEN DAILY", y=120, size=30, opacity=0.8, overlay=0.1)
    [track] = tracks(lambda n: staged(title if n >= 53 else None, on=busy), 90)
    assert abs(track.first_frame - 53) <= 2


def test_a_moving_sign_is_dated_back_to_before_it_was_detected():
    def scene(n):
        sign = Text("Bakery", 400 - n, 120, score=n >= 45, overlay=0.01) if n >= 20 else None
        return staged(sign, on=ground(n))

    assert spans(tracks(scene, 80)) == [(20, 79)]


@pytest.mark.parametrize(("writing", "count"), [(0.99, 1), (0.5, 1), (0.001, 0)])
def test_the_verifier_decides_and_is_asked_only_while_a_line_is_new(writing, count):
    scorer = Oracle(writing=writing)
    found, segments = played(lambda n: staged(Text(score=0.9)), 100, scorer)
    assert len(found) == len(segments) == count and 1 <= sum(scorer.verified) <= MOST_CROPS


@pytest.mark.parametrize(("frames", "overlay", "count"), [(8, 0.3, 0), (30, 0.3, 1), (8, 0.99, 1)])
def test_doubtful_scene_text_must_last(frames, overlay, count):
    line = Text(score=0.7, overlay=overlay)
    assert len(tracks(lambda n: staged(line if 7 <= n < 7 + frames else None), 50)) == count


def test_glimpses_show_where_a_track_is():
    events = events_of([staged(Text(x=200 + 2 * n)) for n in range(40)], glimpses=True)
    [seen], glimpses = ([event for event in events if isinstance(event, kind)] for kind in (Sighting, Glimpse))
    assert {glimpse.track for glimpse in glimpses} == {seen.number} and glimpses[0].frame.index == 0
    assert all(g.travel[0] * WIDTH == pytest.approx(2 * g.frame.index, abs=2) for g in glimpses)


def test_a_clock_is_compared_with_its_latest_reading():
    events = events_of([staged(Text(f"12:41:1{3 + n // 25}", 60, 22, 18)) for n in range(60)], glimpses=True)
    assert sorted({event.changed_s for event in events if isinstance(event, Glimpse)}) == pytest.approx([0, 1, 2])


def test_a_crawl_that_never_ends_takes_no_more_memory_as_it_goes():
    def picture(n):
        return staged(
            LOGO, *(Text(f"Item {k % 7} of the news", 150 + 260 * k - 30 * n) for k in range(n // 9 - 1, n // 8 + 4))
        )

    def held_bytes(frames):
        for n in frames:
            detector.push(Frame(n, n / 5, 0.2, picture(n)))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    detector = Detector(Oracle())
    tracemalloc.start()
    try:
        early, late = held_bytes(range(170)), held_bytes(range(170, 340))
    finally:
        tracemalloc.stop()
    assert late < 1.5 * early and [seen.kind for seen in detector.on_screen] == ["logo", "crawl"]


strays = st.tuples(
    *(st.integers(*bounds) for bounds in [(0, 20), (1, 30), (-20, 500), (-9, 280), (-30, 30), (-30, 30)])
)


@settings(max_examples=25)
@given(st.lists(strays, min_size=1, max_size=4), st.sampled_from([0.02, 0.99]), st.booleans())
def test_text_that_goes_anywhere_gives_orderly_tracks(lines, overlay, every_frame):
    def scene(n):
        shown = [(x + dx * (n - a), y + dy * (n - a)) for a, count, x, y, dx, dy in lines if a <= n < a + count]
        return staged(*(Text(f"Line {k}", x, y, overlay=overlay) for k, (x, y) in enumerate(shown)), on=ground(2 * n))

    found, segments = played(scene, 30, every_frame=every_frame)
    for track in found:
        times, *edges = zip(*track.path, strict=True)
        assert (times[0], times[-1]) == (track.start, track.end) and list(times) == sorted(times)
        assert all(0 <= edge <= 1 for edge in [*track.box, *np.ravel(edges)]) and track.box.area > 0
        assert any(s.first_frame <= track.first_frame <= track.last_frame <= s.last_frame for s in segments)
        assert track.start <= track.best_time < track.end
