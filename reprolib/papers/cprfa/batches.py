"""Training batches in which pairs share products, so that each product is encoded once a step."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reprolib.tasks.links.graph import Graph, neighbourhoods

RUN_LENGTH = 16
LINKS_PER_NEGATIVE = 4
REDRAWS = 3


class Batch(NamedTuple):
    query: np.ndarray
    positive: np.ndarray
    negative: np.ndarray


def epoch(graph: Graph, size: int, rng: np.random.Generator) -> Iterator[Batch]:
    """Every link once, each with a fresh negative.

    A batch is made of short runs of links from one neighbourhood each, and draws its negatives from a small pool.
    Each negative still follows the protocol's distribution.
    """
    links = rng.permutation(graph.links)
    label = neighbourhoods(links, len(graph.known), rng)
    links = links[np.argsort(label[links[:, 0]] * len(label) + links[:, 0], kind="stable")]
    runs = np.arange(len(links)) // RUN_LENGTH
    query, positive = links[np.argsort(rng.permutation(runs[-1] + 1)[runs], kind="stable")].T
    n_batches = -(-len(links) // size)
    batch_of = np.arange(len(links)) * n_batches // len(links)
    population = positive if graph.matched else np.flatnonzero(graph.known)
    pools = rng.choice(population, (n_batches, size // LINKS_PER_NEGATIVE))
    negative, clashing = query.copy(), np.arange(len(links))
    for _ in range(REDRAWS):
        negative[clashing] = pools[batch_of[clashing], rng.integers(pools.shape[1], size=len(clashing))]
        clashing = clashing[graph.rules_out(query[clashing], negative[clashing])]
    starts = np.searchsorted(batch_of, np.arange(1, n_batches))
    yield from map(Batch, *(np.split(column, starts) for column in (query, positive, negative)))
