"""Choosing kinds and areas, in a scan and on a stored result, and the paths that the summary uses."""

import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vidtext
from tests.clips import ROOT
from tests.core.stage import Text, ground, played, spans, staged
from vidtext import Settings, UsageError
from vidtext.core.coverage import summarise
from vidtext.core.records.paths import MOST_WAYPOINTS, TOLERANCE, box_at, thinned

CHANNEL = ROOT / "samples" / "channel.mp4"


@pytest.fixture(scope="module")
def channel(scorer):
    return vidtext.scan(CHANNEL, scorer=scorer)


@pytest.mark.parametrize("given", ["logo,clock", ["Clock", "logos"], " clock; logo ", ("logo clock",)])
def test_kinds_as_people_type_them(given):
    assert Settings(ignore_kind=given).ignore_kind == ("logo", "clock")


@pytest.mark.parametrize("options", [{"kind": "ticker"}, {"kind": "logo", "ignore_kind": "logo"}])
def test_kinds_that_could_never_match_are_refused(options):
    with pytest.raises(UsageError, match="kind"):
        Settings(**options)


@pytest.mark.parametrize(
    ("options", "segments"),
    [
        ({}, [(0, 74)]),
        ({"kind": "subtitle"}, [(12, 40)]),
        ({"ignore_kind": "logo"}, [(12, 40)]),
        ({"ignore_persistent": True}, [(12, 40)]),
        ({"kind": "crawl"}, []),
    ],
)
def test_kinds_choose_the_segments_and_leave_the_tracks(options, segments):
    found = played(lambda n: staged(Text("HILL TV", 430, 22), Text() if 12 <= n <= 40 else None), 75, **options)
    assert (len(found[0]), spans(found[1])) == (2, segments)


@pytest.mark.parametrize("options", [{"kind": ["subtitle"]}, {"ignore_persistent": True}, {"roi": [(0, 0.7, 1, 1)]}])
def test_narrowing_a_result_gives_the_segments_of_a_new_scan(channel, scorer, options):
    scanned, narrowed = vidtext.scan(CHANNEL, Settings(**options), scorer=scorer), vidtext.narrowed(channel, **options)
    assert spans(narrowed.segments) == spans(scanned.segments) != spans(channel.segments)
    assert narrowed.summary.text_free_intervals == scanned.summary.text_free_intervals


def test_export_takes_filters(channel, vidtext_cli, tmp_path):
    (stored := tmp_path / "all.json").write_text(channel.to_json())
    outputs = "--out", tmp_path / "some.json", "--out", tmp_path / "some.csv"
    assert (
        vidtext_cli("export", stored, "--kind", "subtitle,logo", "--exclude", "0.7,0,1,0.2", *outputs).returncode == 0
    )
    assert [track["kind"] for track in json.loads((tmp_path / "some.json").read_bytes())["tracks"]].count("logo") == 0
    assert (tmp_path / "some.csv").read_text("utf-8-sig").count('"subtitle"') == 3


def test_a_result_without_kinds_cannot_be_filtered_by_them():
    with pytest.raises(UsageError, match="scan the video again"):
        vidtext.narrowed(vidtext.read_result(ROOT / "tests/stored/result-0.1.0.json"), ignore_kind=["scene"])


@given(st.lists(st.floats(0, 0.5), min_size=1, max_size=40))
def test_a_thinned_path_stays_near_the_whole_one(places):
    path = [(n / 5, x, 0.1, x + 0.2, 0.2) for n, x in enumerate(places)]
    assert all(abs(box_at(thinned(path), time_s).x0 - x) <= TOLERANCE + 1e-9 for time_s, x, *_ in path)


def test_a_path_keeps_only_its_turns_and_a_bounded_number_of_those():
    assert len(thinned([(n, abs(n - 50) / 100, 0, 1, 1) for n in range(101)])) == 3
    assert len(thinned([(n, n % 2 / 2, 0, 1, 1) for n in range(999)])) == MOST_WAYPOINTS


def test_the_area_of_moving_text_is_that_of_its_box_and_not_of_its_path():
    found, segments = played(lambda n: staged(Text("BAKERY", 420 - 5 * n, 100, overlay=0.1), on=ground(5 * n)), 70)
    area = summarise([(0, 2.8)], segments, found, Settings(), []).area_with_text
    assert area == pytest.approx(found[0].box_at(1).area, rel=0.3) and area < found[0].box.area / 3


@given(st.lists(st.integers(5, 40), min_size=2, max_size=12))
def test_the_free_time_is_all_that_the_segments_leave(lengths):
    cues = list(pairwise((np.cumsum(lengths) / 25).tolist()))[::2]
    summary = summarise([(0, 100)], [vidtext.Segment(*cue, 0, 0, 1, ()) for cue in cues], [], Settings(), [])
    free_s = sum(end - start for start, end in summary.text_free_intervals)
    assert free_s / 100 + summary.time_with_text == pytest.approx(1, abs=1e-3)
