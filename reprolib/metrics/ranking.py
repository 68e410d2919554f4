"""Top-k metrics. Tied candidates count as their average over all orders, so no order of the input earns a hit."""

import math
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from reprolib.metrics.binary import checked

NEVER = 2**40  # a place past any cutoff


class Ranks(NamedTuple):
    """Where each relevant candidate stands in its query's list. Metrics follow ``np.unique(query)``."""

    query: np.ndarray
    above: np.ndarray  # candidates that score higher
    tied: np.ndarray  # candidates that score the same, itself included


def ranks_in_lists(query: np.ndarray, relevant: np.ndarray, scores: np.ndarray) -> Ranks:
    """For many short lists, given as one row for each candidate."""
    lists = pd.Series(checked(scores)).groupby(query)
    first, last = (lists.rank(method=end, ascending=False).to_numpy(int)[relevant] for end in ("min", "max"))
    return Ranks(query[relevant], first - 1, last - first + 1)


def ranks_in_catalogue(query: int, relevant: np.ndarray, scores: np.ndarray, allowed: np.ndarray) -> Ranks:
    """For one query's scores over a whole catalogue. ``relevant`` holds rows; ``allowed`` masks the candidates."""
    rivals, own = checked(scores)[allowed], scores[relevant, None]
    return Ranks(np.full(len(relevant), query), (rivals > own).sum(axis=1), (rivals == own).sum(axis=1))


def shortlist(scores: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's best ``k`` scores, their ties and some more, padded with minus infinity; and their columns."""
    n_rows, width = checked(scores).shape
    cells = np.flatnonzero(scores >= _surely_reached(scores, k))
    counts = np.diff(cells.searchsorted(np.arange(n_rows + 1) * width))
    is_filled = np.arange(counts.max()) < counts[:, None]
    best, columns = np.full(is_filled.shape, -np.inf, scores.dtype), np.zeros(is_filled.shape, cells.dtype)
    best[is_filled], columns[is_filled] = scores.take(cells), cells - np.repeat(np.arange(n_rows) * width, counts)
    return best, columns


def top(scores: np.ndarray, k: int) -> np.ndarray:
    """The places of one query's best ``k`` scores above minus infinity, in order. The earlier place wins a tie."""
    places = np.flatnonzero(scores >= max(_surely_reached(scores[None], k).item(), np.finfo(scores.dtype).min))
    return places[np.argsort(-scores[places], kind="stable")[:k]]


def _surely_reached(scores: np.ndarray, k: int) -> np.ndarray:
    """A score that each row's best ``k`` reach. Of any k groups of a row, each reaches the least of their maxima."""
    n_rows, width = scores.shape
    depth = max(1, min(width // (2 * k), math.isqrt(width)))
    maxima = scores[:, : width - width % depth].reshape(n_rows, depth, -1).max(axis=1)
    return np.partition(maxima, -min(k, width))[:, -min(k, width), None]


def ranks_in_rows(queries: np.ndarray, relevant: sparse.csr_array, scores: np.ndarray, best: np.ndarray) -> Ranks:
    """For a row of scores for each query, exact as far as their shortlist ``best`` reaches.

    Minus infinity marks what is no candidate: a miss, if it is relevant.
    """
    rows = np.repeat(np.arange(len(queries)), np.diff(relevant.indptr))
    own = scores[rows, relevant.indices]
    ordered, spans = np.sort(best), list(starmap(slice, pairwise(relevant.indptr.tolist())))
    not_higher = np.concatenate(
        [row.searchsorted(own[span], "right") for row, span in zip(ordered, spans, strict=True)]
    )
    lower = not_higher - (not_higher > 0)
    for row in np.unique(rows[ordered[rows, (not_higher - 2).clip(0)] == own]):  # ties are rare
        lower[spans[row]] = ordered[row].searchsorted(own[spans[row]])
    above = np.where(np.isneginf(own) | (ordered[rows, not_higher - 1] != own), NEVER, best.shape[1] - not_higher)
    return Ranks(queries[rows], above, (not_higher - lower).clip(1))


def precision(ranks: Ranks, k: int) -> np.ndarray:
    """Hits over k, also where the list is shorter than k."""
    return _expected_gain(ranks, np.ones(k)) / k


def recall(ranks: Ranks, k: int) -> np.ndarray:
    """Hits over all of the query's relevant candidates."""
    return _expected_gain(ranks, np.ones(k)) / _relevant_counts(ranks)


def reciprocal_rank(ranks: Ranks, k: int) -> np.ndarray:
    """One over the rank of a query's only relevant candidate, or 0 past k."""
    return _expected_gain(ranks, 1 / np.arange(1, k + 1))


def ndcg(ranks: Ranks, k: int) -> np.ndarray:
    """Discounted hits over those of the best possible order."""
    discounts = 1 / np.log2(np.arange(k) + 2)
    return _expected_gain(ranks, discounts) / discounts.cumsum()[np.minimum(_relevant_counts(ranks), k) - 1]


def _expected_gain(ranks: Ranks, gain_at_rank: np.ndarray) -> np.ndarray:
    gain_up_to = np.concatenate([[0], gain_at_rank.cumsum()])
    numbers, listed = _query_numbers(ranks), np.flatnonzero(ranks.above < len(gain_at_rank))
    above, tied = ranks.above[listed], ranks.tied[listed]
    gains = (gain_up_to[np.minimum(above + tied, len(gain_at_rank))] - gain_up_to[above]) / tied
    return np.bincount(numbers[listed], gains, numbers.max(initial=-1) + 1).astype(float)


def _query_numbers(ranks: Ranks) -> np.ndarray:
    return pd.factorize(ranks.query, sort=True)[0]


def _relevant_counts(ranks: Ranks) -> np.ndarray:
    return np.bincount(_query_numbers(ranks))
