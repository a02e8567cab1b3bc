"""Segments, readings and the timeline."""

import weakref
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core.stage import Oracle, Staged, events_of, frames_of, shown, spans
from vidtext import Detector, Frame, Reading, Segment, Settings, TextBlock, TextStart, UsageError, build_tracks
from vidtext.core.records.blocks import BLOCKS, Block
from vidtext.core.timing.sampler import BUFFER_BYTES
from vidtext.core.timing.timeline import Timeline

BOTTOM = BLOCKS.index(Block(7, 6, 3))


def run(scores, durations=None, batch_size=1, **settings):
    pictures = [score if isinstance(score, Staged) else shown(score) for score in scores]
    return events_of(pictures, durations, Oracle(batch_size), **settings)


def of_kind(kind, events):
    return [event for event in events if isinstance(event, kind)]


def found(*arguments, **options):
    return spans(of_kind(Segment, run(*arguments, **options)))


def runs_of_text(scores):
    runs = (list(frames) for is_text, frames in groupby(range(len(scores)), lambda n: scores[n] >= 0.6) if is_text)
    return [(frames[0], frames[-1]) for frames in runs]


frame_durations = st.sampled_from([1 / 120, 1 / 60, 1001 / 30000, 0.04, 0.1, 1.0])
noise = st.lists(st.sampled_from([0, 0, 0.4, 0.7, 1]), min_size=1, max_size=120)


@st.composite
def cues(draw):
    """Text and gaps in turn, each of 0.2 s or more, at any frame rate."""
    scores, durations, is_text = [], [], draw(st.booleans())
    for length_s in draw(st.lists(st.floats(0.2, 1), min_size=1, max_size=6)):
        rates = draw(st.lists(frame_durations, min_size=1, max_size=3))
        while length_s > 1e-9:
            durations.append(rates[len(durations) % len(rates)])
            scores.append(float(is_text))
            length_s -= durations[-1]
        is_text = not is_text
    return scores, durations


@given(cues(), st.sampled_from([1, 4, 16]))
def test_every_edge_is_exact(made, batch_size):
    assert found(*made, batch_size) == runs_of_text(made[0])


@given(noise, frame_durations)
def test_any_scores_give_orderly_events(scores, duration_s):
    events = run(scores, [duration_s] * len(scores))
    parts, segments = [reading.span for reading in of_kind(Reading, events)], of_kind(Segment, events)
    assert [n for span in parts for n in range(span.first_frame, span.last_frame + 1)] == list(range(len(scores)))
    assert all(b.start - a.end >= 0.198 for a, b in pairwise(segments))
    assert all(s.end - s.start >= 0.198 or s.last_frame - s.first_frame + 1 == len(scores) for s in segments)
    assert [start.start for start in of_kind(TextStart, events)] == [segment.start for segment in segments]


@given(noise, st.integers(2, 16))
def test_batching_changes_nothing(scores, batch_size):
    assert found(scores, batch_size=batch_size) == found(scores)


@given(st.lists(st.sampled_from([0, 1]), min_size=1, max_size=60))
def test_every_frame_keeps_each_flash(scores):
    assert found(scores, every_frame=True, max_gap=0) == runs_of_text(scores)


@given(noise)
def test_the_timeline_covers_the_video_and_has_blocks_only_in_segments(scores):
    events = run(scores)
    timeline, segments = Timeline(), build_tracks(events)[1]
    for reading in of_kind(Reading, events):
        timeline.add(reading)
    moments = timeline.moments(segments)
    assert (moments[0].start, moments[-1].end) == (0, pytest.approx(0.04 * len(scores)))
    assert all(a.end == b.start for a, b in pairwise(moments))
    assert all(any(s.start <= m.start and m.end <= s.end for s in segments) for m in moments if m.blocks)
    assert {s.start for s in segments} <= {m.start for m in moments if m.blocks}


def test_about_a_fifth_of_the_frames_are_scored():
    detector = Detector(Oracle())
    for frame in frames_of([shown(0)] * 503 + [shown(1)] * 497):
        detector.push(frame)
    detector.flush()
    assert 200 <= detector.scored_frames <= 205


@pytest.mark.parametrize("phase", range(5))
def test_blips_are_dropped_and_short_gaps_joined(phase):
    lead = [0] * (10 + phase)
    assert found(lead + [1] * 4 + [0] * 10) == []
    assert found(lead + [1] * 10 + [0] * 4 + [1] * 10) == [(10 + phase, 33 + phase)]


def test_text_that_fills_a_short_input_is_kept():
    assert found([1]) == [(0, 0)]
    assert found([1, 1, 1]) == [(0, 2)]


def test_an_explicit_minimum_duration_holds_with_every_frame():
    assert found([0, 1, 0, 0, 0, 0, 0, 1, 1, 1], every_frame=True, min_duration=0.1) == [(7, 9)]


def test_a_doubtful_line_is_text_only_once_it_is_sure_and_then_for_as_long_as_its_letters_stay():
    assert found([0.5] * 60) == []
    scores = [0.5] * 20 + [0.9] * 20 + [0.5] * 20 + [0.1] * 20 + [0] * 10
    assert found(scores) == [(20, 79)]
    assert spans(build_tracks(run(scores))[1]) == [(0, 79)]


def test_a_doubtful_block_does_not_prolong_another():
    assert found([shown(float(12 <= n < 33), top=0.5) for n in range(60)]) == [(12, 32)]


def test_a_segment_holds_each_blocks_maximum():
    events = run([shown(0.7)] * 10 + [shown(0.9, top=0.8)] * 10)
    blocks = of_kind(Segment, events)[0].blocks
    assert {TextBlock(7, 0, 0, 0.8), TextBlock(7, 6, 3, 0.9)} <= set(blocks)
    assert {(block.row > 3, block.score) for block in blocks} == {(False, 0.8), (True, 0.9)}


def test_a_second_text_gets_exact_edges_in_the_readings():
    events = run([shown(float(12 <= n < 33), top=1) for n in range(60)])
    parts = [reading.span for reading in of_kind(Reading, events) if reading.is_text[BOTTOM]]
    assert (parts[0].first_frame, parts[-1].last_frame) == (12, 32)


@dataclass(frozen=True)
class Heavy(Staged):
    nbytes = BUFFER_BYTES // 4


def test_held_frames_are_capped_in_bytes():
    detector, held = Detector(Oracle(16), Settings(min_duration=60, max_gap=60)), []
    for index in range(100):
        picture = Heavy(shown(0).pixels)
        held.append(weakref.ref(picture))
        detector.push(Frame(index, index / 25, 0.04, picture))
        assert sum(reference() is not None for reference in held) <= 10


def test_time_may_go_back_only_after_a_flush():
    detector = Detector(Oracle())
    detector.push(Frame(0, 5, 0.04, shown(1)))
    with pytest.raises(UsageError, match="flush first"):
        detector.push(Frame(1, 1, 0.04, shown(1)))
    detector.flush()
    detector.push(Frame(1, 1, 0.04, shown(1)))
    assert [segment.start for segment in of_kind(Segment, detector.flush())] == [1]


def test_a_frame_must_be_rgb_bytes():
    with pytest.raises(UsageError, match="uint8 RGB"):
        Frame.from_rgb(np.zeros((4, 4), np.float32), 0, 0, 0.04)
