"""Nearest neighbours under any similarity, in bounded blocks."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from scipy import sparse


def strongest(
    similarities: Callable[[np.ndarray], np.ndarray], blocks: Sequence[np.ndarray], count: int
) -> sparse.csr_array:
    """The ``count`` largest positive entries in each row of a square matrix, the diagonal aside.

    ``blocks`` are runs of all its rows, in order, for which ``similarities`` is called in turn.
    """
    parts = []
    for rows in blocks:
        block, within = similarities(rows), np.arange(len(rows), dtype=np.int32)
        block[within, rows] = 0
        values, columns = torch.from_numpy(block).topk(min(count, block.shape[1]), sorted=False)
        where = (np.repeat(within, columns.shape[1]), columns.int().numpy().ravel())
        parts.append(sparse.csr_array((values.numpy().clip(min=0).ravel(), where), shape=block.shape))
    matrix = sparse.csr_array(sparse.vstack(parts))
    matrix.eliminate_zeros()
    return matrix
