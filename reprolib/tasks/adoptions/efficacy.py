"""The recommended model of success: a ridge logistic regression that is personal only where the data supports it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

from reprolib.metrics.binary import log_loss
from reprolib.tasks.adoptions.fields import RATE_BINS, Fields

# The prior spread, in logits, of each kind of effect on success.
SPREADS = {"attribute": 0.3, "item": 0.4, "user": 0.6, "fit": 0.06, "taste": 0.2}
PERSONAL = ("fit", "taste")  # the kinds by which two people's best items can differ
FOLDS, CHECKED_OUTCOMES = 3, 20_000


class SuccessModel(NamedTuple):
    """Logistic regression on ids and attributes, and on their crosses: `fit` of two attributes, `taste` of a user."""

    intercept: float
    effects: list[tuple[np.ndarray, np.ndarray]]  # for each term, its levels and their effects

    @classmethod
    def learn(
        cls, fields: Fields, outcomes: pd.DataFrame, spreads: Mapping[str, float], power: float
    ) -> "SuccessModel":
        """``outcomes`` has a `user`, an `item`, an `outcome` and the class of the user's `record` besides it."""
        user, item, worked, record = (outcomes[name].to_numpy() for name in ("user", "item", "outcome", "record"))
        if fields.record is not None:  # beside the user's other outcomes, their id would give this one away
            spreads = {**spreads, "record": spreads["user"] / 2, "user": 0.0, "taste": 0.0}
        spreads = {**spreads, "feature": spreads["attribute"]}
        if "propensity" in outcomes:  # an arm's id and each of its features share the spread between the arms
            spreads |= dict.fromkeys(("item", "feature"), _spread_of_arms(item, worked) / np.sqrt(len(fields.item)))
        kinds, terms = zip(*_terms(fields, user, item, record), strict=True)
        encoder = OneHotEncoder().fit(table := np.column_stack(terms))
        sizes, levels = list(map(len, encoder.categories_)), encoder.transform(table)
        weights = (np.bincount(item)[item] + 1.0) ** -power
        weights /= weights.mean()
        scale = np.repeat([spreads[kind] for kind in kinds], sizes)
        common = scale * np.repeat([kind not in PERSONAL for kind in kinds], sizes)
        if not _predicts_better(_scaled(levels, scale), _scaled(levels, common), worked, weights):
            scale = common
        regression = _fitted(_scaled(levels, scale), worked, weights)
        effects = np.zeros(len(scale))
        effects[scale > 0] = scale[scale > 0] * regression.coef_[0]
        return cls(
            regression.intercept_[0],
            list(zip(encoder.categories_, np.split(effects, np.cumsum(sizes)[:-1]), strict=True)),
        )

    def logits(self, fields: Fields, user: np.ndarray, item: np.ndarray, record: np.ndarray) -> np.ndarray:
        terms = zip(_terms(fields, user, item, record), self.effects, strict=True)
        found = (pd.Series(effects, levels).reindex(values, fill_value=0.0) for (_, values), (levels, effects) in terms)
        return sum(reversed([effects.to_numpy() for effects in found]), np.zeros(len(user))) + self.intercept


def _terms(fields: Fields, user: np.ndarray, item: np.ndarray, record: np.ndarray) -> list[tuple[str, np.ndarray]]:
    radix, are_traits = fields.n_codes, [field.column != "user_id" for field in fields.user]
    traits, features = fields.user_codes[user][:, are_traits].T, fields.item_codes[item, :-1].T
    terms = [("user", user), ("item", item), *(("attribute", codes) for codes in traits)]
    terms += [("feature", codes) for codes in features]
    terms += [("fit", trait * radix + feature) for trait in traits for feature in features]
    terms += [("taste", user.astype(np.int64) * radix + feature) for feature in features]
    # A term for each step up, so that neighbouring classes of the record get similar effects.
    return terms + [("record", 1 * (record > step)) for step in range(RATE_BINS - 1) if fields.record is not None]


def _spread_of_arms(arm: np.ndarray, worked: np.ndarray) -> float:
    """The spread of the arms' true logits: that of their observed ones, less what chance explains.

    A wider prior would overrate the arm that was luckiest in training, which is the one that gets picked.
    """
    arms = pd.Series(worked).groupby(arm)
    slope = worked.var()  # of a chance against its logit
    noise = float((1 / (arms.size() * slope)).mean())
    return float(np.sqrt(max(np.nan_to_num((arms.mean() / slope).var()) - noise, noise / 10)))


def _scaled(levels: sparse.csr_matrix, scale: np.ndarray) -> sparse.csr_matrix:
    return levels[:, scale > 0] @ sparse.diags_array(scale[scale > 0])


def _fitted(design: sparse.csr_matrix, worked: np.ndarray, weights: np.ndarray) -> LogisticRegression:
    return LogisticRegression(max_iter=500, tol=1e-5).fit(design, worked, weights)


def _predicts_better(
    first: sparse.csr_matrix, second: sparse.csr_matrix, worked: np.ndarray, weights: np.ndarray
) -> bool:
    """Whether the first design's cross-validated log loss is lower than the second's by a standard error.

    Personal terms that fit only noise would still give each person a best item, and claim a gain for it.
    """
    rows, gains = np.random.default_rng(0).permutation(len(worked))[:CHECKED_OUTCOMES], []
    for held in np.array_split(rows, FOLDS):
        known = np.setdiff1d(rows, held)
        if first.shape == second.shape or len(set(worked[known])) < 2 or not len(held):
            return False
        logits = (
            _fitted(one[known], worked[known], weights[known]).decision_function(one[held]) for one in (second, first)
        )
        gains.append(np.subtract(*(log_loss(worked[held], one) for one in logits)))
    gain = np.concatenate(gains)
    return gain.mean() > gain.std() / np.sqrt(len(gain))
