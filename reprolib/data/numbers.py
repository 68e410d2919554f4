"""Numbers as people write them."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from reprolib.data.files import Named, line_error
from reprolib.data.reading import Decimal
from reprolib.errors import InputError

NUMERAL = r"[-+]?\d[\d.,]*"
WITH_POINT = r"[-+]?(?:\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?"
WITH_COMMA = r"[-+]?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?"


class Style(NamedTuple):
    decimal: Decimal = "auto"
    semicolons: bool = False  # a file has them where commas are decimal
    typed: bool = False  # the format has numbers of its own, which we wrote out with a point


def parse_numbers(column: pd.Series, file: Named, what: str) -> np.ndarray:
    distinct = column.drop_duplicates()
    numbers = np.array([parse_number(text, file, line, what) for line, text in distinct.items()])
    return numbers[pd.factorize(column)[0]]


def parse_number(text: object, file: Named, line: int, what: str) -> float:
    try:
        number = float(str(text))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise line_error(file, line, f"the {what} {text!r} is not a number")
    return number


def with_points(column: pd.Series, file: Named, style: Style) -> pd.Series:
    """Its numbers with a decimal point and no thousands marks."""
    cells = column.drop_duplicates()
    has_comma, has_point = (cells.str.contains(mark, regex=False) for mark in ",.")
    if style.decimal != "comma" and not has_comma.any():
        # 1.200 beside 800 may count thousands, as 4.125 beside 5 does not.
        could_count = has_point.any() and cells[has_point].str.fullmatch(r"[1-9]\d{0,2}(?:\.\d{3})+").all()
        if could_count and style.decimal == "auto" and not style.typed and cells.str.fullmatch(r"[1-9]\d\d").any():
            raise _unclear(cells[has_point], file)
        return column
    is_written = has_comma if style.typed else cells.str.contains("[.,]")
    point, comma = (is_written & cells.str.fullmatch(form) for form in (WITH_POINT, WITH_COMMA))
    decimal = _shown_mark(point, comma, style.semicolons) if style.decimal == "auto" else style.decimal
    if decimal == "auto" and (unclear := point & comma & has_comma).any():
        raise _unclear(cells[unclear], file)
    plain = cells.mask(point & (decimal != "comma"), cells.str.replace(",", ""))
    as_comma = comma & (~point if decimal == "auto" else decimal == "comma")
    plain = plain.mask(as_comma, cells.str.replace(".", "").str.replace(",", "."))
    return plain.take(pd.factorize(column)[0]).set_axis(column.index)


def plain_attribute(column: pd.Series, file: Named, style: Style) -> pd.Series:
    """One spelling for the numbers and truth values that each program saves in its own way."""
    filled = column[column != ""]
    if filled.str.lower().isin(["true", "false"]).all():
        return column.str.lower()
    numerals = filled[filled.str.fullmatch(NUMERAL)]
    if len(numerals) <= len(filled) / 2 or not numerals.str.fullmatch(f"(?:{WITH_POINT}|{WITH_COMMA})").all():
        return column  # words, or codes and lists such as 1,2,3
    plain = with_points(column, file, style).str.replace(r"^(-?\d+)(?:\.0+|(\.\d*[1-9])0+)$", r"\1\2", regex=True)
    return plain if plain.nunique() == column.nunique() else column  # versions 1.1 and 1.10 are two


def plain_value(name: str, text: str) -> str:
    """An attribute that the user types, spelt as a table's would be."""
    try:
        return plain_attribute(pd.Series([text], dtype=str), Path(name), Style()).item()
    except InputError:
        raise InputError(f"Write the {name} {text!r} with a decimal point and no thousands mark.") from None


def _unclear(cells: pd.Series, file: Named) -> InputError:
    cause = "could have decimals or count thousands; name the decimal mark with -p decimal comma or -p decimal point"
    return line_error(file, cells.index[0], f"the {cells.name} {cells.iloc[0]!r} {cause}")


def _shown_mark(point: pd.Series, comma: pd.Series, semicolons: bool) -> Decimal:
    """By the cells that fit just one of the marks."""
    shows_point, shows_comma = (point & ~comma).any(), (comma & ~point).any()
    if shows_point != shows_comma:
        return "point" if shows_point else "comma"
    return "comma" if semicolons and not shows_point else "auto"
