import os
import signal
import socket
import threading
import time
from collections import Counter
from dataclasses import replace

import pytest

import vidtext
from samples.make import Cue, draw_frame, write_clip
from tests.clips import CUES, FRAMES, ROOT, TIMES, spans_of
from vidtext import Expect, Forbid, Settings, Stream
from vidtext.reading import stage
from vidtext.sources import backlog, live

CHANNEL = ROOT / "samples" / "channel.mp4"


def until(notices, event, **fields):
    """Takes notices up to and including the first such one."""
    taken = []
    for notice in notices:
        taken.append(notice)
        if notice.event == event and all(getattr(notice, name) == value for name, value in fields.items()):
            return taken
    raise AssertionError(f"no {event} {fields} in {taken}")


def assert_paired(notices):
    for noun in "text", "track":
        starts, ends = ([n.id for n in notices if n.event == f"{noun}_{edge}"] for edge in ("start", "end"))
        assert sorted(starts) == sorted(ends) and len(set(starts)) == len(starts)


@pytest.mark.parametrize("transport", ["tcp", "udp"])
def test_rtsp_gives_the_segments_of_a_scan(camera, scorer, transport):
    with vidtext.watch(Stream(camera().start().url, transport=transport), duration=30, scorer=scorer) as watch:
        notices = until(watch, "text_end", frame=FRAMES[1][1])
    assert spans_of(notices) == TIMES
    start = next(n for n in notices if n.event == "text_start")
    assert start.frame == FRAMES[0][0] and start.blocks and start.boxes[0].y1 < 0.2


def test_a_file_is_watched_whole_and_gives_the_tracks_of_a_scan(scorer):
    notices, result = list(vidtext.watch(CHANNEL, scorer=scorer)), vidtext.scan(CHANNEL, scorer=scorer)
    ends = sorted((n.start, n.time, n.persistent, n.moving) for n in notices if n.event == "track_end")
    assert ends == sorted((t.start, t.end, t.persistent, t.moving) for t in result.tracks)
    assert (notices[0].event, notices[-1].reason) == ("connected", "finished")
    assert not any(n.interrupted for n in notices)
    assert_paired(notices)


@pytest.fixture(scope="module")
def clock_clip(tmp_path_factory):
    clock = [Cue(25 * n, 25 * n + 24, f"CAM 2  10:41:{n:02}", x=0.2, y=0.08, size=0.05) for n in range(16)]
    later = [Cue(290, 314, "Gate four is open"), Cue(315, 339, "Please stand back"), Cue(360, 379, "Thank you")]
    path = tmp_path_factory.mktemp("clock") / "clock.mp4"
    return write_clip(path, (draw_frame(n, clock + later) for n in range(400)))


@pytest.mark.parametrize(("ignore", "outer"), [(False, [(0, 16)]), (True, [])])
def test_a_clock_does_not_mask_later_text(clock_clip, scorer, ignore, outer):
    notices = list(vidtext.watch(clock_clip, Settings(ignore_persistent=ignore), scorer=scorer))
    assert sorted(spans_of(notices)) == [*outer, (11.6, 13.6), (14.4, 15.2)]
    assert [n.time for n in notices if n.event == "track_start"] == [0, 11.6, 12.6, 14.4]
    assert [n.kind for n in notices if n.event == "track_end"] == ["subtitle"] * 3 + ["clock"]
    assert_paired(notices)


def test_only_the_chosen_kinds_are_announced(clock_clip, scorer):
    notices = list(vidtext.watch(clock_clip, Settings(kind=["subtitle"]), scorer=scorer))
    assert spans_of(notices) == [(11.6, 13.6), (14.4, 15.2)]
    assert spans_of(notices, "track_end") == [(11.6, 12.6), (12.6, 13.6), (14.4, 15.2)]


def test_events_are_chosen_for_each_stream_and_carry_their_words(clip, scorer):
    streams = [Stream(str(clip), "own", events="track_end"), Stream(str(clip), "shared")]
    notices = list(vidtext.watch(streams, scorer=scorer, ocr=True, events="text_end, alerts"))
    for stream, event in ("own", "track_end"), ("shared", "text_end"):
        assert [(n.event, n.text) for n in notices if n.stream == stream] == [(event, cue.text) for cue in CUES]


def test_a_pattern_is_read_for_even_in_kinds_that_give_no_events(scorer, tmp_path):
    alerts = [Forbid("map", pattern="brought a MAP"), Expect("logo", pattern="hill tv", within=2)]
    stream = Stream(str(CHANNEL), settings=Settings(kind="roll"), alerts=alerts)
    forbidden, cleared = list(vidtext.watch(stream, scorer=scorer, snapshots=tmp_path))[1:-1]
    assert (forbidden.alert, forbidden.time, forbidden.text) == ("map", 7.2, "Nobody had brought a map.")
    assert (cleared.event, cleared.time) == ("cleared", 9.2)
    assert [str(path) for path in tmp_path.iterdir()] == [forbidden.snapshot]


def test_a_stuck_recogniser_holds_up_neither_detection_nor_a_reconnection(camera, scorer, monkeypatch):
    monkeypatch.setattr(stage, "MOST_WAITING", 1)
    server, reader, gate = camera(CHANNEL).start(), vidtext.open_reader(), threading.Event()
    reader.worker.submit(gate.wait, 100)
    alerts = [Forbid("logo", pattern="hill tv"), Expect("corner", (0.75, 0, 1, 0.2), within=1)]
    with vidtext.watch(Stream(server.url, alerts=alerts), duration=90, scorer=scorer, ocr=reader) as watch:
        notices = until(watch, "track_start", frame=13)
        server.kill()
        notices += until(watch, "disconnected", reason="Connection refused")
        server.start()
        notices += until(watch, "connected") + until(watch, "track_start", kind="subtitle")
        assert reader.worker._work_queue.qsize() <= 2
        gate.set()
        notices += until(watch, "forbidden", text="HILL TV")  # whose first reading was passed over
    assert not any(n.event == "missing" for n in notices)


