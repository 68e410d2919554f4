"""Simple scores that a learned model ought to beat. None needs gradient descent."""

from typing import Any, Literal

import numpy as np
import optuna
from scipy import sparse

from reprolib.models.base import Settings
from reprolib.tasks.links.graph import Graph
from reprolib.tasks.links.model import LinkModel
from reprolib.tasks.links.similarity import Similarity, in_blocks, shared_neighbours, tfidf_rows


class Random(LinkModel):
    """All candidates tie, and the metrics average over ties: exactly what a random order scores on average."""

    def learn(self, data: Graph) -> None:
        pass

    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        return np.zeros(len(query))


class Popularity(LinkModel):
    """The candidate's training degree or orders, over the mean so that a threshold survives refitting on more."""

    def learn(self, data: Graph) -> None:
        self.degree = data.directed.sum(axis=0) if data.baskets is None else data.baskets.sales.astype(float)
        self.degree /= self.degree.mean()

    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        return self.degree[candidate]


class CoOccurrence(LinkModel):
    """The number of training orders that hold both products. The better selling candidate wins a tie."""

    def learn(self, data: Graph) -> None:
        assert data.baskets is not None
        self.baskets = data.baskets

    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        baskets, sales = self.baskets, self.baskets.sales
        counts = in_blocks(lambda queries, *cells: baskets.together(queries)[cells], query, candidate, len(sales))
        return counts + sales[candidate] / (sales.max() + 1)


class DotProduct(LinkModel):
    """A model whose score is the product of a row for the query and a row for the candidate."""

    rows: tuple[Any, ...]

    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        return Similarity(*self.rows).score(query, candidate)


class Tfidf(DotProduct):
    """The cosine between the two texts."""

    class Config(Settings):
        terms: Literal["words", "word pairs", "letter triples"] = "words"
        sublinear: bool = False
        binary: bool = False
        stop_words: bool = False

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        switches = {
            name: trial.suggest_categorical(name, [False, True]) for name in ("sublinear", "binary", "stop_words")
        }
        return {"terms": trial.suggest_categorical("terms", ["words", "word pairs", "letter triples"]), **switches}

    def learn(self, data: Graph) -> None:
        settings = self.settings
        words = {"stop_words": "english" if settings.stop_words else None}
        terms: dict[str, dict[str, Any]] = {
            "words": words,
            "word pairs": {**words, "ngram_range": (1, 2)},
            "letter triples": {"analyzer": "char_wb", "ngram_range": (3, 3)},
        }
        options = {"sublinear_tf": settings.sublinear, "binary": settings.binary, **terms[settings.terms]}
        rows = tfidf_rows(self.side.items["text"].to_numpy(), data.known, **options)
        self.rows = rows, rows


class CategoryPair(LinkModel):
    """How often two categories link, over how often the protocol's negatives would pair them."""

    class Config(Settings):
        smoothing: float = 1.0
        both_directions: bool = True

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "smoothing": trial.suggest_float("smoothing", 0.01, 30, log=True),
            "both_directions": trial.suggest_categorical("both_directions", [False, True]),
        }

    def learn(self, data: Graph) -> None:
        category = self.side.category
        n = category.max() + 1
        counts = sparse.csr_array((np.ones(len(data.links)), tuple(category[data.links].T)), shape=(n, n))
        if self.settings.both_directions:
            counts = (counts + counts.T) / 2
        supply = counts.sum(axis=0) if data.matched else np.bincount(category[data.known], minlength=n)
        self.counts, self.demand, self.share = counts, counts.sum(axis=1), supply / supply.sum()

    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        a, b, smoothing = self.side.category[query], self.side.category[candidate], self.settings.smoothing
        return np.log((self.counts[a, b] + smoothing) / (self.demand[a] * self.share[b] + smoothing))


class AdamicAdar(DotProduct):
    """Shared training neighbours, each weighted by 1 / log(its degree)."""

    def learn(self, data: Graph) -> None:
        degree = data.undirected.sum(axis=1)
        self.rows = tuple(shared_neighbours(data.undirected, 1 / np.log(np.maximum(degree, 2))))
