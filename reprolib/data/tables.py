"""The user's own tables, as people and programs save them. Every value stays text."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from reprolib.data import delimited, headers, ids, unread
from reprolib.data.attributes import with_bars
from reprolib.data.bad_rows import GUEST, BadRows
from reprolib.data.cells import collected, read_cells
from reprolib.data.files import Location, Named, line_error
from reprolib.data.finding import Table, find_table, twins
from reprolib.data.header_rows import HEADER_SEARCH_ROWS, Header, LayoutError, find_header
from reprolib.data.headers import Wanted
from reprolib.data.interactions import Source
from reprolib.data.numbers import Style, plain_attribute, with_points
from reprolib.data.reading import Reading
from reprolib.data.sheets import Sheet
from reprolib.errors import InputError

ID_COLUMNS = ("user_id", "item_id", "order_id", "session_id", "set_id", "source", "target")
TOTALS = r"(?:grand |sub)?totals?:?|sum|summe|gesamt|somme|totale|totaal|итого|合计|合計|总计"


def read_table(file: Table, wanted: Wanted, reading: Reading, bad_rows: BadRows | None = None) -> pd.DataFrame:
    """Read a table with a header. The index is the line number, and ``attrs`` has the written name of each column.

    A row of the wrong width, or blank where it may not be, is an error unless there are ``bad_rows`` to count it among.
    """
    table = _read(file, wanted, reading, bad_rows)
    for twin in [] if isinstance(file, Sheet) or file == reading.named else twins(file):
        apart = replace(reading, files={}, unread={}, dropped=Counter())
        with suppress(LayoutError):  # notes of the same name
            if not _have_same_rows(table, _read(twin, wanted, apart, bad_rows and BadRows())):
                raise InputError(
                    f"{file.name} and {twin.name} hold different rows. Remove the one that is out of date."
                )
    return table


def read_attributes(path: Path, key: str, reading: Reading, *names: str) -> Source | None:
    """An optional table of users or of items. A file that has no column of their ids is left out."""
    if (file := find_table(path, *names)) is None:
        return None
    try:
        table = read_table(file, Wanted([key], ["title"] if key == "item_id" else []), reading)
    except LayoutError as error:
        reading.notes.append(f"{file.name} was left out. {error}")
        return None
    except InputError as error:
        raise InputError(f"{error} This table is optional: rename it if it is not meant as data.") from None
    lists = table.columns.difference([key, "title", "description", "artist", "offered_in"])
    return Source(file, table.assign(**{name: with_bars(table[name]) for name in lists}))


def read_headless(
    file: Location, separator: str, columns: Sequence[str], required: Sequence[str], reading: Reading
) -> pd.DataFrame:
    """A file with no header and no quoting, whose ``separator`` may be several characters long."""
    text, reading.files[file.name] = delimited.read_text(file, reading.encoding)
    if separator != "\t":
        text = text.replace(b"\t", b" ").replace(separator.encode(), b"\t")
    table = collected(file, delimited.text_rows(file, text, "\t", 0), len(columns), unwrap=True)
    return _named(table, columns, required, file, reading)


def has_header(start: bytes, wanted: Wanted, file: Named, reading: Reading) -> bool:
    return find_header(file, delimited.possible_headers(start, HEADER_SEARCH_ROWS), wanted, reading) is not None


def _read(file: Table, wanted: Wanted, reading: Reading, bad_rows: BadRows | None) -> pd.DataFrame:
    header, table, form = read_cells(file, wanted, reading, bad_rows)
    if repeated := [name for name in header.written if name and header.written.count(name) > 1]:
        raise line_error(file, header.line, f"the column {repeated[0]} appears twice")
    reading.found.update(header.written, map(str, range(1, len(header.fields) + 1)))
    written = [name or str(place) for place, name in enumerate(header.written, 1)]
    table = _without_totals(_without_repeated_header(table, header), reading)
    table = _named(table, header.names, wanted.required, file, reading, bad_rows)
    spelling = dict(zip(header.names, written, strict=True))
    if wanted.is_log:
        known, had = [*wanted.required, *wanted.optional, "time_of_day"], set(table)
        lacking = [name for name in known if name not in (*table, *reading.columns)]
        table = unread.settled(table, [name for name in table if name not in known], lacking, reading.columns, file)
        # What is gone has become the timestamp, or a part of it.
        parts = (had - {*table}) | (had & {"timestamp"})
        spelling["timestamp"] = " and ".join(spelling[name] for name in header.names if name in parts)
        used = {*known, *parts}
        table = table[[name for name in table if name in known]]
    else:
        used = {*table} if wanted.is_keyed else {*wanted.required}
    shown = (field.strip() or place for field, place in zip(header.fields, written, strict=False))
    if others := [old for old, new in zip(shown, header.names, strict=True) if new not in used]:
        reading.unread[file.name] = others
    reading.files[file.name] = ", ".join(
        [form, *(f"{spelling[name]} as {name}" for name in table if spelling[name] != name)]
    )
    style = Style(reading.decimal, semicolons=header.delimiter == ";", typed=not header.delimiter)
    for name in table:
        if name in ID_COLUMNS and name in used:
            ids.check_ids(table[name], file)
        elif wanted.is_keyed and name not in headers.LABELS:
            table[name] = plain_attribute(table[name], file, style)
        elif name in ("rating", "quantity", "propensity"):
            table[name] = with_points(table[name], file, style)
    table.attrs = spelling
    return table


def _have_same_rows(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Each format spells times and numbers in its own way."""
    names = first.columns.intersection(second.columns).difference(unread.TIMES)
    ours, theirs = (table[names].replace(r"\.0+$", "", regex=True).to_numpy() for table in (first, second))
    return {*first} == {*second} and np.array_equal(ours, theirs)


