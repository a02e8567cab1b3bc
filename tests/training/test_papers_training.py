"""The papers' labels, loss and schedule, and that each method learns."""

import json
from random import Random

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageFont
from typer.testing import CliRunner

import vidtext
from vidtext.cli.main import app
from vidtext.cli.train import PAPER_SCHEDULES
from vidtext.core.records.blocks import BLOCKS, GRIDS
from vidtext.core.records.boxes import Box
from vidtext.datasets import read_examples
from vidtext.evaluation.metrics import best_metrics
from vidtext.evaluation.report import score_examples
from vidtext.networks.model_file import PAPER_ARCHS
from vidtext.networks.papers import METHODS
from vidtext.networks.papers.boosted import Stumps
from vidtext.training.canvas import corners
from vidtext.training.fitting import Recipe
from vidtext.training.papers.descent import ClassifierRun, weighted_loss
from vidtext.training.papers.estimators import fit_stumps
from vidtext.training.papers.labels import UNKNOWN, block_labels
from vidtext.training.papers.methods import build_method
from vidtext.training.papers.patches import sort_regions
from vidtext.training.papers.views import Views

SMALL_VGG = "--set size_px=48 --set hidden_units=32 --set pretrained=false --set frozen_stages=5"
SMALL_RUNS = {
    "mspnet-vgg16": f"{SMALL_VGG} --set stages=3 --set optimizer=adamw --steps 40 --batch-size 2 --learning-rate 0.001",
    "cnn-coding": "--set size_px=96 --set clusters=3 --set kept_share=0.2 --steps 40 --batch-size 16",
    "spp-net": f"{SMALL_VGG} --steps 50 --batch-size 4 --learning-rate 0.0003",
    "cnn": "--set size_px=48 --steps 50 --batch-size 4",
    "llc": "--set size_px=96 --set codewords=64",
    "mser-adaboost-llc": "--set size_px=96 --set codewords=16",
}


def made_set(folder, count):
    """Every picture has plain shapes on it, and every other one a word too."""
    rng, records = Random(count), []
    for n in range(count):
        picture = Image.new("RGB", (128, 96), tuple(rng.randrange(150, 256) for _ in "rgb"))
        draw, polygons = ImageDraw.Draw(picture), []
        for _ in range(2):
            colour = tuple(rng.randrange(80, 150) for _ in "rgb")
            draw.circle((rng.randrange(128), rng.randrange(96)), rng.randrange(8, 24), colour)
        if n % 2:
            word = (rng.randrange(4, 16), rng.randrange(56)), "".join(rng.sample("ABEHKMNRSXZ", 5))
            font = ImageFont.load_default(28)
            draw.text(*word, "black", font, stroke_width=0.5)
            box = Box(*draw.textbbox(*word, font)).grown(2, 2)
            polygons.append(corners(box.x0, box.y0, box.width, box.height).tolist())
        picture.save(folder / f"{n}.png")
        records.append({"image": f"{n}.png", "has_text": bool(polygons), "text": polygons})
    (folder / "set.jsonl").write_text("\n".join(map(json.dumps, records)))
    return folder / "set.jsonl"


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return made_set(tmp_path_factory.mktemp("train"), 40)


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return read_examples(made_set(tmp_path_factory.mktemp("test"), 20))


def train(manifest, out, options):
    """In this process, to import torch only once."""
    CliRunner().invoke(app, ["train", str(manifest), "--out", str(out), *options.split()], catch_exceptions=False)
    return out


def text_blocks(*box):
    return [BLOCKS[n] for n in np.flatnonzero(block_labels([corners(*box)], [], (700, 500), GRIDS))]


def test_every_list_of_the_methods_agrees():
    assert list(METHODS) == list(PAPER_ARCHS) == list(PAPER_SCHEDULES) == list(SMALL_RUNS)


