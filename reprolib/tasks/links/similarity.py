"""Scores that are a dot product between a row for the query and a row for the candidate."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

PAIR_BLOCK = 4096


class Similarity(NamedTuple):
    left: np.ndarray | sparse.csr_array
    right: np.ndarray | sparse.csr_array

    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        if len(query) == self.right.shape[0] and (query == query[0]).all():
            # One query against a whole catalogue is a matrix-vector product.
            row = self.left[query[:1]]
            return (self.right @ (row if isinstance(row, np.ndarray) else row.toarray())[0])[candidate]
        blocks = (slice(start, start + PAIR_BLOCK) for start in range(0, len(query), PAIR_BLOCK))
        return np.concatenate([(self.left[query[rows]] * self.right[candidate[rows]]).sum(axis=1) for rows in blocks])


def tfidf_rows(texts: np.ndarray, known: np.ndarray, **options: Any) -> sparse.csr_array:
    """Unit-length TF-IDF rows for all texts, with the vocabulary and weights of the known ones."""
    vectorizer = TfidfVectorizer(dtype=np.float32, **options)
    if not any(map(vectorizer.build_analyzer(), texts[known])):
        return sparse.csr_array((len(texts), 1), dtype=np.float32)
    return sparse.csr_array(vectorizer.fit(texts[known]).transform(texts))


def shared_neighbours(adjacency: sparse.csr_array, weights: np.ndarray) -> Similarity:
    return Similarity(sparse.csr_array(adjacency * weights.astype(np.float32)), adjacency)
