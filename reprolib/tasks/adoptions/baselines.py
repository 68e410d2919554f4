"""Baselines without a network."""

from typing import Any

import numpy as np
import optuna
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier

from reprolib.models.base import Settings
from reprolib.models.state import State
from reprolib.tasks.adoptions.forest import Forest, exported
from reprolib.tasks.adoptions.model import AdoptionModel, Pairs, Scores, Training

MAX_CATEGORIES = 64
PRIOR_OUTCOMES = 10
CHECKED_ROWS = 2_000  # on which saved trees must agree with scikit-learn's


class Popularity(AdoptionModel):
    """The odds of adoption grow in proportion to an item's earlier participants."""

    is_seeded = False

    def learn(self, data: Training) -> None:
        pairs, adopted, _ = data.examples
        self.offset = logit(adopted.mean()) - np.log1p(pairs.participants).mean()

    def score(self, pairs: Pairs) -> Scores:
        return Scores(self.offset + np.log1p(pairs.participants))


class ItemRate(Popularity):
    """Adds the plainest guess at success: the item's rate in the training data, drawn toward the overall rate."""

    def learn(self, data: Training) -> None:
        outcomes = data.log.groupby("item")["outcome"].agg(["sum", "count"])
        worked, reported = outcomes.reindex(range(len(data.item_rates)), fill_value=0).to_numpy().T
        overall = (worked.sum() + 1) / (reported.sum() + 2)
        self.logits = logit((worked + PRIOR_OUTCOMES * overall) / (reported + PRIOR_OUTCOMES))
        self.has_outcomes = data.has_outcomes
        super().learn(data)

    def score(self, pairs: Pairs) -> Scores:
        return super().score(pairs)._replace(success=self.logits[pairs.item] if self.has_outcomes else None)


class TreeSettings(Settings):
    trees: int = 100
    learning_rate: float = 0.05
    leaves: int = 15
    min_samples_leaf: int = 20
    max_features: float = 0.5


class Gbdt(AdoptionModel):
    """Boosted trees on the networks' fields, and on the share of the history that is like the candidate in each."""

    Config = TreeSettings

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "trees": trial.suggest_int("trees", 60, 600, log=True),
            "learning_rate": trial.suggest_float("learning_rate", 0.015, 0.15, log=True),
            "leaves": trial.suggest_int("leaves", 4, 48, log=True),
            "min_samples_leaf": trial.suggest_int("min_samples_leaf", 3, 300, log=True),
            "max_features": trial.suggest_float("max_features", 0.15, 1),
        }

    def learn(self, data: Training) -> None:
        (pairs, adopted, _), settings = data.examples, self.settings
        features = self.features(pairs)
        # Bins of numbers keep their order, and a field of many values is too costly to split by category.
        fields = {place: field for place, field in self.side.places().items() if field.edges is None}
        categorical = [place for place, field in fields.items() if len(field.values) <= MAX_CATEGORIES]
        self.sample = features[:CHECKED_ROWS]
        self.trees: Any = HistGradientBoostingClassifier(
            max_iter=settings.trees,
            learning_rate=settings.learning_rate,
            max_leaf_nodes=settings.leaves,
            min_samples_leaf=settings.min_samples_leaf,
            max_features=settings.max_features,
            categorical_features=categorical or None,
            early_stopping=False,
            random_state=self.seed,
        ).fit(features, adopted)

    def score(self, pairs: Pairs) -> Scores:
        return Scores(self.trees.decision_function(self.features(pairs)))

    def state(self) -> State:
        return {"forest": exported(self.trees, self.side.n_codes, self.sample)}

    def load_state(self, state: State, data: Training) -> None:
        self.trees = Forest(*state["forest"])

    def features(self, pairs: Pairs) -> np.ndarray:
        codes, mask = self.side.attribute_codes, pairs.history >= 0
        length, past = mask.sum(axis=1), codes[pairs.history]
        alike = [
            ((past == code[:, None, None]).any(axis=2) & mask).sum(axis=1) * (code >= 0) / length.clip(1)
            for code in codes[pairs.item].T
        ]
        return np.column_stack([pairs.codes, pairs.participants, length, *alike])
