"""Errors of predicted numbers."""

import numpy as np

from reprolib.metrics.binary import checked


def rmse(truth: np.ndarray, predicted: np.ndarray, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct units, with a value and a weight for each whose weighted mean is the RMSE over all rows.

    The root is replaced by its tangent at the overall figure (the delta method), so that the values can be paired and
    grouped like those of a plain mean.
    """
    squares = (truth - checked(predicted)) ** 2
    units, unit_of, counts = np.unique(unit, return_inverse=True, return_counts=True)
    root = np.sqrt(squares.mean())
    return units, root / 2 + np.bincount(unit_of, squares) / counts / (2 * root or 1), counts
