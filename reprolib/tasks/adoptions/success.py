"""Three success rates of a model's picks: as it grades them, as measured, and that of a random choice."""

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit

from reprolib.metrics.binary import checked
from reprolib.tasks.adoptions.model import Pairs, Scores, Training
from reprolib.tasks.adoptions.stages import Slates

SELF_GRADED, MEASURED, RANDOM = "efficacy-self-graded", "efficacy-measured", "efficacy-random"
CLAIMED_GAIN, TRUE_GAIN = "gain-claimed", "gain-measured"
CLAIMED_PERSONAL, TRUE_PERSONAL = "personal-gain-claimed", "personal-gain-measured"
OVERSTATED, BEST_ARM = "overstatement", "efficacy-best-arm"
KNOWN, KNOWN_PERSONAL = "efficacy-true", "personal-gain-true"  # in a simulated trial, what the measured ones estimate

Figures = dict[str, pd.Series]  # each metric's values by user


def own_grade(scores: Scores, pairs: Pairs, training: Training) -> np.ndarray:
    """As in §5.6: the model's prediction of success, or without one the item's rate in the training data."""
    if scores.success is not None:
        return expit(scores.success)
    return np.nan_to_num(training.item_rates[pairs.item, 1], nan=training.log["outcome"].mean())


def ranking(scores: Scores) -> np.ndarray:
    """Success is the goal wherever a model predicts it, which is the reading most favourable to H8."""
    return scores.adoption if scores.success is None else scores.success


def blend(adoption: np.ndarray, success: np.ndarray, weight: float) -> np.ndarray:
    """From adoption alone at 0, through the product of the two chances, to success alone at 1."""
    return (1 - weight) * log_expit(adoption) + weight * log_expit(success)


def picks(user: np.ndarray, scores: np.ndarray, share: float, least: int = 1) -> np.ndarray:
    """Which rows are among their user's best. The rows' random order breaks ties."""
    slates = pd.Series(checked(scores)).groupby(user)
    count = (share * slates.transform("size")).round().clip(least)
    return (slates.rank(method="first", ascending=False) <= count).to_numpy()


def rate(user: np.ndarray, values: np.ndarray, weights: np.ndarray | bool = True) -> pd.Series:
    """The weighted mean of the known values, as a pseudo-value for each user, so that models can be paired."""
    weights = np.where(np.isfinite(values), weights, 0.0)
    total, count = (pd.Series(column).groupby(user).sum() for column in (weights * np.nan_to_num(values), weights))
    mean = total.sum() / count.sum() if count.any() else np.nan
    return mean + (total - mean * count) / count.mean()


def picked(slates: Slates, scores: np.ndarray) -> np.ndarray:
    return picks(slates.pairs.user, scores, slates.picked_share)


def measured(slates: Slates, chosen: np.ndarray | bool = True) -> pd.Series:
    """The success of the chosen rows. On a trial, that of the people whose random arm was chosen, by 1 / propensity."""
    return rate(slates.pairs.user, slates.outcome, chosen if slates.weight is None else chosen * slates.weight)


def success_rates(slates: Slates, scores: np.ndarray, grade: np.ndarray) -> Figures:
    chosen, random = picked(slates, scores), measured(slates)
    claimed, found = rate(slates.pairs.user, grade, chosen), measured(slates, chosen)
    rates = {SELF_GRADED: claimed, MEASURED: found, RANDOM: random}
    rates |= {CLAIMED_GAIN: claimed - random, TRUE_GAIN: found - random, OVERSTATED: claimed - found}
    if slates.weight is not None and slates.common is not None:
        rates[BEST_ARM] = measured(slates, picked(slates, slates.common))
    if slates.chance is not None:
        rates[KNOWN] = rate(slates.pairs.user, slates.chance, chosen)
    return rates


def for_someone_else(pairs: Pairs, n_user_fields: int) -> Pairs:
    """The same candidates at the same times, each slate with the user of the next."""
    _, first, slate = np.unique(pairs.user, return_index=True, return_inverse=True)
    other = pairs.take(np.roll(first, -1)[slate])
    codes = np.hstack([other.codes[:, :n_user_fields], pairs.codes[:, n_user_fields:]])
    return pairs._replace(user=other.user, codes=codes, history=other.history)


def personal_gains(slates: Slates, scores: np.ndarray, strangers_scores: np.ndarray, grade: np.ndarray) -> Figures:
    """What a user's own picks gain over those that the model would make for a stranger."""
    user, own, borrowed = slates.pairs.user, picked(slates, scores), picked(slates, strangers_scores)
    gains = {
        CLAIMED_PERSONAL: rate(user, grade, own) - rate(user, grade, borrowed),
        TRUE_PERSONAL: measured(slates, own) - measured(slates, borrowed),
    }
    if slates.chance is not None:
        gains[KNOWN_PERSONAL] = rate(user, slates.chance, own) - rate(user, slates.chance, borrowed)
    return gains


def references(slates: Slates) -> dict[str, Figures]:
    """What only the simulator can know."""
    assert slates.common is not None and slates.own_choice is not None
    own, random = rate(slates.pairs.user, slates.own_choice), measured(slates)
    rankings = {"best-common": slates.common, "oracle": slates.outcome}
    rates = {name: measured(slates, picked(slates, scores)) for name, scores in rankings.items()}
    return {name: {MEASURED: level, TRUE_GAIN: level - random} for name, level in {"own-choice": own, **rates}.items()}
