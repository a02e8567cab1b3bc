from dataclasses import replace

import pytest

import vidtext
from tests.clips import FRAMES, frames_of
from vidtext.core.records.scoring import ModelInfo
from vidtext.networks.export import onnx_file
from vidtext.networks.model_file import SHIPPED, pack, read_model


def test_a_model_carries_its_own_input_size_and_threshold(tmp_path, clip):
    shipped, path = read_model(), tmp_path / "other.safetensors"
    path.write_bytes(pack(replace(shipped, info=ModelInfo("other", "", 480, 0.77))))
    result = vidtext.scan(clip, scorer=(scorer := vidtext.open_scorer(path, "cpu")))
    assert (result.model.name, result.settings["threshold"], scorer.model.short_side_px) == ("other", 0.77, 480)
    assert result.model.sha256 != shipped.info.sha256


def test_the_graphs_alone_are_an_onnx_model(tmp_path, clip):
    (tmp_path / "graph.onnx").write_bytes(onnx_file(read_model()))
    scorer = vidtext.open_scorer(tmp_path / "graph.onnx")
    assert replace(scorer.model, sha256="") == replace(read_model().info, sha256="")
    assert frames_of(vidtext.scan(clip, scorer=scorer)) == FRAMES


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.pt", "pickles"), ("a.safetensors", "not a vidtext model"), ("a.onnx", "not a vidtext model")],
)
def test_other_files_are_refused(tmp_path, name, cause):
    (tmp_path / name).write_bytes(SHIPPED.read_bytes()[:50_000])
    with pytest.raises(vidtext.ModelError, match=cause):
        vidtext.open_scorer(tmp_path / name)
