"""The pair features behind ``recommended``: what the graph and the content each say of two products."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from reprolib.tasks.links.baselines import CategoryPair
from reprolib.tasks.links.graph import Graph
from reprolib.tasks.links.products import Products
from reprolib.tasks.links.similarity import Similarity, shared_neighbours, strongest_pairs, tfidf_rows

RANK = 128
CONTENT_RANK = 256
LOOKALIKES = 20
TAG_WEIGHT = 0.7
STRONGEST_PATHS = 100


class Content:
    """Unit-length views of every product that need no links."""

    def __init__(self, products: Products, known: np.ndarray, seed: int) -> None:
        text = tfidf_rows(products.items["text"].to_numpy(), known, sublinear_tf=True)
        tags = tfidf_rows(products.items["tags"].to_numpy(), known, token_pattern=r"[^\t]+")
        words = sparse.csr_array(normalize(sparse.hstack([text, TAG_WEIGHT * tags])))
        self.lookalikes = strongest_pairs(words, words * known[:, None], LOOKALIKES)
        standardised = (products.standardised(name, known) for name in products.features)
        encoded = [_reduced(features, known, seed) for features in standardised]
        self.views = [text, tags, *encoded]
        self.dense = np.hstack([_reduced(words, known, seed), *encoded])


class Features(NamedTuple):
    """Features of pairs that are not links of the graph that they were made from."""

    counts: list[Similarity]
    likeness: list[Similarity]
    own: np.ndarray  # of each product by itself
    categories: CategoryPair

    @classmethod
    def of(cls, products: Products, content: Content, graph: Graph, seed: int) -> "Features":
        degree = graph.undirected.sum(axis=1)
        linked = degree > 0
        spread = sparse.diags_array(1 / np.sqrt(np.maximum(degree, 1)))
        walk = sparse.csr_array(spread @ graph.undirected @ spread)
        # A linear item-item model: the best low-rank fit to the degree-normalised links.
        left, strengths, right = randomized_svd(walk, min(RANK, len(degree) // 8 + 1), n_iter=4, random_state=seed)
        position = normalize(left * strengths) * linked[:, None]
        predicted = normalize(_ridge(content.dense, position, linked))
        counts = _paths(graph, walk, degree)
        likeness = [
            Similarity(left * strengths, np.ascontiguousarray(right.T)),
            *(Similarity(view, view) for view in content.views),
            *(Similarity(a, b) for a in (position, predicted) for b in (position, predicted)),
        ]
        own = [degree, linked, graph.directed.sum(axis=0), graph.directed.sum(axis=1)]
        by_words = sparse.csr_array(content.lookalikes * linked)
        for lookalikes in (by_words, strongest_pairs(predicted, predicted * linked[:, None], LOOKALIKES)):
            # A product borrows the links of those that look like it, which is all that a new one has.
            weights = sparse.csr_array(normalize(lookalikes.power(3), norm="l1"))
            counts += _borrowed(weights, walk)
            own += [weights @ degree, lookalikes.max(axis=1).toarray()]
        if products.quality is not None:
            own += [products.quality, products.rated]
        return cls(
            counts, likeness, np.log1p(np.column_stack(own), dtype=np.float32), CategoryPair(products).fit(graph)
        )

    def __call__(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        counts = [np.log(count.score(query, candidate) + 1e-4) for count in self.counts]
        by_links, *others = (likeness.score(query, candidate) for likeness in self.likeness)
        scores = [by_links, self.categories.score(query, candidate), *others]
        return np.column_stack([*counts, *scores, self.own[query], self.own[candidate]]).astype(np.float32)


def _paths(graph: Graph, walk: sparse.csr_array, degree: np.ndarray) -> list[Similarity]:
    """Shared neighbours under three weightings and in each direction, and paths of three and four links."""
    degree = np.maximum(degree, 2)
    out, into = graph.directed, sparse.csr_array(graph.directed.T)
    two_steps = strongest_pairs(walk, walk, STRONGEST_PATHS)
    return [
        shared_neighbours(graph.undirected, 1 / np.log(degree)),
        shared_neighbours(graph.undirected, 1 / degree),
        Similarity(walk, walk),
        *(Similarity(a, b) for a in (out, into) for b in (out, into)),
        Similarity(two_steps, walk),
        Similarity(walk, two_steps),
        Similarity(two_steps, two_steps),
    ]


def _borrowed(lookalikes: sparse.csr_array, walk: sparse.csr_array) -> list[Similarity]:
    borrowed = lookalikes @ walk
    pairs = [(lookalikes, walk), (borrowed, lookalikes), (borrowed, walk)]
    return [Similarity(borrowed, borrowed), *(Similarity(*ends) for a, b in pairs for ends in ((a, b), (b, a)))]


def _reduced(features: np.ndarray | sparse.csr_array, known: np.ndarray, seed: int) -> np.ndarray:
    training = features[known]
    _, strengths, axes = randomized_svd(training, min(CONTENT_RANK, *training.shape), n_iter=2, random_state=seed)
    # Half-whitened: the leading axes of an encoder would otherwise decide every cosine.
    return normalize(features @ axes.T / np.sqrt(strengths + 0.01 * strengths[0] + 1e-6))


def _ridge(inputs: np.ndarray, targets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Predict every product's targets from a fit to ``rows``."""
    gram = inputs[rows].T @ inputs[rows] + np.eye(inputs.shape[1], dtype=inputs.dtype)
    return inputs @ linalg.solve(gram, inputs[rows].T @ targets[rows], assume_a="pos")
