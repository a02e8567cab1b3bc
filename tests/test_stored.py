"""What a release wrote opens whole in this version."""

import json

import vidtext
from tests.clips import ROOT, SAMPLE


def holds(new, old):
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def test_a_result_of_the_first_release(tmp_path):
    result = vidtext.read_result(stored := ROOT / "tests/stored/result-0.1.0.json")
    assert holds(json.loads(result.to_json()), json.loads(stored.read_bytes()))
    outputs = vidtext.Outputs([tmp_path / "a.mp4", tmp_path / "a.html", tmp_path / "a.csv"], per_frame=True, ocr=True)
    assert [track.text for track in vidtext.export(result, outputs, video=SAMPLE).tracks][-1] == "Wait!"
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 1 + result.run.scanned_frames
