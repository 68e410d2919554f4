"""Which adoptions become positive rows, and which items they are set against."""

import numpy as np
import pandas as pd
from scipy import sparse

from reprolib.data.adoptions import OFFERED_IN, AdoptionSet

NEGATIVES = 3


class Offers:
    """The items that a user could have adopted in place of the one that they did."""

    def __init__(self, data: AdoptionSet, adoptions: pd.DataFrame) -> None:
        terms = data.items.reindex(columns=[OFFERED_IN], fill_value="")[OFFERED_IN]
        self.term = pd.factorize(terms)[0]
        self.items_of_term = pd.Series(self.term).groupby(self.term).indices
        # Without a term, an item is known to be on offer only once someone has adopted it.
        first = adoptions.groupby("item")["time"].min().reindex(terms.index).to_numpy()
        self.since = np.where((terms != "") | (data.trial is not None), -np.inf, first)
        self.met = pairs_in(pd.concat([data.adoptions, data.trial]), data)
        self.log = adoptions.sort_values("time", kind="stable")

    def draw(
        self,
        positives: pd.DataFrame,
        count: int,
        rng: np.random.Generator,
        then_open: bool,
        by_popularity: bool = False,
    ) -> pd.DataFrame:
        """Up to ``count`` items for each positive, with its `group`, `user` and `time`. The user never met them."""
        positives = positives.sort_values("time", kind="stable")
        ends, logged = np.searchsorted(self.log["time"], positives["time"]), self.log["item"].to_numpy()
        weights, counted, drawn = np.ones(len(self.term)), 0, []
        for (user, item, time), end in zip(positives[["user", "item", "time"]].to_numpy(object), ends, strict=True):
            if by_popularity:
                np.add.at(weights, logged[counted:end], 1)
                counted = end
            pool = self.items_of_term[self.term[item]]
            pool = pool[self.since[pool] < time] if then_open else pool
            pool = pool[~np.isin(pool, self.met.indices[self.met.indptr[user] : self.met.indptr[user + 1]])]
            # The first to arrive in a race of exponential clocks are a weighted draw without replacement.
            clocks = rng.exponential(size=len(pool)) / weights[pool]
            drawn.append(np.sort(pool[np.argpartition(clocks, count)[:count]]) if len(pool) > count else pool)
        rows = positives[["group", "user", "time"]].take(np.repeat(np.arange(len(drawn)), list(map(len, drawn))))
        return rows.assign(item=np.concatenate([np.empty(0, int), *drawn]))


def pairs_in(rows: pd.DataFrame, data: AdoptionSet) -> sparse.csr_array:
    """(users, items), with an entry for each of the rows."""
    return sparse.csr_array((np.ones(len(rows)), (rows["user"], rows["item"])), (len(data.users), len(data.items)))


def timed_adoptions(data: AdoptionSet, rng: np.random.Generator) -> pd.DataFrame:
    """Beside a trial there are no times: the trial's pairs go, and the rest are put in a random order."""
    if data.trial is None:
        return data.adoptions
    rows = data.adoptions[~is_among(data.adoptions, data.trial)].reset_index(drop=True)
    order = rng.permutation(len(rows)).astype(float)
    return rows.assign(time=order, known=order)


def is_among(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    ours, theirs = (pd.MultiIndex.from_frame(table[["user", "item"]]) for table in (rows, others))
    return ours.isin(theirs)


def latest_adoptions(
    adoptions: pd.DataFrame, max_users: int | None, rng: np.random.Generator, reporters_first: bool
) -> pd.DataFrame:
    """Each user's latest new item, for a random sample of users. No negative could be an item that they had before."""
    fresh = adoptions.drop_duplicates(["user", "item"]).sample(frac=1, random_state=rng)
    latest = fresh.sort_values("time", kind="stable").drop_duplicates("user", keep="last")
    latest = latest.sample(frac=1, random_state=rng)
    if reporters_first:
        latest = latest.sort_values("outcome", key=pd.isna, kind="stable")
    return latest[:max_users].sort_index()
