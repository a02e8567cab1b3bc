"""The papers' methods behind the `Scorer` protocol. Their weights are random here."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import msgspec
import numpy as np
import pytest
import torch

import vidtext
from samples.make import Cue, draw_frame
from vidtext.core.records.frames import ArrayPicture, input_size
from vidtext.core.records.scoring import ModelInfo
from vidtext.networks.model_file import ModelFile, pack, read_model
from vidtext.networks.papers import METHODS
from vidtext.networks.weights import load_mspnet, load_network, weights_of
from vidtext.training.papers.methods import build_method

PICTURES = [
    ArrayPicture(np.asarray(draw_frame(0, [Cue(0, 0, "STOP", y=0.5, size=0.4)], *size)))
    for size in [(160, 90), (90, 160), (120, 120)]
]


@pytest.fixture(scope="module")
def model_of(tmp_path_factory):
    @cache
    def write(arch):
        torch.manual_seed(0)
        method = build_method(arch, ["size_px=36", *["hidden_units=8"] * ("net" in arch)])
        path = tmp_path_factory.mktemp("models") / f"{arch}.safetensors"
        info, settings = ModelInfo(arch, "", method.settings.short_side_px, 0.01), msgspec.to_builtins(method.settings)
        path.write_bytes(pack(ModelFile(path, info, arch, weights_of(method), {}, settings)))
        return path

    return write


@pytest.mark.parametrize("arch", METHODS)
def test_any_shape_is_scored(model_of, arch):
    blank = [ArrayPicture(np.zeros((*shape, 3), np.uint8)) for shape in [(1, 1), (2, 4000), (4000, 3)]]
    pictures = [*PICTURES, *blank]
    for picture, scores in zip(pictures, vidtext.open_scorer(model_of(arch), "cpu").score(pictures), strict=True):
        width, height = input_size(picture.size, 40)
        assert scores.blocks.shape == (84,) and 0 < scores.blocks.max() < 1
        assert np.count_nonzero(scores.blocks) == (84 if arch == "mspnet-vgg16" else 1) and scores.blocks[0]
        assert (scores.text_map.shape, scores.line_height.shape) == (
            (height // 4, width // 4),
            (height // 8, width // 8),
        )


@pytest.mark.parametrize("arch", METHODS)
def test_threads_get_the_same_scores(model_of, arch):
    scorer = vidtext.open_scorer(model_of(arch), "cpu")
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda picture: scorer.score([picture])[0].blocks, PICTURES * 2))
    np.testing.assert_allclose(together, [scores.blocks for scores in scorer.score(PICTURES * 2)], atol=1e-5)


def test_a_method_without_blocks_scans_the_whole_frame_as_one(model_of, clip):
    result = vidtext.scan(clip, scorer=vidtext.open_scorer(model_of("llc")))
    assert [(segment.start, segment.end) for segment in result.segments] == [(0, 4)]
    assert result.tracks and all(tuple(track.box) == (0, 0, 1, 1) for track in result.tracks)


def test_mspnet_bears_the_cuda_workers_half_precision_and_batches(model_of):
    network = load_network(read_model(model_of("mspnet-vgg16")))
    pictures = torch.from_numpy(np.stack([picture.rgb((40, 32)) for picture in PICTURES[:2]]))
    with torch.inference_mode():
        alone = torch.cat([network(picture[None]).blocks for picture in pictures])
        torch.testing.assert_close(network.half()(pictures).blocks, alone, atol=0.01, rtol=0)


def test_what_a_model_cannot_do_is_named(model_of, tmp_path):
    with pytest.raises(vidtext.UsageError, match="llc scores on the CPU only"):
        vidtext.open_scorer(model_of("llc"), "cuda")
    with pytest.raises(vidtext.ModelError, match="neither be fine-tuned nor teach"):
        load_mspnet(read_model(model_of("cnn")))
    weights, path = read_model(model_of("llc")).weights, tmp_path / "m.safetensors"
    for settings, cause in ({"codewords": 9}, "weights do not fit"), ({"colour": 1}, "settings do not fit"):
        path.write_bytes(pack(ModelFile(path, ModelInfo("m", "", 36, 0.5), "llc", weights, {}, settings)))
        with pytest.raises(vidtext.ModelError, match=cause):
            vidtext.open_scorer(path)


def test_the_default_scorer_loads_none_of_this_and_a_missing_extra_is_named(model_of):
    program = """
import sys, vidtext
vidtext.open_scorer(device="cpu")
print([name for name in sys.modules if name.startswith("vidtext") and "papers" in name])
sys.modules["torch"] = None
vidtext.open_scorer(sys.argv[1])
"""
    done = subprocess.run([sys.executable, "-c", program, model_of("cnn")], capture_output=True, text=True)
    assert done.stdout.strip() == "[]" and "pip install '.[papers]'" in done.stderr
