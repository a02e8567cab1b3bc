from concurrent.futures import ThreadPoolExecutor

import av
import cv2
import numpy as np
import pytest
import torch

import vidtext
from samples.make import Cue, draw_frame
from tests.clips import SAMPLE, frames_of
from vidtext.core.records.blocks import BLOCKS, FINEST, Block
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import ArrayPicture, Nv12, input_size
from vidtext.core.tracking.parameters import HINTED_FROM, NEWS_FROM
from vidtext.core.verifying import still_score, verifier_crop
from vidtext.networks.model_file import read_model
from vidtext.scorers.cuda import TorchScorer
from vidtext.sources.pictures import DecodedPicture, Display, colours_of
from vidtext.sources.video import Video

SUBTITLE, HUGE = Cue(0, 0, "We set out before dawn."), Cue(0, 0, "STOP", y=0.5, size=0.9)
PICTURES = [
    ArrayPicture(np.asarray(draw_frame(0, cues, *size)))
    for size in [(640, 360), (1920, 1080), (480, 853)]
    for cues in ([], [SUBTITLE], [HUGE])
]
FAINT = [  # for scores that are in doubt
    ArrayPicture(cv2.addWeighted(PICTURES[1].pixels, share, PICTURES[0].pixels, 1 - share, 0))
    for share in (0.02, 0.03, 0.05, 0.08)
]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda:0", marks=pytest.mark.gpu)])
def test_torch_and_openvino_agree(scorer, device):
    by_torch = TorchScorer(read_model(), device)
    for exact, quantised in zip(by_torch.score(PICTURES + FAINT), scorer.score(PICTURES + FAINT), strict=True):
        assert np.abs(exact.blocks - quantised.blocks).max() < 0.1
        assert np.abs(exact.text_map - quantised.text_map).mean() < 0.01
        assert np.abs(exact.overlay_map - quantised.overlay_map).mean() < 0.05
    assert all(abs(still_score(by_torch, picture) - still_score(scorer, picture)) < 0.05 for picture in PICTURES)
    crops = [verifier_crop(picture, Box(0.3, 0.85, 0.7, 0.91), 0.06) for picture in PICTURES + FAINT]
    assert np.abs(np.subtract(by_torch.verify(crops), scorer.verify(crops))).max() < 0.1
    assert np.abs(by_torch.letters(crops[1][:45, :150]) - scorer.letters(crops[1][:45, :150])).mean() < 0.01


def test_the_scout_sees_a_subtitle_come(scorer):
    for empty, subtitle in PICTURES[0:2], PICTURES[3:5], PICTURES[6:8]:
        was, now = (scorer.scout(picture.rgb(input_size(picture.size, 360))) for picture in (empty, subtitle))
        row, _ = np.unravel_index((now - was).argmax(), now.shape)
        assert now.max() > HINTED_FROM and (now - was).max() > 2 * NEWS_FROM and 0.8 < row / len(now) < 0.95


def test_blocks_follow_the_texts_scale(scorer):
    empty, subtitle, huge = (scores.blocks >= 0.5 for scores in scorer.score(PICTURES[:3]))
    assert not empty.any()
    assert subtitle[BLOCKS.index(Block(7, 6, 3))] and not subtitle[~FINEST].any()
    assert huge[BLOCKS.index(Block(1, 0, 0))]


def test_the_text_map_is_tight(scorer):
    text_map = scorer.score(PICTURES[1:2])[0].text_map
    rows, cols = np.nonzero(text_map > 0.5)
    ink_rows, ink_cols = np.nonzero((PICTURES[1].pixels != PICTURES[0].pixels).any(axis=2))
    found, drawn = ([f(axis) for axis in axes for f in (min, max)] for axes in [(rows, cols), (ink_rows, ink_cols)])
    assert np.multiply(found, 4) == pytest.approx(drawn, abs=8)


@pytest.mark.parametrize("shape", [(1, 1), (2, 4000), (4000, 3), (37, 53)])
def test_any_shape_is_scored(scorer, shape):
    blocks = scorer.score([ArrayPicture(np.zeros((*shape, 3), np.uint8))])[0].blocks
    assert blocks.shape == (84,) and blocks.max() < scorer.model.threshold


DEVICES = ["cpu", pytest.param("cuda:0", marks=pytest.mark.gpu)]