def _without_repeated_header(table: pd.DataFrame, header: Header) -> pd.DataFrame:
    """Files that were joined end to end repeat it."""
    if not header.line and header.delimiter:
        return table
    column = next(number for number, name in enumerate(header.written) if name)
    pattern = r"[\s_-]+".join(map(re.escape, header.written[column].split("_")))
    if not (is_suspect := table[column].str.fullmatch(pattern, case=False)).any():
        return table
    suspects = table[is_suspect].itertuples()
    return table.drop([line for line, *cells in suspects if headers.written_names(cells) == header.written])


def _without_totals(table: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """A spreadsheet's last row may sum the others."""
    for column in table.columns[:2] if len(table) > 2 else ():
        last, is_first = table[column].iloc[-1], column == 0 or table[0].iloc[-1] == ""
        if is_first and re.fullmatch(TOTALS, last, re.IGNORECASE) and (table[column] == last).sum() == 1:
            reading.dropped["row of totals"] += 1
            return table[:-1]
    return table


def _named(
    table: pd.DataFrame,
    names: Sequence[str],
    required: Sequence[str],
    file: Named,
    reading: Reading,
    bad_rows: BadRows | None = None,
) -> pd.DataFrame:
    table = table.set_axis(list(names), axis=1)
    for column in {"order_id", "session_id"} & {*names}:
        table[column] = table[column].mask(table[column].isin(ids.MISSING), "")
    for column in {"user_id", "timestamp"} & {*names} if "order_id" in names else ():  # given on an order's first line
        order = ((table["order_id"] != table["order_id"].shift()) | (table["order_id"] == "")).cumsum()
        table[column] = table[column].mask(table[column] == "").groupby(order).ffill().fillna("")
    if "user_id" in names and (bad_rows or ("user_id" in required and "item_id" in required)):
        is_guest = ids.are_guests(table["user_id"])
        if bad_rows:
            bad_rows.add(GUEST, table.index[is_guest])
        else:
            reading.dropped[GUEST] += int(is_guest.sum())
        table = table[~is_guest] if is_guest.any() else table
    for column in required:
        if (blank := table[column] == "").any():
            if bad_rows:
                bad_rows.add(f"blank {column}", table.index[blank])
            elif {"order_id", "quantity"} & {*names} and "rating" not in names:  # such as a line for postage
                reading.dropped[f"blank {column}"] += int(blank.sum())
            else:
                raise line_error(file, blank.idxmax(), f"{column} is blank")
            table = table[~blank]
    return table.drop(columns="", errors="ignore")
