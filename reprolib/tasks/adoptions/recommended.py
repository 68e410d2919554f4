"""What we would use: boosted trees on what the whole log says of a pair, and a ridge model of success."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import optuna
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

from reprolib.models.state import State
from reprolib.tasks.adoptions.baselines import Gbdt, TreeSettings
from reprolib.tasks.adoptions.features import LogFeatures
from reprolib.tasks.adoptions.fields import Fields
from reprolib.tasks.adoptions.model import Pairs, Scores, Training

OUTCOMES_PER_USER = 25
# The prior spread, in logits, of each kind of effect on success.
SPREADS = {"attribute": 0.3, "item": 0.4, "user": 0.6, "fit": 0.06, "taste": 0.2}


class RecommendedSettings(TreeSettings):
    prior_stds: dict[str, float] = SPREADS
    propensity_power: float = 0.0  # 1 weighs an outcome by the inverse of its item's share of adoptions


class SuccessModel(NamedTuple):
    """Logistic regression on ids and attributes, and on their crosses: `fit` of two attributes, `taste` of a user."""

    intercept: float
    effects: list[tuple[np.ndarray, np.ndarray]]  # for each term, its levels and their effects

    @classmethod
    def learn(cls, fields: Fields, outcomes: pd.DataFrame, settings: RecommendedSettings) -> "SuccessModel":
        user, item = outcomes["user"].to_numpy(), outcomes["item"].to_numpy()
        kinds, terms = zip(*_terms(fields, user, item), strict=True)
        encoder = OneHotEncoder().fit(table := np.column_stack(terms))
        sizes = list(map(len, encoder.categories_))
        scale = sparse.diags_array(np.repeat([settings.prior_stds[kind] for kind in kinds], sizes))
        weights = (np.bincount(item)[item] + 1.0) ** -settings.propensity_power
        regression = LogisticRegression(max_iter=500, tol=1e-5)
        regression.fit(encoder.transform(table) @ scale, outcomes["outcome"], weights / weights.mean())
        effects = np.split(scale @ regression.coef_[0], np.cumsum(sizes)[:-1])
        return cls(regression.intercept_[0], list(zip(encoder.categories_, effects, strict=True)))

    def logits(self, fields: Fields, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        terms = zip(_terms(fields, user, item), self.effects, strict=True)
        found = (pd.Series(effects, levels).reindex(values, fill_value=0.0) for (_, values), (levels, effects) in terms)
        return sum(reversed([effects.to_numpy() for effects in found]), np.zeros(len(user))) + self.intercept


def _terms(fields: Fields, user: np.ndarray, item: np.ndarray) -> list[tuple[str, np.ndarray]]:
    radix, are_traits = fields.n_codes, [field.column != "user_id" for field in fields.user]
    traits, features = fields.user_codes[user][:, are_traits].T, fields.item_codes[item, :-1].T
    terms = [("user", user), ("item", item), *(("attribute", codes) for codes in (*traits, *features))]
    terms += [("fit", trait * radix + feature) for trait in traits for feature in features]
    return terms + [("taste", user.astype(np.int64) * radix + feature) for feature in features]


class Recommended(Gbdt):
    Config = RecommendedSettings

    @staticmethod
    def suggest_for_success(trial: optuna.Trial) -> dict[str, Any]:
        spreads = {kind: trial.suggest_float(kind, usual / 4, usual * 3, log=True) for kind, usual in SPREADS.items()}
        return {"prior_stds": spreads, "propensity_power": trial.suggest_float("propensity_power", 0, 1)}

    def learn(self, data: Training) -> None:
        self.data, self.signals = data, LogFeatures.learn(data.log, self.side)
        super().learn(data)

    @cached_property
    def success(self) -> SuccessModel | None:
        """From the latest outcomes of the users who have training rows."""
        log = self.data.log.dropna(subset="outcome").sort_values("time", kind="stable")
        outcomes = log[log["user"].isin(self.data.examples.pairs.user)].groupby("user").tail(OUTCOMES_PER_USER)
        return SuccessModel.learn(self.side, outcomes, self.settings) if outcomes["outcome"].nunique() == 2 else None

    def score(self, pairs: Pairs) -> Scores:
        success = self.success.logits(self.side, pairs.user, pairs.item) if self.success else None
        return Scores(super().score(pairs).adoption, success)

    def state(self) -> State:
        signals = {"close": self.signals.close, "vectors": self.signals.vectors}
        return super().state() | {"signals": signals, "success": self.success and self.success._asdict()}

    def load_state(self, state: State, data: Training) -> None:
        super().load_state(state, data)
        self.signals = LogFeatures(data.log, **state["signals"])
        self.success = state["success"] and SuccessModel(**state["success"])

    def features(self, pairs: Pairs) -> np.ndarray:
        return np.column_stack([super().features(pairs), self.signals.of(pairs)])
