import json

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageFont

import vidtext
from samples.make import Cue, draw_frame
from tests.clips import FRAMES, ROOT, frames_of
from vidtext.core.records.blocks import BLOCKS
from vidtext.core.verifying import still_score
from vidtext.datasets import read_examples
from vidtext.datasets.examples import Example
from vidtext.networks.model_file import read_model
from vidtext.networks.mspnet import MSPNet
from vidtext.training import fitting
from vidtext.training.canvas import Canvas, corners
from vidtext.training.fonts import Fonts
from vidtext.training.mining import mine_examples
from vidtext.training.samples import Samples
from vidtext.training.slim import FinderRun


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
        run = FinderRun(MSPNet("slim"), fitting.Recipe("slim", 6, None, 2, 1e-3, 0), torch.device("cpu"))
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
    scorer = vidtext.open_scorer(tmp_path / "new.onnx")
    assert vidtext.scan(clip, scorer=scorer).model.name == "new"
    assert scorer.letters(np.zeros((20, 50, 3), np.uint8)).shape == (2, 20, 50)


def test_an_older_model_can_be_given_a_verifier(vidtext_cli, manifest, tmp_path):
    older, out = ROOT / "tests/stored/model-0.2.0.safetensors", tmp_path / "more.safetensors"
    done = vidtext_cli("train", manifest, "--start", older, "--part", "verifier", "--steps", 2, "--out", out)
    assert done.returncode == 0, done.stderr
    model = read_model(out)
    assert model.info.has_verifier and model.graphs["finder"] == read_model(older).graphs["finder"]
    assert model.info.candidate_threshold < model.info.threshold and model.weights["verifier.memory.is_text"].any()


@pytest.mark.parametrize(("capability", "used"), [((7, 5), False), ((8, 0), True)])
def test_bfloat16_is_used_only_on_a_gpu_that_has_it(monkeypatch, capability, used):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    assert fitting.has_bfloat16(torch.device("cuda:0")) is used


def test_mining_labels_each_line_by_what_is_under_it(scorer, tmp_path):
    cues = [Cue(0, 0, "Fog lifts by noon", y=y) for y in (0.2, 0.5, 0.8)]
    draw_frame(0, cues).save(tmp_path / "a.png")
    top, middle, absent = (corners(220, y, 200, 26) for y in (59, 167, 110))
    example = Example(tmp_path / "a.png", True, (top, absent), (middle,), overlaid=(False, None), complete=True)
    patches, mistakes = mine_examples(scorer, [example])
    assert {p.is_text: round(p.origin) for p in patches if p.score > 0.5} == {True: -1, None: 0, False: 0}
    assert sorted(round(spot.centre[1], -1) for spot in mistakes) == [120, 290]


def called_text(scorer, manifest):
    return sum(still_score(scorer, example.picture()) >= scorer.model.threshold for example in read_examples(manifest))


def test_fine_tuning_mends_false_alarms_and_keeps_the_rest(vidtext_cli, manifest, tmp_path, clip, scorer):
    done = vidtext_cli("train", manifest, "--fine-tune", "--out", out := tmp_path / "tuned.safetensors")
    assert done.returncode == 0 and "false alarm: 8 before, 0 after" in done.stderr, done.stderr
    tuned = vidtext.open_scorer(out, "cpu")
    assert (called_text(scorer, manifest), called_text(tuned, manifest)) == (8, 0)
    assert scorer.model.has_scout and not tuned.model.has_scout
    assert frames_of(vidtext.scan(clip, scorer=tuned)) == FRAMES


def test_fine_tuning_finds_what_was_overlooked(vidtext_cli, tmp_path, clip, scorer):
    """The user counts a barcode as text."""
    records = []
    for n in range(6):
        picture, x, y = draw_frame(40 * n, []), 50 + 60 * n, 30 + 45 * n
        for bar in range(0, 120, 8):
            ImageDraw.Draw(picture).rectangle((x + bar, y, x + bar + 3, y + 30), "magenta")
        picture.save(tmp_path / f"{n}.png")
        records.append(json.dumps({"image": f"{n}.png", "text": [corners(x, y, 116, 30).tolist()]}))
    (boxes := tmp_path / "boxes.jsonl").write_text("\n".join(records))
    done = vidtext_cli(
        "train", boxes, "--fine-tune", "--out", out := tmp_path / "t.onnx", "--steps", 80, "--batch-size", 4
    )
    assert done.returncode == 0, done.stderr
    assert (called_text(scorer, boxes), called_text(tuned := vidtext.open_scorer(out), boxes)) == (0, 6)
    assert frames_of(vidtext.scan(clip, scorer=tuned)) == FRAMES


def test_fine_tuning_refuses_a_model_that_got_worse(vidtext_cli, manifest, tmp_path):
    """These are labelled text-free, but have text of every sort."""
    samples = Samples(read_examples(manifest), Fonts(), short_side_px=360, seed=2)
    (folder := tmp_path / "non-text").mkdir()
    for n in range(60):
        Image.fromarray(samples[n].picture).save(folder / f"{n}.jpg")
    (tmp_path / "text").mkdir()
    done = vidtext_cli("train", tmp_path, "--fine-tune", "--out", out := tmp_path / "worse.safetensors")
    assert done.returncode and "no model is written" in done.stderr and not out.exists(), done.stderr
