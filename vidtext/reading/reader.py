"""Reads the words in a crop, with the models that come inside RapidOCR's package."""

from threading import Lock

import cv2
import numpy as np

import vidtext.scorers.cpu  # noqa: F401  # it turns OpenVINO's telemetry off, and so must come first
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Pixels

# isort: split
from rapidocr import EngineType, RapidOCR

WIDEST_PX = 1280
LEAST_HEIGHT_PX = 64
SURE_FROM = 0.9
LONGEST_ASPECT = 60


class Reader:
    def __init__(self) -> None:
        params = {f"{part}.engine_type": EngineType.OPENVINO for part in ("Det", "Rec")}
        # By default it would enlarge a crop until its short side had 736 pixels.
        params |= {"Det.limit_side_len": 32, "Global.use_vertical_padding": False}
        self._engine = RapidOCR(params=params | {"Global.use_cls": False, "Global.log_level": "critical"})
        self._lock = Lock()
        self.read(np.zeros((32, 32, 3), np.uint8), one_row=True, least_score=0)  # RapidOCR compiles on first use

    def read(self, crop: Pixels, one_row: bool, least_score: float = SURE_FROM) -> str:
        """Rows top to bottom. Empty if nothing can be read. A plain row needs no detector, which halves the work."""
        with self._lock:
            if one_row and crop.shape[1] <= LONGEST_ASPECT * crop.shape[0]:
                found = self._engine(np.ascontiguousarray(crop[..., ::-1]), use_det=False)
                if found.txts and found.scores[0] >= least_score:
                    return str(found.txts[0].strip())
            return self._find_and_read(crop)

    def _find_and_read(self, crop: Pixels) -> str:
        height, width = crop.shape[:2]
        scale = min(WIDEST_PX / max(width, height), max(1, LEAST_HEIGHT_PX / height))
        scaled = cv2.resize(crop, (max(1, round(width * scale)), max(1, round(height * scale))))
        found = self._engine(
            cv2.copyMakeBorder(scaled[..., ::-1], 16, 16, 16, 16, cv2.BORDER_CONSTANT, value=cv2.mean(crop)[2::-1]),
            use_det=True,
        )
        if not getattr(found, "txts", None):
            return ""
        boxes = (Box(*np.min(quad, axis=0), *np.max(quad, axis=0)) for quad in found.boxes)
        rows: list[list[tuple[Box, str]]] = []
        for box, words in sorted(zip(boxes, found.txts, strict=True), key=lambda part: part[0].y0):
            if not rows or (box.y0 + box.y1) / 2 > rows[-1][0][0].y1:
                rows.append([])
            rows[-1].append((box, words.strip()))
        return "\n".join(" ".join(words for _, words in sorted(row)) for row in rows)
