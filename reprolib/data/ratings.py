"""Ratings of items by users, in one form whatever file they came from."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from reprolib.data.interactions import Source, described, digest_of, only_users
from reprolib.data.tables import parse_numbers
from reprolib.data.times import parse_times
from reprolib.errors import InputError


@dataclass(frozen=True)
class RatingSet:
    users: pd.DataFrame  # `user_id` and any attributes as text, sorted by id
    items: pd.DataFrame  # likewise with `item_id`
    ratings: pd.DataFrame  # `user` and `item` (rows of those), `rating` and perhaps `time`, sorted by user and item
    dropped: Counter[str]

    @cached_property
    def digest(self) -> str:
        return digest_of(self.users, self.items, self.ratings)

    def of_users(self, users: np.ndarray) -> "RatingSet":
        kept_users, items, rows = only_users(users, self.users, self.items, self.ratings)
        return replace(self, users=kept_users, items=items, ratings=rows)


def rating_set(ratings: Source, users: Source | None, items: Source | None) -> RatingSet:
    """Of a user's several ratings of one item, the latest counts; at equal times, or with none, the last line."""
    file, table = ratings
    if table.empty:
        raise InputError(f"{file.name} has no ratings.")
    (user, user_ids), (item, item_ids) = (pd.factorize(table[name], sort=True) for name in ("user_id", "item_id"))
    rows = pd.DataFrame({"user": user, "item": item}, dtype=np.int32)
    rows["rating"] = parse_numbers(table["rating"], file, "rating")
    if "timestamp" in table and (table["timestamp"] != "").any():
        rows["time"] = parse_times(table["timestamp"], file)
    cell = user.astype(np.int64) * len(item_ids) + item
    order = np.lexsort((rows["time"], cell)) if "time" in rows else np.argsort(cell, kind="stable")
    latest = order[np.append(np.diff(cell[order]) != 0, True)]
    dropped = Counter({"earlier rating of the same item by the same user": len(rows) - len(latest)})
    user_table = described(user_ids, users, "user", "rating", dropped)
    item_table = described(item_ids, items, "item", "rating", dropped)
    return RatingSet(user_table, item_table, rows.take(latest).reset_index(drop=True), +dropped)