def batching_scorer(device):
    worker = TorchScorer(read_model(), device)
    worker.scales_on_device, worker.most_rows = True, 8
    return worker


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("size", "layout", "colorspace", "colour_range"),
    [((1920, 1080), "yuv420p", 1, 1), ((854, 481), "yuv420p", 2, 2), ((1280, 720), "nv12", 9, 1)],
)
def test_scaling_on_the_device_matches_ffmpeg(device, size, layout, colorspace, colour_range):
    frame = av.VideoFrame.from_image(draw_frame(0, [SUBTITLE], *size)).reformat(format=layout)
    frame.colorspace, frame.color_range = colorspace, colour_range
    picture, worker = DecodedPicture(frame, Display(frame, 1)), batching_scorer(device)
    by_ffmpeg = picture.rgb(input_size(size, 360))
    for _ in range(6):  # the later calls replay a CUDA graph
        scores = worker.score([picture, PICTURES[0], picture])
        assert 0 < np.abs(scores[2].pixels.astype(int) - by_ffmpeg).mean() < 2
        assert [s.blocks.max() > worker.model.threshold for s in scores] == [True, False, True]


def test_planes_that_come_by_dlpack_as_nvdecs_do_give_the_same_picture():
    class Resident(DecodedPicture):
        def nv12(self):
            return Nv12(self.frame.planes, colours_of(self.frame))

        def yuv(self):
            raise AssertionError("it was downloaded")

    frame = av.VideoFrame.from_image(draw_frame(0, [SUBTITLE], 1282, 720)).reformat(format="nv12")
    pictures = [kind(frame, Display(frame, 1)) for kind in (Resident, DecodedPicture)]
    resident, uploaded = batching_scorer("cpu").score(pictures)
    assert np.array_equal(resident.pixels, uploaded.pixels)


@pytest.mark.parametrize("device", DEVICES)
def test_threads_share_batches_and_get_their_own_answers(device):
    worker, sizes = batching_scorer(device), []
    alone = [worker.score([picture])[0].blocks for picture in PICTURES]
    worker._networks["finder"].register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
    with ThreadPoolExecutor(9) as pool:
        together = list(pool.map(lambda picture: worker.score([picture])[0].blocks, PICTURES * 4))
    assert np.abs(np.array(together) - alone * 4).max() < 0.05 and max(sizes) > 1


def test_running_out_of_memory_shrinks_the_batch_and_then_is_an_error():
    worker, room = batching_scorer("cpu"), 2

    def run_out(_, inputs):
        if len(inputs[0]) > room:
            raise torch.OutOfMemoryError

    worker._networks["finder"].register_forward_pre_hook(run_out)
    assert len(worker.score(PICTURES[:1] * 7)) == 7 and worker.most_rows == 2
    room = 0
    with pytest.raises(vidtext.ModelError, match="memory"):
        worker.score(PICTURES[:1])


def test_an_absent_nvdec_is_an_error(scanned):
    assert scanned.run.decoder == "h264"
    with pytest.raises(vidtext.UsageError, match="NVDEC"):
        next(Video(str(SAMPLE), nvdec_gpu=99).read())


def test_a_batch_asks_for_nvdec_before_it_starts(clip, tmp_path, monkeypatch):
    monkeypatch.setattr("vidtext.batch.run.gpu_number", lambda _: 99)
    with pytest.raises(vidtext.UsageError, match="NVDEC"):
        vidtext.scan_many(clip, tmp_path / "out", device="cpu", nvdec=True)
    assert not (tmp_path / "out").exists()


def test_a_damaged_or_unwritable_cache_costs_only_time(scorer, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    expected = scorer.score(PICTURES[:1])[0].blocks
    for _ in range(2):
        for blob in tmp_path.glob("vidtext/*"):
            blob.write_bytes(blob.read_bytes()[:-9000] + bytes(9000))
        for _ in range(2):
            assert np.array_equal(vidtext.open_scorer(device="cpu").score(PICTURES[:1])[0].blocks, expected)
    assert list(tmp_path.glob("vidtext/*"))
    monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null/cache")
    assert np.array_equal(vidtext.open_scorer(device="cpu").score(PICTURES[:1])[0].blocks, expected)


def test_a_repeated_picture_gets_the_same_answer_and_a_reused_buffer_a_new_one(scorer):
    pixels = np.array(draw_frame(0, [SUBTITLE]))
    scorer.run([pixels])[0].blocks[:] = 0
    [again] = scorer.run([pixels])
    pixels[:] = 0
    assert again.blocks.max() > 0.5 > scorer.run([pixels])[0].blocks.max()


def test_scans_that_share_batches_of_frames_and_crops_find_what_the_cpu_does(ffmpeg, scorer):
    path = ffmpeg("a.mp4", "-t 1.6 -s 960x540 -c:v libx264 -preset veryfast")
    batching = TorchScorer(read_model(), "cpu")
    batching.batch_size, batching.most_rows, batching.scales_on_device = 4, 8, True
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: vidtext.scan(path, scorer=batching), range(2)))
    assert list(map(frames_of, results)) == 2 * [frames_of(vidtext.scan(path, scorer=scorer))] == 2 * [[(8, 21)]]
