"""Alerts, through a real monitor and engine, on pictures that carry their own scores."""

from functools import cache
from itertools import groupby
from threading import Event
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.stage import Oracle, Text, ground, staged
from vidtext import Expect, Forbid, Frame, Settings, Stream
from vidtext.core.records.notices import GROUPS
from vidtext.live.announcer import announcer_for
from vidtext.live.monitor import Monitor
from vidtext.sources.backlog import Pace
from vidtext.sources.breaks import Break, Unread

RATE, CORNER = 10, (0.75, 0, 1, 0.2)
LOGO, SUBTITLE = Text("HILL TV", 420, 24), Text()
showing = cache(staged)


def items_of(stretches):
    """Each is seconds and their content: a `Text`, a function of the time that gives one, None, `Break` or `Unread`."""
    number = 0
    for seconds, what in stretches:
        numbers, number = range(number, number + round(seconds * RATE)), number + round(seconds * RATE)
        if what is Break:
            yield Break("overload")
            continue
        for n in numbers:
            if what is Unread:
                yield Unread(n / RATE, (n + 1) / RATE)
            picture = showing(None) if what is Unread else what(n / RATE) if callable(what) else showing(what)
            yield Frame(n, n / RATE, 1 / RATE, picture)


def watched(rule, *stretches, **options):
    """The alert's events, and its status."""
    source, sent = SimpleNamespace(follow=lambda *_: items_of(stretches), is_live=False, pace=Pace()), []
    announcer = announcer_for("a", Oracle(), Settings(**options), None, [rule])
    monitor = Monitor(Stream("a", "a", alerts=[rule]), lambda: source, announcer, None, sent.append, Event())
    monitor.run()
    return [notice for notice in sent if notice.event in GROUPS["alerts"]], monitor.status.alerts[0]


def told(rule, *stretches, **options):
    return [(notice.event, round(notice.time, 1)) for notice in watched(rule, *stretches, **options)[0]]


def near(*events):
    """A line that was only hidden is found again on a look, not on a frame."""
    return [(event, pytest.approx(time_s, abs=0.21)) for event, time_s in events]


def test_a_logo_is_missing_from_when_it_went_until_it_came_back():
    rule = Expect("logo", CORNER, within=3)
    (missing, restored), status = watched(rule, (2.3, LOGO), (8, SUBTITLE), (1, LOGO), ignore_kind="logo,caption")
    assert (missing.time, missing.reason, missing.alert) == (2.3, "absent", "logo")
    assert (restored.start, restored.time, restored.id) == (2.3, 10.3, missing.id)
    assert (status.is_active, status.raised) == (False, 1)
    assert told(rule, (4, None), (1, LOGO), (2.6, None), (1, LOGO)) == [("missing", 0), ("restored", 4)]


@pytest.mark.parametrize("gap", [Break, Unread])
def test_a_gap_is_never_missing_text_nor_the_end_of_an_alert(gap):
    rule = Expect("logo", CORNER, within=2)
    assert told(rule, (2, LOGO), (20, gap), (2, LOGO)) == []
    assert told(rule, (2, LOGO), (20, gap), (3, None)) == [("missing", 22)]
    assert told(rule, (3, None), (5, gap), (3, None)) == [("missing", 0)]
    assert told(rule, *[(0.6, None), (1, gap)] * 5) == [("missing", 0)]  # frequent gaps hide nothing
    assert told(Forbid("any"), (2, LOGO), (20, gap), (2, LOGO), (2, None)) == near(("forbidden", 0), ("cleared", 24))


def test_a_kind_is_expected_or_forbidden():
    scene = (2, LOGO), (0.4, SUBTITLE), (3, LOGO), (2.4, SUBTITLE)
    assert told(Expect("a", kind="subtitle", within=2.5), *scene) == [("missing", 2.4), ("restored", 5.4)]
    assert told(Forbid("a", kind="subtitle"), *scene) == [("forbidden", 2), ("cleared", 2.4), ("forbidden", 5.4)]
    assert told(Forbid("a", CORNER, "subtitle"), *scene) == []


def clock(time_s):
    return staged(Text(f"10:41:{int(time_s):02}", 60, 24), on=ground(pan=20 * time_s))


def frozen(time_s):
    return staged(Text("10:41:03", 60, 24), on=ground(pan=20 * time_s))


def crawl(time_s):
    return showing(Text("Fog lifts on the north ridge by noon", 420 - 50 * time_s, 250))


@pytest.mark.parametrize("kind", [(), "clock"])
def test_a_clock_that_stops_over_a_moving_picture_is_frozen(kind):
    notices, _ = watched(Expect("a", kind=kind, within=3, changing=True), (4, clock), (12, frozen), (4, clock))
    assert [(n.event, n.reason) for n in notices] == [("missing", "frozen"), ("restored", None)]
    assert [n.time for n in notices] == pytest.approx([3, 16], abs=1)


def test_a_crawl_that_stops_is_frozen_even_across_a_gap():
    stopped, rule = lambda _: crawl(3), Expect("a", within=1.5, changing=True)
    scene = (3, crawl), (3, stopped), (2, Break), (3, stopped), (2, lambda time_s: crawl(time_s - 8))
    assert told(rule, *scene) == near(("missing", 3), ("restored", 11.2))


def test_one_change_does_not_end_a_freeze():
    assert told(Expect("a", within=1.5, changing=True), (3, LOGO), (3, SUBTITLE)) == [("missing", 0)]


def test_a_cool_down_holds_back_an_alert_and_sends_it_if_it_still_holds():
    flicker = [(1, LOGO), (2, None)] * 3
    notices, status = watched(Forbid("a", cooldown=12), *flicker, (5, LOGO), (2, None))
    assert [(n.event, n.suppressed) for n in notices] == [
        ("forbidden", None),
        ("cleared", None),
        ("forbidden", 2),
        ("cleared", None),
    ]
    assert notices[2].time == pytest.approx(9, abs=0.21) and status.raised == 4


stretches = st.lists(st.tuples(st.sampled_from([0.6, 1, 3]), st.sampled_from([LOGO, None, Break])), max_size=6)


@settings(max_examples=25)
@given(stretches, st.sampled_from([0, 5, 1000]))
def test_each_long_absence_is_one_alert_and_the_last_event_is_true(stretches, cooldown):
    stretches = [(0.6, None), *stretches]
    notices, status = watched(Expect("a", CORNER, within=2.3, cooldown=cooldown), *stretches)
    runs = groupby((stretch for stretch in stretches if stretch[1] is not Break), lambda stretch: stretch[1])
    away_s = [0 if what else sum(seconds for seconds, _ in run) for what, run in runs]
    assert sum(s > 2.7 for s in away_s) <= status.raised <= sum(s > 2.3 for s in away_s)
    assert status.is_active == (away_s[-1] > 2.3) == (len(notices) % 2 == 1)
    assert [n.event for n in notices] == (["missing", "restored"] * len(notices))[: len(notices)]
    assert cooldown or len(notices[::2]) == status.raised
