"""Video that is already in memory, encoded or not."""

import io
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import av
import numpy as np
import pytest
import torch

import vidtext
from tests.clips import FRAMES, ROOT, TIMES, frames_of, times_of
from vidtext.networks.model_file import SHIPPED


@pytest.fixture(scope="module")
def pixels(clip):
    """The first of its two texts."""
    with av.open(clip) as container:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)][:30])


def tchw(pixels):
    return torch.from_numpy(pixels).permute(0, 3, 1, 2).contiguous()


FORMS = {
    "THWC": lambda p: (p, {}),
    "TCHW floats": lambda p: (p.transpose(0, 3, 1, 2) / np.float32(255), {}),
    "grey": lambda p: (p[..., 1:2], {}),
    "a tensor": lambda p: (tchw(p), {}),
    "a tensor in training": lambda p: ((tchw(p).bfloat16() / 255).requires_grad_(), {}),
    "CTHW about 0": lambda p: (tchw(p).transpose(0, 1) / 127.5 - 1, {"layout": "CTHW", "value_range": (-1, 1)}),
    "on a GPU": lambda p: (tchw(p).cuda().half() / 255, {}),
}


@pytest.mark.parametrize("form", [pytest.param(name, marks=[pytest.mark.gpu] * ("GPU" in name)) for name in FORMS])
def test_frames_give_what_their_file_does(pixels, scorer, scanned, form):
    frames, options = FORMS[form](pixels)
    total = frames.sum().item()
    result = vidtext.scan_frames(frames, fps=25, scorer=scorer, **options)
    assert (frames_of(result), times_of(result)) == (FRAMES[:1], TIMES[:1])
    assert result.tracks[0].box == pytest.approx(scanned.tracks[0].box, abs=0.02)
    assert (result.source.width, result.source.frames, result.source.duration) == (640, 30, 1.2)
    assert frames.sum().item() == total


def test_frames_with_times_of_their_own(pixels, scorer):
    result = vidtext.scan_frames(pixels[[0, 10, 20, 29]], times=torch.tensor([5, 6, 6.5, 9]), scorer=scorer)
    assert times_of(result) == [(6, 9)] and result.summary.text_free_intervals == [(5, 6), (9, 11.5)]


BLACK = np.zeros((2, 32, 48, 3), np.uint8)


@pytest.mark.parametrize(
    ("frames", "options", "message"),
    [
        (list(BLACK), {}, "not list"),
        (BLACK[0], {}, "four axes"),
        (BLACK[:0], {}, "empty"),
        (BLACK.transpose(3, 0, 1, 2), {}, r"\(3, 2, 32, 48\) as THWC or TCHW"),
        (BLACK[:, :3], {}, "two ways"),
        (BLACK, {"layout": "NHWC"}, "in some order"),
        (BLACK.astype(np.int64), {}, "not int64"),
        (BLACK + 200.0, {}, "from 200 to 200, not from 0 to 1"),
        (torch.full((2, 3, 32, 48), -1.0), {}, "value_range"),
        (BLACK * np.nan, {}, "NaN"),
        (BLACK, {"value_range": 255}, "black and of white"),
        (BLACK, {"fps": None}, "fps or their times"),
        (BLACK, {"fps": 0}, "above 0"),
        (BLACK, {"fps": None, "times": [1, 1]}, "rise"),
        (BLACK, {"fps": None, "times": [1]}, "each of the 2"),
    ],
)
def test_wrong_frames_are_refused(scorer, frames, options, message):
    with pytest.raises(vidtext.UsageError, match=message):
        vidtext.scan_frames(frames, scorer=scorer, **{"fps": 25} | options)


def test_bytes_and_file_objects_give_what_their_file_does(clip, scorer, scanned, ffmpeg):
    expected = replace(scanned, source=replace(scanned.source, path="<bytes>", fingerprint=None))
    assert vidtext.scan(clip.read_bytes(), scorer=scorer) == expected
    with subprocess.Popen(["cat", clip], stdout=subprocess.PIPE) as cat:
        assert vidtext.scan(cat.stdout, scorer=scorer) == expected and not cat.stdout.closed
    assert frames_of(vidtext.scan(bytearray(ffmpeg("a.ts", "-c copy").read_bytes()), scorer=scorer)) == FRAMES
    whole = ffmpeg("a.mkv", "-c copy").read_bytes()
    assert vidtext.scan(io.BytesIO(whole[: len(whole) // 2]), scorer=scorer).status == "incomplete"


def test_what_is_no_video_is_refused(clip, scorer, monkeypatch):
    monkeypatch.chdir(clip.parent)
    (read := io.BytesIO()).write(b"some")
    for given, message in [
        (b"", "not a video"),
        (f"ffconcat version 1.0\nfile {clip.name}\n".encode(), "<bytes>"),
        (read, r"seek\(0\)"),
        (io.StringIO("text"), "'rb'"),
        (BLACK, "scan_frames"),
        (None, "not NoneType"),
    ]:
        with pytest.raises(vidtext.VidtextError, match=message):
            vidtext.scan(given, scorer=scorer)


def test_a_pickled_scorer_needs_no_file(clip, scanned, tmp_path):
    pickled = pickle.dumps(vidtext.open_scorer(model := shutil.copy(SHIPPED, tmp_path), "cpu"))
    shutil.move(model, tmp_path / "gone")
    assert vidtext.scan(clip, scorer=pickle.loads(pickled)) == scanned


def test_a_spawned_data_loader_scans(clip, scanned):
    printed = subprocess.check_output([sys.executable, ROOT / "samples/data_loader.py", clip], text=True)
    assert printed == f"(16, 3, 360, 640) {scanned.summary.time_with_text}\n"
