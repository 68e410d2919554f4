"""What can be read from the text of a user's or an item's attributes."""

import numpy as np
import pandas as pd

ZIP_COLUMNS = ("zip", "zip_code", "zipcode")
LISTS = ("genre", "genres", "tags")


def years(titles: pd.Series) -> pd.Series:
    return titles.str.extract(r".*\((\d{4})\)", expand=False).fillna("")


def regions(zip_codes: pd.Series) -> pd.Series:
    """The first digit of a ZIP or ZIP+4 code names one of ten areas of the United States."""
    if not zip_codes.str.startswith("0").any():  # a spreadsheet has dropped the leading zeros
        zip_codes = zip_codes.str.replace(r"^(\d{4})$", r"0\1", regex=True)
    return zip_codes.str.extract(r"^(\d)\d{4}(?:-\d{4})?$", expand=False).fillna("")


def with_bars(column: pd.Series) -> pd.Series:
    """``Action, Comedy`` as ``Action|Comedy``, in a column of lists: one with fewer values than distinct cells."""
    bars = column.str.replace(r"^\[['\"]?|['\"]?\]$", "", regex=True)
    bars = bars.str.replace(r"['\"]?\s*[,;]\s*['\"]?", "|", regex=True)
    values = bars.drop_duplicates().str.split("|").explode()
    return bars if column.name in LISTS or values.nunique() < column.nunique() else column


def as_numbers(values: pd.Series) -> pd.Series:
    """NaN where a value is no finite number."""
    row, distinct = pd.factorize(values, use_na_sentinel=False)
    numbers = pd.to_numeric(pd.Series(distinct, dtype=str).str.replace(",", "."), errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers)).take(row).set_axis(values.index).rename(values.name)
