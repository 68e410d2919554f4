"""Plays of tracks by listeners, in one form whatever file they came from."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from reprolib.data.bad_rows import BadRows
from reprolib.data.files import Named
from reprolib.data.interactions import digest_of, numbered, only_rows
from reprolib.data.reading import Dates
from reprolib.data.times import parse_moments
from reprolib.errors import InputError

COARSE_SHARE = 0.05  # where more of the plays share their moment with another, the times cannot order them


@dataclass(frozen=True)
class PlaySet:
    users: pd.DataFrame  # `user_id`, sorted
    items: pd.DataFrame  # `item_id`, sorted, and any attributes as text
    # `user` and `item` (rows of those) and `time` in seconds, sorted by user and time.
    # Where the file gave sessions, `session` numbers them, and each one's plays stand together.
    plays: pd.DataFrame
    dropped: Counter[str]
    bad_rows: BadRows
    lastfm_md5: str = ""  # of the unpacked file, if it has Last.fm's layout
    is_timed: bool = True  # else `time` is only a row's place in the file
    is_anonymous: bool = False  # if so, each session stands for a user of its own

    @property
    def sizes(self) -> dict[str, int]:
        sessions = {"sessions": self.plays["session"].nunique()} if "session" in self.plays else {}
        return {"users": len(self.users), **sessions, "items": len(self.items), "rows": len(self.plays)}

    @cached_property
    def digest(self) -> str:
        return digest_of(self.users, self.items, self.plays)

    def of_rows(self, kept: np.ndarray) -> "PlaySet":
        kept_users, items, rows = only_rows(kept, self.users, self.items, self.plays)
        return replace(self, users=kept_users, items=items, plays=rows)


def play_set(file: Named, table: pd.DataFrame, bad_rows: BadRows, expected: str, dates: Dates = "auto") -> PlaySet:
    """From `user_id`, `item_id`, and `timestamp` or `session_id` or both, as text and indexed by line.

    ``expected`` describes a good row.
    """
    is_timed = "timestamp" in table
    time = parse_moments(table["timestamp"], file, dates) if is_timed else np.arange(len(table), dtype=float)
    is_good = ~np.isnan(time)
    bad_rows.add("bad date", table.index[~is_good])
    bad_rows.refuse_if_most(file, int(is_good.sum()), expected)
    if not is_good.any():
        raise InputError(f"{file.name} has no plays.")
    table = table if is_good.all() else table[is_good]
    (user, user_ids), (item, item_ids) = numbered(table["user_id"]), numbered(table["item_id"])
    rows = pd.DataFrame({"user": user, "item": item, "time": time[is_good]})
    if "session_id" in table:  # two users may each have a session 1
        rows["session"] = rows.groupby([user, numbered(table["session_id"])[0]]).ngroup()
    ordered = _in_order(rows)
    is_copy = np.logical_and.reduce([column.diff().to_numpy() == 0 for _, column in ordered.items()])
    ordered = ordered[~is_copy]
    is_rounded = rows["time"].any() and not (rows["time"] % 60).any()  # to days, hours or minutes
    if is_rounded and (ordered[["user", "time"]].diff() == 0).all(axis=1).mean() > COARSE_SHARE:
        ordered = _in_file_order(rows, ordered)
    if "session" in ordered:
        start = ordered.groupby("session")["time"].transform("min")
        ordered = ordered.take(np.lexsort((ordered["session"], start, ordered["user"])))
    dropped = bad_rows.counts + Counter({"copy of another row": len(rows) - len(ordered)})
    tables = pd.DataFrame({"user_id": user_ids}), pd.DataFrame({"item_id": item_ids})
    return PlaySet(*tables, ordered.reset_index(drop=True), dropped, bad_rows, is_timed=is_timed)


def _in_file_order(rows: pd.DataFrame, hashed: pd.DataFrame) -> pd.DataFrame:
    """The rows with ties in the file's order, reversed if it runs backward. A file sorted by item keeps ``hashed``."""
    steps = rows.groupby("user")["time"].diff()
    ordered = rows[:: -1 if (steps < 0).sum() > (steps > 0).sum() else 1].sort_values(["user", "time"], kind="stable")
    moves = ordered.groupby(["user", "time"])["item"].diff().replace(0, np.nan).dropna()
    return hashed if len(moves) > 50 and ((moves > 0).all() or (moves < 0).all()) else ordered


def _in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """Plays at one moment go by a hash: where they are few, the file's order of them means nothing."""
    by_time = np.argsort(rows["time"].to_numpy())
    # Sorting each listener's number with the row's rank in time is several times as fast as lexsort.
    order = by_time[np.sort(rows["user"].to_numpy(np.int64)[by_time] * len(rows) + np.arange(len(rows))) % len(rows)]
    user, time = rows["user"].to_numpy()[order], rows["time"].to_numpy()[order]
    same_moment = (np.diff(user) == 0) & (np.diff(time) == 0)
    tied = np.flatnonzero(np.append(same_moment, False) | np.append(False, same_moment))
    hashes = pd.util.hash_pandas_object(rows.take(order[tied]), index=False)
    order[tied] = order[tied][np.lexsort((hashes, time[tied], user[tied]))]
    return rows.take(order)
