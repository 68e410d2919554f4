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

# The second kNN's neighbours are rated by the same people, however well or badly.
CO_RATED: dict[str, Any] = {"ranking": "votes", "neighbours": 50, "shrinkage": 20.0, "power": 3.0, "damping": 5.0}
CO_RATED_WEIGHT = 0.5  # of its correction, beside the first one's


class Blend(RatingModel):
    """A Bayesian factorisation, and two item kNNs on its residuals, which know close relatives such as sequels."""

    class Config(ItemKnn.Config):
        share: float = 0.45  # of the kNNs' corrections
        shrinkage: float = 30.0
        power: float = 3.0
        damping: float = 10.0

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "neighbours": trial.suggest_int("neighbours", 40, 400, log=True),
            "shrinkage": trial.suggest_float("shrinkage", 8.0, 200.0, log=True),
            "power": trial.suggest_float("power", 1.5, 5.0),
            "damping": trial.suggest_float("damping", 3.0, 100.0, log=True),
            "share": trial.suggest_float("share", 0.1, 0.7),
        }

    def learn(self, data: Ratings) -> None:
        self.factorisation, self.co_rated_weight = _factorised(self.side, data, self.seed), CO_RATED_WEIGHT
        self._learn_corrections(data)

    def fold_in(self, data: Ratings) -> None:
        _factorised.cache_clear()  # it is about to change
        self.factorisation.fold_in(data)
        self._learn_corrections(data)

    def score_all(self, users: np.ndarray) -> np.ndarray:
        alike, co_rated = (knn.averaged(self.residuals, users) for knn in self.knns)
        return self.factorisation.score_all(users) + self.settings.share * (alike + self.co_rated_weight * co_rated)

    def state(self) -> State:
        return self.factorisation.saved() | {"co_rated_weight": self.co_rated_weight}

    def load_state(self, state: State, data: Ratings) -> None:
        self.factorisation = BayesianFactorisation.from_state(state, self.side, data)
        self.co_rated_weight = state.get("co_rated_weight", 0.0)  # format 1 has no second kNN
        self._learn_corrections(data)

    def _learn_corrections(self, data: Ratings) -> None:
        own = self.settings.model_dump(exclude={"share"})
        self.knns = [ItemKnn(self.side, **settings).fit(data) for settings in (own, CO_RATED)]
        self.residuals = data.matrix(self.factorisation.residuals())


# The trials of a search differ only in what comes after this, so they share it.
@lru_cache(maxsize=1)
def _factorised(side: Side, data: Ratings, seed: int) -> BayesianFactorisation:
    return BayesianFactorisation(side, seed=seed).fit(data)
