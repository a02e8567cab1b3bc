"""Tries a GPU on one picture. That torch lists a GPU says nothing of its kernels, its driver or its free memory."""

import cv2
import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import ArrayPicture, Pixels, input_size
from vidtext.core.verifying import verifier_crop
from vidtext.networks.model_file import ModelFile
from vidtext.scorers.cuda import CALLS_BEFORE_A_GRAPH, TorchScorer

TOLERANCE = 0.1  # of a score: well above what half precision moves it by
LINE, GROUND = Box(0.2, 0.74, 0.68, 0.85), Box(0.2, 0.2, 0.68, 0.31)


def agrees_with_cpu(model: ModelFile, gpu: str) -> bool:
    """Both before the work is recorded as a CUDA graph, and after."""
    on_gpu, right = TorchScorer(model, gpu), answers_of(TorchScorer(model, "cpu"))
    return all(np.allclose(answers_of(on_gpu), right, atol=TOLERANCE) for _ in range(CALLS_BEFORE_A_GRAPH + 1))


def answers_of(scorer: TorchScorer) -> Floats:
    """Those of every network in the model, end to end."""
    picture = trial_picture(scorer.model.short_side_px)
    crops = [verifier_crop(ArrayPicture(picture), box, box.height) for box in (LINE, GROUND)]
    [scores] = scorer.run([picture])
    answers = [scores.blocks, scores.text_map]
    if scores.overlay_map is not None:
        answers.append(scores.overlay_map)
    if scorer.model.has_verifier:
        answers.append(np.array(scorer.verify(crops)))
    if scorer.model.has_letters:
        answers.append(scorer.letters(crops[0]))
    return np.concatenate(answers, axis=None)


def trial_picture(short_side_px: int) -> Pixels:
    """It has text and empty ground, so that no constant answer passes."""
    pixels = np.full((360, 640, 3), (40, 70, 110), np.uint8)
    cv2.putText(pixels, "Is this text?", (130, 300), cv2.FONT_HERSHEY_DUPLEX, 1.5, (255, 255, 255), 2, cv2.LINE_AA)
    return cv2.resize(pixels, input_size((640, 360), short_side_px), interpolation=cv2.INTER_AREA)
