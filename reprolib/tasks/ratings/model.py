"""The interface of a model of ratings: it scores whole rows of the rating matrix, and takes in newcomers."""

from abc import abstractmethod

import numpy as np

from reprolib.models.base import Model
from reprolib.nn.sparse import blocks
from reprolib.tasks.ratings.data import Ratings
from reprolib.tasks.ratings.side_features import Side


class RatingModel(Model[Side, Ratings]):
    """Predicts ratings, and is tuned for their RMSE. ``self.side`` has the features of the users and the items."""

    task, goal = "ratings", "rating"

    @classmethod
    def needs(cls) -> set[str]:
        return {"ratings"} if cls.goal == "rating" else set()

    @abstractmethod
    def score_all(self, users: np.ndarray) -> np.ndarray:
        """These users' scores for every item, of shape (users, items)."""

    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        """The score of each (user, item) row."""
        scores, order = np.empty(len(query)), np.argsort(query, kind="stable")
        for users in blocks(np.unique(query), len(self.side.items)):
            rows = order[slice(*np.searchsorted(query, [users[0], users[-1] + 1], sorter=order))]
            scores[rows] = self.score_all(users)[np.searchsorted(users, query[rows]), candidate[rows]]
        return scores

    def rank(self, users: np.ndarray) -> np.ndarray:
        """What orders the items in these users' lists."""
        return self.score_all(users)

    def fold_in(self, data: Ratings) -> None:
        """Take in the training ratings together with some of users and items that had none, by training again."""
        self.fit(data, self.epochs)

    def reconstruct(self, user: np.ndarray, item: np.ndarray) -> list[np.ndarray]:
        """These cells as each pretrained autoencoder restores them, where the model has any."""
        return []


class Ranker(RatingModel):
    """Only orders the items, and is tuned for recall@50, or on purchases for precision@10."""

    goal = "ranking"
