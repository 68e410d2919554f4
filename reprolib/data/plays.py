"""Plays of tracks by listeners, in one form whatever file they came from."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from reprolib.data.bad_rows import BadRows
from reprolib.data.files import Named
from reprolib.data.interactions import digest_of, numbered, only_users
from reprolib.data.reading import Dates
from reprolib.data.times import parse_moments
from reprolib.errors import InputError


@dataclass(frozen=True)
class PlaySet:
    users: pd.DataFrame  # `user_id`, sorted
    items: pd.DataFrame  # `item_id`, sorted, and any attributes as text
    plays: pd.DataFrame  # `user` and `item` (rows of those) and `time` in seconds, sorted by user and time
    dropped: Counter[str]
    bad_rows: BadRows
    lastfm_md5: str = ""  # of the unpacked file, if it has Last.fm's layout

    @property
    def sizes(self) -> dict[str, int]:
        return {"users": len(self.users), "items": len(self.items), "rows": len(self.plays)}

    @cached_property
    def digest(self) -> str:
        return digest_of(self.users, self.items, self.plays)

    def of_users(self, users: np.ndarray) -> "PlaySet":
        kept_users, items, rows = only_users(users, self.users, self.items, self.plays)
        return replace(self, users=kept_users, items=items, plays=rows)


def play_set(file: Named, table: pd.DataFrame, bad_rows: BadRows, expected: str, dates: Dates = "auto") -> PlaySet:
    """From `user_id`, `item_id` and `timestamp` as text, indexed by line. ``expected`` describes a good row."""
    time = parse_moments(table["timestamp"], file, dates)
    is_good = ~np.isnan(time)
    bad_rows.add("bad date", table.index[~is_good])
    bad_rows.refuse_if_most(file, int(is_good.sum()), expected)
    if not is_good.any():
        raise InputError(f"{file.name} has no plays.")
    ids = (table[name] if is_good.all() else table[name][is_good] for name in ("user_id", "item_id"))
    (user, user_ids), (item, item_ids) = map(numbered, ids)
    rows = _in_order(pd.DataFrame({"user": user, "item": item, "time": time[is_good]}))
    is_copy = np.logical_and.reduce([column.diff().to_numpy() == 0 for _, column in rows.items()])
    dropped = bad_rows.counts + Counter({"copy of another row": int(is_copy.sum())})
    tables = pd.DataFrame({"user_id": user_ids}), pd.DataFrame({"item_id": item_ids})
    return PlaySet(*tables, rows[~is_copy].reset_index(drop=True), dropped, bad_rows)


def _in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """Plays at one moment go by a hash: the file's order means nothing, and a model could learn that of the ids."""
    by_time = np.argsort(rows["time"].to_numpy())
    # Sorting each listener's number with the row's rank in time is several times as fast as lexsort.
    order = by_time[np.sort(rows["user"].to_numpy(np.int64)[by_time] * len(rows) + np.arange(len(rows))) % len(rows)]
    user, time = rows["user"].to_numpy()[order], rows["time"].to_numpy()[order]
    same_moment = (np.diff(user) == 0) & (np.diff(time) == 0)
    tied = np.flatnonzero(np.append(same_moment, False) | np.append(False, same_moment))
    hashes = pd.util.hash_pandas_object(rows.take(order[tied]), index=False)
    order[tied] = order[tied][np.lexsort((hashes, time[tied], user[tied]))]
    return rows.take(order)
