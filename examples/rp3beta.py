"""RP3beta, a ranker by short random walks, as a model from outside the package.

reprolib run dae -p models ease,popularity,examples/rp3beta.py:Rp3beta
"""

import numpy as np
import optuna
from sklearn.preprocessing import normalize

from reprolib import Settings
from reprolib.tasks.ratings import Ranker, Ratings


class Rp3beta(Ranker):
    """An item's score is the chance of walking to it from the user in three steps, over a power of its popularity."""

    is_seeded = False  # it draws no random number, so one fit serves every repeat

    class Config(Settings):
        alpha: float = 1.0  # the power of each step's chance
        beta: float = 0.5  # the power of the popularity

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, float]:
        return {"alpha": trial.suggest_float("alpha", 0.2, 1.5), "beta": trial.suggest_float("beta", 0.0, 1.0)}

    def learn(self, data: Ratings) -> None:
        rated = data.matrix()  # (users, items), with a 1 for each rating
        self.to_items = normalize(rated, "l1").power(self.settings.alpha)
        self.to_users = normalize(rated.T.tocsr(), "l1").power(self.settings.alpha)
        self.discount = data.item_counts.clip(1) ** -self.settings.beta

    def score_all(self, users: np.ndarray) -> np.ndarray:
        return (self.to_items[users] @ self.to_users).toarray() @ self.to_items * self.discount
