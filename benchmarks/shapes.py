"""Made-up tables of awkward shapes, on which no model or limit was chosen."""

import numpy as np
import pandas as pd

START, YEAR = 1_600_000_000, 31_536_000


def _items(rng: np.random.Generator, count: int, taste: np.ndarray) -> np.ndarray:
    """A long tail, in which each of twenty tastes favours its own items."""
    item = (count * rng.random(len(taste)) ** 3).astype(int)
    return np.where(rng.random(len(taste)) < 0.6, item // 20 * 20 + taste % 20, item)


def many_items(ratings: int) -> pd.DataFrame:
    """Of up to 10,000 items, with 65 ratings for each user on average."""
    rng = np.random.default_rng(0)
    activity = rng.lognormal(0, 1, ratings // 65)
    user = rng.choice(len(activity), 2 * ratings, p=activity / activity.sum())
    rows = pd.DataFrame({"user_id": user, "item_id": _items(rng, 10_000, user)}).drop_duplicates()[:ratings]
    stars = 3 + (rows["item_id"] % 20 == rows["user_id"] % 20) + rng.normal(size=ratings)
    return rows.assign(rating=stars.round().clip(1, 5), timestamp=START + rng.integers(YEAR, size=ratings))


def one_heavy_listener() -> pd.DataFrame:
    """300,000 plays, of which one of 200 listeners has two thirds."""
    rng, plays = np.random.default_rng(0), 300_000
    session = np.arange(plays) // 12
    user = np.where(rng.random(session[-1] + 1) < 2 / 3, 0, rng.integers(200, size=session[-1] + 1))[session]
    time = START + 7_200 * session + 200 * (np.arange(plays) % 12)
    return pd.DataFrame({"user_id": user, "item_id": _items(rng, 30_000, session), "timestamp": time})


def long_baskets() -> pd.DataFrame:
    """2,000 orders of about 150 lines each, among 3,000 products with no text."""
    rng = np.random.default_rng(0)
    order = np.repeat(np.arange(2_000), rng.integers(20, 300, 2_000))
    rows = {"order_id": order, "item_id": _items(rng, 3_000, order), "timestamp": START + order * (YEAR // 2_000)}
    return pd.DataFrame(rows).drop_duplicates()
