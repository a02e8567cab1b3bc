"""Which lines are one track, and what kind it is."""

from types import SimpleNamespace

import numpy as np
import pytest

from tests.core.stage import HEIGHT, WIDTH, Text, events_of, ground, played, spans, staged
from vidtext import Sighting, TrackUpdate
from vidtext.core.records.boxes import Box
from vidtext.core.tracking.belonging import are_neighbours

LOGO = Text("HILL TV", 430, 22, 18)
UPPER, LOWER = Text("We set out early", y=218), Text("before the sun was up")
DOUBTFUL = Text("OPEN DAILY", y=100, overlay=0.75)
BLACK = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
ITEMS = ["Markets close higher", "Rain expected in the west", "Ferry service resumes"]


def tracks(*cues, count=75, on=lambda n: ground()):
    """Each cue is a first frame, a last frame, and a text or a function of the frame that gives some."""

    def scene(n):
        shown = [text(n) if callable(text) else [text] for first, last, text in cues if first <= n <= last]
        return staged(*(text for texts in shown for text in texts), on=on(n))

    return played(scene, count)[0]


def crawl(n, x=300, y=250):
    return [Text(words, x + 330 * k - 4 * n, y) for k, words in enumerate(ITEMS)]


def kinds(found):
    return [track.kind for track in found]


def test_two_rows_that_come_and_go_together_are_one_subtitle():
    found = tracks((7, 48, UPPER), (7, 48, LOWER))
    assert (spans(found), kinds(found)) == ([(7, 48)], ["subtitle"]) and not found[0].is_one_row


def test_rows_that_are_built_one_by_one_are_one_track_unless_one_comes_much_later():
    assert spans(tracks((7, 60, UPPER), (19, 60, LOWER))) == [(7, 60)]
    assert spans(tracks((7, 70, UPPER), (45, 70, LOWER))) == [(7, 70), (45, 70)]


def test_a_title_that_comes_up_under_a_sign_is_no_row_of_it():
    sign, title = Text("OPEN DAILY", y=218, overlay=0.2), LOWER._replace(overlay=0.45)
    assert spans(tracks((8, 74, sign), (22, 74, title))) == [(8, 74), (22, 74)]


def test_the_rows_of_a_list_that_comes_at_once_may_be_far_apart():
    rows = [Text(words, 100, 60 + 46 * k, anchor="left") for k, words in enumerate(ITEMS)]
    assert spans(tracks(*((7, 60, row) for row in rows))) == [(7, 60)]


def test_a_row_that_outlasts_another_is_a_track_of_its_own():
    assert sorted(spans(tracks((7, 33, UPPER), (7, 68, LOWER)))) == [(7, 33), (7, 68)]


@pytest.mark.parametrize("other", [UPPER._replace(y=150), Text("Camera 2", 365, 212), UPPER._replace(overlay=0.02)])
def test_lines_that_are_far_apart_or_askew_or_of_two_origins_are_two_tracks(other):
    assert len(tracks((0, 48, other), (0, 48, LOWER))) == 2


def test_a_scrap_that_is_noticed_late_stays_with_its_line():
    late = lambda n: [Text("O", 112, size=14, score=float(n > 62))]  # noqa: E731
    assert len(tracks((7, 70, LOWER), (7, 70, late))) == 1


def test_a_subtitle_over_a_sign_is_a_track_of_its_own():
    found = tracks((0, 74, Text("HARBOUR STORES", y=226, overlay=0.3)), (21, 48, LOWER._replace(y=239)))
    assert spans(found) == [(0, 74), (21, 48)]


def test_a_crawl_is_one_track_across_its_gaps_and_swallows_no_headline():
    found = tracks((0, 149, crawl), (22, 99, Text("STORM CLOSES THE PORT", 150, 224)), count=150)
    assert (spans(found), kinds(found)[0]) == ([(0, 149), (22, 99)], "crawl") and found[0].moving


