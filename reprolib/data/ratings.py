"""Ratings of items by users, in one form whatever file they came from."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow

from reprolib.data.files import line_error
from reprolib.data.ids import MISSING
from reprolib.data.interactions import Source, described, digest_of, numbered, only_rows, without_returns
from reprolib.data.numbers import parse_numbers
from reprolib.data.reading import Reading
from reprolib.data.scales import FEWEST_ROWS, are_counts, check_scale
from reprolib.data.times import parse_times
from reprolib.errors import InputError

REPEAT_SHARE = 0.02


@dataclass(frozen=True)
class RatingSet:
    users: pd.DataFrame  # `user_id` and any attributes as text, sorted by id
    items: pd.DataFrame  # `item_id` and any attributes as text, sorted by id
    ratings: pd.DataFrame  # `user` and `item` (rows of those), `rating` and perhaps `time`, sorted by user and item
    dropped: Counter[str]
    # Purchases or counts. A user may then have several rows for an item, in order of time, and `rating` is a quantity.
    is_implicit: bool = False

    @property
    def sizes(self) -> dict[str, int]:
        return {"users": len(self.users), "items": len(self.items), "rows": len(self.ratings)}

    @cached_property
    def digest(self) -> str:
        return digest_of(self.users, self.items, self.ratings)

    @cached_property
    def has_repeats(self) -> bool:
        """Whether users come back to their items, more often than a slip would explain."""
        return self.is_implicit and bool(self.ratings.duplicated(["user", "item"]).mean() >= REPEAT_SHARE)

    def of_rows(self, kept: np.ndarray) -> "RatingSet":
        kept_users, items, rows = only_rows(kept, self.users, self.items, self.ratings)
        return replace(self, users=kept_users, items=items, ratings=rows)


def rating_set(ratings: Source, users: Source | None, items: Source | None, reading: Reading) -> RatingSet:
    """Of a user's several ratings of one item, the latest counts; at equal times, or with none, the last line.

    The table of ``ratings`` is emptied as it is read, since its text is most of the memory.
    """
    file, dropped = ratings.file, reading.dropped.copy()
    table, is_implicit = _valued(ratings, reading, dropped)
    if table.empty:
        raise InputError(
            f"{file.name} has no ratings." + "".join(f" Dropped: {n:,} ({why})." for why, n in (+dropped).items())
        )
    rows, titles = (
        pd.DataFrame(index=pd.RangeIndex(len(table))),
        table[["item_id", "title"]] if "title" in table else None,
    )
    (rows["user"], user_ids), (rows["item"], item_ids) = (numbered(table.pop(name)) for name in ("user_id", "item_id"))
    rows["rating"] = table.pop("rating").to_numpy()
    if "timestamp" in table and (table["timestamp"] != "").any():
        rows["time"] = parse_times(table.pop("timestamp"), file, reading.dates)
    pyarrow.default_memory_pool().release_unused()  # or it keeps the text's memory for itself
    rows = _occasions(rows, table, dropped) if is_implicit else _latest(rows, len(item_ids), dropped)
    event = "purchase" if is_implicit else "rating"
    user_table = described(user_ids, users, "user", event, dropped)
    item_table = described(item_ids, items, "item", event, dropped, titles)
    return RatingSet(user_table, item_table, rows.reset_index(drop=True), +dropped, is_implicit)


def rated(ratings: Source, reading: Reading, dropped: Counter[str]) -> pd.DataFrame:
    """The table with `rating` as numbers, and without the rows that the user says were not rated."""
    file, table = ratings
    if (blank := table["rating"].isin(MISSING)).any():
        if reading.not_rated is None or not np.isnan(reading.not_rated).any():
            cause = (
                f"the rating {text!r} is not a number"
                if (text := table["rating"][blank].iloc[0])
                else "rating is blank"
            )
            raise line_error(file, blank.idxmax(), f"{cause}. Drop such rows with -p not_rated blank")
        dropped["not rated"], table = int(blank.sum()), table[~blank]
    table["rating"] = parse_numbers(table["rating"], file, "rating")
    if reading.not_rated is None:
        check_scale(table["rating"], file)
    elif (is_code := table["rating"].isin(reading.not_rated)).any():
        dropped["not rated"] += int(is_code.sum())
        table = table[~is_code]
    return table


def _valued(ratings: Source, reading: Reading, dropped: Counter[str]) -> tuple[pd.DataFrame, bool]:
    """The rows that count, with a number in `rating`, and whether that is a quantity."""
    file, table = ratings
    if "rating" in table and (table["rating"] != "").any():
        table = rated(ratings, reading, dropped)
        values = table["rating"].to_numpy()
        is_constant = len(values) >= FEWEST_ROWS and 0 < values.min() == values.max()
        if not (is_constant or (reading.not_rated != [] and are_counts(values))):
            return table, False
        why = "never varies" if is_constant else f"is mostly small, and runs to {values.max():,g}"
        reading.notes.append(f"The column {table.attrs.get('rating', 'rating')} {why}, so it was taken as counts.")
        table["quantity"] = table["rating"].astype(str)
    table = without_returns(Source(file, table), dropped)
    return table.assign(rating=table.get("quantity", 1.0)), True


def _latest(rows: pd.DataFrame, n_items: int, dropped: Counter[str]) -> pd.DataFrame:
    cell = rows["user"].to_numpy(np.int64) * n_items + rows["item"].to_numpy()
    order = np.lexsort((rows["time"], cell)) if "time" in rows else np.argsort(cell, kind="stable")
    latest = order[np.append(np.diff(cell[order]) != 0, True)]
    dropped["earlier rating of the same item by the same user"] = len(rows) - len(latest)
    return rows.take(latest)


def _occasions(rows: pd.DataFrame, table: pd.DataFrame, dropped: Counter[str]) -> pd.DataFrame:
    """An item's lines in one order, or at one moment, are one purchase. With neither, each line is one."""
    if "time" not in rows:
        order = pd.factorize(table["order_id"], sort=True)[0] if "order_id" in table else rows.index
        rows = rows.assign(order=order)
    merged = rows.groupby([name for name in rows if name != "rating"], as_index=False)["rating"].sum()
    dropped["repeated line of an order"] += len(rows) - len(merged)
    return merged[[name for name in ("user", "item", "rating", "time") if name in merged]]
