"""Columns under names that we do not know. One that would change the result is read, or else refused."""

import re
from collections.abc import Collection

import pandas as pd

from reprolib.data.attributes import as_numbers
from reprolib.data.files import Named
from reprolib.data.times import look_like_times
from reprolib.errors import InputError

SAMPLED_ROWS = 20_000
TIMES = ("timestamp", "outcome_timestamp")
TIME_NAME = r"time|date|epoch|unix|when|(^|_)(ts|at|on)$"  # a number with no such name may be an id
CLOCK, DURATION_NAME = r"\d\d?:\d\d(?::[\d.]+)?(?: ?[aApP]\.?[mM]\.?)?", r"duration|length|elapsed|spent"


def settled(table: pd.DataFrame, unread: list[str], lacking: Collection[str], file: Named) -> pd.DataFrame:
    """The table with its times in `timestamp`. ``lacking`` are the optional columns that it was not found to have."""
    rows = table[:SAMPLED_ROWS]
    filled = {name: cells for name in unread if len(cells := rows[name][rows[name] != ""])}
    times = [name for name, cells in filled.items() if look_like_times(cells, bool(re.search(TIME_NAME, name)))]
    slots = [name for name in TIMES if name in lacking]
    if slots == ["timestamp"]:  # a date of birth or of release is no time of the row
        times = [name for name in times if not any(_follows(rows, name, key) for key in ("user_id", "item_id"))]
    if slots == ["timestamp"] and len(times) == 1:
        table = table.rename(columns={times[0]: "timestamp"})
    elif slots and times:
        raise _unsettled(file, times[0], "dates", slots[0])
    if "rating" in lacking and not {"order_id", "quantity"} & {*table}:
        for name, cells in filled.items():
            numbers = as_numbers(cells)
            if numbers.notna().mean() > 0.9 and 1 < numbers.nunique() <= 21 and numbers.abs().max() <= 100:
                raise _unsettled(file, name, "a few small numbers", "rating")
    if {"user_id", "session_id"} <= {*lacking}:
        for name, cells in filled.items():
            if name not in times and 1 < cells.nunique() <= len(cells) / 3 and not _follows(rows, name, "item_id"):
                raise _unsettled(file, name, "values that could tell users apart", "user_id")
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


def _follows(rows: pd.DataFrame, name: str, key: str) -> bool:
    """Whether the column describes the user or the item, and not the row."""
    if key not in rows or (count := rows[key].nunique()) > 0.8 * len(rows):
        return False
    return len(rows[[key, name]].drop_duplicates()) == count


def _unsettled(file: Named, name: str, content: str, ours: str) -> InputError:
    return InputError(
        f"{file.name}: the column {name} holds {content}, and would be left unread. Read it with -p columns "
        f"{ours}={name}, or do without it with -p columns {ours}=none."
    )
