from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidtext.sources.clock import Clock


def times(stamps, start_s=0):
    clock = Clock(start_s, 0.04)
    return [clock.place(stamp, 0.04)[0] for stamp in stamps]


@given(st.lists(st.none() | st.integers(-500, 5000).map(lambda n: n / 100), min_size=1))
def test_time_always_advances_from_zero_or_later(stamps):
    placed = times(stamps)
    assert placed[0] >= 0
    assert all(a < b for a, b in pairwise(placed))


@pytest.mark.parametrize(
    ("stamps", "start_s", "expected"),
    [
        ([10, 10.04, 11], 10, [0, 0.04, 1]),
        ([None, None, None], None, [0, 0.04, 0.08]),
        ([7, 7.04], None, [0, 0.04]),
        ([0, 5, 0, 0.04], 0, [0, 5, 5.04, 5.08]),
        ([0, 0.04, 0.04, 0.12], 0, [0, 0.04, 0.08, 0.12]),
    ],
)
def test_late_missing_restarted_and_repeated_timestamps(stamps, start_s, expected):
    assert times(stamps, start_s) == pytest.approx(expected)
