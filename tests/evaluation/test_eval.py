import json

import numpy as np
import pytest
from PIL import Image, ImageDraw

import vidtext
from samples.make import Cue, draw_frame
from vidtext.datasets.examples import Example
from vidtext.evaluation.metrics import Metrics, best_metrics, metrics_at
from vidtext.evaluation.report import score_examples

SCORES, HAS_TEXT = np.array([0.9, 0.8, 0.6, 0.4, 0.3, 0.1]), np.array([1, 1, 0, 1, 0, 0], bool)


def test_a_worked_example():
    assert metrics_at(SCORES, HAS_TEXT, 0.7) == Metrics(0.7, 1, 0.6667, 0.8, 0.6667, 1)
    assert best_metrics(SCORES, HAS_TEXT) == Metrics(pytest.approx(0.35), 0.75, 1, 0.8571, 1, 0.6667)


def test_a_share_of_nothing_is_not_a_number():
    assert metrics_at(SCORES, np.zeros(6, bool), 0.95) == Metrics(0.95, None, None, None, None, 1)


def test_eval_writes_figures_a_plot_and_a_gallery(vidtext_cli, tmp_path):
    cue = [Cue(0, 0, "Some words")]
    for name, cues in {"text/a": cue, "text/b": cue, "text/<b>wrong": [], "non-text/c": []}.items():
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        draw_frame(0, cues).save(tmp_path / "data" / f"{name}.png")
    assert vidtext_cli("eval", "data", "--out", "m.json", cwd=tmp_path).returncode == 0
    figures = json.loads((tmp_path / "m.json").read_bytes())
    assert [figures[name] for name in ("precision", "recall", "f_measure", "non_text_right")] == [1, 0.6667, 0.8, 1]
    assert figures["best"]["f_measure"] >= 0.8 and figures["seconds_per_image"] > 0
    assert Image.open(tmp_path / "m-pr.png").format == "PNG"
    gallery = (tmp_path / "m-errors.html").read_text()
    assert gallery.count("<img") == 1 and "&lt;b&gt;wrong" in gallery and "<b>wrong" not in gallery


@pytest.mark.parametrize(("name", "cause"), [("a.png", "no label"), ("text/a.png", "not a readable image")])
def test_an_unusable_image_is_an_error_and_never_counted(vidtext_cli, tmp_path, name, cause):
    (tmp_path / "text").mkdir()
    (tmp_path / name).write_text("no picture")
    done = vidtext_cli("eval", tmp_path)
    assert (done.returncode, done.stdout) == (1, "") and cause in done.stderr


@pytest.mark.parametrize("suffix", ["png", "webp", "tiff"])
def test_transparency_is_seen_as_a_scan_sees_it(scorer, tmp_path, suffix):
    lettering, hidden = Image.new("RGBA", (640, 360)), draw_frame(0, [Cue(0, 0, "Some words")]).convert("RGBA")
    ImageDraw.Draw(lettering).text((120, 150), "Only in the alpha", "black", font_size=48)
    hidden.putalpha(0)
    examples = [Example(tmp_path / f"{has_text}.{suffix}", has_text) for has_text in (True, False)]
    for example, image in zip(examples, (lettering, hidden), strict=True):
        image.save(example.path, lossless=True, exact=True)
        assert bool(vidtext.scan(example.path, scorer=scorer).segments) == example.has_text
    assert list(score_examples(scorer, examples).scores >= scorer.model.threshold) == [True, False]
    assert (examples[1].read() == 128).all()


def test_an_image_is_read_upright_and_in_its_own_pixels(tmp_path):
    (exif := Image.Exif())[0x0112] = 6  # turned by a quarter
    Image.new("RGB", (61, 40)).save(tmp_path / "a.jpg", exif=exif, dpi=(72, 144))
    assert Example(tmp_path / "a.jpg", False).read().shape == (61, 40, 3)
