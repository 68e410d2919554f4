"""Which adoptions become positive rows, and which items they are set against."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from reprolib.data.adoptions import OFFERED_IN, AdoptionSet

NEGATIVES = 3
Popular = Literal["ever", "lately"]
# An item's popularity lately is its count in this share of the log. Longer, and its age would give a negative away.
RECENT_SHARE, FEWEST_RECENT = 0.01, 500
UNSEEN_WEIGHT = 0.01  # of an item that has no adoption in that span


class Offers:
    """The items that a user could have adopted in place of the one that they did."""

    def __init__(self, data: AdoptionSet, adoptions: pd.DataFrame) -> None:
        terms = data.items.reindex(columns=[OFFERED_IN], fill_value="")[OFFERED_IN]
        self.term = pd.factorize(terms)[0]
        self.items_of_term = pd.Series(self.term).groupby(self.term).indices
        # Without a term, an item is known to be on offer only once someone has adopted it.
        first = adoptions.groupby("item")["time"].min().reindex(terms.index).to_numpy()
        self.since = np.where((terms != "") | (not data.is_timed), -np.inf, first)
        self.met = pairs_in(pd.concat([data.adoptions, data.assigned]), data)
        self.log = adoptions.sort_values("time", kind="stable")

    def draw(
        self,
        positives: pd.DataFrame,
        count: int,
        rng: np.random.Generator,
        then_open: bool,
        popular: Popular | None = None,
    ) -> pd.DataFrame:
        """Up to ``count`` items for each positive, with its `group`, `user` and `time`. The user never met them."""
        positives = positives.sort_values("time", kind="stable")
        ends, logged = np.searchsorted(self.log["time"], positives["time"]), self.log["item"].to_numpy()
        weights = np.full(len(self.term), UNSEEN_WEIGHT)
        if popular == "ever":
            np.add.at(weights, logged, 1)
        met_by = np.full(len(self.term), -1)
        span, counted, drawn = max(int(RECENT_SHARE * len(logged)), FEWEST_RECENT), 0, []
        for (user, item, time), end in zip(positives[["user", "item", "time"]].to_numpy(object), ends, strict=True):
            if popular == "lately":
                np.add.at(weights, logged[counted:end], 1)
                np.add.at(weights, logged[max(counted - span, 0) : max(end - span, 0)], -1)
                counted = end
            pool = self.items_of_term[self.term[item]]
            pool = pool[self.since[pool] < time] if then_open else pool
            met_by[self.met.indices[self.met.indptr[user] : self.met.indptr[user + 1]]] = user
            pool = pool[met_by[pool] != user]
            # The first to arrive in a race of exponential clocks are a weighted draw without replacement.
            clocks = rng.exponential(size=len(pool)) / weights[pool]
            drawn.append(np.sort(pool[np.argpartition(clocks, count)[:count]]) if len(pool) > count else pool)
        rows = positives[["group", "user", "time"]].take(np.repeat(np.arange(len(drawn)), list(map(len, drawn))))
        return rows.assign(item=np.concatenate([np.empty(0, int), *drawn]))


def pairs_in(rows: pd.DataFrame, data: AdoptionSet) -> sparse.csr_array:
    """(users, items), with an entry for each of the rows."""
    return sparse.csr_array((np.ones(len(rows)), (rows["user"], rows["item"])), (len(data.users), len(data.items)))


def timed_adoptions(data: AdoptionSet, rng: np.random.Generator) -> pd.DataFrame:
    """Adoptions with no order get a random one. Pairs that were also assigned at random are left out."""
    rows = data.adoptions
    if data.is_timed:
        return rows
    if data.assigned is not None:
        rows = rows[~is_among(rows, data.assigned)].reset_index(drop=True)
    order = rng.permutation(len(rows)).astype(float)
    return rows.assign(time=order, known=order)


def is_among(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    ours, theirs = (pd.MultiIndex.from_frame(table[["user", "item"]]) for table in (rows, others))
    return ours.isin(theirs)


def latest_adoptions(adoptions: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Each user's latest new item. No negative could be an item that they had before."""
    fresh = adoptions.drop_duplicates(["user", "item"]).sample(frac=1, random_state=rng)
    return fresh.sort_values("time", kind="stable").drop_duplicates("user", keep="last")


def some_of(adoptions: pd.DataFrame, cap: int | None, rng: np.random.Generator, truth: Any) -> pd.DataFrame:
    """A random sample. With a ``truth``, people report regardless of all else, so those who do can come first."""
    shuffled = adoptions.sample(frac=1, random_state=rng)
    if truth is not None:
        shuffled = shuffled.sort_values("outcome", key=pd.isna, kind="stable")
    return shuffled[:cap].sort_index()
