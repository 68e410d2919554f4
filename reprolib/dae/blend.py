"""The recommended predictor of ratings."""

from functools import lru_cache
from typing import Any

import numpy as np
import optuna

from reprolib.dae.base import OneStep
from reprolib.dae.bayesian import BayesianFactorisation
from reprolib.dae.neighbours import ItemKnn
from reprolib.dae.ratings import Ratings
from reprolib.dae.side import Side


class Blend(OneStep):
    """A Bayesian factorisation, and an item kNN on its residuals, which knows close relatives such as sequels."""

    is_seeded = True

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

    def reveal(self, data: Ratings) -> None:
        _factorised.cache_clear()  # it is about to change
        self.factorisation.reveal(data)
        self._learn_corrections(data)

    def fill(self, users: np.ndarray) -> np.ndarray:
        return self.factorisation.fill(users) + self.settings.share * self.knn.averaged(self.residuals, users)

    def _learn_corrections(self, data: Ratings) -> None:
        self.knn = ItemKnn(self.side, self.settings.model_dump(exclude={"share"}), self.seed).fit(data, 1)
        self.residuals = data.matrix(self.factorisation.residuals())


# The trials of a search differ only in what comes after this, so they share it.
@lru_cache(maxsize=1)
def _factorised(side: Side, data: Ratings, seed: int) -> BayesianFactorisation:
    return BayesianFactorisation(side, {}, seed).fit(data, 1)
