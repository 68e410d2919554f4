"""Baselines that only rank. They learn from which items were rated."""

from typing import Any

import numpy as np
import optuna
import torch
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse, stats
from threadpoolctl import threadpool_limits

from reprolib.models.base import Settings
from reprolib.models.state import State
from reprolib.tasks.ratings.data import Ratings
from reprolib.tasks.ratings.item_weights import ItemWeights
from reprolib.tasks.ratings.model import Ranker

MAX_DENSE_ITEMS = 10_000  # an items-by-items matrix of this size takes 400 MB
ALS_ITERATIONS = 15


class Popularity(Ranker):
    """The number of an item's relevant ratings."""

    is_seeded = False

    def learn(self, data: Ratings) -> None:
        self.counts = data.interactions(0.0).sum(axis=0)

    def score_all(self, users: np.ndarray) -> np.ndarray:
        return np.tile(self.counts, (len(users), 1))


class BuyAgain(Ranker):
    """What the user has bought most often, the latest first among equals; then what is popular."""

    is_seeded = False

    def learn(self, data: Ratings) -> None:
        lately = 0 if data.time is None else stats.rankdata(data.time) / (len(data) + 1)
        self.bought, self.popular = (
            data.matrix(data.occasions + lately),
            data.item_counts / (data.item_counts.max() + 1),
        )

    def score_all(self, users: np.ndarray) -> np.ndarray:
        bought = self.bought[users].toarray()
        return np.where(bought > 0, bought + 1e-4 * self.popular, self.popular)


def most_rated(data: Ratings) -> np.ndarray:
    return np.sort(np.argsort(-data.item_counts, kind="stable")[:MAX_DENSE_ITEMS])


class Ease(Ranker):
    """A linear model from items to items. In a larger catalogue, all but the most rated items come last."""

    is_seeded = False

    class Config(Settings):
        penalty: float = 500.0
        irrelevant: float = 1.0

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "penalty": trial.suggest_float("penalty", 80.0, 20000.0, log=True),
            "irrelevant": trial.suggest_float("irrelevant", 0.0, 1.0),
        }

    def learn(self, data: Ratings) -> None:
        self.kept = most_rated(data)
        self.fold_in(data)
        self.weights = ItemWeights.learned(self.history, self.settings.penalty, data.item_counts[self.kept])

    def fold_in(self, data: Ratings) -> None:
        self.history = data.interactions(self.settings.irrelevant)[:, self.kept]

    def score_all(self, users: np.ndarray) -> np.ndarray:
        known = self.weights.scores(self.history[users])
        scores = np.repeat(known.min(axis=1, keepdims=True) - 1, len(self.side.items), axis=1)
        scores[:, self.kept] = known
        return scores

    def state(self) -> State:
        return {"kept": self.kept, "weights": self.weights}

    def load_state(self, state: State, data: Ratings) -> None:
        self.kept, self.weights = state["kept"], ItemWeights.restored(state["weights"])
        self.fold_in(data)


class Ials(Ranker):
    """implicit's alternating least squares."""

    class Config(Settings):
        factors: int = 64
        penalty: float = 10.0
        confidence: float = 2.0
        irrelevant: float = 1.0

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "factors": trial.suggest_int("factors", 10, 160, log=True),
            "penalty": trial.suggest_float("penalty", 8.0, 170.0, log=True),
            "confidence": trial.suggest_float("confidence", 1.0, 10.0, log=True),
            "irrelevant": trial.suggest_float("irrelevant", 0.0, 1.0),
        }

    def learn(self, data: Ratings) -> None:
        self.start(data)
        with threadpool_limits(1, "blas"):
            self.als.fit(self._interactions(data), show_progress=False)

    def start(self, data: Ratings) -> None:
        settings, self.seen = self.settings, data.user_counts > 0
        with threadpool_limits(1, "blas"):  # implicit has threads of its own
            self.als = AlternatingLeastSquares(
                settings.factors,
                settings.penalty,
                settings.confidence,
                iterations=ALS_ITERATIONS,
                num_threads=torch.get_num_threads(),
                random_state=self.seed,
            )

    def fold_in(self, data: Ratings) -> None:
        new = np.flatnonzero(~self.seen)
        with threadpool_limits(1, "blas"):
            self.als.user_factors[new] = self.als.recalculate_user(new, self._interactions(data)[new])

    def score_all(self, users: np.ndarray) -> np.ndarray:
        return self.als.user_factors[users] @ self.als.item_factors.T

    def state(self) -> State:
        return {"factors": [self.als.user_factors, self.als.item_factors]}

    def load_state(self, state: State, data: Ratings) -> None:
        self.start(data)
        self.als.user_factors, self.als.item_factors = state["factors"]

    def _interactions(self, data: Ratings) -> sparse.csr_matrix:
        matrix = sparse.csr_matrix(data.interactions(self.settings.irrelevant), copy=True)
        matrix.eliminate_zeros()
        return matrix