def test_a_crawl_is_parted_from_the_label_that_it_runs_into():
    def scene(n):
        picture = staged(*crawl(n, x=150), on=BLACK)
        picture.pixels[:, :80] = 0
        label = staged(Text("NEWS 24", 42, 250), on=picture.pixels)
        return type(picture)(label.pixels, (*picture.found, *label.found))

    label, moving = sorted(played(scene, 60)[0], key=lambda track: track.moving)
    assert moving.kind == "crawl" and spans([label]) == [(0, 59)] and label.box.x1 < 0.22


def test_what_stops_in_a_crawl_leaves_it():
    stopping = lambda n: [Text("NEWS 24", max(50, 170 - 4 * n), 250)]  # noqa: E731
    found = tracks((0, 124, stopping), (0, 124, lambda n: crawl(n, x=620)), count=125)
    assert [track.moving for track in found] == [True, False] and found[0].kind == "crawl"


def test_two_crawls_are_two_tracks():
    found = tracks((0, 99, crawl), (30, 99, lambda n: crawl(n - 30, y=30)), count=100)
    assert kinds(found) == ["crawl", "crawl"]


def test_an_item_of_a_crawl_that_had_no_time_to_move_belongs_to_it():
    assert kinds(tracks((0, 74, lambda n: crawl(n, x=240)[:1]), (53, 57, Text("Fog", 440, 250)))) == ["crawl"]


def test_the_rows_of_a_sign_are_one_track_whenever_they_are_noticed():
    upper = Text("HARBOUR STORES", y=100, overlay=0.01, opacity=0.7)
    lower = lambda n: [upper._replace(words="Open every day", y=124, score=float(n > 80))]  # noqa: E731
    assert kinds(tracks((0, 109, upper), (0, 109, lower), count=110)) == ["scene"]


def test_a_roll_is_one_track():
    jobs = ["Camera", "Sound recording", "Editing", "Catering and travel", "Music"]
    roll = lambda n: [Text(job, y=180 + 60 * k - 2 * n) for k, job in enumerate(jobs)]  # noqa: E731
    found = tracks((0, 124, roll), count=125, on=lambda n: BLACK)
    assert (spans(found), kinds(found)) == ([(0, 124)], ["roll"])


def test_a_page_that_is_scrolled_by_fits_is_one_track():
    def page(n):
        scrolled = np.interp(n, [0, 20, 30, 40, 45, 70], [0, 30, 30, 100, 100, 130])
        return [Text(f"{ITEMS[k % 3]} {k}", 60, 20 + 26 * k - scrolled, anchor="left") for k in range(15)]

    assert len(tracks((0, 69, page), count=70, on=lambda n: BLACK)) == 1


def test_a_logo_and_a_clock_are_known_in_three_seconds():
    found = tracks((0, 74, LOGO), (0, 74, lambda n: [Text(f"12:41:{(14 + n) // 25 + 13}", 60, 22, 18)]))
    assert sorted((track.kind, track.persistent) for track in found) == [("clock", True), ("logo", True)]
    assert spans(found) == [(0, 74)] * 2


@pytest.mark.parametrize("form", ["10:00:{:02}:{:02}", "Front  2015/01/28  09:04:1{}"])
def test_a_timecode_in_the_place_of_a_subtitle_is_a_clock(form):
    assert kinds(tracks((0, 74, lambda n: [Text(form.format(*divmod(n, 25)))]))) == ["clock"]


def test_on_a_phones_picture_a_hopping_mark_is_a_logo_and_a_lasting_title_is_not():
    upright = np.ascontiguousarray(ground().swapaxes(0, 1))
    mark, title = Text("@hillwalker", 8, 230, 16, anchor="left"), Text("My day out", HEIGHT / 2, 70, 16)
    found = tracks(
        (0, 40, mark), (41, 149, mark._replace(x=180, y=350)), (0, 149, title), count=150, on=lambda n: upright
    )
    assert sorted((track.first_frame, track.persistent) for track in found) == [(0, False), (0, True), (41, True)]


