"""Biases, and the paper's two neighbourhood baselines on what the biases leave."""

from typing import Any, ClassVar, Literal

import numpy as np
import optuna
import torch
from scipy import sparse

from reprolib.models.base import Settings
from reprolib.nn.nearest import strongest
from reprolib.nn.sparse import SparsePattern, blocks
from reprolib.tasks.ratings.data import Ratings
from reprolib.tasks.ratings.model import RatingModel

BIAS_SWEEPS = 10


class Bias(RatingModel):
    """The mean, plus a damped offset for the user and one for the item."""

    is_seeded = False

    class Config(Settings):
        user_damping: float = 5.0
        item_damping: float = 5.0

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {name: trial.suggest_float(name, 0.1, 30.0, log=True) for name in ("user_damping", "item_damping")}

    def learn(self, data: Ratings) -> None:
        self.mean, self.of_user = data.rating.mean(), np.zeros(data.shape[0])
        for _ in range(BIAS_SWEEPS):
            sums = np.bincount(data.item, data.rating - self.mean - self.of_user[data.user], data.shape[1])
            self.of_item = sums / (data.item_counts + self.settings.item_damping)
            sums = np.bincount(data.user, data.rating - self.mean - self.of_item[data.item], data.shape[0])
            self.of_user = sums / (data.user_counts + self.settings.user_damping)

    def score_all(self, users: np.ndarray) -> np.ndarray:
        return self.mean + self.of_user[users, None] + self.of_item

    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        return self.mean + self.of_user[query] + self.of_item[candidate]


def similar_rows(matrix: sparse.csr_array, count: int, shrinkage: float = 0.0) -> sparse.csr_array:
    """Each row's highest cosines with other rows. ``shrinkage`` counts as that many more cells of average size."""
    padding = shrinkage * np.mean(matrix.data**2)
    lengths = torch.as_tensor(np.sqrt(matrix.power(2).sum(axis=1) + padding).clip(1e-9), dtype=torch.float32)
    cells, values = SparsePattern.of(matrix), torch.as_tensor(matrix.data)

    def cosines(rows: np.ndarray) -> np.ndarray:
        block = torch.as_tensor(matrix[rows].toarray(order="F").T) / lengths[rows]
        return (cells.times(values, block) / lengths[:, None]).T.contiguous().numpy()

    return strongest(cosines, blocks(np.arange(matrix.shape[0]), max(matrix.shape)), count)


class Knn(RatingModel):
    """Neighbours are chosen once for each user or item, so that a whole row of the matrix is one sparse product."""

    is_seeded = False
    of_items: ClassVar[bool]

    class Config(Settings):
        neighbours: int = 100
        shrinkage: float = 0.0
        power: float = 1.0  # of the cosines
        damping: float = 1.0  # pulls toward the biases, like this many average neighbours that agree with them
        ranking: Literal["rating", "votes"] = "rating"
        irrelevant: float = 1.0  # the vote of a rating that is not relevant

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "neighbours": trial.suggest_int("neighbours", 100, 2000, log=True),
            "shrinkage": trial.suggest_float("shrinkage", 1.5, 800.0, log=True),
            "power": trial.suggest_float("power", 0.8, 3.2),
            "damping": trial.suggest_float("damping", 1.0, 120.0, log=True),
        }

    def learn(self, data: Ratings) -> None:
        if data.log is not None:  # purchases leave no rating to predict
            self.settings = self.settings.model_copy(update={"ranking": "votes"})
        settings, self.rated, self.counts = self.settings, data.matrix(), data.item_counts.astype(np.float32)
        self.bias = Bias(self.side).fit(data)
        self.values = data.matrix(data.rating - self.bias.score(data.user, data.item))
        if settings.ranking == "votes":
            self.values = data.interactions(settings.irrelevant)
        rows = self.values.T.tocsr() if self.of_items else self.values
        weights = similar_rows(rows, settings.neighbours, settings.shrinkage).power(settings.power)
        self.weights = weights.T.tocsr() if self.of_items else weights
        self.damping = settings.damping * (weights.data.mean() if weights.nnz else 1.0)

    def score_all(self, users: np.ndarray) -> np.ndarray:
        if self.settings.ranking == "votes":
            votes = self._summed(self.values, users)
            return np.where(votes > 0, votes, -1 / (1 + self.counts))  # where nobody votes, popularity decides
        return self.bias.score_all(users) + self.averaged(self.values, users)

    def averaged(self, residuals: sparse.csr_array, users: np.ndarray) -> np.ndarray:
        """For each cell of these users' rows, the damped mean of its rated neighbours' residuals."""
        return self._summed(residuals, users) / (self._summed(self.rated, users) + self.damping)

    def _summed(self, values: sparse.csr_array, users: np.ndarray) -> np.ndarray:
        return (values[users] @ self.weights if self.of_items else self.weights[users] @ values).toarray()


def suggest_votes(trial: optuna.Trial) -> dict[str, Any]:
    """For a top-K list, neighbours vote for what they rated."""
    return {
        "ranking": "votes",
        "neighbours": trial.suggest_int("neighbours", 10, 800, log=True),
        "shrinkage": trial.suggest_float("shrinkage", 0.5, 250.0, log=True),
        "power": trial.suggest_float("power", 0.8, 6.0, log=True),
        "irrelevant": trial.suggest_float("irrelevant", 0.0, 1.0),
    }


class UserKnn(Knn):
    of_items = False


class ItemKnn(Knn):
    of_items = True


class UserKnnRanker(UserKnn):
    goal, suggest = "ranking", staticmethod(suggest_votes)


class ItemKnnRanker(ItemKnn):
    goal, suggest = "ranking", staticmethod(suggest_votes)
