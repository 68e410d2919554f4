"""Models whose filled matrix is a product of two thin ones, and the paper's ranking by distance in that matrix."""

from abc import abstractmethod
from typing import Any, Literal

import numpy as np
import optuna
import torch
from scipy import sparse
from torch import Tensor

from reprolib.models.base import Settings
from reprolib.nn.nearest import strongest
from reprolib.nn.sparse import SparsePattern, blocks
from reprolib.tasks.ratings.data import Ratings, Scale
from reprolib.tasks.ratings.model import RatingModel

# Where unrated cells count, the mean rating lies this many deviations above them, about as MovieLens's lies above 0.
RATED_LEVEL = 3.0
UNBOUGHT = 0.2  # the middle of the range that tuning searches
Factors = tuple[Tensor, Tensor]  # P and Q of a filled matrix P · Qᵀ


class FillingSettings(Settings):
    unrated: float = 0.0  # the weight in the loss of an unrated cell, which stands for a rating of 0
    ranking: Literal["rating", "distance"] = "rating"
    # For the ranking by distance, as for the kNNs' votes:
    neighbours: int = 20
    power: float = 1.0
    irrelevant: float = 1.0


def suggest_ranking(trial: optuna.Trial, highest_unrated: float = 1.0) -> dict[str, Any]:
    """To find what a user will rate, the loss has to cover the cells that they did not.

    The ranking by distance is not searched: at its best it has far less recall than the predicted rating.
    """
    return {"ranking": "rating", "unrated": trial.suggest_float("unrated", 0.025, highest_unrated, log=True)}


class LowRank(RatingModel):
    """A model whose filled matrix is P · Qᵀ, so that it never has to be held whole."""

    scale: Scale
    _factors: Factors | None = None
    _nearest: sparse.csr_array | None = None

    @abstractmethod
    def factorise(self) -> Factors:
        """P (users, k) and Q (items, k), in the units of ``targets``."""

    @property
    def factors(self) -> Factors:
        if self._factors is None:
            with torch.no_grad():
                self._factors = self.factorise()
        return self._factors

    def read(self, data: Ratings) -> None:
        if data.log is not None and not self.settings.unrated:  # the purchases alone are all alike
            self.settings = self.settings.model_copy(update={"unrated": UNBOUGHT})
        self.data, self.cells = data, SparsePattern.of(data.matrix(), self.device)
        self.x = torch.as_tensor(self.targets(data), device=self.device)
        self.changed()

    def changed(self) -> None:
        self._factors = self._nearest = None

    @property
    def level(self) -> float:
        return RATED_LEVEL if self.settings.unrated else 0.0

    def targets(self, data: Ratings) -> np.ndarray:
        return self.scale.standard(data.rating) + self.level

    def score_all(self, users: np.ndarray) -> np.ndarray:
        p, q = self.factors
        return self.as_ratings(p[users] @ q.T)

    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        return self.as_ratings(paired_products(*self.factors, query, candidate))

    def residuals(self) -> np.ndarray:
        """Of the ratings that the model has read."""
        return self.data.rating - self.as_ratings(self.cells.pick(*self.factors))

    def as_ratings(self, values: Tensor) -> np.ndarray:
        return self.scale.restored(values.cpu().numpy() - self.level)

    def rank(self, users: np.ndarray) -> np.ndarray:
        """By distance, each rated item votes for its nearest others, and the predicted rating orders the rest."""
        (p, q), settings = self.factors, self.settings
        predicted = p[users] @ q.T
        if settings.ranking == "rating":
            return predicted.cpu().numpy()
        if self._nearest is None:
            self._nearest = nearest_columns(p, q, settings.neighbours, self.data.item_counts > 0).power(settings.power)
        votes = (self.data.interactions(settings.irrelevant)[users] @ self._nearest).toarray()
        return np.where(votes > 0, votes, -torch.sigmoid(-predicted).cpu().numpy())


def with_biases(users: Tensor, items: Tensor) -> Factors:
    """From rows of [bias, vector] on each side to factors whose product includes both biases."""
    p = torch.cat([torch.ones_like(users[:, :1]), users], dim=1)
    return p, torch.cat([items[:, :1], torch.ones_like(items[:, :1]), items[:, 1:]], dim=1)


def paired_products(p: Tensor, q: Tensor, rows: np.ndarray, columns: np.ndarray) -> Tensor:
    parts = blocks(np.arange(len(rows)), 16 * p.shape[1])
    return torch.cat([p.new_zeros(0), *((p[rows[part]] * q[columns[part]]).sum(dim=1) for part in parts)])


def nearest_columns(p: Tensor, q: Tensor, count: int, allowed: np.ndarray) -> sparse.csr_array:
    """For each column of P · Qᵀ, 1 / (1 + d) at its nearest others, d being the Euclidean distance per √row."""
    # The columns of R · Qᵀ are as far apart as those of P · Qᵀ, where P = (orthonormal) · R.
    points = q @ torch.linalg.qr(p / len(p) ** 0.5, mode="r").R.T
    points = points - points.mean(dim=0)
    excluded = torch.as_tensor(~allowed, device=p.device)

    def closeness(rows: np.ndarray) -> np.ndarray:
        return (1 / (1 + torch.cdist(points[rows], points))).masked_fill(excluded, 0).cpu().numpy()

    return strongest(closeness, blocks(np.arange(len(points)), max(points.shape)), count)