def test_a_score_that_changes_seldom_is_one_track():
    assert spans(tracks((0, 199, lambda n: [Text(f"HIL {n // 100} - 0 SEA", 80, 22, 18)]), count=200)) == [(0, 199)]


def test_a_drifting_watermark_is_a_logo():
    [track] = tracks((0, 124, lambda n: [Text("@hillwalker", 150 + n / 2, 80 + n / 3, opacity=0.7)]), count=125)
    assert (track.kind, track.persistent, track.moving) == ("logo", True, True)


@pytest.mark.parametrize(
    ("text", "first", "kind"),
    [(Text("Why the hills matter to us", 200, 100, 28), 0, "caption"), (LOWER, 0, "caption"), (LOGO, 3, "logo")],
)
def test_of_what_stays_for_minutes_only_a_logo_is_persistent(text, first, kind):
    pictures = [staged()] * first + [staged(text)] * 130
    [seen] = (event for event in events_of(pictures, [1] * len(pictures)) if isinstance(event, Sighting))
    assert (seen.kind, seen.persistent) == (kind, kind == "logo")


def test_a_label_that_comes_or_goes_in_a_corner_is_a_caption():
    label = LOGO._replace(words="STEP 3")
    assert kinds(tracks((11, 74, label))) == kinds(tracks((0, 50, label))) == ["caption"]


def test_a_label_that_is_taken_for_a_logo_still_ends_when_its_words_change():
    label = lambda n: [Text("Part one: " + ("Hills" if n < 42 else "Boats"), 70, 22, 18, anchor="left")]  # noqa: E731
    assert spans(tracks((0, 74, label))) == [(0, 41), (42, 74)]


@pytest.mark.parametrize("is_carried", [True, False])
def test_the_camera_settles_the_origin_of_a_doubtful_line(is_carried):
    line = lambda n: [Text("OPEN DAILY", 330 - 2 * n * is_carried, 100, overlay=0.75, opacity=0.8)]  # noqa: E731
    [track] = tracks((0, 74, line), on=lambda n: ground(2 * n))
    assert (track.kind == "scene") == is_carried


@pytest.mark.parametrize("every_frame", [False, True])
@pytest.mark.parametrize(
    ("scene", "trait"),
    [
        (lambda n: staged(DOUBTFUL, on=ground(n)), "defies the camera"),
        (lambda n: staged(DOUBTFUL._replace(x=240 - n), on=ground(n)), "moves with the camera"),
        (lambda n: staged(DOUBTFUL, on=ground(shot=n // 12)), "outlived a cut"),
    ],
)
def test_what_the_picture_does_behind_a_line_is_noted(scene, trait, every_frame):
    events = events_of([scene(n) for n in range(40)], every_frame=every_frame)
    [seen] = (event for event in events if isinstance(event, Sighting))
    assert seen.traits[trait] == 1


def test_a_row_that_is_noticed_last_joins_those_on_both_sides_of_it():
    rows = [Text(ITEMS[k], 100, 60 + 34 * k, anchor="left", score=score) for k, score in enumerate([1, 0.9, 0.95])]
    assert spans(tracks(*((0, 40, row) for row in rows))) == [(0, 40)]


def test_a_line_inside_anothers_box_is_its_neighbour():
    outer, inner = (
        SimpleNamespace(box=box, across_px=20, is_column=False) for box in (Box(0, 0, 200, 80), Box(50, 30, 150, 50))
    )
    assert are_neighbours(inner, outer)


def test_a_sign_that_a_fixed_camera_always_sees_is_persistent():
    pictures = [staged(Text("NO PARKING", 150, 120, overlay=0.01, opacity=0.6))] * 12
    events = events_of(pictures, [1] * 12)
    updates = [(e.is_new, e.so_far.kind, e.so_far.persistent) for e in events if isinstance(e, TrackUpdate)]
    assert updates == [(True, "scene", False), (False, "scene", True)]