@pytest.mark.parametrize(
    ("height_px", "grids"),
    [(9, []), (11, [7]), (49, [7]), (51, [5, 7]), (82, [5, 7]), (85, [3, 5, 7]), (249, [3, 5, 7]), (251, [1, 3, 5, 7])],
)
def test_r2_gives_the_papers_smallest_lines(height_px, grids):
    assert sorted({block.grid for block in text_blocks(0, 10, 690, height_px)}) == grids


def test_r1_needs_a_twentieth_of_the_block():
    # The top left block has 100 x 72 pixels, of which 5% are 360.
    assert text_blocks(10, 10, 25, 15) == [(7, 0, 0)] and text_blocks(10, 10, 19, 15) == []
    assert text_blocks(40, 10, 70, 15) == [(7, 0, 0)] and text_blocks(40, 10, 90, 15) == [(7, 0, 0), (7, 0, 1)]


def test_illegible_text_is_left_out_and_a_lone_grid_takes_small_lines():
    line = corners(10, 10, 200, 20)
    assert block_labels([], [line], (700, 500), [3]).tolist() == [UNKNOWN, *[0] * 8]
    assert block_labels([line], [line], (700, 500), [3]).tolist() == [1, *[0] * 8]


def test_a_region_is_text_background_or_neither():
    letter, dot, astride, illegible, away = (
        Box(12, 12, 24, 28), Box(30, 12, 34, 16), Box(80, 20, 120, 40), Box(12, 62, 24, 78), Box(120, 60, 140, 80),
    )  # fmt: skip
    regions = [letter, dot, astride, illegible, away]
    assert sort_regions(regions, [corners(10, 10, 90, 20)], [corners(10, 60, 90, 20)], (160, 90)) == ([letter], [away])


def test_the_loss_is_summed_with_two_thirds_on_text():
    logits = torch.tensor([[[0.2, 0.8], [0.9, 0.1], [0.5, 0.5]]]).log()
    loss = weighted_loss(logits, torch.tensor([[1, 0, UNKNOWN]]), METHODS["mspnet-vgg16"].class_weights)
    assert loss.item() == pytest.approx(-2 / 3 * np.log(0.8) - 1 / 3 * np.log(0.9))


def test_the_default_schedule_is_the_papers():
    network = build_method("mspnet-vgg16", ["hidden_units=1"])
    steps, batch_size, rate = PAPER_SCHEDULES["mspnet-vgg16"]
    run = ClassifierRun(network, network.settings, Recipe("", steps, None, batch_size, rate, 0), torch.device("cpu"))
    rates = []
    for run.step in 0, 49_999, 50_000, 100_000:
        rates.append(run.learning_rate)
    assert rates == pytest.approx([1e-6, 1e-6, 1e-7, 1e-8], rel=1e-6) and batch_size == 1
    assert [run.optimizer.parts[0].defaults[name] for name in ("momentum", "weight_decay")] == [0.9, 2e-4]
    assert network.input_size((640, 480)) == (667, 500) and all(p.requires_grad for p in network.parameters())


def test_sgd_moves_every_weight_as_the_papers_recipe_does(manifest):
    """Across a drop in the rate, and in double precision, where so small a decay shows."""
    torch.manual_seed(0)  # with some weights both hidden units are dead
    network = build_method("mspnet-vgg16", ["hidden_units=2", "size_px=32", "grids=1,3"]).double().eval()
    steps, batch_size, rate = PAPER_SCHEDULES["mspnet-vgg16"]
    run = ClassifierRun(network, network.settings, Recipe("", steps, None, batch_size, rate, 0), torch.device("cpu"))
    views, run.step = Views(read_examples(manifest), network, True, 0), 49_999
    velocities = [torch.zeros_like(weights) for weights in network.parameters()]
    for n, papers_rate in enumerate([1e-6, 1e-7]):
        before = [weights.detach().clone() for weights in network.parameters()]
        run.learn(run.collate([views[n]]))
        for weights, old, velocity in zip(network.parameters(), before, velocities, strict=True):
            velocity.copy_(0.9 * velocity + weights.grad + 2e-4 * old)
            torch.testing.assert_close(weights.detach() - old, -papers_rate * velocity, rtol=1e-4, atol=1e-15)
    assert network.features[0].weight.grad.any()


