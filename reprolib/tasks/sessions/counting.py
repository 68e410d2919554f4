"""Sparse counts that several models use."""

import numpy as np
from scipy import sparse

from reprolib.tasks.sessions.sessions import Sessions


def counted(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], weights: np.ndarray | float = 1.0
) -> sparse.csr_array:
    cells = (rows.astype(np.int32), columns.astype(np.int32))
    return sparse.csr_array((np.broadcast_to(weights, len(rows)).astype(np.float32), cells), shape)


def pairs(sessions: Sessions, n_tracks: int, weights: np.ndarray) -> sparse.csr_array:
    """(track, later track) within a session, each occurrence d steps apart counting ``weights[d - 1]``."""
    position, track = sessions.position, sessions.track
    total = sparse.csr_array((n_tracks, n_tracks), dtype=np.float32)
    for distance, weight in enumerate(weights, 1):
        later = np.flatnonzero(position >= distance)
        total += counted(track[later - distance], track[later], total.shape, weight)
    return total


def ranked(matrix: sparse.csr_array, count: int) -> tuple[sparse.coo_array, np.ndarray]:
    """Each row's ``count`` largest positive values, and their ranks from 0. Of equal ones, later columns come first."""
    cells = matrix.tocsr().sorted_indices().tocoo()
    # Positive floats sort as their bits do, so one key orders by row and value.
    key = cells.row.astype(np.int64) << 32 | cells.data.clip(0).astype(np.float32).view(np.int32)
    rank = np.bincount(cells.row).cumsum()[cells.row] - 1 - np.arange(len(key))
    order = np.argsort(key, kind="stable")
    is_kept = (rank < count) & (cells.data[order] > 0)
    kept = order[is_kept]
    return sparse.coo_array((cells.data[kept], (cells.row[kept], cells.col[kept])), cells.shape), rank[is_kept]


def largest(matrix: sparse.csr_array, count: int) -> sparse.csr_array:
    return ranked(matrix, count)[0].tocsr()
