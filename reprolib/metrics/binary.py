"""Metrics of scored yes-or-no rows. The mean of what each returns is the usual figure."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata


def checked(scores: np.ndarray) -> np.ndarray:
    if np.isnan(scores).any():
        raise ValueError("A model gave NaN scores.")
    return scores


def accuracy(labels: np.ndarray, scores: np.ndarray, threshold: float = 0.0) -> np.ndarray:
    """1 for each row that is on the right side of the threshold; a score equal to it says no."""
    return ((checked(scores) > threshold) == labels.astype(bool)).astype(float)


def auc(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each row's pseudo-value of the AUC over all rows, a tie counting half.

    A row's placement is the share of the other class that it is rightly ordered against. Scaled as here, the
    values' mean is the AUC and its standard error is DeLong's, so they can be paired and grouped like any others.
    """
    positive = labels.astype(bool)
    if positive.all() or not positive.any():
        raise ValueError("AUC needs both positive and negative rows.")
    ranks = rankdata(checked(scores))
    beats = (ranks[positive] - rankdata(scores[positive])) / (~positive).sum()
    beaten = 1 - (ranks[~positive] - rankdata(scores[~positive])) / positive.sum()
    area = beats.mean()
    values = np.empty(len(scores))
    values[positive] = area + (beats - area) / positive.mean()
    values[~positive] = area + (beaten - area) / (~positive).mean()
    return values


def group_auc(labels: np.ndarray, scores: np.ndarray, groups: np.ndarray) -> pd.Series:
    """The AUC within each group that has both classes."""
    ranks = pd.Series(checked(scores)).groupby(groups).rank()
    sums = pd.DataFrame({"rank": ranks * labels, "yes": labels, "no": 1 - labels}).groupby(groups).sum()
    sums = sums[(sums["yes"] > 0) & (sums["no"] > 0)]
    return (sums["rank"] / sums["yes"] - (sums["yes"] + 1) / 2) / sums["no"]


def log_loss(labels: np.ndarray, logits: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, checked(logits)) - labels * logits


def best_threshold(labels: np.ndarray, scores: np.ndarray) -> float:
    """The most accurate threshold, halfway between two neighbouring scores."""
    levels, level_of = np.unique(checked(scores).astype(float), return_inverse=True)
    gain = np.cumsum(np.bincount(level_of, weights=np.where(labels, -1, 1)))
    best = int(gain.argmax())
    return float(levels[best : best + 2].mean())
