"""A scan in parts gives the result of a whole one."""

import multiprocessing
import os
import signal
import threading

import av
import pytest

import vidtext
from samples.make import Cue, draw_frame, write_clip
from tests.sources.test_numbering import X264
from vidtext.runners import parts


@pytest.fixture
def takeovers(monkeypatch):
    """The times at which a part took over."""
    found, meeting = [], parts.Helper.meeting

    def noted(helper, news):
        if met := meeting(helper, news):
            found.append(met.time_s)
        return met

    monkeypatch.setattr(parts, "SHORTEST_PART_S", 6)
    monkeypatch.setattr(parts.Helper, "meeting", noted)
    return found


@pytest.fixture(scope="module")
def late_text(tmp_path_factory):
    """20 s, with text from 18 s on."""
    pictures = (draw_frame(n, [Cue(450, 480, "Over the hills", size=0.1)], 320, 180) for n in range(500))
    return write_clip(tmp_path_factory.mktemp("parts") / "late.mp4", pictures)


def helpers():
    return [child for child in multiprocessing.active_children() if child.name == "vidtext-part"]


def test_parts_hand_on_between_subtitles(ffmpeg, scorer, takeovers):
    path = ffmpeg("long.mp4", "-c copy", ffmpeg("a.mp4", f"{X264} -s 320x180 -r 10"), "-stream_loop 19")
    whole = vidtext.scan(path, scorer=scorer)
    assert len(whole.tracks) > 30 and vidtext.scan(path, scorer=scorer, parts=2) == whole
    assert takeovers and not helpers()


def test_so_do_three_with_open_groups_an_uneven_rate_and_an_end(ffmpeg, scorer, late_text, takeovers):
    path = ffmpeg("a.mkv", f"{X264}:open-gop=1 -vf \"select='mod(n,7)'\" -fps_mode vfr", late_text)
    whole = vidtext.scan(path, scorer=scorer, end=19)
    assert whole.tracks and vidtext.scan(path, scorer=scorer, end=19, parts=3) == whole and len(takeovers) == 2


def test_under_a_logo_the_first_part_goes_on_unless_that_area_is_left_out(tmp_path, scorer, takeovers):
    picture = draw_frame(0, [Cue(0, 0, "HILL TV", x=0.8, y=0.1, size=0.1)], 320, 180)
    path = write_clip(tmp_path / "logo.mp4", [picture] * 400)
    assert vidtext.scan(path, scorer=scorer, parts=2) == vidtext.scan(path, scorer=scorer) and not takeovers
    elsewhere = vidtext.Settings(exclude=[(0.6, 0, 1, 0.25)])
    whole = vidtext.scan(path, elsewhere, scorer=scorer)
    assert vidtext.scan(path, elsewhere, scorer=scorer, parts=2) == whole and takeovers


@pytest.mark.parametrize("share", [0.2, 0.85])
def test_damage_in_any_part_is_reported(tmp_path, scorer, late_text, takeovers, share):
    with av.open(late_text) as container:
        packet = list(container.demux(video=0))[round(500 * share)]
    data = bytearray(late_text.read_bytes())
    data[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    (path := tmp_path / "damaged.mp4").write_bytes(data)
    whole = vidtext.scan(path, scorer=scorer)
    assert whole.unread and vidtext.scan(path, scorer=scorer, parts=2) == whole
    assert bool(takeovers) == (share > 0.5)


def test_a_part_that_dies_costs_only_time(scorer, late_text, takeovers):
    killed = []

    def kill(*_):
        if not killed:
            killed.extend(os.kill(helper.pid, signal.SIGKILL) for helper in helpers())

    assert vidtext.scan(late_text, scorer=scorer, parts=2, progress=kill) == vidtext.scan(late_text, scorer=scorer)
    assert killed


def test_stopping_keeps_what_was_found_and_ends_every_part(scorer, late_text, takeovers):
    stop = threading.Event()
    result = vidtext.scan(
        late_text, scorer=scorer, parts=2, stop=stop, progress=lambda at_s, _: at_s > 2 and stop.set()
    )
    assert result.status == "incomplete" and result.timeline[-1].end == result.unread[0][0] > 2 and not helpers()
