"""What the recommended ranker knows of a user and an item."""

from typing import Any

import numpy as np
from scipy import sparse

from reprolib.models.base import Model
from reprolib.models.state import State
from reprolib.tasks.ratings.data import Ratings
from reprolib.tasks.ratings.habits import Habits
from reprolib.tasks.ratings.item_weights import ItemWeights, times
from reprolib.tasks.ratings.knn import Bias
from reprolib.tasks.ratings.rankers import Ials, most_rated
from reprolib.tasks.ratings.side_features import Side
from reprolib.tasks.ratings.tastes import Tastes

PENALTY = 400.0
STRETCHES = (10, 30)  # numbers of consecutive ratings
PERIODS = 128  # of equally many ratings
RECENT_SHARE = 0.1
MEMORIES = (20, 5)  # a rating this many before a user's last counts 1 / e in their recent history, and in their latest
STORED = ("kept", "of_items", "centre", "lift", "edges", "in_period")
ALS: dict[str, Any] = {"factors": 64, "penalty": 40.0, "confidence": 3.0, "irrelevant": 0.7}


def positions(data: Ratings) -> np.ndarray:
    """How many of the same user's ratings came after each. Equal times are ordered at random, not by id."""
    assert data.time is not None
    order = np.lexsort((np.random.default_rng(0).random(len(data)), -data.time, data.user))
    after = np.empty(len(data), dtype=int)
    after[order] = np.arange(len(data)) - (data.user_counts.cumsum() - data.user_counts)[data.user]
    return after


def stretches(data: Ratings, length: int) -> sparse.csr_array:
    """A row for each run of a user's consecutive ratings. Runs overlap by half."""
    after, parts = positions(data), []
    for shift in (0, length // 2):
        row = np.unique(data.user.astype(int) * len(data) + (after + shift) // length, return_inverse=True)[1]
        shape = (row.max() + 1, data.shape[1])
        parts.append(sparse.csr_array((np.ones(len(data), dtype=np.float32), (row, data.item)), shape))
    return sparse.vstack(parts, format="csr")


class Features(Model[Side, Ratings]):
    """Several linear models and counts, which describe a user's candidates."""

    edges: Any = None  # of the periods, where there are times
    in_period: Any = None
    tastes: Tastes | None = None  # not of purchases, nor in a saved model of format 1

    def learn(self, data: Ratings) -> None:
        side, self.kept = self.side, most_rated(data)
        self.als = Ials(side, seed=self.seed, **ALS).fit(data)
        baskets = [data.matrix(), *(stretches(data, length) for length in STRETCHES if data.time is not None)]
        self.linear = [
            ItemWeights.learned(rows[:, self.kept], PENALTY, data.item_counts[self.kept]) for rows in baskets
        ]
        relevant, quality = data.interactions(0.0), Bias(side).fit(data).of_item
        self.of_items = [np.log1p(relevant.sum(axis=0)), np.log1p(data.item_counts), quality / (quality.std() or 1)]
        self.centre = side.users[data.user_counts > 0].mean(axis=0)
        # How much likelier each item is among users with each side feature.
        self.lift = (relevant.T @ (side.users - self.centre)).T / (relevant.sum(axis=0) + 20).astype(np.float32)
        if data.time is not None:
            self.edges = np.quantile(data.time, np.arange(1, PERIODS) / PERIODS)
            self.in_period = self._by_period(data.item, data.shape[1], data.time).T.toarray(order="C")
            self.of_items.append(np.log1p(self.in_period[-round(RECENT_SHARE * PERIODS) :].sum(axis=0)))
        if data.log is None:
            self.tastes = Tastes(side, seed=self.seed).fit(data)
        self._read(data)

    def fold_in(self, data: Ratings) -> None:
        self.als.fold_in(data)
        if self.tastes:
            self.tastes.fold_in(data)
        self._read(data)

    def state(self) -> State:
        evidence, tastes = {name: getattr(self, name) for name in STORED}, self.tastes and self.tastes.saved()
        return {"evidence": evidence, "linear": self.linear, "tastes": tastes} | self.als.state()

    def load_state(self, state: State, data: Ratings) -> None:
        super().load_state(state["evidence"], data)
        self.linear = list(map(ItemWeights.restored, state["linear"]))
        self.als = Ials(self.side, seed=self.seed, **ALS)
        self.als.load_state(state, data)
        if state.get("tastes"):
            self.tastes = Tastes.from_state(state["tastes"], self.side, data)
        self.fold_in(data)

    def __call__(self, users: np.ndarray) -> list[np.ndarray]:
        """Arrays of shape (users, kept items), or that broadcast to it. The first is a ranking in its own right."""
        counts = self.data.user_counts[users, None]
        scores = [weights.scores(self.history[users]) for weights in self.linear]
        scores.append(self.als.score_all(users)[:, self.kept])
        scores += [self.linear[1].scores(recent[users]) for recent in self.recent]
        scores = [values / (values.std(axis=1, keepdims=True) + 1e-6) for values in scores]
        of_items = [values[None, self.kept].astype(np.float32) for values in self.of_items]
        # Popularity decides where a history is short.
        first = sum(scores[: len(self.linear) + 1]) + of_items[0] * (0.1 + 5 / (1 + counts)).astype(np.float32)
        if self.habits:  # and what is selling now, and most of all what the user is in the habit of buying
            lately = self.habits.lately[users][:, self.kept].toarray()
            first = first / 4 + self.habits.trend[self.kept] + self.data.repeats * 4 * np.log1p(lately)
        features = [
            first,
            *scores,
            *of_items,
            np.log1p(counts),
            (self.side.users[users] - self.centre) @ self.lift[:, self.kept],
        ]
        if self.data.time is not None:  # how often others rated the item while this user was rating
            features.append(np.log1p(times(self.periods[users], self.in_period[:, self.kept])))
        if self.tastes:
            features += self.tastes(users, self.kept, [rows[users] for rows in (self.history, *self.recent[:1])])
        return features + (self.habits(users, self.kept) if self.habits else [])

    def _read(self, data: Ratings) -> None:
        self.data, self.history = data, data.interactions(0.5)[:, self.kept]
        self.habits = None if data.log is None else Habits(data)
        self.recent: list[sparse.csr_array] = []
        if data.time is not None:
            after, memories = positions(data), MEMORIES if self.tastes else MEMORIES[:1]
            self.recent = [data.matrix(np.exp(-(after / memory).clip(max=20)))[:, self.kept] for memory in memories]
            shares = (1 / data.user_counts.clip(1)).astype(np.float32)
            self.periods = sparse.diags_array(shares) @ self._by_period(data.user, data.shape[0], data.time)

    def _by_period(self, owner: np.ndarray, size: int, time: np.ndarray) -> sparse.csr_array:
        ones = np.ones(len(owner), dtype=np.float32)
        return sparse.csr_array((ones, (owner, self.edges.searchsorted(time))), (size, PERIODS))
