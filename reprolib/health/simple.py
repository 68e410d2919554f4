"""Baselines without a network."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import optuna
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier

from reprolib.health.base import Model, Pairs, Scores, Training
from reprolib.models.scorer import Settings

MAX_CATEGORIES = 64
PRIOR_OUTCOMES = 10


class Popularity(Model):
    """The odds of adoption grow in proportion to an item's earlier participants."""

    is_seeded = False

    def train(self, data: Training, epochs: int) -> Iterator[float]:
        pairs, adopted, _ = data.examples
        self.offset = logit(adopted.mean()) - np.log1p(pairs.participants).mean()
        yield math.nan

    def score(self, pairs: Pairs) -> Scores:
        return Scores(self.offset + np.log1p(pairs.participants))


class ItemRate(Popularity):
    """Adds the plainest guess at success: the item's rate in the training data, drawn toward the overall rate."""

    def train(self, data: Training, epochs: int) -> Iterator[float]:
        outcomes = data.log.groupby("item")["outcome"].agg(["sum", "count"])
        worked, reported = outcomes.reindex(range(len(data.item_rates)), fill_value=0).to_numpy().T
        overall = (worked.sum() + 1) / (reported.sum() + 2)
        self.logits = logit((worked + PRIOR_OUTCOMES * overall) / (reported + PRIOR_OUTCOMES))
        self.has_outcomes = data.has_outcomes
        return super().train(data, epochs)

    def score(self, pairs: Pairs) -> Scores:
        return super().score(pairs)._replace(success=self.logits[pairs.item] if self.has_outcomes else None)


class TreeSettings(Settings):
    trees: int = 100
    rate: float = 0.05
    leaves: int = 15
    least_in_leaf: int = 20
    feature_share: float = 0.5


class Gbdt(Model):
    """Boosted trees on the networks' fields, and on the share of the history that is like the candidate in each."""

    Config = TreeSettings

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "trees": trial.suggest_int("trees", 50, 300, log=True),
            "rate": trial.suggest_float("rate", 0.015, 0.15, log=True),
            "leaves": trial.suggest_int("leaves", 4, 48, log=True),
            "least_in_leaf": trial.suggest_int("least_in_leaf", 10, 300, log=True),
            "feature_share": trial.suggest_float("feature_share", 0.15, 1),
        }

    def train(self, data: Training, epochs: int) -> Iterator[float]:
        (pairs, adopted, _), settings = data.examples, self.settings
        features = self.features(pairs)
        # Bins of numbers keep their order, and a field of many values is too costly to split by category.
        fields = {place: field for place, field in self.side.places().items() if field.edges is None}
        categorical = [place for place, field in fields.items() if len(field.values) <= MAX_CATEGORIES]
        self.trees = HistGradientBoostingClassifier(
            max_iter=settings.trees,
            learning_rate=settings.rate,
            max_leaf_nodes=settings.leaves,
            min_samples_leaf=settings.least_in_leaf,
            max_features=settings.feature_share,
            categorical_features=categorical or None,
            early_stopping=False,
            random_state=self.seed,
        ).fit(features, adopted)
        yield math.nan

    def score(self, pairs: Pairs) -> Scores:
        return Scores(self.trees.decision_function(self.features(pairs)))

    def features(self, pairs: Pairs) -> np.ndarray:
        codes, mask = self.side.attribute_codes, pairs.history >= 0
        length, past = mask.sum(axis=1), codes[pairs.history]
        alike = [
            ((past == code[:, None, None]).any(axis=2) & mask).sum(axis=1) * (code >= 0) / length.clip(1)
            for code in codes[pairs.item].T
        ]
        return np.column_stack([pairs.codes, pairs.participants, length, *alike])
