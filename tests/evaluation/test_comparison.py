import io
import json

import numpy as np
import pytest
from PIL import Image

from samples.make import Cue, draw_frame
from vidtext import DataError
from vidtext.datasets.examples import Example
from vidtext.evaluation.comparison import curves_png, markdown_table, read_reports
from vidtext.evaluation.ocr_detector import OcrDetector
from vidtext.evaluation.report import Scored, report, score_examples


def write_report(path, scorer, scores, names="abcd"):
    labels = (True, "icdar2003"), (True, "icdar2003"), (True, "other"), (False, "other")
    examples = [
        Example(path.with_name(n), text, source=source) for n, (text, source) in zip(names, labels, strict=True)
    ]
    figures = report(Scored(examples, np.array(scores), 1, 0.25), scorer, 0.5)
    path.write_text(json.dumps(figures | {"model": {"name": path.stem}}))
    return path


def test_a_worked_table(scorer, tmp_path):
    poor = write_report(tmp_path / "poor.json", scorer, [0.9, 0.2, 0.6, 0.7])
    good = write_report(tmp_path / "good.json", scorer, [0.9, 0.8, 0.4, 0.1])
    reports = read_reports([poor, good])
    assert markdown_table(reports).splitlines()[2:] == [
        "| good | 1.000 | 1.000 | 1.000 | 0.800 | 1.000 | 1.000 | 250 |",
        "| poor | 0.750 | 1.000 | 0.857 | 0.667 | 0.500 | 0.000 | 250 |",
    ]
    assert Image.open(io.BytesIO(curves_png(reports))).format == "PNG"


def test_only_reports_of_the_same_images_are_compared(scorer, tmp_path):
    paths = [write_report(tmp_path / f"{names}.json", scorer, [1, 1, 1, 0], names) for names in ("abcd", "abce")]
    with pytest.raises(DataError, match="same images"):
        read_reports(paths)
    paths[0].write_text("[]")
    with pytest.raises(DataError, match="not a report"):
        read_reports(paths)


def test_the_ocr_detector_classifies(tmp_path):
    for name, cues in ("text", [Cue(0, 0, "Some words")]), ("none", []):
        draw_frame(0, cues).save(tmp_path / f"{name}.png")
    examples = [Example(tmp_path / "text.png", True), Example(tmp_path / "none.png", False)]
    with_text, without = score_examples(detector := OcrDetector(), examples).scores
    assert with_text > detector.model.threshold > without
