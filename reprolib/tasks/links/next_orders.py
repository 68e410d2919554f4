"""What ``recommended`` does with orders: it learns from earlier months what will be bought together in the next."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from scipy import sparse
from sklearn.preprocessing import normalize
from torch import Tensor

from reprolib.data.periods import ages
from reprolib.nn.reranker import RankingNetwork, features_at, softmax_loss, trained_reranker
from reprolib.nn.sparse import blocks
from reprolib.tasks.links.baskets import Baskets
from reprolib.tasks.links.products import Products
from reprolib.tasks.links.similarity import in_blocks, strongest_pairs, tfidf_rows

HALF_LIVES = (0.5, 3.0)  # in months
LOOKALIKES = 10
PERIODS = 2  # hidden in turn
NEW_SHARE = 0.03  # of the products pose as new in each
EXAMPLE_PRODUCTS, CANDIDATES, BATCH_PRODUCTS = 1_500, 200, 16
# A wholesale order of 500 products says little of any two of them, so each order counts by a power of its size.
SIZE_POWER = -0.5


class OrderFeatures:
    """How often two products share an order, with orders weighted by their size and age in several ways."""

    def __init__(self, products: Products, baskets: Baskets) -> None:
        self.baskets, small = baskets, baskets.sizes.clip(1) ** SIZE_POWER
        faded = [] if baskets.time is None else [0.5 ** (ages(baskets.time) / half_life) for half_life in HALF_LIVES]
        self.weights = [*(small * weights for weights in faded[::-1]), small, *faded, np.ones(len(baskets))]
        self.sales = [(baskets.of_products @ weights).astype(np.float32) for weights in self.weights]
        texts = (products.items["text"] + " " + products.items["tags"]).to_numpy()
        self.words = tfidf_rows(texts, np.ones(len(texts), bool), sublinear_tf=True)
        nearest = strongest_pairs(self.words, sparse.csr_array(self.words * (baskets.sales > 0)[:, None]), LOOKALIKES)
        # A product borrows the orders of those that read like it, which is all that a new one has.
        self.lookalikes = sparse.csr_array(normalize(nearest.power(2), "l1") / np.maximum(self.sales[0], 1e-3))

    def __call__(self, queries: np.ndarray) -> list[np.ndarray]:
        """Arrays that broadcast to (queries, products). The first is a ranking in its own right."""
        baskets, shares, cosines = self.baskets, [], []
        for number, (weights, sales) in enumerate(zip(self.weights, self.sales, strict=True)):
            counts, unit = baskets.together(queries, weights), weights.mean()
            shares.append(np.log((counts + unit * sales / sales.sum() + 1e-9) / (sales[queries, None] + unit) + 1e-5))
            if number in (0, len(self.weights) - 1):
                cosines.append(counts / np.sqrt((sales[queries, None] + unit) * (sales + unit)))
        orders = (self.lookalikes[queries] @ baskets.of_products) * self.weights[0]
        borrowed, alike = (orders.tocsr() @ baskets.orders).toarray(), (self.words[queries] @ self.words.T).toarray()
        trends = [np.log(sales / sales.mean() + 0.01) for sales in self.sales]
        return [
            np.log(np.exp(shares[0]) + (borrowed + alike) / (3 + baskets.sales[queries, None])),
            *(*shares, *cosines, np.log(borrowed + 1e-3), alike),
            *(trend[None] for trend in trends),
            *(trend[queries, None] for trend in (trends[0], trends[-1])),
        ]


class NextOrders:
    """A network that scores, from past orders, how often two products will share an order next month."""

    def __init__(self, features: OrderFeatures, network: RankingNetwork) -> None:
        self.features, self.network = features, network

    @classmethod
    def learned(cls, products: Products, baskets: Baskets, settings: Any, seed: int) -> "NextOrders":
        examples, features = _prepared(products, baskets, seed)
        return cls(features, trained_reranker(examples, _loss, BATCH_PRODUCTS, settings, seed))

    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        return in_blocks(self._scores, query, candidate, self.features.words.shape[0])

    @torch.no_grad()
    def _scores(self, queries: np.ndarray, row: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        return self.network(features_at(self.features(queries), row, candidate)).numpy()


def _loss(scores: Tensor, bought: Tensor, correction: Tensor) -> Tensor:
    """The ``correction`` is the logarithm of how many candidates each one of a sample stands for."""
    return softmax_loss(scores + correction, bought)


# The trials of a search differ only in what comes after this, so they share it.
@lru_cache(maxsize=1)
def _prepared(products: Products, baskets: Baskets, seed: int) -> tuple[list[Tensor], OrderFeatures]:
    rng, whole, shown, parts = np.random.default_rng(seed), OrderFeatures(products, baskets), baskets, []
    for _ in range(PERIODS):
        shown, hidden = shown.hold_out(rng)
        if len(shown) and len(hidden):
            is_old = (rng.random(len(products)) >= NEW_SHARE).astype(np.float32)
            (orders := sparse.csr_array(shown.orders * is_old)).eliminate_zeros()
            parts += _examples(OrderFeatures(products, Baskets(orders, shown.time)), hidden, rng)
    none = [torch.zeros(0, 1, len(whole(np.zeros(1, int))))]
    return list(map(torch.cat, zip(*parts, strict=True))) or none, whole


def _examples(featuriser: OrderFeatures, hidden: Baskets, rng: np.random.Generator) -> list[list[Tensor]]:
    """Each product's best candidates, and a sample of the others, each of which stands for several."""
    n_products, parts = len(hidden.sales), []
    count = min(CANDIDATES, n_products - 1)
    n_best = count * 3 // 4
    for queries in blocks(np.sort(rng.permutation(np.flatnonzero(hidden.sales))[:EXAMPLE_PRODUCTS]), 8 * n_products):
        features, row = featuriser(queries), np.arange(len(queries))[:, None]
        first = features[0].copy()
        first[row[:, 0], queries] = -np.inf
        order = np.argsort(-first, axis=1)
        places = np.append(
            np.arange(n_best), rng.choice(np.arange(n_best, n_products - 1), count - n_best, replace=False)
        )
        stands_for = np.where(places < n_best, 1, (n_products - 1 - n_best) / (count - n_best))
        chosen = order[:, places]
        bought = hidden.together(queries, hidden.sizes**SIZE_POWER)[row, chosen] * stands_for
        labels = (torch.as_tensor(values, dtype=torch.float32) for values in (bought, np.log(stands_for) + 0 * bought))
        parts.append([part[bought.any(axis=1)] for part in (features_at(features, row, chosen), *labels)])
    return parts
