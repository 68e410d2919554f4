"""EASE's ridge regression of each item on all the others, at a cost that follows the number of ratings."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from reprolib.nn.sparse import Layout, blocks

# The core's matrix has this many cells for each rating, so all of MovieLens 100K and 1M are solved exactly.
SMALLEST_CORE, CELLS_PER_RATING = 1_700, 50


class Tail(NamedTuple):
    """The items outside the core. Each has so few ratings that the penalty outweighs its overlap with the others."""

    is_core: np.ndarray
    rows: sparse.csr_array  # X
    penalty: float
    diagonal: Tensor  # of the core's inverse


class ItemWeights(NamedTuple):
    """B = I − P / diag(P), with P the inverse of XᵀX + λI. Only the part among the most rated items is held."""

    core: Tensor
    tail: Tail | None = None

    @classmethod
    def learned(cls, rows: sparse.csr_array, penalty: float, counts: np.ndarray) -> "ItemWeights":
        """``counts`` has the number of ratings of each column."""
        size = max(SMALLEST_CORE, math.isqrt(CELLS_PER_RATING * int(counts.sum())))
        is_core = np.argsort(np.argsort(-counts, kind="stable")) < size
        products = gram(rows[:, is_core])
        products.diagonal().add_(penalty)
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(products))
        diagonal = inverse.diagonal().clone()
        core = inverse.div_(-diagonal).fill_diagonal_(0).contiguous()
        return cls(core, None if is_core.all() else Tail(is_core, rows, penalty, diagonal))

    @classmethod
    def restored(cls, saved: Any) -> "ItemWeights":
        """A saved model may hold the whole matrix alone."""
        core, tail = saved if isinstance(saved, tuple) else (saved, None)
        return cls(torch.as_tensor(core), tail and Tail(*tail))

    def scores(self, history: sparse.csr_array) -> np.ndarray:
        """history · B. With a tail, u = history · P is taken from one sweep of block Gauss-Seidel."""
        if self.tail is None:
            return times(history, self.core)
        is_core, rows, penalty, diagonal = self.tail
        of_core, of_tail = rows[:, is_core], rows[:, ~is_core]
        known, sizes = history.toarray().T, of_tail.power(2).sum(axis=0)[:, None]  # (items, users), as all below
        u_tail = known[~is_core] / (sizes + np.float32(penalty))
        through_tail = times(of_tail, u_tail)
        borrowed = times(of_core.T.tocsr(), through_tail)
        rest = known[is_core] - borrowed
        explained = self.core.numpy().T @ rest
        through_all = through_tail + times(of_core, (rest - explained) * diagonal.numpy()[:, None])
        known[is_core], known[~is_core] = explained + borrowed, times(of_tail.T.tocsr(), through_all) - sizes * u_tail
        return known.T


def gram(matrix: sparse.csr_array) -> Tensor:
    """XᵀX, a few of its rows at a time."""
    columns, products = matrix.T.tocsr(), torch.empty(matrix.shape[1], matrix.shape[1])
    for rows in blocks(np.arange(len(products)), len(products)):
        products[rows] = torch.as_tensor((columns[rows] @ matrix).toarray())
    return products


def times(rows: sparse.csr_array, dense: Tensor | np.ndarray) -> np.ndarray:
    return Layout.of(rows).times(torch.as_tensor(rows.data), torch.as_tensor(dense)).numpy()