def test_a_late_killed_or_frozen_server_interrupts_and_is_rejoined(camera, scorer, monkeypatch):
    monkeypatch.setattr(live, "SILENCE_S", 1.5)
    server, threads, descriptors = camera(CHANNEL), threading.active_count(), len(os.listdir("/proc/self/fd"))
    with vidtext.watch(server.url, duration=90, scorer=scorer) as watch:
        notices = until(watch, "disconnected", reason="Connection refused")
        server.start()
        notices += until(watch, "text_start")
        server.kill()
        notices += until(watch, "text_end", interrupted=True) + until(watch, "disconnected")
        server.start()
        notices += until(watch, "gap", reason="disconnected") + until(watch, "text_start")
        server.process.send_signal(signal.SIGSTOP)
        notices += until(watch, "text_end", interrupted=True) + until(watch, "disconnected")
        server.process.send_signal(signal.SIGCONT)
        notices += until(watch, "connected")
    assert_paired(notices)
    times = [n.time for n in notices if n.event in ("connected", "disconnected")]
    assert times == sorted(times) and watch.statuses[0].connections == 3
    for thread in threading.enumerate():
        if thread.name == "vidtext-watch":
            thread.join(10)
    assert threading.active_count() <= threads and len(os.listdir("/proc/self/fd")) <= descriptors


def test_a_silent_server_and_a_wrong_password_do_not_hold_up_a_good_stream(camera, scorer):
    server = camera(login="me:right").start()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        streams = [
            Stream(f"rtsp://127.0.0.1:{silent.getsockname()[1]}/", "silent"),
            Stream(server.url.replace("//", "//me:wrong@"), "wrong"),
            Stream(server.url.replace("//", "//me:right@"), "good"),
        ]
        with vidtext.watch(streams, duration=30, scorer=scorer) as watch:
            notices = until(watch, "text_end", stream="good", frame=FRAMES[1][1])
            states = [status.state for status in watch.statuses]
    assert spans_of(notices) == TIMES and states[:2] == ["connecting", "failed"]
    assert "password" in next(n.reason for n in notices if n.stream == "wrong")


def test_overload_drops_frames_and_counts_them(camera, scorer, monkeypatch):
    class Slow:
        model, device, batch_size, verify = replace(scorer.model, has_scout=False), "cpu", 1, scorer.verify

        def score(self, pictures):
            time.sleep(0.4)
            return scorer.score(pictures)

    monkeypatch.setattr(backlog, "MOST_LAG_S", 0.5)
    with vidtext.watch(camera(CHANNEL).start().url, duration=30, scorer=Slow()) as watch:
        notices = until(watch, "gap", reason="overload")
        gap, status = notices[-1], watch.statuses[0]
        assert status.dropped_frames >= gap.dropped_frames >= round(25 * (gap.time - gap.start)) > 0
    assert_paired(notices)


def test_new_timestamps_and_a_new_size_are_breaks(ffmpeg, scorer, tmp_path):
    options = "-t 2 -c:v libx264 -preset ultrafast -g 5"
    parts = [
        ffmpeg("a.ts", options, CHANNEL),
        ffmpeg("b.ts", f"{options} -output_ts_offset 500", CHANNEL),
        ffmpeg("c.ts", f"{options} -output_ts_offset 502 -vf scale=480:270", CHANNEL),
    ]
    with socket.create_server(("127.0.0.1", 0)) as server:

        def publish():
            with server.accept()[0] as client:
                client.sendall(b"".join(part.read_bytes() for part in parts))

        threading.Thread(target=publish, daemon=True).start()
        with vidtext.watch(f"tcp://127.0.0.1:{server.getsockname()[1]}", duration=30, scorer=scorer) as watch:
            notices = until(watch, "disconnected")
    assert Counter(n.event for n in notices if n.interrupted)["text_end"] >= 3
    assert any(n.event == "gap" and n.time > 500 for n in notices)
    assert_paired(notices)


def test_a_fault_in_the_model_is_raised_and_not_taken_for_quiet(clip, scorer):
    class Broken:
        model, device, batch_size, verify, scout = scorer.model, "cpu", 1, scorer.verify, scorer.scout

        def score(self, pictures):
            raise vidtext.ModelError("broken")

    with pytest.raises(vidtext.ModelError):
        list(vidtext.watch(clip, scorer=Broken()))


def test_a_pipeline_is_a_source_for_scan_and_watch(clip, scorer, scanned):
    pipeline = f"gst:filesrc location={clip} ! decodebin"
    assert vidtext.scan(pipeline, scorer=scorer).segments == scanned.segments
    assert spans_of(vidtext.watch(pipeline, scorer=scorer)) == TIMES
    live_source = vidtext.watch("gst:videotestsrc is-live=true pattern=black", duration=2, scorer=scorer)
    assert [n.event for n in live_source] == ["connected", "disconnected"]


@pytest.mark.parametrize("description", ["nosuchelement user-pw=hunter2", "filesrc location=/no/such ! decodebin"])
def test_a_pipeline_that_fails_is_an_error(description, scorer):
    with pytest.raises(vidtext.VidtextError) as error:
        vidtext.scan(f"gst:{description}", scorer=scorer)
    assert "hunter2" not in str(error.value)
