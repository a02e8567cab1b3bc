"""Fits scikit-learn's estimators, and keeps only their numbers, so that a model file needs no pickle."""

import logging

import numpy as np
import torch
from sklearn.cluster import MiniBatchKMeans
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC
from torch import nn

from vidtext.core.records.blocks import Floats, Mask
from vidtext.errors import DataError
from vidtext.networks.papers.boosted import STUMPS, Stumps
from vidtext.training.papers.labels import Labels

log = logging.getLogger(__name__)

SVM_COSTS = (0.1, 1, 10, 100)
FOLDS = 3


def k_means(rows: Floats, count: int, setting: str, seed: int) -> tuple[Floats, Labels]:
    """The centres, and each row's cluster."""
    if len(rows) < count:
        raise DataError(f"the images give {len(rows)} parts to cluster, too few for {setting}={count}: --set it lower")
    fitted = MiniBatchKMeans(count, init="random", n_init=1, batch_size=4096, max_iter=10, random_state=seed).fit(rows)
    return fitted.cluster_centers_, fitted.labels_.astype(np.int64)


def fit_svm(svm: nn.Linear, vectors: Floats, has_text: Mask) -> None:
    """By LIBLINEAR, with the cost chosen by cross-validation."""
    search = GridSearchCV(LinearSVC(dual=False), {"C": SVM_COSTS}, cv=FOLDS).fit(vectors, has_text)
    log.info("SVM: cost %g, %.3f right in cross-validation", search.best_params_["C"], search.best_score_)
    best = search.best_estimator_
    svm.load_state_dict({"weight": torch.tensor(best.coef_), "bias": torch.tensor(best.intercept_)})


def fit_stumps(stumps: Stumps, descriptors: Floats, is_text: Mask, seed: int) -> AdaBoostClassifier:
    boosted = AdaBoostClassifier(n_estimators=STUMPS, random_state=seed).fit(descriptors, is_text)
    extremes = np.outer([-1e9, 1e9], np.ones(descriptors.shape[1]))
    # AdaBoost stops early on a perfect fit, and the spare stumps keep their votes of 0.
    for n, (tree, weight) in enumerate(zip(boosted.estimators_, boosted.estimator_weights_, strict=False)):
        stumps.feature[n], stumps.threshold[n] = int(tree.tree_.feature[0]), float(tree.tree_.threshold[0])
        stumps.vote_below[n], stumps.vote_above[n] = np.where(tree.predict(extremes), weight, -weight).tolist()
    return boosted
