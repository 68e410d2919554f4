"""How often and how lately each user bought each item, as features for the recommended ranker."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from reprolib.data.periods import ages
from reprolib.tasks.ratings.data import Ratings

HALF_LIVES = (0.25, 1.0, 4.0)  # in months
ORDER_MEMORIES = (1.0, 4.0, 12.0)  # in a user's own orders
PRIOR = 5  # rows that pull a rate toward the usual one


class Habits:
    """Features of each user and item (`cells`), of each item and of each user. `bought` is a number of purchases."""

    def __init__(self, data: Ratings) -> None:
        assert data.log is not None
        self.data, self.log, bought = data, data.log, data.occasions
        self.last = bought.cumsum() - 1  # of each entry's purchases
        amount = np.log(self._summed(self.log.rating) / bought)
        self.cells = [np.log1p(bought), *(amount - self._means(by, amount)[by] for by in (data.user, data.item))]
        self.of_items = [self._means(data.item, bought > 1, data.shape[1])]
        self.of_users = [self._means(data.user, bought > 1, data.shape[0])]
        self.lately, self.trend, self.recent = data.matrix(bought), np.log1p(data.item_counts), [data.matrix()]
        if self.log.time is not None:
            self._read_times(ages(self.log.time))
        self.matrices = list(map(data.matrix, self.cells))
        self.tastes = sparse.csr_array(normalize(self.lately.sqrt() / np.sqrt(data.item_counts + PRIOR)))

    def __call__(self, users: np.ndarray, items: np.ndarray) -> list[np.ndarray]:
        """Arrays that broadcast to (users, items)."""
        alike = (self.tastes @ self.tastes[users].toarray().T).T ** 3
        alike[np.arange(len(users)), users] = 0
        alike /= alike.sum(axis=1, keepdims=True) + 1e-9
        return [
            *(matrix[users][:, items].toarray() for matrix in self.matrices),
            *(np.log((alike @ recent)[:, items] + 0.002) for recent in self.recent),  # what similar users buy now
            *(values[None, items] for values in self.of_items),
            *(values[users, None] for values in self.of_users),
        ]

    def _read_times(self, age: np.ndarray) -> None:
        data, log, last, bought = self.data, self.log, self.last, self.data.occasions
        first, (n_users, n_items) = last - bought + 1, data.shape
        later = pd.Series(age).groupby(log.user).rank(method="dense").to_numpy() - 1  # the user's orders since
        orders, idle, on_sale = np.zeros(n_users), np.full(n_users, age.max()), np.zeros(n_items)
        np.maximum.at(orders, log.user, later + 1)
        np.minimum.at(idle, log.user, age)
        np.maximum.at(on_sale, log.item, age)
        faded = [self._summed(0.5 ** (age / half_life)) for half_life in HALF_LIVES]
        self.lately, self.recent = data.matrix(faded[-1]), [data.matrix(np.sqrt(weights)) for weights in faded[:2]]
        self.cells += [*map(np.log1p, faded), *(self._summed(np.exp(-later / m)) / m for m in ORDER_MEMORIES)]
        self.cells += [bought / (orders[data.user] + 1), bought / (later[first] + 3), 1 / (1 + later[last])]
        self.cells += [1 / (1 + age[last]), bought / (age[first] + 2)]
        self.of_users += [np.log1p(orders), np.log1p(idle)]
        # Each buyer counts once, and a share of all sales is comparable between cuts in time.
        sales = [np.bincount(data.item, 0.5 ** (age[last] / half_life), n_items) for half_life in (0.08, *HALF_LIVES)]
        trends = [np.log(sold / sold.mean() + 0.05) for sold in sales]
        self.trend = trends[2]
        self.of_items += [*trends, trends[0] - trends[2], trends[1] - trends[3], 1 / (1 + on_sale)]
        # Of an item's old buyers who have come back lately, the share who bought it again. It falls out of season.
        for period in (0.5, 1.5):
            came_back = (idle[data.user] < period) & (age[first] >= period)
            self.of_items.append(self._means(data.item[came_back], age[last][came_back] < period, n_items))

    def _summed(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.last - self.data.occasions + 1)

    @staticmethod
    def _means(group: np.ndarray, values: np.ndarray, size: int = 0) -> np.ndarray:
        usual = values.mean() if len(values) else 0.0
        return (np.bincount(group, values, size) + PRIOR * usual) / (np.bincount(group, minlength=size) + PRIOR)
