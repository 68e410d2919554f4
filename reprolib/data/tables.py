"""The user's own tables, as people and spreadsheets save them. Every value stays text."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import islice

import charset_normalizer
import pandas as pd

from reprolib.data.files import Location, find, line_error, open_binary
from reprolib.errors import InputError

DELIMITERS = ",;\t|"
HEADER_SEARCH_ROWS = 20


def find_table(folder: Location, name: str) -> Location | None:
    return find(folder, f"{name}.csv", f"{name}.tsv")


def read_table(file: Location, required: Sequence[str]) -> pd.DataFrame:
    """Read a table whose header has the ``required`` columns, none of them blank. The index is the line number."""
    with open_binary(file) as stream:
        decoded = charset_normalizer.from_bytes(stream.read(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise InputError(f"{file.name} is not text in UTF-8, UTF-16 or Windows-1252.")
    text = unicodedata.normalize("NFC", str(decoded))
    delimiter, header_line, header = _find_header(file, text, required)
    lines = islice(io.StringIO(text, newline=None), header_line, None)
    # In a TSV file a quote is an ordinary character, unless a spreadsheet has wrapped a whole cell in them.
    is_tsv = delimiter == "\t"
    reader = csv.reader(
        lines, delimiter=delimiter, quotechar=None if is_tsv else '"', skipinitialspace=True, strict=True
    )
    rows: dict[int, list[str]] = {}
    number = header_line + 1
    try:
        for fields in reader:
            cells = [_unwrapped(field.strip()) if is_tsv else field.strip() for field in fields]
            if any(cells) and _column_names(cells) != header:
                if len(cells) < len(header) or any(cells[len(header) :]):
                    raise line_error(file, number, f"{len(cells)} fields, but the header has {len(header)}")
                rows[number] = cells[: len(header)]
            number = header_line + reader.line_num + 1
    except csv.Error as error:
        raise line_error(
            file, number, f"a quote is misplaced or never closed, or a cell is too long ({error})"
        ) from error
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=header, dtype=str)
    for column in required:
        if (blank := table[column] == "").any():
            raise line_error(file, blank.idxmax(), f"{column} is blank")
    return table.drop(columns="", errors="ignore")


def parse_number(text: object, file: Location, line: int, what: str) -> float:
    """A finite number with a decimal point or comma."""
    try:
        number = float(str(text).replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise line_error(file, line, f"the {what} {text!r} is not a number")
    return number


def _unwrapped(cell: str) -> str:
    return cell[1:-1].replace('""', '"').strip() if re.fullmatch(r'"(?:[^"]|"")*"', cell) else cell


def _column_names(fields: Sequence[str]) -> list[str]:
    names = [re.sub(r"[\s-]+", "_", field.strip().lower()) for field in fields]
    while names and not names[-1]:
        names.pop()
    return names


def _find_header(file: Location, text: str, required: Sequence[str]) -> tuple[str, int, list[str]]:
    """The delimiter is the one that splits an early line into the required names."""
    for number, line in enumerate(islice(io.StringIO(text, newline=None), HEADER_SEARCH_ROWS), 1):
        for delimiter in DELIMITERS:
            header = _column_names(next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True)))
            if set(required) <= set(header):
                if repeated := [name for name in header if name and header.count(name) > 1]:
                    raise line_error(file, number, f"the column {repeated[0]} appears twice")
                return delimiter, number, header
    found = f"it starts with {text.strip()[:60]!r}" if text.strip() else "it is empty"
    raise InputError(f"{file.name} needs a header with the columns {', '.join(required)}, but {found}.")
