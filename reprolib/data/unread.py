"""Columns under names that we do not know. One that would change the result is read, or else refused."""

import re
from collections.abc import Collection

import pandas as pd

from reprolib.data.attributes import as_numbers
from reprolib.data.files import Named
from reprolib.data.headers import could_be
from reprolib.data.scales import FEWEST_ROWS
from reprolib.data.times import look_like_times
from reprolib.errors import InputError

SAMPLED_ROWS = 20_000
TIMES = ("timestamp", "outcome_timestamp")
TIME_NAME = r"time|date|epoch|unix|when|(^|_)(ts|at|on)$"  # a number with no such name may be an id
QUANTITY_NAME, RATING_NAME = r"qty|quantit|menge|anzahl|cantidad|aantal", r"rating|score|star|grade"
CLOCK, DURATION_NAME = r"\d\d?:\d\d(?::[\d.]+)?(?: ?[aApP]\.?[mM]\.?)?", r"duration|length|elapsed|spent"


def settled(
    table: pd.DataFrame, unread: list[str], lacking: Collection[str], given: Collection[str], file: Named
) -> pd.DataFrame:
    """The table with its times in `timestamp`.

    ``lacking`` are the optional columns that it was not found to have, and ``given`` those that the user has named.
    """
    rows = table[:SAMPLED_ROWS]
    filled = {name: cells for name in unread if len(cells := rows[name][rows[name] != ""])}
    times = [name for name, cells in filled.items() if look_like_times(cells, bool(re.search(TIME_NAME, name)))]
    slots = [name for name in TIMES if name in lacking]
    if slots == ["timestamp"]:  # a date of birth or of release is no time of the row
        keys = ["item_id"] if "order_id" in table else ["user_id", "item_id"]  # most customers order once
        times = [name for name in times if not any(_follows(rows, name, key) for key in keys)]
    if slots == ["timestamp"] and len(times) == 1:
        table = table.rename(columns={times[0]: "timestamp"})
    elif slots and times:
        raise _unsettled(file, times[0], "dates", slots[0])
    for name, cells in filled.items():
        if name not in times and (doubt := _doubt(name, cells, rows, lacking, given)):
            raise _unsettled(file, name, *doubt)
    if "timestamp" not in table or not table["timestamp"][:SAMPLED_ROWS].str.fullmatch(r"[^:]*\D[^:]*|\d{8}").any():
        return table
    clocks = [name for name, cells in filled.items() if cells.str.fullmatch(CLOCK).mean() > 0.5]
    clocks = [name for name in clocks if not re.search(DURATION_NAME, name)] if "time_of_day" in lacking else []
    clocks = ["time_of_day"] if "time_of_day" in table else ["time"] if "time" in clocks else clocks
    if len(clocks) > 1:
        raise _unsettled(file, clocks[0], f"times of day, as {clocks[1]} does", "time_of_day")
    for name in clocks:
        table = table.assign(timestamp=(table["timestamp"] + " " + table[name]).str.strip()).drop(columns=name)
    return table


def _doubt(
    name: str, cells: pd.Series, rows: pd.DataFrame, lacking: Collection[str], given: Collection[str]
) -> tuple[str, str] | None:
    """What the column holds, and which of ours it could be."""
    numbers, is_of_item = as_numbers(cells), _follows(rows, name, "item_id")
    if numbers.notna().mean() > 0.9 and "rating" not in rows:
        has_returns = "order_id" in rows and numbers.min() < 0 and not (numbers % 1).any()
        if "quantity" in lacking and (has_returns or re.search(QUANTITY_NAME, name)):
            return "what could be quantities", "quantity"
        is_free = not {"order_id", "quantity"} & {*rows} or re.search(RATING_NAME, name)
        if "rating" in lacking and is_free and 1 < numbers.nunique() <= 21 and numbers.abs().max() <= 100:
            return "a few small numbers", "rating"
    if "item_id" not in given and len(rows) >= FEWEST_ROWS and could_be("item_id", name) and not is_of_item:
        return "other items than item_id does, which may number the lines", "item_id"
    if {"user_id", "session_id"} <= {*lacking} and 1 < cells.nunique() <= len(cells) / 3 and not is_of_item:
        return "values that could tell users apart", "user_id"
    return None


def _follows(rows: pd.DataFrame, name: str, key: str) -> bool:
    """Whether the column describes the user or the item, and not the row."""
    if key not in rows or (count := rows[key].nunique()) > 0.8 * len(rows):
        return False
    return len(rows[[key, name]].drop_duplicates()) == count


def _unsettled(file: Named, name: str, content: str, ours: str) -> InputError:
    return InputError(
        f"{file.name}: the column {name} holds {content}, and would be left unread. Read it with -p columns "
        f"{ours}={name}, or do without it with -p columns {name if ours == 'item_id' else ours}=none."
    )
