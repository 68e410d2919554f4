"""The user's own tables, as people and programs save them. Every value stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from reprolib.data import delimited, headers, sheets
from reprolib.data.bad_rows import WRONG_WIDTH, BadRows
from reprolib.data.files import Location, Named, line_error, plain_name
from reprolib.data.finding import Table, find_table
from reprolib.data.interactions import Source
from reprolib.data.numbers import Style, plain_attribute, with_points
from reprolib.data.reading import Reading
from reprolib.data.sheets import Row, Sheet
from reprolib.errors import InputError

UNREAD_SUFFIXES = (".xls", ".ods", ".numbers")
HEADER_SEARCH_ROWS = 20
CHUNK_ROWS = 100_000  # held as Python strings at a time


class Header(NamedTuple):
    line: int
    written: list[str]
    names: list[str]  # ours
    delimiter: str


class Wanted(NamedTuple):
    required: Sequence[str]  # never blank
    optional: Sequence[str] = ()  # like those, these may go by a usual name


def read_table(file: Table, wanted: Wanted, reading: Reading, bad_rows: BadRows | None = None) -> pd.DataFrame:
    """Read a table with a header. The index is the line number.

    A row of the wrong width, or blank where it may not be, is an error unless there are ``bad_rows`` to count it among.
    """
    header, table, form = _cells(file, wanted, reading, bad_rows)
    if repeated := [name for name in header.written if name and header.written.count(name) > 1]:
        raise line_error(file, header.line, f"the column {repeated[0]} appears twice")
    renamed = [f"{old} as {new}" for old, new in zip(header.written, header.names, strict=True) if new and old != new]
    reading.files[file.name] = ", ".join([form, *renamed])
    reading.found.update(header.written)
    table = _named(_without_repeated_header(table, header), header.names, wanted.required, file, bad_rows)
    style = file, Style(reading.decimal, semicolons=header.delimiter == ";", typed=not header.delimiter)
    if "timestamp" in table and len(wanted.required) > 1:
        table = _with_time_of_day(table)
    if "rating" in wanted.required:
        table["rating"] = with_points(table["rating"], *style)
    if len(wanted.required) == 1:  # an id, and what is known of it
        for name in table.columns.difference([*wanted.required, *headers.LABELS]):
            table[name] = plain_attribute(table[name], *style)
    return table


def read_attributes(path: Path, key: str, reading: Reading, *names: str) -> Source | None:
    """An optional table of users or of items."""
    if (file := find_table(path, *names)) is None:
        return None
    try:
        return Source(file, read_table(file, Wanted([key]), reading))
    except InputError as error:
        raise InputError(f"{error} This table is optional: rename it if it is not meant as data.") from None


def read_headless(
    file: Location, separator: str, columns: Sequence[str], required: Sequence[str], reading: Reading
) -> pd.DataFrame:
    """A file with no header and no quoting, whose ``separator`` may be several characters long."""
    text, reading.files[file.name] = delimited.read_text(file, reading.encoding)
    if separator != "\t":
        text = text.replace(b"\t", b" ").replace(separator.encode(), b"\t")
    table = _collected(file, delimited.text_rows(file, text, "\t", 0), len(columns), unwrap=True)
    return _named(table, columns, required, file)


def has_header(start: bytes, wanted: Wanted, file: Named, reading: Reading) -> bool:
    return _find_header(file, delimited.possible_headers(start, HEADER_SEARCH_ROWS), wanted, reading) is not None


def unwrapped(cells: pd.Series) -> pd.Series:
    """Without the quotes that a spreadsheet puts around a whole cell."""
    wrapped = cells.str.fullmatch(r'"(?:[^"]|"")*"')
    return cells.mask(wrapped, cells.str[1:-1].str.replace('""', '"').str.strip()) if wrapped.any() else cells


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
            raise _no_header(file, wanted, ",".join(names) + without)
        return found, _filled(table.iloc[:, : len(found.names)]), f"Parquet{without}"
    if plain_name(file).lower().endswith(UNREAD_SUFFIXES):
        raise InputError(f"{file.name} is in a format that is not read. Save it as .xlsx or .csv.")
    text, encoding = delimited.read_text(file, reading.encoding)
    if not (found := _find_header(file, delimited.possible_headers(text, HEADER_SEARCH_ROWS), wanted, reading)):
        raise _no_header(file, wanted, text[:4096].decode(errors="ignore"))
    lines = delimited.text_rows(file, text, found.delimiter, found.line)
    table = _collected(file, lines, len(found.names), found.delimiter == "\t", bad_rows)
    return found, table, f"{encoding} with {delimited.DELIMITERS[found.delimiter]}"


def _find_sheet(file: Table, wanted: Wanted, reading: Reading) -> tuple[Sheet, Header]:
    found, starts = [], []
    for sheet in [file] if isinstance(file, Sheet) else sheets.sheets_of(file):
        rows = list(islice(sheets.sheet_rows(sheet), HEADER_SEARCH_ROWS))
        starts += [",".join(fields) for _, fields in rows]
        if header := _find_header(sheet, (("", row) for row in rows), wanted, reading):
            found.append((sheet, header))
    if not found:
        raise _no_header(file, wanted, "\n".join(starts))
    if len(found) > 1:
        titles = " and ".join(sheet.title for sheet, _ in found[:2])
        raise InputError(
            f"{file.name}: the sheets {titles} both have the columns {', '.join(wanted.required)}. Join them, or name "
            "the one to read after its table, such as ratings or items."
        )
    return found[0]


def _find_header(file: Named, rows: Iterable[tuple[str, Row]], wanted: Wanted, reading: Reading) -> Header | None:
    """A title can pass for one, so of the rows with the required names, take the most exact, widest and first."""
    found: list[tuple[tuple[bool, int], Header | InputError]] = []
    for delimiter, (line, fields) in rows:
        written = headers.written_names(fields)
        merit = headers.is_exact(written, wanted.required, reading.columns), len(written)
        try:
            names = headers.our_names(written, *wanted, reading.columns)
        except InputError as error:
            found.append((merit, line_error(file, line, str(error))))
        else:
            found += [(merit, Header(line, written, names, delimiter))] * (set(wanted.required) <= set(names))
    best = max(found, key=lambda candidate: candidate[0])[1] if found else None
    if isinstance(best, InputError):
        raise best
    return best


def _no_header(file: Named, wanted: Wanted, start: str) -> InputError:
    found = f"it starts with {start.strip()[:80]!r}" if start.strip() else "it is empty"
    return InputError(
        f"{file.name} needs a header with the columns {', '.join(wanted.required)}, but {found}. If they go by other "
        f"names, give those as in -p columns {wanted.required[0]}=NAME."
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
    column = next(number for number, name in enumerate(header.written) if name)
    pattern = r"[\s_-]+".join(map(re.escape, header.written[column].split("_")))
    if not (is_suspect := table[column].str.fullmatch(pattern, case=False)).any():
        return table
    suspects = table[is_suspect].itertuples()
    return table.drop([line for line, *cells in suspects if headers.written_names(cells) == header.written])


def _with_time_of_day(table: pd.DataFrame) -> pd.DataFrame:
    """Spreadsheets often keep it in a column beside the date."""
    name = "time_of_day" if "time_of_day" in table else "time"
    has_clock = name in table and table[name].str.match(r"\d\d?:\d\d").any()
    if not (has_clock and table["timestamp"].str.fullmatch(r"\d+[-./]\d+[-./]\d+").any()):
        return table
    return table.assign(timestamp=(table["timestamp"] + " " + table[name]).str.strip()).drop(columns=name)


def _named(
    table: pd.DataFrame, names: Sequence[str], required: Sequence[str], file: Named, bad_rows: BadRows | None = None
) -> pd.DataFrame:
    table = table.set_axis(list(names), axis=1)
    for column in required:
        if (blank := table[column] == "").any():
            if bad_rows is None:
                raise line_error(file, blank.idxmax(), f"{column} is blank")
            bad_rows.add(f"blank {column}", table.index[blank])
            table = table[~blank]
    return table.drop(columns="", errors="ignore")
