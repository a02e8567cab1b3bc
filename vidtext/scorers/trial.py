"""Tries a GPU on one picture. That torch lists a GPU says nothing of its kernels, its driver or its free memory."""

import cv2
import numpy as np

from vidtext.core.records.frames import Pixels, input_size
from vidtext.networks.model_file import ModelFile
from vidtext.scorers.cuda import CALLS_BEFORE_A_GRAPH, TorchScorer

TOLERANCE = 0.1  # of a score: well above what half precision moves it by


def agrees_with_cpu(model: ModelFile, gpu: str) -> bool:
    """Both before the work is recorded as a CUDA graph, and after."""
    picture, on_gpu = trial_picture(model.info.short_side_px), TorchScorer(model, gpu)
    answers = [on_gpu.run([picture])[0] for _ in range(CALLS_BEFORE_A_GRAPH + 1)]
    [right] = TorchScorer(model, "cpu").run([picture])
    return all(
        np.allclose(answer.blocks, right.blocks, atol=TOLERANCE)
        and np.allclose(answer.text_map, right.text_map, atol=TOLERANCE)
        for answer in answers
    )


def trial_picture(short_side_px: int) -> Pixels:
    """It has text and empty ground, so that no constant answer passes."""
    pixels = np.full((360, 640, 3), (40, 70, 110), np.uint8)
    cv2.putText(pixels, "Is this text?", (130, 300), cv2.FONT_HERSHEY_DUPLEX, 1.5, (255, 255, 255), 2, cv2.LINE_AA)
    return cv2.resize(pixels, input_size((640, 360), short_side_px), interpolation=cv2.INTER_AREA)
