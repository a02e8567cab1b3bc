"""Prints the report of `vidtext eval` for RapidOCR's detector."""

import json
import sys
from pathlib import Path

import typer

from vidtext import VidtextError
from vidtext.datasets import read_examples
from vidtext.evaluation.report import report, score_examples
from vidtext.extras import needs_extra


def main(data: Path) -> None:
    with needs_extra("ocr"):
        from vidtext.evaluation.ocr_detector import OcrDetector
    scorer = OcrDetector()
    print(json.dumps(report(score_examples(scorer, read_examples(data)), scorer, scorer.model.threshold), indent=1))


if __name__ == "__main__":
    try:
        typer.run(main)
    except VidtextError as error:
        sys.exit(str(error))
