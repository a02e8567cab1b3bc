import numpy as np
import pytest

from samples.make import Cue, draw_frame
from vidtext.core.blocks import BLOCKS, FINEST, Block
from vidtext.core.frames import ArrayPicture, input_size
from vidtext.scorers.cuda import TorchScorer
from vidtext.scorers.model_file import read_model

SUBTITLE, HUGE = Cue(0, 0, "We set out before dawn."), Cue(0, 0, "STOP", y=0.5, size=0.9)
PICTURES = [
    ArrayPicture(np.asarray(draw_frame(0, cues, *size)))
    for size in [(640, 360), (1920, 1080), (480, 853)]
    for cues in ([], [SUBTITLE], [HUGE])
]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda:0", marks=pytest.mark.gpu)])
def test_torch_and_openvino_agree(scorer, device):
    by_torch, scaled = TorchScorer(read_model(), device), [p.rgb(input_size(p.size, 360)) for p in PICTURES]
    # Int8 leaves a sure score where it is, but can move a doubtful one by a third.
    for exact, quantised in zip(by_torch.run(scaled), scorer.run(scaled), strict=True):
        tolerance = np.where(np.abs(exact.blocks - 0.5) > 0.45, 0.1, 0.4)
        assert (np.abs(exact.blocks - quantised.blocks) < tolerance).all()
        assert np.abs(exact.text_map - quantised.text_map).mean() < 0.05
    for exact, quantised in zip(by_torch.score(PICTURES[1::3]), scorer.score(PICTURES[1::3]), strict=True):
        assert abs(exact.blocks.max() - quantised.blocks.max()) < 0.02


@pytest.mark.gpu
def test_a_scan_on_cuda_names_its_device_and_matches_the_cpu(scorer):
    import vidtext
    from tests.clips import SAMPLE, frames_of

    on_gpu, on_cpu = vidtext.scan(SAMPLE), vidtext.scan(SAMPLE, scorer=scorer)
    assert (on_gpu.run.device, frames_of(on_gpu)) == ("cuda:0", frames_of(on_cpu))


def test_blocks_follow_the_texts_scale(scorer):
    empty, subtitle, huge = (scores.blocks >= scorer.model.threshold for scores in scorer.score(PICTURES[:3]))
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
