"""Candidate letters: the maximally stable extremal regions of a picture."""

import cv2
import numpy as np
import torch
from torchvision.ops import nms

from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Pixels, resize

PATCH_PX = 32
SAME_REGION_IOU = 0.6
MARGIN = 0.1  # of the longer side; cut tightly, a plain stroke would be a blank patch


def find_regions(pixels: Pixels) -> list[Box]:
    """In R, G, B and grey, with loose settings. Most are found several times over, and are kept once."""
    mser = cv2.MSER.create(delta=4, min_area=20, max_area=pixels[..., 0].size // 4, max_variation=0.5)
    channels = *cv2.split(pixels), cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    found = np.concatenate([np.reshape(mser.detectRegions(channel)[1], (-1, 4)) for channel in channels])
    corners, sizes = torch.tensor(found, dtype=torch.float32).chunk(2, 1)
    boxes = torch.cat([corners, corners + sizes], 1)
    return [Box(*box) for box in boxes[nms(boxes, sizes.prod(1), SAME_REGION_IOU)].tolist()]


def cut_patches(pixels: Pixels, regions: list[Box]) -> Pixels:
    """(regions, 32, 32, 3)."""
    patches = np.empty((len(regions), PATCH_PX, PATCH_PX, 3), np.uint8)
    for patch, box in zip(patches, regions, strict=True):
        margin_px = MARGIN * max(box.width, box.height)
        patch[:] = resize(pixels[box.grown(margin_px, margin_px).slices], (PATCH_PX, PATCH_PX))
    return patches


def region_patches(pixels: Pixels) -> Pixels:
    return cut_patches(pixels, find_regions(pixels))
