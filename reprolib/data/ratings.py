"""Ratings of items by users, in one form whatever file they came from."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow

from reprolib.data.interactions import Source, described, digest_of, numbered, only_users
from reprolib.data.numbers import parse_numbers
from reprolib.data.reading import Dates
from reprolib.data.times import parse_times
from reprolib.errors import InputError


@dataclass(frozen=True)
class RatingSet:
    users: pd.DataFrame  # `user_id` and any attributes as text, sorted by id
    items: pd.DataFrame  # likewise with `item_id`
    ratings: pd.DataFrame  # `user` and `item` (rows of those), `rating` and perhaps `time`, sorted by user and item
    dropped: Counter[str]

    @property
    def sizes(self) -> dict[str, int]:
        return {"users": len(self.users), "items": len(self.items), "rows": len(self.ratings)}

    @cached_property
    def digest(self) -> str:
        return digest_of(self.users, self.items, self.ratings)

    def of_users(self, users: np.ndarray) -> "RatingSet":
        kept_users, items, rows = only_users(users, self.users, self.items, self.ratings)
        return replace(self, users=kept_users, items=items, ratings=rows)


def rating_set(ratings: Source, users: Source | None, items: Source | None, dates: Dates = "auto") -> RatingSet:
    """Of a user's several ratings of one item, the latest counts; at equal times, or with none, the last line.

    The table of ``ratings`` is emptied as it is read, since its text is most of the memory.
    """
    file, table = ratings
    if table.empty:
        raise InputError(f"{file.name} has no ratings.")
    rows = pd.DataFrame(index=pd.RangeIndex(len(table)))
    (rows["user"], user_ids), (rows["item"], item_ids) = (numbered(table.pop(name)) for name in ("user_id", "item_id"))
    rows["rating"] = parse_numbers(table.pop("rating"), file, "rating")
    if "timestamp" in table and (table["timestamp"] != "").any():
        rows["time"] = parse_times(table.pop("timestamp"), file, dates)
    pyarrow.default_memory_pool().release_unused()  # or it keeps the text's memory for itself
    cell = rows["user"].to_numpy(np.int64) * len(item_ids) + rows["item"].to_numpy()
    order = np.lexsort((rows["time"], cell)) if "time" in rows else np.argsort(cell, kind="stable")
    latest = order[np.append(np.diff(cell[order]) != 0, True)]
    dropped = Counter({"earlier rating of the same item by the same user": len(rows) - len(latest)})
    user_table = described(user_ids, users, "user", "rating", dropped)
    item_table = described(item_ids, items, "item", "rating", dropped)
    return RatingSet(user_table, item_table, rows.take(latest).reset_index(drop=True), +dropped)
