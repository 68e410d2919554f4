"""What the training log says of a user and a candidate: trends, and what is adopted together."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from reprolib.tasks.adoptions.fields import Fields
from reprolib.tasks.adoptions.model import Pairs
from reprolib.tasks.adoptions.timeline import Timeline

WINDOW = 8  # adoptions of one user that count as close in time
RANK = 48
RECENT_SHARES = (0.005, 0.03, 0.15)  # of the log
DECAYS = (0.3, 0.75, 1.0)  # of a past item's weight, with each step back
BLOCK = 4_096


class LogFeatures:
    def __init__(self, log: pd.DataFrame, close: sparse.csr_array, vectors: list[np.ndarray]) -> None:
        self.joined, self.times, self.close, self.vectors = Timeline(log, "item"), np.sort(log["time"]), close, vectors

    @classmethod
    def learn(cls, log: pd.DataFrame, fields: Fields) -> "LogFeatures":
        # A positive row must not find itself among the counts.
        rest = log[~log["is_example"]].sort_values(["user", "time"], kind="stable")
        user, item, n_items = rest["user"].to_numpy(), rest["item"].to_numpy(), len(fields.item_codes)
        close = sparse.csr_array((n_items, n_items))
        for step in range(1, WINDOW + 1):
            rows = np.flatnonzero(user[step:] == user[:-step])
            close += sparse.csr_array((np.full(len(rows), step**-0.5), (item[rows], item[rows + step])), close.shape)
        close = _normalised(close + close.T)
        together = sparse.csr_array((np.ones(len(item)), (item, user)), (n_items, len(fields.user_codes)))
        return cls(log, close, [_vectors(close), _vectors(_normalised(together))])

    def of(self, pairs: Pairs) -> np.ndarray:
        blocks = (pairs.take(slice(start, start + BLOCK)) for start in range(0, len(pairs.user), BLOCK))
        return np.vstack([np.column_stack([*self._trends(block), *self._likeness(block)]) for block in blocks])

    def _trends(self, pairs: Pairs) -> list[np.ndarray]:
        """How much of the item's following is recent, over how much of the log is."""
        before, trends = np.searchsorted(self.times, pairs.time), []
        for share in RECENT_SHARES:
            start = (before - max(int(share * len(self.times)), 1)).clip(0)
            recent = pairs.participants - self.joined.count(pairs.item, self.times[start])
            trends.append((recent + 1) / (pairs.participants * (before - start) / before.clip(1) + 1))
        return trends

    def _likeness(self, pairs: Pairs) -> list[np.ndarray]:
        """The candidate's likeness to the past items, three ways: its greatest, and means that favour the latest."""
        history, mask = pairs.history.clip(0), pairs.history >= 0
        close = self.close[np.repeat(pairs.item, history.shape[1]), history.ravel()].reshape(history.shape)
        cosines = [np.einsum("ntk,nk->nt", vectors[history], vectors[pairs.item]) for vectors in self.vectors]
        weights = [mask * decay ** np.arange(history.shape[1]) for decay in DECAYS]
        features = []
        for likeness in (close, *cosines):
            features += [(likeness * weight).sum(axis=1) / weight.sum(axis=1).clip(1) for weight in weights]
            features.append((likeness * mask).max(axis=1))
        return features


def _normalised(counts: sparse.csr_array) -> sparse.csr_array:
    rows, columns = (sparse.diags_array((counts.sum(axis=axis) + 5) ** -0.5) for axis in (1, 0))
    return sparse.csr_array(rows @ counts @ columns)


def _vectors(matrix: sparse.csr_array) -> np.ndarray:
    """Unit vectors of the rows, without the first component, which is popularity."""
    left, values, _ = randomized_svd(matrix.astype(np.float32), RANK, n_iter=3, random_state=0)
    return normalize(left * values * (np.arange(len(values)) > 0) * (np.diff(matrix.indptr) > 0)[:, None])
