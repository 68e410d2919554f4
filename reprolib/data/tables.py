"""The user's own tables, as people and programs save them. Every value stays text."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from reprolib.data import delimited, headers, ids, sheets, unread
from reprolib.data.attributes import with_bars
from reprolib.data.bad_rows import GUEST, WRONG_WIDTH, BadRows
from reprolib.data.files import Location, Named, line_error, plain_name
from reprolib.data.finding import Table, find_table, twins
from reprolib.data.headers import Wanted
from reprolib.data.interactions import Source
from reprolib.data.numbers import Style, plain_attribute, with_points
from reprolib.data.reading import Reading
from reprolib.data.sheets import Row, Sheet
from reprolib.errors import InputError

UNREAD_SUFFIXES = (".xls", ".ods", ".numbers")
HEADER_SEARCH_ROWS = 20
ID_COLUMNS = ("user_id", "item_id", "order_id", "session_id", "set_id", "source", "target")
TOTALS = r"(?:grand |sub)?totals?:?|sum|summe|gesamt|somme|totale|totaal|итого|合计|合計|总计"
CHUNK_ROWS = 100_000  # held as Python strings at a time


class LayoutError(InputError):
    """The file is not the table that was looked for."""


class Header(NamedTuple):
    line: int
    written: list[str]
    names: list[str]  # ours
    delimiter: str
    fields: list[str]  # as they stand, with the unnamed columns at the end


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
        table = read_table(file, Wanted([key], ["title"] * (key == "item_id")), reading)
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
    table = _collected(file, delimited.text_rows(file, text, "\t", 0), len(columns), unwrap=True)
    return _named(table, columns, required, file, reading)


def has_header(start: bytes, wanted: Wanted, file: Named, reading: Reading) -> bool:
    return _find_header(file, delimited.possible_headers(start, HEADER_SEARCH_ROWS), wanted, reading) is not None


def unwrapped(cells: pd.Series) -> pd.Series:
    """Without the quotes that a spreadsheet puts around a whole cell."""
    wrapped = cells.str.fullmatch(r'"(?:[^"]|"")*"')
    return cells.mask(wrapped, cells.str[1:-1].str.replace('""', '"').str.strip()) if wrapped.any() else cells


def _read(file: Table, wanted: Wanted, reading: Reading, bad_rows: BadRows | None) -> pd.DataFrame:
    header, table, form = _cells(file, wanted, reading, bad_rows)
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
        table = unread.settled(table, [name for name in table if name not in known], lacking, file)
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


def _cells(file: Table, wanted: Wanted, reading: Reading, bad_rows: BadRows | None) -> tuple[Header, pd.DataFrame, str]:
    """The header, the rows that are not empty in numbered columns, and what the file was read as."""
    if isinstance(file, Sheet) or sheets.is_workbook(file):
        sheet, header = _find_sheet(file, wanted, reading)
        width = len(header.names)
        rows = (
            (line, (cells + [""] * width)[:width]) for line, cells in sheets.sheet_rows(sheet) if line > header.line
        )
        return header, _collected(file, rows, width), "Excel" if file is sheet else f"Excel, sheet {sheet.title}"
    if sheets.is_parquet(file):
        names, table, left_out = sheets.read_parquet(file)
        without = f", without the nested {' and '.join(left_out)}" if left_out else ""
        if not (found := _find_header(file, [("", (0, names))], wanted, reading)):
            raise _no_header(file, wanted, reading, [("", (0, names))], without)
        return found, _filled(table.iloc[:, : len(found.names)]), f"Parquet{without}"
    if plain_name(file).lower().endswith(UNREAD_SUFFIXES):
        raise InputError(f"{file.name} is in a format that is not read. Save it as .xlsx or .csv.")
    text, encoding = delimited.read_text(file, reading.encoding)
    if not (found := _find_header(file, delimited.possible_headers(text, HEADER_SEARCH_ROWS), wanted, reading)):
        raise _no_header(file, wanted, reading, delimited.possible_headers(text, HEADER_SEARCH_ROWS))
    lines = delimited.text_rows(file, text, found.delimiter, found.line)
    start = list(islice(lines, HEADER_SEARCH_ROWS))
    while (
        len(found.names) < len(found.fields) and sum(any(row[len(found.names) :]) for _, row in start) > len(start) / 2
    ):
        found = found._replace(written=[*found.written, ""], names=[*found.names, ""])  # a last column with no name
    table = _collected(file, chain(start, lines), len(found.names), found.delimiter == "\t", bad_rows)
    return found, table, f"{encoding} with {delimited.DELIMITERS[found.delimiter]}"


def _find_sheet(file: Table, wanted: Wanted, reading: Reading) -> tuple[Sheet, Header]:
    found, starts = [], []
    for sheet in [file] if isinstance(file, Sheet) else sheets.sheets_of(file):
        rows = list(islice(sheets.sheet_rows(sheet), HEADER_SEARCH_ROWS))
        starts += [("", row) for row in rows]
        if header := _find_header(sheet, (("", row) for row in rows), wanted, reading):
            found.append((sheet, header))
    if not found:
        raise _no_header(file, wanted, reading, starts)
    if len(found) > 1:
        titles = " and ".join(sheet.title for sheet, _ in found[:2])
        raise InputError(
            f"{file.name}: the sheets {titles} both have the columns {', '.join(wanted.required)}. Join them, or name "
            "the one to read after its table, such as ratings or items."
        )
    return found[0]


def _find_header(file: Named, rows: Iterable[tuple[str, Row]], wanted: Wanted, reading: Reading) -> Header | None:
    """A title can pass for one, so of the rows with the required names, take the most exact, widest and first."""
    found: list[tuple[tuple[bool, bool, int], Header | InputError]] = []
    for delimiter, (line, fields) in rows:
        written, given = headers.written_names(fields), reading.columns
        # pandas numbers its columns from 0, and then those numbers are their names.
        if not wanted.is_keyed and written[:2] != ["0", "1"] and any(name.isdigit() for name in chain(*given.values())):
            if line > 1:
                break
            places = [str(place) for place in range(1, len(fields) + 1)]
            if any(map(headers.is_known, written)):
                written = [name or place for name, place in zip_longest(written, places)]
            else:
                written, line = places, 0
            at = dict(zip(places, written, strict=True))
            given = {ours: [at.get(name, name) for name in names] for ours, names in given.items()}
        merit = delimiter != " ", headers.is_exact(written, wanted.required, given), len(written)
        try:
            names = headers.our_names(written, wanted, given)
        except InputError as error:
            found.append((merit, line_error(file, line, str(error))))
        else:
            is_whole = set(wanted.required) <= set(names) and (len(names) > 1 or not wanted.is_log)
            found += [(merit, Header(line, written, names, delimiter, fields if line else written))] * is_whole
    best = max(found, key=lambda candidate: candidate[0])[1] if found else None
    if isinstance(best, InputError):
        raise best
    return best


def _no_header(
    file: Named, wanted: Wanted, reading: Reading, rows: Iterable[tuple[str, Row]], remark: str = ""
) -> InputError:
    """By the row that is most like a header."""
    candidates = [headers.written_names(fields) for delimiter, (_, fields) in rows if delimiter != " " and any(fields)]
    if not candidates:
        return LayoutError(f"{file.name} needs a header with {', '.join(wanted.required)}, but it is empty.")
    written = max(candidates, key=lambda names: (sum(map(headers.is_known, names)), len(names)))
    shown = textwrap.shorten(", ".join(written), 300)
    if not any(map(headers.is_known, written)) and any(re.fullmatch(r"[\d.:_/-]+", name) for name in written):
        names = [*wanted.required, *wanted.optional][: len(written)][:3]
        places = ",".join(f"{name}={place}" for place, name in enumerate(names, 1))
        remedy = "Add one" if wanted.is_keyed else f"Add one, or give the positions, as in -p columns {places}"
        return LayoutError(f"{file.name} has no header: it starts with {shown}. {remedy}.")
    missing = [name for name in wanted.required if name not in headers.our_names(written, wanted, reading.columns)]
    missing = missing or ["timestamp"]
    return LayoutError(
        f"{file.name} has no column {' or '.join(missing)}. Its columns are {shown}{remark}. Name the right one as in "
        f"-p columns {missing[0]}=NAME."
    )


def _collected(
    file: Named, rows: Iterator[Row], width: int, unwrap: bool = False, bad_rows: BadRows | None = None
) -> pd.DataFrame:
    chunks, cells, numbers = [], [], []
    for number, fields in rows:
        if len(fields) == width or (len(fields) > width and not "".join(fields[width:]).strip()):
            cells += fields[:width]
            numbers.append(number)
            if len(numbers) == CHUNK_ROWS:
                chunks.append(_chunk(cells, numbers, width, unwrap))
                cells, numbers = [], []
        elif "".join(fields).strip():
            if bad_rows is None:
                raise line_error(file, number, f"{len(fields)} fields, where there should be {width}")
            bad_rows.add(WRONG_WIDTH, [number])
    return pd.concat([*chunks, _chunk(cells, numbers, width, unwrap)])


def _chunk(cells: list[str], numbers: list[int], width: int, unwrap: bool) -> pd.DataFrame:
    values = pd.Series(cells, dtype=str).str.strip()
    values = unwrapped(values) if unwrap else values
    columns = {column: values.array[column::width] for column in range(width)}
    return _filled(pd.DataFrame(columns, index=np.array(numbers, dtype=int)))


def _filled(table: pd.DataFrame) -> pd.DataFrame:
    has_text = (table != "").any(axis=1)
    return table if has_text.all() else table[has_text]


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
    if "user_id" in names and (bad_rows or ("user_id" in required and "item_id" in required)):
        is_guest = table["user_id"].isin(ids.NO_USER)
        if bad_rows:
            bad_rows.add(GUEST, table.index[is_guest])
        else:
            reading.dropped[GUEST] += int(is_guest.sum())
        table = table[~is_guest] if is_guest.any() else table
    for column in required:
        if (blank := table[column] == "").any():
            if bad_rows:
                bad_rows.add(f"blank {column}", table.index[blank])
            elif "order_id" in names and "rating" not in names:  # such as a line for postage
                reading.dropped[f"blank {column}"] += int(blank.sum())
            else:
                raise line_error(file, blank.idxmax(), f"{column} is blank")
            table = table[~blank]
    return table.drop(columns="", errors="ignore")
