import json
import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import av
import numpy as np
import pytest

import vidtext
from samples.make import Cue, draw_frame, write_clip
from tests import fading
from tests.clips import CUES, FRAMES, ROOT, TIMES, spans_of, times_of
from vidtext.gstreamer.buffers import ORIENTATIONS, Format
from vidtext.gstreamer.gst import Gst, GstVideo

EXAMPLES = ROOT / "pipelines" / "gstreamer"


def notices_in(path):
    return [SimpleNamespace(**json.loads(line)) for line in path.read_text().splitlines()]


def play(description, on_sample=None, sink=""):
    """The notices on the bus, and the error if there was one."""
    vidtext.register_element()
    pipeline, notices = Gst.parse_launch(f"{description} ! appsink name=sink sync=false {sink}"), []
    sink = pipeline.get_by_name("sink")
    pipeline.set_state(Gst.State.PLAYING)
    deadline_s = time.monotonic() + 60
    try:
        while True:
            assert time.monotonic() < deadline_s, "it hangs"
            if sample := sink.emit("try-pull-sample", Gst.SECOND // 20):
                on_sample and on_sample(sample, pipeline)
                continue
            while message := pipeline.get_bus().pop():
                if message.has_name("vidtext"):
                    notices.append(SimpleNamespace(**json.loads(message.get_structure().get_string("json"))))
                elif message.type in (Gst.MessageType.EOS, Gst.MessageType.ERROR):
                    return notices, message.parse_error()[0].message if message.type == Gst.MessageType.ERROR else None
    finally:
        pipeline.set_state(Gst.State.NULL)


def decoded(clip):
    return f"filesrc location={clip} ! decodebin ! videoconvert"


def pictures_and_regions(description):
    pictures, regions = [], []

    def keep(sample, _):
        format = Format(sample.get_caps(), None)
        pictures.append(format.display.rgb(format.decoded(sample.get_buffer()), format.stored_size))
        meta = GstVideo.buffer_get_video_region_of_interest_meta_id(sample.get_buffer(), 0)
        regions.append(meta and (meta.x, meta.y, meta.w, meta.h))

    notices, error = play(description, keep)
    assert error is None
    return pictures, regions, notices


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The variables of a new user, in an activated environment, who has run `vidtext gst install`."""
    home = tmp_path_factory.mktemp("home")
    variables = {"HOME": str(home), "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}

    def run(*words):
        return subprocess.run(words, env=variables, capture_output=True, text=True, timeout=120)

    assert "vidtext gst install" in run("vidtext", "gst", "doctor").stdout
    done = run("vidtext", "gst", "install")
    assert done.returncode == 0, done.stdout
    yield SimpleNamespace(run=run, variables=variables)
    assert run("vidtext", "gst", "uninstall").returncode == 0 and run("gst-inspect-1.0", "vidtext").returncode


@pytest.mark.parametrize(("style", "format"), [("blur", "I420"), ("fill", "BGRx"), ("inpaint", "NV12")])
def test_redaction_lets_no_frame_of_a_fading_text_through(tmp_path, style, format):
    clip = write_clip(tmp_path / "a.mp4", fading.pictures())
    pictures, _, _ = pictures_and_regions(f"{decoded(clip)} ! video/x-raw,format={format} ! vidtext redact={style}")
    fading.assert_hidden(pictures)


def test_a_wrong_way_to_redact_stops_the_pipeline():
    assert "blur, fill, inpaint" in play("videotestsrc num-buffers=1 ! vidtext redact=true")[1]


def test_scan_watch_and_gst_launch_agree(installed, clip, scanned, scorer, tmp_path):
    launch = f"gst-launch-1.0 -m {decoded(clip)} ! vidtext location={tmp_path}/events.jsonl ! fakesink"
    done = installed.run(*launch.split())
    assert done.stdout.count("event=(string)text_end") == 2
    assert spans_of(notices_in(tmp_path / "events.jsonl")) == spans_of(vidtext.watch(clip, scorer=scorer))
    assert spans_of(notices_in(tmp_path / "events.jsonl")) == times_of(scanned) == TIMES
    assert "ignore-persistent" in installed.run("gst-inspect-1.0", "vidtext").stdout


def test_the_overlay_example(installed, clip, tmp_path):
    assert installed.run(EXAMPLES / "overlay.sh", clip, tmp_path / "a b.webm").returncode == 0
    with av.open(tmp_path / "a b.webm") as container:
        pictures = [frame.to_ndarray(format="rgb24").astype(int) for frame in container.decode(video=0)]
    marked = [n for n, rgb in enumerate(pictures) if (rgb[..., 0] - rgb[..., 1] > 90).sum() > 100]
    assert len(pictures) == 100 and marked == [n for first, last in FRAMES for n in range(first, last + 1)]


def test_the_rtsp_example(installed, camera, tmp_path):
    (events := tmp_path / "events.jsonl").touch()
    command, deadline_s = [EXAMPLES / "rtsp_events.sh", camera().start().url, events], time.monotonic() + 60
    with subprocess.Popen(command, env=installed.variables) as process:
        while events.read_text().count("text_end") < 2 and process.poll() is None and time.monotonic() < deadline_s:
            time.sleep(0.1)
        process.send_signal(signal.SIGKILL)
    assert [end - start for start, end in spans_of(notices_in(events))] == pytest.approx([0.56, 0.6], abs=0.1)


def test_the_redacted_restream(installed, camera, scorer, tmp_path):
    url, playlist = camera().start().url, tmp_path / "a b" / "live.m3u8"
    done = installed.run(EXAMPLES / "redacted_restream.sh", url, playlist.parent)
    assert done.returncode == 0, done.stderr
    with av.open(playlist) as container:
        pictures = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    assert len(pictures) > FRAMES[1][1] and np.abs(pictures[0].astype(int) - draw_frame(0, [])).mean() < 8
    assert not vidtext.scan(playlist, vidtext.Settings(every_frame=True), scorer=scorer).tracks


@pytest.mark.parametrize("layout", ["I420", "NV12", "RGB", "xBGR"])
def test_any_layout_and_stride_is_marked_on_the_right_frames_and_otherwise_left_alone(clip, layout):
    source = f"{decoded(clip)} ! videoscale ! video/x-raw,format={layout},width=633,height=357,pixel-aspect-ratio=1/1"
    plain = pictures_and_regions(source)[0]
    passed, late_regions, notices = pictures_and_regions(f"{source} ! vidtext")
    assert np.array_equal(plain, passed) and spans_of(notices) == TIMES and any(late_regions)
    marked, regions, _ = pictures_and_regions(f"{source} ! vidtext overlay=true")
    with_text = [n for first, last in FRAMES for n in range(first, last + 1)]
    assert [n for n in range(100) if not np.array_equal(plain[n], marked[n])] == with_text
    assert [n for n, region in enumerate(regions) if region] == with_text
    redder = marked[10].astype(int) - plain[10]
    assert redder[..., 0].sum() > 0 > redder[..., 1].sum()


@pytest.fixture(scope="module")
def logo_and_subtitle(tmp_path_factory):
    """The subtitle is on frames 40 to 69."""
    cues = [Cue(0, 79, "HILL TV", x=0.9, y=0.08, size=0.06), Cue(40, 69, "We set out before the sun was up.")]
    return write_clip(tmp_path_factory.mktemp("two") / "two.mp4", (draw_frame(n, cues) for n in range(80)))


def test_the_regions_example_gives_each_line_its_track_kind_and_score(logo_and_subtitle):
    printed = subprocess.check_output([sys.executable, EXAMPLES / "read_regions.py", logo_and_subtitle], text=True)
    rows = [line.split() for line in printed.splitlines()]
    assert [row[1:3] for row in rows if row[0] == "2.40"] == [["1", "logo"], ["2", "subtitle"]]
    assert [round(25 * float(row[0])) for row in rows if row[1] == "2"] == list(range(40, 70))
    assert len(rows) == 80 + 30 and all(0.5 < float(row[3]) <= 1 for row in rows)


def test_the_bus_example_names_each_track_and_its_kind(logo_and_subtitle):
    lines = subprocess.check_output(
        [sys.executable, EXAMPLES / "read_bus.py", logo_and_subtitle], text=True
    ).splitlines()
    assert lines[0] == "text_start 0.0" and "text_end 3.2" in lines
    assert [line for line in lines if "track_end" in line] == ["track_end 2.8 2 subtitle", "track_end 3.2 1 logo"]


@pytest.mark.parametrize("properties", ["kind=subtitle", "ignore-kind=logo,clock"])
def test_kinds_choose_the_events_the_regions_and_the_overlay(logo_and_subtitle, properties):
    plain = pictures_and_regions(decoded(logo_and_subtitle))[0]
    marked, regions, notices = pictures_and_regions(f"{decoded(logo_and_subtitle)} ! vidtext overlay=true {properties}")
    assert spans_of(notices) == spans_of(notices, "track_end") == [(1.6, 2.8)]
    assert [n for n, region in enumerate(regions) if region] == list(range(40, 70))
    changed = np.not_equal(plain, marked)
    assert changed[40:70, 180:].any(axis=(1, 2, 3)).all() and not changed[:, :180].any()


def test_every_layout_of_the_same_pictures_gives_the_same_text(logo_and_subtitle):
    """Scaled up, so that the element has to scale too."""

    def found(layout):
        source = f"{decoded(logo_and_subtitle)} ! videoscale ! video/x-raw,format=I420,width=854,height=480"
        repacked = f"videoconvert chroma-mode=none ! video/x-raw,format={layout}"
        return [vars(n) | {"id": 0, "wall_time": 0} for n in play(f"{source} ! {repacked} ! vidtext name=v")[0]]

    planar, interleaved, rgb = map(found, ["I420", "NV12", "RGB"])
    assert planar == interleaved and len(planar) >= 6
    assert [(n["event"], n["frame"], n.get("kind")) for n in rgb] == [
        (n["event"], n["frame"], n.get("kind")) for n in planar
    ]


FULL_HD = "videotestsrc num-buffers=16 pattern=black ! video/x-raw,format=RGBx,width=1920,height=1080,framerate=25/1"


@pytest.mark.parametrize(
    "branches",
    [
        "t. ! queue name=q ! fakesink  t. ! queue ! vidtext overlay=true",
        "t. ! identity ! queue name=q max-size-buffers=2 ! fakesink  t. ! vidtext hold=true",
        "t. ! queue name=q ! fakesink  t. ! queue ! videoscale ! video/x-raw,width=320,height=180 ! vidtext hold=true",
        "t. ! ( queue name=q ! fakesink )  t. ! queue ! tee ! ( queue ! vidtext name=v hold=true )  v.",
        "t. ! queue name=q ! c.  t. ! queue ! vidtext overlay=true ! c.  compositor name=c",
    ],
)
def test_holding_does_not_starve_behind_a_tee(branches):
    queues = []
    _, error = play(f"{FULL_HD} ! tee name=t  {branches}", lambda _, pipeline: queues.append(pipeline.get_by_name("q")))
    assert (error, len(queues)) == (None, 16)
    assert queues[0].props.max_size_bytes == Gst.ElementFactory.make("queue").props.max_size_bytes


@pytest.mark.parametrize("live", [False, True])
def test_a_branch_without_a_queue_is_an_error_only_if_it_would_block(live):
    def error_of(properties, sink=""):
        source = f"videotestsrc num-buffers=16 is-live={live} ! tee name=t"
        return play(f"{source} ! queue ! vidtext name=v {properties}  t. ! fakesink name=other  v.", sink=sink)[1]

    assert "put a queue between t and other" in error_of("hold=true")
    assert error_of("") is None and error_of("hold=true", sink="async=false") is None


@pytest.mark.parametrize("tag", ORIENTATIONS)
def test_a_rotation_tag_is_read_as_videoflip_reads_it(clip, tag):
    inverse = {"rotate-90": "rotate-270", "rotate-270": "rotate-90"}.get(tag, tag)
    stored = f'{decoded(clip)} ! taginject tags="image-orientation={inverse}" ! videoflip video-direction=auto'
    tagged = f'{stored} ! taginject tags="image-orientation={tag}"'
    pictures, regions, notices = pictures_and_regions(f"{tagged} ! vidtext hold=true")
    x0, y0, x1, y1 = notices[0].boxes[0]
    assert spans_of(notices) == TIMES and ((x0 + x1) / 2, (y0 + y1) / 2) == pytest.approx((0.25, 0.1), abs=0.03)
    x, y, width, height = regions[10]
    assert pictures[10][y : y + height, x : x + width].min(axis=2).max() > 240  # the letters are white


def test_a_seek_interrupts_and_times_stay_those_of_the_file():
    seen = []

    def seek_once(sample, pipeline):
        seen.append(sample)
        if len(seen) == 30:
            flags = Gst.SeekFlags.FLUSH | Gst.SeekFlags.ACCURATE
            assert pipeline.seek_simple(Gst.Format.TIME, flags, 6 * Gst.SECOND)

    source = decoded(ROOT / "samples" / "subtitles.mp4")
    notices, _ = play(f"{source} ! vidtext overlay=true ! identity sleep-time=10000", seek_once)
    ends = [(n.start, n.interrupted) for n in notices if n.event == "text_end"]
    assert ends == [(0.52, True), (6.84, False)]


def test_new_caps_interrupt(ffmpeg):
    channel = ROOT / "samples" / "channel.mp4"
    large, small = ffmpeg("a.mp4", "-t 1", channel), ffmpeg("b.mp4", "-t 1 -vf scale=480:270", channel)
    notices, error = play(f"{decoded(large)} ! c. {decoded(small)} ! c. concat name=c ! vidtext overlay=true")
    ends = [n.interrupted for n in notices if n.event == "text_end"]
    assert error is None and ends == [True, True, False, False]  # the logo's segment, and the title's inside it


def test_holding_buffers_is_reported_as_latency():
    answers = []

    def ask(_, pipeline):
        query = Gst.Query.new_latency()
        assert pipeline.get_by_name("v").srcpad.query(query)
        answers.append(query.parse_latency()[1] / Gst.SECOND)

    play("videotestsrc is-live=true num-buffers=15 ! video/x-raw,framerate=25/1 ! vidtext name=v overlay=true", ask)
    assert answers[0] == pytest.approx(0.04 + 0.52)


def test_no_buffer_is_held_for_longer_than_that(logo_and_subtitle):
    vidtext.register_element()
    pipeline, held = Gst.parse_launch(f"{decoded(logo_and_subtitle)} ! vidtext name=v hold=true ! fakesink"), [0]
    for pad, step in (pipeline.get_by_name("v").sinkpad, 1), (pipeline.get_by_name("v").srcpad, -1):
        pad.add_probe(Gst.PadProbeType.BUFFER, lambda *_, n=step: held.append(held[-1] + n) or Gst.PadProbeReturn.OK)
    pipeline.set_state(Gst.State.PLAYING)
    pipeline.get_bus().timed_pop_filtered(60 * Gst.SECOND, Gst.MessageType.EOS | Gst.MessageType.ERROR)
    pipeline.set_state(Gst.State.NULL)
    assert len(held) == 1 + 2 * 80 and max(held) - 1 <= 0.52 * 25


@pytest.mark.parametrize(
    ("properties", "cause"),
    [("model=/no/such.safetensors", "No such file"), ("roi=1,2", "area"), ("kind=sign", "a kind is one of")],
)
def test_a_fault_stops_the_pipeline_with_a_message(clip, properties, cause):
    assert cause in play(f"{decoded(clip)} ! vidtext {properties}")[1]


def test_an_internal_error_does_too(clip, monkeypatch):
    monkeypatch.setattr(vidtext.Detector, "push", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in play(f"{decoded(clip)} ! vidtext")[1]


def test_a_model_that_openvino_rejects_is_a_message_and_no_crash(installed, tmp_path):
    (model := tmp_path / "bad.onnx").write_bytes(b"not a graph")
    launched = installed.run("gst-launch-1.0", "videotestsrc", "!", "vidtext", f"model={model}", "!", "fakesink")
    program = f"import vidtext; vidtext.register_element(); vidtext.open_scorer({str(model)!r})"
    for done in launched, installed.run(sys.executable, "-c", program):
        assert done.returncode > 0 and "not a vidtext model" in done.stdout + done.stderr


def test_words_come_on_the_bus(clip):
    notices, error = play(f"{decoded(clip)} ! vidtext ocr=true")
    assert not error and [n.text for n in notices if n.event == "track_text"] == [cue.text for cue in CUES]
