"""What a release wrote opens whole in this version."""

import json

import pytest

import vidtext
from tests.clips import FRAMES, ROOT, SAMPLE, frames_of
from vidtext.evaluation.comparison import curves_png, markdown_table, read_reports
from vidtext.networks.model_file import read_model
from vidtext.scorers.cuda import TorchScorer


def holds(new, old):
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old, strict=True)) if isinstance(old, list) else new == old


def test_a_result_of_the_first_release(tmp_path):
    result = vidtext.read_result(stored := ROOT / "tests/stored/result-0.1.0.json")
    assert holds(json.loads(result.to_json()), json.loads(stored.read_bytes()))
    outputs = vidtext.Outputs([tmp_path / "a.mp4", tmp_path / "a.html", tmp_path / "a.csv"], per_frame=True, ocr=True)
    assert [track.text for track in vidtext.export(result, outputs, video=SAMPLE).tracks][-1] == "Wait!"
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 1 + result.run.scanned_frames


def test_an_evaluation_of_the_second_release():
    reports = read_reports([stored := ROOT / "tests/stored/eval-0.2.0.json"])
    assert holds(reports, [json.loads(stored.read_bytes())]) and curves_png(reports).startswith(b"\x89PNG")
    assert "| mspnet-slim | 1.000 | 1.000 | 1.000 | 0.800 |" in markdown_table(reports)


def test_a_result_of_the_second_release(tmp_path):
    result = vidtext.read_result(stored := ROOT / "tests/stored/result-0.2.0.json")
    assert holds(json.loads(result.to_json()), json.loads(stored.read_bytes()))
    paths = [tmp_path / f"a.{suffix}" for suffix in ("json", "srt", "vtt", "csv", "edl", "html", "png")]
    vidtext.export(result, vidtext.Outputs(paths, stills=tmp_path / "stills"), video=ROOT / "samples/channel.mp4")
    assert vidtext.read_result(paths[0]) == result and all(path.stat().st_size for path in paths)
    assert len(list((tmp_path / "stills").iterdir())) == len(result.tracks) == 6


@pytest.mark.parametrize("worker", ["int8", "float", "onnx"])
def test_a_model_of_the_second_release(worker, clip, tmp_path):
    model = read_model(stored := ROOT / "tests/stored/model-0.2.0.safetensors")
    (onnx := tmp_path / "model.onnx").write_bytes(model.graphs["finder"])  # which is what 0.2.0 wrote under that name
    scorer = (
        TorchScorer(model, "cpu")
        if worker == "float"
        else vidtext.open_scorer(onnx if worker == "onnx" else stored, "cpu")
    )
    assert (scorer.model.threshold, scorer.model.candidate_threshold, scorer.model.has_verifier) == (
        0.755,
        0.755,
        False,
    )
    assert frames_of(vidtext.scan(clip, scorer=scorer)) == FRAMES
    with pytest.raises(vidtext.ModelError, match="no verifier"):
        scorer.verify([])
