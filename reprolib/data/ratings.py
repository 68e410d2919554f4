"""Ratings of items by users, in one form whatever file they came from."""

import hashlib
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from reprolib.data.files import Location, line_error
from reprolib.data.tables import parse_numbers
from reprolib.data.times import parse_times
from reprolib.errors import InputError


class Source(NamedTuple):
    file: Location
    table: pd.DataFrame  # text, indexed by line


@dataclass(frozen=True)
class RatingSet:
    users: pd.DataFrame  # `user_id` and any attributes as text, sorted by id
    items: pd.DataFrame  # likewise with `item_id`
    ratings: pd.DataFrame  # `user` and `item` (rows of those), `rating` and perhaps `time`, sorted by user and item
    dropped: Counter[str]

    @cached_property
    def digest(self) -> str:
        """Equal for files that mean the same."""
        digest = hashlib.sha256()
        for table in (self.users, self.items):
            digest.update(table.sort_index(axis=1).to_csv(index=False, lineterminator="\n").encode())
        for _, column in self.ratings.items():
            digest.update(column.to_numpy("<f8").tobytes())
        return digest.hexdigest()

    def of_users(self, users: np.ndarray) -> "RatingSet":
        """Just these users' ratings, and the items that they rated."""
        rows = self.ratings[self.ratings["user"].isin(users)].reset_index(drop=True)
        (user, users), (item, items) = (pd.factorize(rows[side], sort=True) for side in ("user", "item"))
        kept = {"users": self.users.take(users), "items": self.items.take(items)}
        tables = {name: table.reset_index(drop=True) for name, table in kept.items()}
        return replace(self, **tables, ratings=rows.assign(user=user.astype(np.int32), item=item.astype(np.int32)))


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
    described = _described(user_ids, users, "user", dropped), _described(item_ids, items, "item", dropped)
    return RatingSet(*described, rows.take(latest).reset_index(drop=True), +dropped)


def _described(ids: pd.Index, source: Source | None, kind: str, dropped: Counter[str]) -> pd.DataFrame:
    """A row for each id, blank where the source says nothing of it."""
    key = f"{kind}_id"
    if source is None:
        return pd.DataFrame({key: ids})
    distinct = source.table.drop_duplicates()
    if (clash := distinct[key].duplicated()).any():
        line = clash.idxmax()
        raise line_error(source.file, line, f"the id {distinct.loc[line, key]!r} already names a different {kind}")
    is_rated = distinct[key].isin(ids)
    if len(distinct) and not is_rated.any():
        raise InputError(
            f"No {key} of {source.file.name}, such as {distinct[key].iloc[0]!r}, is among those of the ratings, "
            f"such as {ids[0]!r}. Ids are compared as text."
        )
    dropped[f"repeated {kind}"] += len(source.table) - len(distinct)
    dropped[f"{kind} without a rating"] += int((~is_rated).sum())
    return distinct.set_index(key).reindex(ids.rename(key), fill_value="").reset_index()
