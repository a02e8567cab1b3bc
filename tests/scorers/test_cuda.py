"""Whole jobs on a real GPU, beside the CPU's. They need no ffmpeg program."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import av
import cv2
import numpy as np
import pytest
import torch

import vidtext
from samples.make import draw_frame, write_clip
from tests.clips import CUES, FRAMES, SAMPLE, frames_of
from vidtext.core.records.frames import ArrayPicture
from vidtext.sources.video import Video

pytestmark = pytest.mark.gpu

GPU = "cuda:0"


@pytest.fixture(scope="module")
def on_gpu():
    return vidtext.open_scorer(device=GPU)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Large enough to be scaled."""
    return write_clip(tmp_path_factory.mktemp("large") / "a.mp4", (draw_frame(n, CUES, 1280, 720) for n in range(100)))


def assert_alike(result, expected):
    def tracks_of(one):
        return [(track.first_frame, track.last_frame, track.kind) for track in one.tracks]

    assert (result.status, frames_of(result), tracks_of(result)) == ("complete", FRAMES, tracks_of(expected))
    assert np.allclose([track.box for track in result.tracks], [track.box for track in expected.tracks], atol=0.01)


def test_auto_takes_the_gpu_and_finds_what_the_cpu_does(scorer):
    result, expected = vidtext.scan(SAMPLE), vidtext.scan(SAMPLE, scorer=scorer)
    assert (result.run.device, frames_of(result)) == (GPU, frames_of(expected))


@pytest.mark.parametrize(("nvdec", "decoder"), [(False, "h264"), (True, "h264 on NVDEC")])
def test_scans_on_threads_find_what_the_cpu_does(large, on_gpu, scorer, nvdec, decoder):
    expected = vidtext.scan(large, scorer=scorer)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda _: vidtext.scan(large, scorer=on_gpu, nvdec=nvdec), range(8)):
            assert_alike(result, expected)
            assert (result.run.device, result.run.decoder) == (GPU, decoder)


def test_nvdec_gives_the_pixels_that_software_does(large, scorer):
    for ours, theirs in zip(list(Video(str(large), nvdec_gpu=0).read()), Video(str(large)).read(), strict=True):
        assert np.array_equal(ours.picture.luma(), theirs.picture.luma())
        assert np.array_equal(ours.picture.rgb((640, 360)), theirs.picture.rgb((640, 360)))
    assert vidtext.scan(large, scorer=scorer, nvdec=True).tracks == vidtext.scan(large, scorer=scorer).tracks


def test_nvdecs_frames_are_scored_without_leaving_the_gpu(large, on_gpu):
    ours, theirs = ([frame.picture for frame in Video(str(large), nvdec_gpu=gpu).read()] for gpu in (0, None))
    for resident, uploaded in zip(on_gpu.score(ours), on_gpu.score(theirs), strict=True):
        assert np.array_equal(resident.pixels, uploaded.pixels)
    assert not any("_downloaded" in vars(picture) for picture in ours)


def test_a_profile_that_nvdec_lacks_is_credited_to_software(tmp_path, on_gpu):
    with av.open(path := tmp_path / "deep.mp4", "w") as container:
        stream = container.add_stream("libx264", 25, width=640, height=360, pix_fmt="yuv444p10le")
        for number in range(30):
            container.mux(stream.encode(av.VideoFrame.from_image(draw_frame(number, CUES))))
        container.mux(stream.encode())
    result = vidtext.scan(path, scorer=on_gpu, nvdec=True)
    assert (result.run.decoder, frames_of(result)) == ("h264", FRAMES[:1])


@pytest.mark.parametrize(("device", "nvdec"), [("auto", False), ("cuda", False), ("cuda", True)])
def test_a_batch_finds_what_the_cpu_does(large, scorer, tmp_path, device, nvdec):
    videos = [shutil.copy(large, tmp_path / f"{number}.mp4") for number in range(4)]
    rows = vidtext.scan_many(videos, tmp_path / "out", masks=tmp_path / "masks", device=device, nvdec=nvdec, workers=2)
    assert len(rows) == 4 and len(list(tmp_path.glob("masks/*/*.png"))) == 400
    for row in rows:
        assert_alike(result := vidtext.read_result(tmp_path / "out" / row.result), vidtext.scan(large, scorer=scorer))
        assert (result.run.device, "NVDEC" in result.run.decoder) == (GPU, nvdec)


def test_tensors_made_on_another_stream_give_what_arrays_do(large, on_gpu, scorer):
    with av.open(large) as container:
        pixels = np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
    with torch.cuda.stream(torch.cuda.Stream()):
        frames = torch.from_numpy(pixels).to(GPU).permute(0, 3, 1, 2).contiguous().half() / 255
        result = vidtext.scan_frames(frames, fps=25, scorer=on_gpu)
    assert_alike(result, vidtext.scan_frames(pixels, fps=25, scorer=scorer))


def test_masks_cover_the_letters_that_the_cpus_do(large, on_gpu, scorer, tmp_path):
    result, masks = vidtext.scan(large, scorer=scorer), []
    for name, one in ("gpu", on_gpu), ("cpu", scorer):
        vidtext.export(result, vidtext.Outputs(masks=tmp_path / name), scorer=one)
        masks.append(np.array([cv2.imread(str(tmp_path / name / f"{n:06}.png"), 0) > 0 for n in (15, 85)]))
    assert (masks[0] & masks[1]).sum() > 0.95 * (masks[0] | masks[1]).sum()


@contextmanager
def memory_limit(more_bytes):
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + more_bytes
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.mark.parametrize("more_mb", [100, 200, 400, 800])
def test_a_gpu_short_of_memory_gives_the_same_answers_in_smaller_batches(more_mb):
    worker, pictures = vidtext.open_scorer(device=GPU), [ArrayPicture(np.asarray(draw_frame(15, CUES, 2880, 360)))]
    [expected] = worker.score(pictures)
    with memory_limit(more_mb * 2**20):
        for _ in range(3):  # into the recording of a graph
            assert all(np.allclose(s.blocks, expected.blocks, atol=0.02) for s in worker.score(pictures * 64))
    assert worker.most_rows < 64


def test_auto_leaves_a_full_gpu_for_the_cpu():
    program = (
        "import torch, vidtext; torch.cuda.set_per_process_memory_fraction(0.0); print(vidtext.open_scorer().device)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "cpu\n" and "out of memory" in done.stderr
