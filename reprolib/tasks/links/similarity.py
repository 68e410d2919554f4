"""Scores that are a dot product between a row for the query and a row for the candidate."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from reprolib.nn.nearest import strongest
from reprolib.nn.sparse import blocks

PAIR_BLOCK = 4096
ROW_BLOCK = 512


class Similarity(NamedTuple):
    left: np.ndarray | sparse.csr_array
    right: np.ndarray | sparse.csr_array

    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        if len(query) == self.right.shape[0] and (query == query[0]).all():
            # One query against a whole catalogue is a matrix-vector product.
            row = self.left[query[:1]]
            return (self.right @ (row if isinstance(row, np.ndarray) else row.toarray())[0])[candidate]
        parts = (slice(start, start + PAIR_BLOCK) for start in range(0, len(query), PAIR_BLOCK))
        return np.concatenate([(self.left[query[rows]] * self.right[candidate[rows]]).sum(axis=1) for rows in parts])


def tfidf_rows(texts: np.ndarray, known: np.ndarray, **options: Any) -> sparse.csr_array:
    """Unit-length TF-IDF rows for all texts, with the vocabulary and weights of the known ones."""
    vectorizer = TfidfVectorizer(dtype=np.float32, **options)
    if not any(map(vectorizer.build_analyzer(), texts[known])):
        return sparse.csr_array((len(texts), 1), dtype=np.float32)
    return sparse.csr_array(vectorizer.fit(texts[known]).transform(texts))


def shared_neighbours(adjacency: sparse.csr_array, weights: np.ndarray) -> Similarity:
    return Similarity(sparse.csr_array(adjacency * weights.astype(np.float32)), adjacency)


def strongest_pairs(
    left: np.ndarray | sparse.csr_array, right: np.ndarray | sparse.csr_array, k: int
) -> sparse.csr_array:
    """The k largest positive entries in each row of left · rightᵀ, the diagonal aside."""

    def products(rows: np.ndarray) -> np.ndarray:
        block = left[rows] @ right.T
        return block if isinstance(block, np.ndarray) else block.toarray()

    return strongest(products, np.split(np.arange(left.shape[0]), range(ROW_BLOCK, left.shape[0], ROW_BLOCK)), k)


def in_blocks(score: Callable[..., np.ndarray], query: np.ndarray, candidate: np.ndarray, width: int) -> np.ndarray:
    """Score pairs a few distinct queries at a time, so that only their dense rows of ``width`` cells are held.

    ``score`` is given those queries, each pair's row among them, and each pair's candidate.
    """
    scores, (distinct, row) = np.empty(len(query)), np.unique(query, return_inverse=True)
    for rows in blocks(np.arange(len(distinct)), 8 * width):
        pairs = np.flatnonzero((rows[0] <= row) & (row <= rows[-1]))
        scores[pairs] = score(distinct[rows], row[pairs] - rows[0], candidate[pairs])
    return scores
