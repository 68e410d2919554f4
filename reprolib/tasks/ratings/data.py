"""Some of a data set's ratings, in the forms that models read."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Ratings:
    """One entry for each rating, sorted by user and item. A purchase is a rating of 1, at its latest time."""

    user: np.ndarray
    item: np.ndarray
    rating: np.ndarray
    time: np.ndarray | None
    shape: tuple[int, int]  # all users and items, also those without a rating here
    relevant_from: float = -np.inf  # a ranking is rewarded for ratings of this and up
    predicts_future: bool = False  # whether what is held out comes later, or is drawn at random
    # For purchases, a row for each one, sorted by user, item and time, with its quantity as `rating`.
    log: "Ratings | None" = None
    repeats: bool = False  # whether users come back to their items, so that a list may hold those

    def __len__(self) -> int:
        return len(self.user)

    def __getitem__(self, kept: np.ndarray) -> "Ratings":
        time = None if self.time is None else self.time[kept]
        log = None if self.log is None else self.log[np.repeat(kept, self.occasions)]
        return replace(self, user=self.user[kept], item=self.item[kept], rating=self.rating[kept], time=time, log=log)

    def of_log(self, log: "Ratings") -> "Ratings":
        """An entry for each user and item that the log pairs."""
        last = log[log.is_last]
        return replace(self, user=last.user, item=last.item, rating=np.ones(len(last)), time=last.time, log=log)

    @cached_property
    def is_last(self) -> np.ndarray:
        """Whether each row is the last of its user and item."""
        return (np.diff(self.user, append=-1) != 0) | (np.diff(self.item, append=-1) != 0)

    @cached_property
    def occasions(self) -> np.ndarray:
        """How often each entry's user bought its item."""
        return np.ones(len(self), int) if self.log is None else np.diff(np.flatnonzero(self.log.is_last), prepend=-1)

    def matrix(self, values: np.ndarray | float = 1.0) -> sparse.csr_array:
        """Users by items, with a stored entry for each rating."""
        starts = np.concatenate([[0], self.user_counts.cumsum()]).astype(np.int32)
        return sparse.csr_array((np.full(len(self), values, dtype=np.float32), self.item, starts), self.shape)

    def interactions(self, irrelevant: float) -> sparse.csr_array:
        """1 for a relevant rating, and the given weight for any other."""
        return self.matrix(np.where(self.rating >= self.relevant_from, 1.0, irrelevant))

    @cached_property
    def user_counts(self) -> np.ndarray:
        return np.bincount(self.user, minlength=self.shape[0])

    @cached_property
    def item_counts(self) -> np.ndarray:
        return np.bincount(self.item, minlength=self.shape[1])


@dataclass(frozen=True)
class Scale:
    """Models work in standard units, so that their settings suit any rating scale."""

    mean: float
    deviation: float

    @classmethod
    def of(cls, data: Ratings) -> "Scale":
        return cls(float(data.rating.mean()), float(data.rating.std()) or 1.0)

    def standard(self, ratings: np.ndarray) -> np.ndarray:
        return ((ratings - self.mean) / self.deviation).astype(np.float32)

    def restored(self, values: np.ndarray) -> np.ndarray:
        return values.astype(float) * self.deviation + self.mean
