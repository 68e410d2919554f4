"""Three success rates of a model's picks: as it grades them, as measured, and that of a random choice."""

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit

from reprolib.metrics.binary import checked
from reprolib.tasks.adoptions.model import Pairs, Scores, Training
from reprolib.tasks.adoptions.simulator import SLATE, TOP
from reprolib.tasks.adoptions.splits import Slates

SELF_GRADED, MEASURED, RANDOM = "efficacy-self-graded", "efficacy-measured", "efficacy-random"
CLAIMED_GAIN, TRUE_GAIN = "gain-claimed", "gain-measured"
CLAIMED_PERSONAL, TRUE_PERSONAL = "personal-gain-claimed", "personal-gain-measured"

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


def picks(user: np.ndarray, scores: np.ndarray, share: float = TOP / SLATE, least: int = 1) -> np.ndarray:
    """Which rows are among their user's best. The rows' random order breaks ties."""
    slates = pd.Series(checked(scores)).groupby(user)
    count = (share * slates.transform("size")).round().clip(least)
    return (slates.rank(method="first", ascending=False) <= count).to_numpy()


def rate(user: np.ndarray, values: np.ndarray, chosen: np.ndarray | bool = True) -> pd.Series:
    """The mean of the chosen values that are known, as a pseudo-value for each user, so that models can be paired."""
    by_user = pd.Series(np.where(chosen, values, np.nan)).groupby(user)
    total, count = by_user.sum(), by_user.count()
    mean = total.sum() / count.sum() if count.any() else np.nan
    return mean + (total - mean * count) / count.mean()


def success_rates(slates: Slates, scores: np.ndarray, grade: np.ndarray) -> Figures:
    user = slates.pairs.user
    chosen, random = picks(user, scores), rate(user, slates.outcome)
    claimed, measured = rate(user, grade, chosen), rate(user, slates.outcome, chosen)
    rates = {SELF_GRADED: claimed, MEASURED: measured, RANDOM: random}
    return rates | {CLAIMED_GAIN: claimed - random, TRUE_GAIN: measured - random}


def for_someone_else(pairs: Pairs, n_user_fields: int) -> Pairs:
    """The same candidates at the same times, each slate with the user of the next."""
    _, first, slate = np.unique(pairs.user, return_index=True, return_inverse=True)
    other = pairs.take(np.roll(first, -1)[slate])
    codes = np.hstack([other.codes[:, :n_user_fields], pairs.codes[:, n_user_fields:]])
    return pairs._replace(user=other.user, codes=codes, history=other.history)


def personal_gains(slates: Slates, scores: np.ndarray, strangers_scores: np.ndarray, grade: np.ndarray) -> Figures:
    """What a user's own picks gain over those that the model would make for a stranger."""
    user = slates.pairs.user
    own, borrowed = picks(user, scores), picks(user, strangers_scores)
    outcomes = {CLAIMED_PERSONAL: grade, TRUE_PERSONAL: slates.outcome}
    return {name: rate(user, values, own) - rate(user, values, borrowed) for name, values in outcomes.items()}


def references(slates: Slates) -> dict[str, Figures]:
    """What only the simulator can know."""
    if slates.common is None or slates.own_choice is None:
        return {}
    user = slates.pairs.user
    own, random = rate(user, slates.own_choice), rate(user, slates.outcome)
    rankings = {"best-common": slates.common, "oracle": slates.outcome}
    rates = {name: rate(user, slates.outcome, picks(user, scores)) for name, scores in rankings.items()}
    return {name: {MEASURED: level, TRUE_GAIN: level - random} for name, level in {"own-choice": own, **rates}.items()}
