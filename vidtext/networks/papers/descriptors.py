"""Designed features of patches and of pictures. Each function gives one row for each part."""

from collections.abc import Callable

import cv2
import numpy as np
from skimage.feature import hog, local_binary_pattern

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import Pixels

HOG_LENGTH = 324
LBP_BINS, GRADIENT_BINS = 59, 16
REGION_LENGTH = HOG_LENGTH + LBP_BINS + 2 * GRADIENT_BINS
SIFT_LENGTH = 128
SIFT_PATCHES_PX, SIFT_STRIDE_PX = (8, 16, 24), 8
PATCH_OVER_KEYPOINT = 6  # OpenCV describes a square this many times a keypoint's size


def hog_descriptors(patches: Pixels) -> Floats:
    return _described(patches, _hog, HOG_LENGTH)


def region_descriptors(patches: Pixels) -> Floats:
    """HOG, and histograms of LBP, of the gradient's strength and of its orientation."""
    return _described(patches, _four_features, REGION_LENGTH)


def dense_sift(pixels: Pixels) -> Floats:
    rows, columns = (range(SIFT_STRIDE_PX // 2, side, SIFT_STRIDE_PX) for side in pixels.shape[:2])
    points = [cv2.KeyPoint(x, y, px / PATCH_OVER_KEYPOINT, 0) for px in SIFT_PATCHES_PX for y in rows for x in columns]
    return np.asarray(cv2.SIFT.create().compute(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), points)[1], np.float32)


def _described(patches: Pixels, describe: Callable[[Pixels], Floats], length: int) -> Floats:
    rows = [describe(cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY)) for patch in patches]
    return np.array(rows, np.float32).reshape(-1, length)


def _hog(grey: Pixels) -> Floats:
    return np.asarray(hog(grey, orientations=9, pixels_per_cell=(8, 8), cells_per_block=(2, 2)))


def _four_features(grey: Pixels) -> Floats:
    """Each is scaled to unit length, so that they count alike."""
    strength, angle = cv2.cartToPolar(cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1))
    features = (
        _hog(grey),
        _histogram(local_binary_pattern(grey, 8, 1, "nri_uniform") / LBP_BINS, LBP_BINS),
        _histogram(np.sqrt(strength / 1024), GRADIENT_BINS),  # a sharp edge from black to white gives 1020
        _histogram(angle / np.pi % 1, GRADIENT_BINS, strength),
    )
    return np.concatenate([feature / (np.linalg.norm(feature) + 1e-6) for feature in features])


def _histogram(shares: Pixels, bins: int, weights: Pixels | None = None) -> Floats:
    """Of values from 0 to 1."""
    index = np.minimum(shares * bins + 1e-6, bins - 1).astype(int).ravel()
    return np.bincount(index, None if weights is None else weights.ravel(), bins).astype(np.float32)
