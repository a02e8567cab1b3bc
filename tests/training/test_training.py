import json

import numpy as np
import pytest
import torch
from PIL import ImageDraw, ImageFont

import vidtext
from samples.make import draw_frame
from tests.clips import FRAMES, frames_of
from vidtext.core.records.blocks import BLOCKS
from vidtext.core.records.frames import ArrayPicture
from vidtext.datasets import read_examples
from vidtext.networks.mspnet import MSPNet
from vidtext.training import fitting
from vidtext.training.canvas import Canvas, corners
from vidtext.training.fonts import Fonts
from vidtext.training.samples import Samples
from vidtext.training.slim import SlimRun


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """Eight pictures with a stamp of the user's that they want left alone."""
    folder = tmp_path_factory.mktemp("data")
    for n in range(8):
        picture = draw_frame(30 * n, [])
        ImageDraw.Draw(picture).text((60 + 40 * n, 40 + 30 * n), "Draft", "red", ImageFont.load_default(40))
        picture.save(folder / f"{n}.png")
    (folder / "m.jsonl").write_text("\n".join(json.dumps({"image": f"{n}.png", "has_text": False}) for n in range(8)))
    return folder / "m.jsonl"


@pytest.fixture(scope="module")
def samples(manifest):
    return Samples(read_examples(manifest), Fonts(), short_side_px=96, seed=1)


def labelled_blocks(*box):
    canvas = Canvas(np.zeros((360, 640, 3), np.uint8), 360, weight=1)
    canvas.mark_text(corners(*box))
    return [BLOCKS[n] for n in np.flatnonzero(canvas.sample().blocks)]


def test_block_labels_follow_the_texts_scale():
    assert labelled_blocks(200, 320, 240, 20) == [(7, 6, 2), (7, 6, 3), (7, 6, 4)]
    assert {block.grid for block in labelled_blocks(100, 100, 400, 70)} == {3, 5, 7}
    assert {block.grid for block in labelled_blocks(100, 50, 400, 250)} == {1, 3, 5, 7}
    assert labelled_blocks(200, 320, 240, 3) == []


def test_a_sample_depends_on_its_number_alone(samples):
    first, other = samples[5], samples[6]
    assert np.array_equal(first.picture, samples[5].picture) and not np.array_equal(first.picture, other.picture)
    assert 10 < sum(samples[n].text.any() for n in range(40)) < 40


def test_a_resumed_run_ends_with_the_same_weights(samples, tmp_path, monkeypatch):
    class Killed(Exception):
        pass

    def fit(checkpoint):
        torch.manual_seed(0)
        run = SlimRun(MSPNet("slim"), fitting.Recipe("slim", 6, None, 2, 1e-3, 0), torch.device("cpu"))
        fitting.fit(run, samples, tmp_path / checkpoint)
        return run.average.state_dict()

    def save_and_die(run, path, save=fitting.Run.save):
        save(run, path)
        if run.step == 3:
            raise Killed

    unbroken = fit("unbroken")
    monkeypatch.setattr(fitting.Run, "checkpoint_every_s", 0)
    monkeypatch.setattr(fitting.Run, "save", save_and_die)
    with pytest.raises(Killed):
        fit("broken")
    torch.testing.assert_close(fit("broken"), unbroken)


def test_training_from_scratch_writes_a_model_that_scans(vidtext_cli, manifest, tmp_path, clip):
    done = vidtext_cli("train", manifest, "--out", tmp_path / "new.onnx", "--steps", 2, "--batch-size", 2)
    assert done.returncode == 0, done.stderr
    assert vidtext.scan(clip, scorer=vidtext.open_scorer(tmp_path / "new.onnx")).model.name == "new"


def test_fine_tuning_learns_the_users_images_and_keeps_the_rest(vidtext_cli, manifest, tmp_path, clip, scorer):
    out = tmp_path / "tuned.safetensors"
    done = vidtext_cli("train", manifest, "--fine-tune", "--out", out, "--steps", 60, "--batch-size", 4)
    assert done.returncode == 0, done.stderr
    tuned, pictures = vidtext.open_scorer(out, "cpu"), [ArrayPicture(e.read()) for e in read_examples(manifest)]
    before, after = (np.array([s.blocks.max() for s in worker.score(pictures)]) for worker in (scorer, tuned))
    assert before.max() >= scorer.model.threshold > after.max() and after.mean() < before.mean() / 2
    assert frames_of(vidtext.scan(clip, scorer=tuned)) == FRAMES
