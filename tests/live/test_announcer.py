"""The live events, on pictures that carry their own scores."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.stage import Oracle, shown, spans
from tests.core.test_detector import of_kind
from vidtext import Detector, Frame, Segment
from vidtext.live.announcer import Announcer

runs = st.lists(st.tuples(st.sampled_from([0, 0.4, 1]), st.integers(1, 12)), min_size=1, max_size=12)


@settings(max_examples=30)
@given(st.lists(runs, min_size=1, max_size=3))
def test_each_stretch_gives_the_detectors_segments_in_pairs(stretches):
    announcer, first = Announcer("a", Detector(Oracle(batch_size=16), live=True)), 0
    for stretch in stretches:
        scores = [score for score, frames in stretch for _ in range(frames)]
        frames = [Frame(first + n, (first + n) / 25, 0.04, shown(score)) for n, score in enumerate(scores)]
        timely = [(frame, notice) for frame in frames for notice in announcer.push(frame, 0)]
        notices = [n for n in [*(notice for _, notice in timely), *announcer.flush("cut")] if "text" in n.event]
        starts, ends = notices[::2], notices[1::2]
        assert [(start.event, start.id) for start in starts] == [("text_start", end.id) for end in ends]
        alone = Detector(Oracle())
        segments = of_kind(Segment, [event for frame in frames for event in alone.push(frame)] + alone.flush())
        assert [(start.frame, end.frame) for start, end in zip(starts, ends, strict=True)] == spans(segments)
        assert all(end.interrupted for end in ends if end.frame == frames[-1].index)
        assert not announcer.has_text and not any(notice.interrupted for _, notice in timely)
        first += len(scores)


@given(st.integers(0, 10**6), st.integers(5, 14))
def test_a_start_is_announced_within_two_strides_at_any_time(first, lead):
    announcer = Announcer("a", Detector(Oracle(), live=True))
    frames = [Frame(n, (first + n) / 25, 0.04, shown(float(n >= lead))) for n in range(lead + 11)]
    assert [notice.frame for frame in frames for notice in announcer.push(frame, 0)][:1] == [lead]
