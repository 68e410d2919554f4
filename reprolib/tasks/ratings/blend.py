"""The recommended predictor of ratings."""

from functools import lru_cache
from typing import Any

import numpy as np
import optuna

from reprolib.models.state import State
from reprolib.tasks.ratings.bayesian import BayesianFactorisation
from reprolib.tasks.ratings.data import Ratings
from reprolib.tasks.ratings.knn import ItemKnn
from reprolib.tasks.ratings.model import RatingModel
from reprolib.tasks.ratings.side_features import Side


class Blend(RatingModel):
    """A Bayesian factorisation, and an item kNN on its residuals, which knows close relatives such as sequels."""

    class Config(ItemKnn.Config):
        share: float = 0.45  # of the kNN's correction
        shrinkage: float = 30.0
        power: float = 3.0
        damping: float = 3.0

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return ItemKnn.suggest(trial) | {"share": trial.suggest_float("share", 0.0, 1.0)}

    def learn(self, data: Ratings) -> None:
        self.factorisation = _factorised(self.side, data, self.seed)
        self._learn_corrections(data)

    def fold_in(self, data: Ratings) -> None:
        _factorised.cache_clear()  # it is about to change
        self.factorisation.fold_in(data)
        self._learn_corrections(data)

    def score_all(self, users: np.ndarray) -> np.ndarray:
        return self.factorisation.score_all(users) + self.settings.share * self.knn.averaged(self.residuals, users)

    def state(self) -> State:
        return self.factorisation.saved()

    def load_state(self, state: State, data: Ratings) -> None:
        self.factorisation = BayesianFactorisation.from_state(state, self.side, data)
        self._learn_corrections(data)

    def _learn_corrections(self, data: Ratings) -> None:
        self.knn = ItemKnn(self.side, **self.settings.model_dump(exclude={"share"})).fit(data)
        self.residuals = data.matrix(self.factorisation.residuals())


# The trials of a search differ only in what comes after this, so they share it.
@lru_cache(maxsize=1)
def _factorised(side: Side, data: Ratings, seed: int) -> BayesianFactorisation:
    return BayesianFactorisation(side, seed=seed).fit(data)
