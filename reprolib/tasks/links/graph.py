"""The links that a model may learn from, and ways to set some aside."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from reprolib.data.catalogue import links_within
from reprolib.tasks.links.baskets import Baskets

Unit = Literal["link", "pair", "set", "product"]
REDRAWS = 30


class Pairs(NamedTuple):
    query: np.ndarray
    candidate: np.ndarray
    label: np.ndarray


@dataclass(frozen=True, eq=False)
class Graph:
    links: np.ndarray  # (n, 2), directed
    known: np.ndarray  # for each product, whether training may use it
    matched: bool  # negatives are as popular as positives and link in neither direction; else they are uniform
    sets: np.ndarray | None = None  # (n, 2) of (set, product), where whole sets stay together
    baskets: Baskets | None = None  # the orders that the links come from, if any. A list may then hold a known link.

    @cached_property
    def directed(self) -> sparse.csr_array:
        ones = np.ones(len(self.links), dtype=np.float32)
        return sparse.csr_array((ones, tuple(self.links.T)), shape=(len(self.known),) * 2)

    @cached_property
    def undirected(self) -> sparse.csr_array:
        return self.directed.maximum(self.directed.T)

    @property
    def seen(self) -> sparse.csr_array:
        """The pairs that cannot serve as negatives."""
        return self.undirected if self.matched else self.directed

    def rules_out(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        if not len(query):
            return np.zeros(0, dtype=bool)
        return (query == candidate) | (self.seen[query, candidate] > 0)

    def hold_out(self, unit: Unit, chosen: Callable[[np.ndarray], np.ndarray]) -> tuple["Graph", np.ndarray]:
        """Split off the units whose ids ``chosen`` marks. Returns what is left, and the links that it lacks."""
        if unit == "set":
            assert self.sets is not None
            held = chosen(self.sets[:, 0])
            rest = replace(self, links=links_within(self.sets[~held]), sets=self.sets[~held])
            links = links_within(self.sets[held])
            return rest, links[~rest.rules_out(*links.T)]
        if unit == "product":
            known = self.known & ~chosen(np.arange(len(self.known)))
            held = ~known[self.links].all(axis=1)
            sets = None if self.sets is None else self.sets[known[self.sets[:, 1]]]
            return replace(self, links=self.links[~held], known=known, sets=sets), self.links[held]
        ends = np.sort(self.links, axis=1) if unit == "pair" else self.links
        held = chosen(ends[:, 0] * len(self.known) + ends[:, 1])
        return replace(self, links=self.links[~held], sets=None), self.links[held]

    def with_negatives(self, positives: np.ndarray, rest: "Graph", rng: np.random.Generator) -> Pairs:
        """Give each link that was held out of this graph, leaving ``rest``, a negative with the same query.

        Matched negatives are a shuffle of the positives' own candidates. A link for which no negative is found is left
        out, so the classes stay the same size.
        """
        query, candidate = positives.T
        if self.matched:
            # Shuffle among like pairs only: else two old products would give a negative away when new ones are tested.
            kinds = 2 * rest.known[query] + rest.known[candidate]
            negative = candidate.copy()
            for kind in np.unique(kinds):
                negative[kinds == kind] = self._shuffled(query[kinds == kind], candidate[kinds == kind], rng)
        else:
            negative = query.copy()
            for _ in range(REDRAWS):
                bad = self.rules_out(query, negative)
                negative[bad] = rng.choice(np.flatnonzero(self.known), bad.sum())
        kept = ~self.rules_out(query, negative)
        labels = np.repeat([True, False], kept.sum())
        return Pairs(np.tile(query[kept], 2), np.concatenate([candidate[kept], negative[kept]]), labels)

    def _shuffled(self, query: np.ndarray, candidate: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Clashes are mended by swaps. Redrawing them would thin out popular candidates, which clash most."""
        negative = rng.permutation(candidate)
        for _ in range(REDRAWS):
            bad = self.rules_out(query, negative)
            if not bad.any():
                break
            order = rng.permutation(len(query))
            left = order[bad[order]][: len(order) // 2]
            right = order[~np.isin(order, left)][: len(left)]
            fits = ~(self.rules_out(query[left], negative[right]) | self.rules_out(query[right], negative[left]))
            left, right = left[fits], right[fits]
            negative[left], negative[right] = negative[right], negative[left]
        return negative


def neighbourhoods(links: np.ndarray, n_products: int, rng: np.random.Generator) -> np.ndarray:
    """Put the products in a random order, and label each by the first among itself and its neighbours."""
    order = rng.permutation(n_products)
    label = order.copy()
    np.minimum.at(label, links[:, 0], order[links[:, 1]])
    np.minimum.at(label, links[:, 1], order[links[:, 0]])
    return label
