"""Simple scores that a learned model ought to beat. None needs gradient descent."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import optuna
from scipy import sparse

from reprolib.cprfa.graph import Graph
from reprolib.cprfa.products import Products
from reprolib.cprfa.protocol import Score
from reprolib.cprfa.similarity import Similarity, shared_neighbours, tfidf_rows
from reprolib.models.scorer import Scorer, Settings


class Heuristic(Scorer[Products, Graph]):
    @abstractmethod
    def learn(self, graph: Graph) -> Score: ...

    def train(self, data: Graph, epochs: int) -> Iterator[float]:
        self._score = self.learn(data)
        yield np.nan

    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        return self._score(query, candidate)


class Random(Heuristic):
    """All candidates tie, and the metrics average over ties: exactly what a random order scores on average."""

    def learn(self, graph: Graph) -> Score:
        return lambda query, candidate: np.zeros(len(query))


class Popularity(Heuristic):
    """The candidate's training degree, over the mean so that a threshold survives refitting on more links."""

    def learn(self, graph: Graph) -> Score:
        degree = graph.directed.sum(axis=0)
        degree /= degree.mean()
        return lambda query, candidate: degree[candidate]


class Tfidf(Heuristic):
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

    def learn(self, graph: Graph) -> Score:
        settings = self.settings
        words = {"stop_words": "english" if settings.stop_words else None}
        terms: dict[str, dict[str, Any]] = {
            "words": words,
            "word pairs": {**words, "ngram_range": (1, 2)},
            "letter triples": {"analyzer": "char_wb", "ngram_range": (3, 3)},
        }
        options = {"sublinear_tf": settings.sublinear, "binary": settings.binary, **terms[settings.terms]}
        rows = tfidf_rows(self.side.items["text"].to_numpy(), graph.known, **options)
        return Similarity(rows, rows).score


class CategoryPair(Heuristic):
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

    def learn(self, graph: Graph) -> Score:
        category, smoothing = self.side.category, self.settings.smoothing
        n = category.max() + 1
        counts = sparse.csr_array((np.ones(len(graph.links)), tuple(category[graph.links].T)), shape=(n, n))
        if self.settings.both_directions:
            counts = (counts + counts.T) / 2
        supply = counts.sum(axis=0) if graph.matched else np.bincount(category[graph.known], minlength=n)
        demand, share = counts.sum(axis=1), supply / supply.sum()

        def score(query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
            a, b = category[query], category[candidate]
            return np.log((counts[a, b] + smoothing) / (demand[a] * share[b] + smoothing))

        return score


class AdamicAdar(Heuristic):
    """Shared training neighbours, each weighted by 1 / log(its degree)."""

    def learn(self, graph: Graph) -> Score:
        degree = graph.undirected.sum(axis=1)
        return shared_neighbours(graph.undirected, 1 / np.log(np.maximum(degree, 2))).score
