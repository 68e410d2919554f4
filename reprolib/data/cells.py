"""The cells below a header, as numbered columns of text, whatever the format."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import pandas as pd

from reprolib.data import delimited, sheets
from reprolib.data.bad_rows import WRONG_WIDTH, BadRows
from reprolib.data.files import Named, line_error, plain_name
from reprolib.data.finding import Table
from reprolib.data.header_rows import HEADER_SEARCH_ROWS, Header, find_header, find_sheet, no_header
from reprolib.data.headers import Wanted
from reprolib.data.reading import Reading
from reprolib.data.sheets import Row, Sheet
from reprolib.errors import InputError

UNREAD_SUFFIXES = (".xls", ".ods", ".numbers")
CHUNK_ROWS = 100_000  # held as Python strings at a time


def read_cells(
    file: Table, wanted: Wanted, reading: Reading, bad_rows: BadRows | None
) -> tuple[Header, pd.DataFrame, str]:
    """The header, the rows that are not empty in numbered columns, and what the file was read as."""
    if isinstance(file, Sheet) or sheets.is_workbook(file):
        sheet, header = find_sheet(file, wanted, reading)
        width = len(header.names)
        rows = (
            (line, (cells + [""] * width)[:width]) for line, cells in sheets.sheet_rows(sheet) if line > header.line
        )
        return header, collected(file, rows, width), "Excel" if file is sheet else f"Excel, sheet {sheet.title}"
    if sheets.is_parquet(file):
        names, table, left_out = sheets.read_parquet(file)
        without = f", without the nested {' and '.join(left_out)}" if left_out else ""
        if not (found := find_header(file, [("", (0, names))], wanted, reading)):
            raise no_header(file, wanted, reading, [("", (0, names))], without)
        return found, _filled(table.iloc[:, : len(found.names)]), f"Parquet{without}"
    if plain_name(file).lower().endswith(UNREAD_SUFFIXES):
        raise InputError(f"{file.name} is in a format that is not read. Save it as .xlsx or .csv.")
    text, encoding = delimited.read_text(file, reading.encoding)
    if not (found := find_header(file, delimited.possible_headers(text, HEADER_SEARCH_ROWS), wanted, reading)):
        raise no_header(file, wanted, reading, delimited.possible_headers(text, HEADER_SEARCH_ROWS))
    lines = delimited.text_rows(file, text, found.delimiter, found.line)
    start = list(islice(lines, HEADER_SEARCH_ROWS))
    while (
        len(found.names) < len(found.fields) and sum(any(row[len(found.names) :]) for _, row in start) > len(start) / 2
    ):
        found = found._replace(written=[*found.written, ""], names=[*found.names, ""])  # a last column with no name
    table = collected(file, chain(start, lines), len(found.names), found.delimiter == "\t", bad_rows)
    return found, table, f"{encoding} with {delimited.DELIMITERS[found.delimiter]}"


def collected(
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


def unwrapped(cells: pd.Series) -> pd.Series:
    """Without the quotes that a spreadsheet puts around a whole cell."""
    wrapped = cells.str.fullmatch(r'"(?:[^"]|"")*"')
    return cells.mask(wrapped, cells.str[1:-1].str.replace('""', '"').str.strip()) if wrapped.any() else cells


def _chunk(cells: list[str], numbers: list[int], width: int, unwrap: bool) -> pd.DataFrame:
    values = pd.Series(cells, dtype=str).str.strip()
    values = unwrapped(values) if unwrap else values
    columns = {column: values.array[column::width] for column in range(width)}
    return _filled(pd.DataFrame(columns, index=np.array(numbers, dtype=int)))


def _filled(table: pd.DataFrame) -> pd.DataFrame:
    has_text = (table != "").any(axis=1)
    return table if has_text.all() else table[has_text]
