"""What the chapter's models share: they score pairs, rank whole rows, and take in newcomers."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from reprolib.dae.cells import blocks
from reprolib.dae.ratings import Ratings
from reprolib.dae.side import Side
from reprolib.models.scorer import Scorer


class Model(Scorer[Side, Ratings]):
    """``score`` is a predicted rating, unless the model only ranks."""

    is_seeded: ClassVar[bool] = True  # else one fit serves every repeat
    is_iterative: ClassVar[bool] = True

    @abstractmethod
    def fill(self, users: np.ndarray) -> np.ndarray:
        """These users' scores for every item."""

    @abstractmethod
    def reveal(self, data: Ratings) -> None:
        """Take in ``data``: the training ratings, and some of users and items that had none."""

    def rank(self, users: np.ndarray) -> np.ndarray:
        """What orders the items for these users."""
        return self.fill(users)

    def reconstruct(self, user: np.ndarray, item: np.ndarray) -> list[np.ndarray]:
        """These cells as each pretrained autoencoder restores them, where the model has any."""
        return []

    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        scores, order = np.empty(len(query)), np.argsort(query, kind="stable")
        for users in blocks(np.unique(query), len(self.side.items)):
            rows = order[slice(*np.searchsorted(query, [users[0], users[-1] + 1], sorter=order))]
            scores[rows] = self.fill(users)[np.searchsorted(users, query[rows]), candidate[rows]]
        return scores


class OneStep(Model):
    """A model with no iterations to watch. Unless it knows better, it meets newcomers by learning again."""

    is_seeded = False
    is_iterative = False

    @abstractmethod
    def learn(self, data: Ratings) -> None: ...

    def train(self, data: Ratings, epochs: int) -> Iterator[float]:
        self.learn(data)
        yield np.nan

    def reveal(self, data: Ratings) -> None:
        self.learn(data)
