"""How much a user would like an item, and what people rate when they come back: features for the recommended ranker."""

import numpy as np
from scipy import sparse, stats
from sklearn.preprocessing import normalize

from reprolib.models.base import Model
from reprolib.models.state import State
from reprolib.tasks.ratings.data import Ratings
from reprolib.tasks.ratings.factorisation import Svd
from reprolib.tasks.ratings.side_features import Side

RANK, ITERATIONS = 10, 8
HOUR, DAY = 3_600, 86_400


class Tastes(Model[Side, Ratings]):
    """On their first day people rate old favourites. Later they rate what they have just seen, which is often new."""

    def learn(self, data: Ratings) -> None:
        self.svd = Svd(self.side, seed=self.seed, rank=RANK).fit(data, ITERATIONS)
        self._describe_items(data)

    def fold_in(self, data: Ratings) -> None:
        self.svd.fold_in(data)
        self._describe_users(data)

    def state(self) -> State:
        return self.svd.saved()

    def load_state(self, state: State, data: Ratings) -> None:
        self.svd = Svd.from_state(state, self.side, data)
        self._describe_items(data)

    def __call__(self, users: np.ndarray, items: np.ndarray, histories: list[sparse.csr_array]) -> list[np.ndarray]:
        """Arrays that broadcast to (users, items). Each history has a row for each of the users, over those items."""
        predicted, traits = self.svd.score_all(users)[:, items] / self.svd.scale.deviation, self.traits[items]
        return [
            predicted - predicted.mean(axis=1, keepdims=True),
            *(normalize(history, "l1") @ traits @ traits.T for history in histories),
            *(values[None, items] for values in self.of_items),
            *(values[users, None] for values in self.of_users),
        ]

    def _describe_items(self, data: Ratings) -> None:
        mean, square = (np.average(self.side.items**power, 0, data.item_counts) for power in (1, 2))
        self.traits = ((self.side.items - mean) / (np.sqrt((square - mean**2).clip(0)) + 0.05)).astype(np.float32)
        self.of_items: list[np.ndarray] = []
        if data.time is not None:
            # An age is the share of all ratings that came later, which is comparable between cuts in time.
            self.now, age, oldest = data.time.max(), 1 - stats.rankdata(data.time) / len(data), np.zeros(data.shape[1])
            np.maximum.at(oldest, data.item, age)
            back, is_relevant = _came_back(data), data.rating >= data.relevant_from
            weights = back * is_relevant, back * is_relevant * 0.5 ** (age / 0.05), back * 0.5 ** (age / 0.2)
            sums = [np.bincount(data.item, weight, data.shape[1]) for weight in weights]
            self.of_items = [oldest, *(np.log(total / (total.mean() or 1) + 0.1) for total in sums)]
        self._describe_users(data)

    def _describe_users(self, data: Ratings) -> None:
        relevant = data.interactions(0.0).sum(axis=1)
        self.of_users = [(relevant + 3) / (data.user_counts + 5)]
        if data.time is not None:
            idle = np.where(data.user_counts > 0, np.inf, 0)
            np.minimum.at(idle, data.user, (self.now - data.time).clip(0))
            self.of_users += [np.log1p(idle / HOUR), np.log1p(np.bincount(data.user, _came_back(data), data.shape[0]))]


def _came_back(data: Ratings) -> np.ndarray:
    """Whether each rating came over a day after its user's first."""
    assert data.time is not None
    first = np.full(data.shape[0], np.inf)
    np.minimum.at(first, data.user, data.time)
    return data.time > first[data.user] + DAY
