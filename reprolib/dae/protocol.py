"""The three ways to hold ratings out, and what is measured on them."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from reprolib.dae.cells import blocks
from reprolib.dae.ratings import Ratings
from reprolib.data.ratings import RatingSet
from reprolib.errors import InputError
from reprolib.metrics.errors import rmse
from reprolib.metrics.ranking import Places, places_in_rows, recall, shortlist
from reprolib.seeds import generator

TEST_SHARE = 0.3
VALIDATION_SHARE = 0.1  # of the training part
COLD_SHARE = 0.1
REVEALED = (0, 1, 5, 20)
CUTOFFS = (50, 100, 150, 200, 250, 300)
MIN_UNITS = 5  # users or items behind any figure


class Stage(NamedTuple):
    training: Ratings
    held_out: Ratings


class Split(NamedTuple):
    validation: Stage
    test: Stage  # trains on the validation stage's two parts


class ColdSplit(NamedTuple):
    training: Ratings  # has nothing of the new users and items
    revealed: dict[int, Ratings]  # the same, and that many ratings of each of them
    rated: Ratings  # what no list may hold: all but the test ratings, among the old items
    new_users: Ratings  # test ratings
    new_items: Ratings


def all_ratings(data: RatingSet) -> Ratings:
    rows = data.ratings
    user, item, rating = (rows[name].to_numpy(copy=True) for name in ("user", "item", "rating"))
    time = rows["time"].to_numpy() if "time" in rows else None
    return Ratings(user, item, rating, time, (len(data.users), len(data.items)))


def hold_out(ratings: Ratings, share: float, rng: np.random.Generator) -> Stage:
    """A share at random, or all from one moment on."""
    if ratings.predicts_future and ratings.time is not None and len(ratings):
        held = ratings.time >= np.quantile(ratings.time, 1 - share, method="higher")
    else:
        held = rng.permutation(len(ratings)) < round(share * len(ratings))
    return Stage(ratings[~held], ratings[held])


def paper_split(ratings: Ratings, seed: int) -> Split:
    split = _split(ratings, seed)
    if not _is_large_enough(split):
        raise InputError(
            f"{len(ratings):,} ratings by {ratings.shape[0]:,} users are too few to split: the validation and test "
            f"parts each need ratings by {MIN_UNITS} users who also have training ratings."
        )
    return split


def strict_split(ratings: Ratings, relevant_from: float) -> Split | None:
    """None where there are no times, or too few users rate on both sides of a cut."""
    if ratings.time is None:
        return None
    split = _split(replace(ratings, relevant_from=relevant_from, predicts_future=True), 0)
    return split if _is_large_enough(split) else None


def cold_split(stage: Stage, seed: int) -> ColdSplit | None:
    """Withdraw some users and items from ``paper``'s test stage, whose test ratings then judge them.

    Every level of revealed ratings has the same users and items. Levels that too few of them can fill are left out.
    """
    (known, test), rng = stage, generator(seed, "cold")
    for most in reversed(REVEALED):
        new_item = _newcomers(known.item_counts, test.item_counts, most, rng)
        new_user = _newcomers(known[~new_item[known.item]].user_counts, test.user_counts, most, rng)
        of_user, of_item = new_user[known.user], new_item[known.item]
        # An item that the new users' departure leaves short cannot show every level.
        complete = known[~of_user].item_counts >= most
        new_users = test[new_user[test.user] & ~new_item[test.item]]
        new_items = test[~new_user[test.user] & (new_item & complete)[test.item]]
        if min(np.count_nonzero(new_users.user_counts), np.count_nonzero(new_items.item_counts)) >= MIN_UNITS:
            owner = np.where(of_user, known.user, -1 - known.item)
            draws = pd.Series(rng.random(len(known))).where(of_user ^ of_item)
            turn, is_old = draws.groupby(owner).rank().to_numpy(), ~(of_user | of_item)
            revealed = {count: known[is_old | (turn <= count)] for count in REVEALED if count <= most}
            return ColdSplit(known[is_old], revealed, known[~of_item], new_users, new_items)
    return None


def returning(stage: Stage) -> tuple[Ratings, Ratings]:
    """The held-out ratings that count, and those that are set apart: under ``strict``, those of users new to it."""
    training, held_out = stage
    counts = (training.user_counts[held_out.user] > 0) | (not training.predicts_future)
    return held_out[counts], held_out[~counts]


def rmse_units(predicted: np.ndarray, stage: Stage, unit: np.ndarray | None = None) -> pd.DataFrame:
    """By user unless told otherwise. Predictions are clipped to the range of the training ratings."""
    training, held_out = stage
    clipped = predicted.clip(training.rating.min(), training.rating.max())
    units, values, weights = rmse(held_out.rating, clipped, held_out.user if unit is None else unit)
    return pd.DataFrame({"metric": "rmse", "unit": units, "value": values, "weight": weights})


def candidate_scores(rank: Callable[[np.ndarray], np.ndarray], training: Ratings, users: np.ndarray) -> np.ndarray:
    """Minus infinity for what a user has rated, and for items that training never saw."""
    scores = np.array(rank(users), dtype=np.float32)
    scores[training.matrix()[users].nonzero()] = -np.inf
    scores[:, training.item_counts == 0] = -np.inf
    return scores


def recall_units(rank: Callable[[np.ndarray], np.ndarray], stage: Stage) -> pd.DataFrame:
    """Each user's recall over the whole catalogue, and the median number of ratings of the items in their top 50."""
    training, held_out = stage
    relevant = held_out[held_out.rating >= held_out.relevant_from]
    users, targets, places, popularity = np.flatnonzero(relevant.user_counts), relevant.matrix(), [], []
    for block in blocks(users, training.shape[1]):
        scores = candidate_scores(rank, training, block)
        best, items = shortlist(scores, CUTOFFS[-1])
        places.append(places_in_rows(block, targets[block], scores, best))
        listed = min(CUTOFFS[0], scores.shape[1])
        top = np.take_along_axis(items, best.argpartition(-listed)[:, -listed:], axis=1)
        popularity.append(np.median(training.item_counts[top], axis=1))
    if not places:
        return pd.DataFrame()
    found = Places(*map(np.concatenate, zip(*places, strict=True)))
    values = {f"recall@{k}": recall(found, k) for k in CUTOFFS} | {"popularity@50": np.concatenate(popularity)}
    return pd.DataFrame({"unit": users, "weight": 1, **values}).melt(["unit", "weight"], var_name="metric")


def _split(ratings: Ratings, seed: int) -> Split:
    test = hold_out(ratings, TEST_SHARE, generator(seed, "test"))
    return Split(hold_out(test.training, VALIDATION_SHARE, generator(seed, "validation")), test)


def _is_large_enough(split: Split) -> bool:
    def judges(training: Ratings, held_out: Ratings) -> int:
        relevant = held_out[held_out.rating >= held_out.relevant_from]
        return len(np.intersect1d(relevant.user, training.user))

    return all(judges(*stage) >= MIN_UNITS for stage in split)


def _newcomers(known: np.ndarray, tested: np.ndarray, least: int, rng: np.random.Generator) -> np.ndarray:
    eligible = np.flatnonzero((known >= least) & (tested > 0))
    count = min(round(COLD_SHARE * len(known)), len(eligible) // 4)
    return np.isin(np.arange(len(known)), rng.choice(eligible, count, replace=False))