def test_mspnet_learns_by_sgd_on_one_image_a_step(manifest, unseen, tmp_path):
    options = f"--arch mspnet-vgg16 {SMALL_VGG} --set stages=3 --steps 120 --learning-rate 0.0001"
    scored = score_examples(vidtext.open_scorer(train(manifest, tmp_path / "m.safetensors", options)), unseen)
    assert best_metrics(scored.scores, scored.has_text).f_measure >= 0.9


def test_labels_move_with_the_view(manifest):
    network = build_method("mspnet-vgg16", ["hidden_units=1", "size_px=112", "grids=7"])
    views = Views([example for example in read_examples(manifest) if example.text], network, True, 0)
    assert np.array_equal(views[3][0], views[3][0]) and views[3][0].shape == (112, 149, 3)
    for view, labels in (views[n] for n in range(30)):
        rows, columns = np.nonzero(view.max(axis=2) < 40)
        assert len(rows) < 50 or labels.reshape(7, 7)[rows * 7 // 112, columns * 7 // 149].mean() > 0.95


def test_stored_stumps_decide_as_adaboost_does():
    rows = np.random.default_rng(0).normal(size=(200, 4)).astype(np.float32)
    stumps = Stumps()
    boosted = fit_stumps(stumps, rows[:100], rows[:100, 0] + rows[:100, 1] ** 2 > 1, 0)
    assert np.array_equal(stumps(torch.from_numpy(rows)) > 0, boosted.predict(rows))


@pytest.mark.parametrize("arch", SMALL_RUNS)
def test_each_method_learns_a_made_set(arch, manifest, unseen, tmp_path):
    model = train(manifest, tmp_path / "m.safetensors", f"--arch {arch} {SMALL_RUNS[arch]}")
    scored = score_examples(vidtext.open_scorer(model), unseen)
    assert best_metrics(scored.scores, scored.has_text).f_measure >= 0.9  # calling everything text gives 0.67


def test_a_finished_run_resumes_to_the_same_file_but_not_with_other_settings(manifest, tmp_path):
    options = "--arch cnn-coding --set size_px=48 --set clusters=2 --set mining_rounds=1 --steps 2 --batch-size 4"
    first = train(manifest, tmp_path / "m.safetensors", options).read_bytes()
    assert train(manifest, tmp_path / "m.safetensors", options).read_bytes() == first
    with pytest.raises(vidtext.UsageError, match="other settings"):
        train(manifest, tmp_path / "m.safetensors", f"{options} --set clusters=3")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--arch vgg", "mspnet-vgg16, cnn-coding"),
        ("--arch cnn --set clusters=3", "no setting 'clusters'; it has size_px"),
        ("--arch cnn-coding --set kept_share=2", "<= 1.0 - at `kept_share`"),
        ("--arch mspnet-vgg16 --set stages=2,3", "stages"),
        ("--arch mspnet-vgg16 --set grids=", "grids"),
        ("--arch llc --steps 5", "llc does not take --steps"),
        ("--arch cnn --fine-tune", "cnn does not take --fine-tune"),
        ("--set size_px=64", "slim does not take --set"),
        ("--arch cnn --out m.onnx", "no int8 graph"),
        ("--arch llc --set svm_images=2", "at least 3 images"),
        ("--arch cnn-coding --set size_px=48 --set clusters=9999", "too few for clusters=9999"),
    ],
)
def test_a_mistake_is_named(manifest, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(vidtext.VidtextError, match=cause):
        train(manifest, "m.safetensors", options)


def test_a_method_that_needs_boxes_says_so(manifest, tmp_path):
    records = [json.loads(line) | {"text": []} for line in manifest.read_text().splitlines()]
    (unboxed := manifest.with_name("unboxed.jsonl")).write_text("\n".join(map(json.dumps, records)))
    with pytest.raises(vidtext.DataError, match="learns from boxes"):
        train(unboxed, tmp_path / "m.safetensors", "--arch mser-adaboost-llc")
