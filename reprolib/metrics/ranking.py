"""Top-k metrics. Tied candidates count as their average over all orders, so no order of the input earns a hit."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from reprolib.metrics.binary import checked

NEVER = 2**40  # a place past any cutoff


class Places(NamedTuple):
    """Where each relevant candidate stands in its query's list. Metrics follow ``np.unique(query)``."""

    query: np.ndarray
    above: np.ndarray  # candidates that score higher
    tied: np.ndarray  # candidates that score the same, itself included


def places_in_lists(query: np.ndarray, relevant: np.ndarray, scores: np.ndarray) -> Places:
    """For many short lists, given as one row for each candidate."""
    lists = pd.Series(checked(scores)).groupby(query)
    first, last = (lists.rank(method=end, ascending=False).to_numpy(int)[relevant] for end in ("min", "max"))
    return Places(query[relevant], first - 1, last - first + 1)


def places_in_catalogue(query: int, relevant: np.ndarray, scores: np.ndarray, allowed: np.ndarray) -> Places:
    """For one query's scores over a whole catalogue. ``relevant`` holds rows; ``allowed`` masks the candidates."""
    rivals, own = checked(scores)[allowed], scores[relevant, None]
    return Places(np.full(len(relevant), query), (rivals > own).sum(axis=1), (rivals == own).sum(axis=1))


def places_in_rows(queries: np.ndarray, relevant: sparse.csr_array, scores: np.ndarray) -> Places:
    """For a row of scores for each query. Minus infinity marks what is no candidate: a miss, if it is relevant."""
    query = np.repeat(queries, np.diff(relevant.indptr))
    own, lower, not_higher = np.empty(len(query), scores.dtype), np.empty(len(query), int), np.empty(len(query), int)
    for row, ordered in enumerate(np.sort(checked(scores))):
        span = slice(*relevant.indptr[row : row + 2])
        own[span] = scores[row, relevant.indices[span]]
        lower[span], not_higher[span] = ordered.searchsorted(own[span]), ordered.searchsorted(own[span], "right")
    return Places(query, np.where(np.isneginf(own), NEVER, scores.shape[1] - not_higher), not_higher - lower)


def precision(places: Places, k: int) -> np.ndarray:
    """Hits over k, also where the list is shorter than k."""
    return _expected_gain(places, np.ones(k)) / k


def recall(places: Places, k: int) -> np.ndarray:
    """Hits over all of the query's relevant candidates."""
    return _expected_gain(places, np.ones(k)) / _relevant_counts(places)


def reciprocal_rank(places: Places, k: int) -> np.ndarray:
    """One over the rank of a query's only relevant candidate, or 0 past k."""
    return _expected_gain(places, 1 / np.arange(1, k + 1))


def ndcg(places: Places, k: int) -> np.ndarray:
    """Discounted hits over those of the best possible order."""
    discounts = 1 / np.log2(np.arange(k) + 2)
    return _expected_gain(places, discounts) / discounts.cumsum()[np.minimum(_relevant_counts(places), k) - 1]


def _expected_gain(places: Places, gain_at_rank: np.ndarray) -> np.ndarray:
    gain_up_to = np.concatenate([[0], gain_at_rank.cumsum()])
    start, end = (np.minimum(rank, len(gain_at_rank)) for rank in (places.above, places.above + places.tied))
    query_of = np.unique(places.query, return_inverse=True)[1]
    return np.bincount(query_of, weights=(gain_up_to[end] - gain_up_to[start]) / places.tied)


def _relevant_counts(places: Places) -> np.ndarray:
    return np.unique(places.query, return_counts=True)[1]
