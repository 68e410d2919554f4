"""The user's own tables, as people and spreadsheets save them. Every value stays text."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice

import charset_normalizer
import numpy as np
import pandas as pd

from reprolib.data.bad_rows import WRONG_WIDTH, BadRows
from reprolib.data.files import Location, find, line_error, open_binary
from reprolib.errors import InputError

DELIMITERS = ",;\t|"
HEADER_SEARCH_ROWS = 20
CHUNK_ROWS = 100_000  # held as Python strings at a time
ALIASES = {"userid": "user_id", "itemid": "item_id", "movieid": "item_id", "movie_id": "item_id"}


def find_table(folder: Location, name: str) -> Location | None:
    return find(folder, f"{name}.csv", f"{name}.tsv")


def read_table(file: Location, required: Sequence[str], bad_rows: BadRows | None = None) -> pd.DataFrame:
    """Read a table whose header has the ``required`` columns, none of them blank. The index is the line number.

    A row of the wrong width, or with such a blank, is an error unless there are ``bad_rows`` to count it among.
    """
    text = _read_text(file)
    delimiter, header_line, written = _find_header(file, text, required)
    table = _read_rows(file, text, delimiter, header_line, len(written), bad_rows)
    # Files that were joined end to end repeat their header.
    suspects = table[table[0].str.lower().str.replace(r"[\s-]+", "_", regex=True) == written[0]]
    table = table.drop([line for line, *cells in suspects.itertuples() if _column_names(cells) == written])
    return _named(table, _usual_names(written), required, file, bad_rows)


def read_headless(file: Location, separator: str, columns: Sequence[str], required: Sequence[str]) -> pd.DataFrame:
    """Likewise for a file with no header and no quoting, whose ``separator`` may be several characters long."""
    text = _read_text(file)
    if separator != "\t":
        text = text.replace(b"\t", b" ").replace(separator.encode(), b"\t")
    return _named(_read_rows(file, text, "\t", 0, len(columns)), columns, required, file)


def parse_numbers(column: pd.Series, file: Location, what: str) -> np.ndarray:
    distinct = column.drop_duplicates()
    numbers = np.array([parse_number(text, file, line, what) for line, text in distinct.items()])
    return numbers[pd.factorize(column)[0]]


def parse_number(text: object, file: Location, line: int, what: str) -> float:
    """A finite number with a decimal point or comma."""
    try:
        number = float(str(text).replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise line_error(file, line, f"the {what} {text!r} is not a number")
    return number


def unwrapped(cells: pd.Series) -> pd.Series:
    """Without the quotes that a spreadsheet puts around a whole cell."""
    wrapped = cells.str.fullmatch(r'"(?:[^"]|"")*"')
    return cells.mask(wrapped, cells.str[1:-1].str.replace('""', '"').str.strip()) if wrapped.any() else cells


def _read_text(file: Location) -> bytes:
    """As UTF-8, which takes the least memory."""
    with open_binary(file) as stream:
        decoded = charset_normalizer.from_bytes(stream.read(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise InputError(f"{file.name} is not text in UTF-8, UTF-16 or Windows-1252.")
    return unicodedata.normalize("NFC", str(decoded)).encode()


def _lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8")


def _read_rows(
    file: Location, text: bytes, delimiter: str, skipped: int, width: int, bad_rows: BadRows | None = None
) -> pd.DataFrame:
    """The rows that are not empty, in numbered columns."""
    # In a TSV file a quote is an ordinary character, unless a spreadsheet has wrapped a whole cell in them.
    is_tsv = delimiter == "\t"
    lines = islice(_lines(text), skipped, None)
    reader = csv.reader(
        lines, delimiter=delimiter, quotechar=None if is_tsv else '"', skipinitialspace=True, strict=True
    )
    chunks, cells, numbers, number = [], [], [], skipped + 1
    try:
        for fields in reader:
            if len(fields) >= width and not "".join(fields[width:]).strip():
                cells += fields[:width]
                numbers.append(number)
            elif "".join(fields).strip():
                if bad_rows is None:
                    raise line_error(file, number, f"{len(fields)} fields, where there should be {width}")
                bad_rows.add(WRONG_WIDTH, [number])
            number = skipped + reader.line_num + 1
            if len(numbers) == CHUNK_ROWS:
                chunks.append(_chunk(cells, numbers, width, is_tsv))
                cells, numbers = [], []
    except csv.Error as error:
        raise line_error(
            file, number, f"a quote is misplaced or never closed, or a cell is too long ({error})"
        ) from error
    return pd.concat([*chunks, _chunk(cells, numbers, width, is_tsv)])


def _chunk(cells: list[str], numbers: list[int], width: int, unwrap: bool) -> pd.DataFrame:
    values = pd.Series(cells, dtype=str).str.strip()
    values = unwrapped(values) if unwrap else values
    columns = {column: values.array[column::width] for column in range(width)}
    table = pd.DataFrame(columns, index=np.array(numbers, dtype=int))
    return table[(table != "").any(axis=1)]


def _named(
    table: pd.DataFrame, names: Sequence[str], required: Sequence[str], file: Location, bad_rows: BadRows | None = None
) -> pd.DataFrame:
    table = table.set_axis(list(names), axis=1)
    for column in required:
        if (blank := table[column] == "").any():
            if bad_rows is None:
                raise line_error(file, blank.idxmax(), f"{column} is blank")
            bad_rows.add(f"blank {column}", table.index[blank])
            table = table[~blank]
    return table.drop(columns="", errors="ignore")


def _usual_names(header: list[str]) -> list[str]:
    names = list(header)
    for alias, name in ALIASES.items():
        if alias in names and name not in names:
            names[names.index(alias)] = name
    return names


def _column_names(fields: Sequence[str]) -> list[str]:
    names = [re.sub(r"[\s-]+", "_", field.strip().lower()) for field in fields]
    while names and not names[-1]:
        names.pop()
    return names


def _find_header(file: Location, text: bytes, required: Sequence[str]) -> tuple[str, int, list[str]]:
    """The delimiter is the one that splits an early line into the required names."""
    for number, line in enumerate(islice(_lines(text), HEADER_SEARCH_ROWS), 1):
        for delimiter in DELIMITERS:
            header = _column_names(next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True)))
            if set(required) <= set(_usual_names(header)):
                if repeated := [name for name in header if name and header.count(name) > 1]:
                    raise line_error(file, number, f"the column {repeated[0]} appears twice")
                return delimiter, number, header
    start = text.lstrip()[:240].decode(errors="ignore").strip()[:60]
    found = f"it starts with {start!r}" if start else "it is empty"
    raise InputError(f"{file.name} needs a header with the columns {', '.join(required)}, but {found}.")
