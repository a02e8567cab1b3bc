"""RapidOCR's text detector as a classifier, to compare with. It is for evaluation, and gives no maps."""

from collections.abc import Sequence
from importlib.metadata import version
from threading import Lock

import numpy as np

import vidtext.scorers.cpu  # noqa: F401  # it turns OpenVINO's telemetry off, and so must come first
from vidtext.core.records.blocks import BLOCKS, Floats
from vidtext.core.records.frames import Picture, Pixels, input_size
from vidtext.core.records.scoring import ModelInfo, Scores, Verdict

# isort: split
from rapidocr import EngineType, RapidOCR

PARAMETERS = {
    "Det.engine_type": EngineType.OPENVINO,
    "Det.limit_side_len": 32,  # or it would enlarge every picture
    "Det.box_thresh": 0.0,  # weak boxes complete the precision-recall curve
    "EngineConfig.openvino.inference_num_threads": 1,
    "Global.use_cls": False,
    "Global.use_rec": False,
    "Global.use_vertical_padding": False,
    "Global.log_level": "critical",
}


class OcrDetector:
    """A picture scores as its surest box does. It sees the shipped model's size, and keeps its own threshold."""

    device = "cpu"
    batch_size = 1

    def __init__(self) -> None:
        self.model = ModelInfo(f"RapidOCR {version('rapidocr')} detector", "", short_side_px=360, threshold=0.5)
        self._engine, self._lock = RapidOCR(params=PARAMETERS), Lock()

    def score(self, pictures: Sequence[Picture]) -> list[Scores]:
        return [self._score(picture) for picture in pictures]

    def verify(self, crops: Sequence[Pixels]) -> list[Verdict]:
        raise NotImplementedError

    def letters(self, crop: Pixels) -> Floats:
        raise NotImplementedError

    def _score(self, picture: Picture) -> Scores:
        bgr = picture.rgb(input_size(picture.size, self.model.short_side_px))[..., ::-1]
        with self._lock:
            box_scores = getattr(self._engine(bgr), "scores", None)
        blocks, no_map = np.zeros(len(BLOCKS), np.float32), np.zeros((0, 0), np.float32)
        blocks[0] = 0 if box_scores is None else max(box_scores, default=0)
        return Scores(blocks, no_map, no_map)
