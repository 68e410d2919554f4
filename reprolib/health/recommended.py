"""What we would use: boosted trees on what the whole log says of a pair, and a ridge model of success."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import optuna
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

from reprolib.health.base import Pairs, Scores, Training
from reprolib.health.fields import Fields
from reprolib.health.signals import Signals
from reprolib.health.simple import Gbdt, TreeSettings

OUTCOMES_PER_USER = 25
# The prior spread, in logits, of each kind of effect on success.
SPREADS = {"attribute": 0.3, "item": 0.4, "user": 0.6, "fit": 0.06, "taste": 0.2}


class RecommendedSettings(TreeSettings):
    spreads: dict[str, float] = SPREADS
    propensity_power: float = 0.0  # 1 weighs an outcome by the inverse of its item's share of adoptions


class SuccessModel:
    """Logistic regression on ids and attributes, and on their crosses: `fit` of two attributes, `taste` of a user."""

    def __init__(self, fields: Fields, outcomes: pd.DataFrame, settings: RecommendedSettings) -> None:
        self.fields = fields
        user, item = outcomes["user"].to_numpy(), outcomes["item"].to_numpy()
        terms = self._terms(user, item)
        self.encoder = OneHotEncoder(handle_unknown="ignore").fit(np.column_stack([values for _, values in terms]))
        sizes = list(map(len, self.encoder.categories_))
        self.scale = sparse.diags_array(np.repeat([settings.spreads[kind] for kind, _ in terms], sizes))
        weights = (np.bincount(item)[item] + 1.0) ** -settings.propensity_power
        self.regression = LogisticRegression(max_iter=500, tol=1e-5)
        self.regression.fit(self._design(user, item), outcomes["outcome"], weights / weights.mean())

    def logits(self, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        return self.regression.decision_function(self._design(user, item))

    def _design(self, user: np.ndarray, item: np.ndarray) -> sparse.csr_array:
        return self.encoder.transform(np.column_stack([values for _, values in self._terms(user, item)])) @ self.scale

    def _terms(self, user: np.ndarray, item: np.ndarray) -> list[tuple[str, np.ndarray]]:
        fields, radix = self.fields, self.fields.n_codes
        are_traits = [field.column != "user_id" for field in fields.user]
        traits, features = fields.user_codes[user][:, are_traits].T, fields.item_codes[item, :-1].T
        terms = [("user", user), ("item", item), *(("attribute", codes) for codes in (*traits, *features))]
        terms += [("fit", trait * radix + feature) for trait in traits for feature in features]
        return terms + [("taste", user.astype(np.int64) * radix + feature) for feature in features]


class Recommended(Gbdt):
    Config = RecommendedSettings

    @staticmethod
    def suggest_for_success(trial: optuna.Trial) -> dict[str, Any]:
        spreads = {kind: trial.suggest_float(kind, usual / 4, usual * 3, log=True) for kind, usual in SPREADS.items()}
        return {"spreads": spreads, "propensity_power": trial.suggest_float("propensity_power", 0, 1)}

    def train(self, data: Training, epochs: int) -> Iterator[float]:
        self.data, self.signals = data, Signals(data.log, self.side)
        yield from super().train(data, epochs)

    @cached_property
    def success(self) -> SuccessModel | None:
        """From the latest outcomes of the users who have training rows."""
        log = self.data.log.dropna(subset="outcome").sort_values("time", kind="stable")
        outcomes = log[log["user"].isin(self.data.examples.pairs.user)].groupby("user").tail(OUTCOMES_PER_USER)
        return SuccessModel(self.side, outcomes, self.settings) if outcomes["outcome"].nunique() == 2 else None

    def score(self, pairs: Pairs) -> Scores:
        return Scores(
            super().score(pairs).adoption, self.success.logits(pairs.user, pairs.item) if self.success else None
        )

    def features(self, pairs: Pairs) -> np.ndarray:
        return np.column_stack([super().features(pairs), self.signals.of(pairs)])
