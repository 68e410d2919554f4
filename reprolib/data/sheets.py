"""The cells of Excel and Parquet files, as the text that a CSV file would have."""

import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from typing import Any, NamedTuple

import openpyxl
import pandas as pd
import pyarrow as pa
from pyarrow import compute, parquet

from reprolib.data.files import MAX_TABLE_BYTES, Location, check_archive, plain_name, read_whole
from reprolib.errors import InputError

MAX_PARQUET_CELLS = 10**9  # a few kilobytes can stand for billions of equal rows
Row = tuple[int, list[str]]  # its line, and its fields


class Sheet(NamedTuple):
    workbook: Location
    title: str

    @property
    def name(self) -> str:
        return f"{self.workbook.name}, sheet {self.title}"


def is_workbook(file: Location) -> bool:
    return plain_name(file).lower().endswith((".xlsx", ".xlsm"))


def is_parquet(file: Location) -> bool:
    return plain_name(file).lower().endswith((".parquet", ".pq"))


def sheets_of(file: Location) -> list[Sheet]:
    with _workbook(file) as workbook:
        return [Sheet(file, sheet.title) for sheet in workbook.worksheets]


def sheet_rows(sheet: Sheet) -> Iterator[Row]:
    with _workbook(sheet.workbook) as workbook:
        cells = workbook[sheet.title]
        cells.reset_dimensions()  # some programs record them wrongly
        for number, row in enumerate(cells.iter_rows(), 1):
            yield number, [_shown(cell) for cell in row]


def read_parquet(file: Location) -> tuple[list[str], pd.DataFrame, list[str]]:
    """The header, numbered columns of text whose index counts the rows from 1, and the columns that have no text."""
    try:
        reader = parquet.ParquetFile(pa.BufferReader(read_whole(file, is_text=False)))
        about = reader.metadata
        unpacked = sum(about.row_group(number).total_byte_size for number in range(about.num_row_groups))
        if about.num_rows * about.num_columns > MAX_PARQUET_CELLS or unpacked > MAX_TABLE_BYTES:
            raise InputError(
                f"{file.name} is past the limit of {MAX_PARQUET_CELLS:,} cells or {MAX_TABLE_BYTES >> 30} GiB."
            )
        table = reader.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.name} is damaged or is no Parquet file: {error}") from error
    names, columns, left_out = [], [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        try:
            columns.append(pd.array(tidy_cells(_as_text(column)), dtype="str"))
            names.append(name)
        except pa.ArrowException:  # records, deeper lists or bytes
            left_out.append(name)
    return names, pd.DataFrame(dict(enumerate(columns)), index=pd.RangeIndex(1, len(table) + 1)), left_out


def tidy_cells(cells: pa.Array) -> pa.Array:
    cells = compute.utf8_trim_whitespace(cells)
    is_accented = compute.invert(compute.string_is_ascii(cells))
    composed = [unicodedata.normalize("NFC", cell) for cell in cells.filter(is_accented).to_pylist()]
    return compute.replace_with_mask(cells, is_accented, pa.array(composed, cells.type))


def _as_text(column: pa.ChunkedArray) -> pa.Array:
    text = pa.large_string()
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        column = compute.binary_join(column.cast(pa.large_list(text)), pa.scalar("|", text))
    elif pa.types.is_floating(column.type):
        # Arrow writes a large whole number with an exponent, and ids become floats beside a missing one.
        is_whole = compute.and_(
            compute.equal(column, compute.floor(column)), compute.less(compute.abs(column), 2.0**62)
        )
        others = compute.if_else(compute.is_nan(column), "", column.cast(text))
        column = compute.if_else(is_whole, column.cast(pa.int64(), safe=False).cast(text), others)
    elif pa.types.is_timestamp(column.type):
        in_utc = column.cast(pa.timestamp(column.type.unit)).cast(text)
        column = compute.replace_substring_regex(in_utc, r"( 00:00:00)?(\.0+)?$", "", max_replacements=1)
    return column.cast(text).fill_null("").combine_chunks()


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):  # how a spreadsheet shows 007
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else unicodedata.normalize("NFC", str(value))


@contextmanager
def _workbook(file: Location) -> Iterator[Any]:
    content = io.BytesIO(read_whole(file, is_text=False))
    try:
        check_archive(zipfile.ZipFile(content), file.name)
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which are not read
            workbook = openpyxl.load_workbook(content, read_only=True, data_only=True)
        with closing(workbook):
            yield workbook
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, SyntaxError, OSError) as error:
        raise InputError(f"{file.name} is damaged, has a password or is no Excel workbook: {error}") from error
