"""The three ways to hold ratings out."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from reprolib.data.periods import last_period, latest_share, most_cuts, window
from reprolib.data.ratings import RatingSet
from reprolib.errors import InputError
from reprolib.seeds import generator
from reprolib.tasks.ratings.data import Ratings

TEST_SHARE = 0.3
VALIDATION_SHARE = 0.1  # of the training part
COLD_SHARE = 0.1
REVEALED = (0, 1, 5, 20)
MIN_UNITS = 5  # users or items behind any figure
MIN_UNITS_OF_WINDOW = 30  # with fewer, there are fewer and longer windows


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
    ratings = Ratings(user, item, rating, time, (len(data.users), len(data.items)))
    return replace(ratings.of_log(ratings), repeats=data.has_repeats) if data.is_implicit else ratings


def hold_out(ratings: Ratings, share: float, rng: np.random.Generator) -> Stage:
    """A share at random, or all from one moment on. Of purchases that repeat, that is the last month."""
    rows = ratings.log if ratings.repeats and ratings.log is not None else ratings
    if not (ratings.predicts_future and rows.time is not None and len(rows)):
        held = rng.permutation(len(rows)) < round(share * len(rows))
    elif ratings.repeats:
        held = last_period(rows.time)
    else:
        held = latest_share(rows.time, share)
    parts = rows[~held], rows[held]
    return Stage(*(map(ratings.of_log, parts) if ratings.repeats else parts))


def random_split(ratings: Ratings, seed: int, test_share: float = TEST_SHARE) -> Split:
    """A share of the ratings to test on, and a tenth of the rest to validate on."""
    split = _with_validation(hold_out(ratings, test_share, generator(seed, "test")), seed)
    if not _is_large_enough(split):
        raise InputError(
            f"{len(ratings):,} ratings by {ratings.shape[0]:,} users are too few to split: the validation and test "
            f"parts each need ratings by {MIN_UNITS} users who also have training ratings."
        )
    return split


def strict_splits(ratings: Ratings, relevant_from: float) -> list[Split]:
    """A split for each cut in time, the latest first. There is none without times, or with too few returning users."""
    if ratings.time is None:
        return []
    ratings = replace(ratings, relevant_from=relevant_from, predicts_future=True)

    def is_usable(cut: int, n_cuts: int) -> bool:
        split = _at_cut(replace(ratings, relevant_from=-np.inf), cut, n_cuts)  # no test rating's value has a say
        return len(split.test.training) >= len(ratings) / 2 and _is_large_enough(split, MIN_UNITS_OF_WINDOW)

    n_cuts = most_cuts(is_usable)
    return list(filter(_is_large_enough, (_at_cut(ratings, cut, n_cuts) for cut in range(n_cuts))))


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


def _at_cut(ratings: Ratings, cut: int, n_cuts: int) -> Split:
    """One of the windows of the last 30%. Purchases that repeat are tested month by month."""
    time = ratings.time
    assert time is not None
    if ratings.repeats:
        for _ in range(cut + 1):
            ratings = (test := hold_out(ratings, TEST_SHARE, generator(0))).training
    else:
        start, end = window(time, TEST_SHARE, cut, n_cuts)
        test = Stage(ratings[time < start], ratings[(start <= time) & (time < end)])
    return _with_validation(test, 0)


def _with_validation(test: Stage, seed: int) -> Split:
    return Split(hold_out(test.training, VALIDATION_SHARE, generator(seed, "validation")), test)


def _is_large_enough(split: Split, least: int = MIN_UNITS) -> bool:
    def judges(training: Ratings, held_out: Ratings) -> int:
        relevant = held_out[held_out.rating >= held_out.relevant_from]
        return len(np.intersect1d(relevant.user, training.user))

    return all(judges(*stage) >= least for stage in split)


def _newcomers(known: np.ndarray, tested: np.ndarray, least: int, rng: np.random.Generator) -> np.ndarray:
    eligible = np.flatnonzero((known >= least) & (tested > 0))
    count = min(round(COLD_SHARE * len(known)), len(eligible) // 4)
    return np.isin(np.arange(len(known)), rng.choice(eligible, count, replace=False))
