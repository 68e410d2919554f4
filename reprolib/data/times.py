"""Timestamps as people write them."""

import numpy as np
import pandas as pd

from reprolib.data.files import Location, line_error

# As seconds this is past the year 5000, and as milliseconds it is 1973.
MILLISECONDS_FROM = 1e11
# Smaller numbers may be a spreadsheet's days or 20240131. They sort rightly among themselves, but not among dates.
SECONDS_FROM = 1e8
LOCAL_DATE = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4})\b"


def parse_times(column: pd.Series, file: Location) -> np.ndarray:
    """Seconds since 1970, from epoch seconds or milliseconds or from dates. A date with no zone is taken as UTC."""
    if (rounded := column.str.fullmatch(r"\d[.,]\d{0,5}[eE]\+\d+")).any():
        raise _fault(column, rounded, file, "was rounded by a spreadsheet; save the column with all its digits")
    is_epoch = column.str.fullmatch(r"-?\d+(?:[.,]\d+)?(?:[eE]\+?\d\d?)?").to_numpy()
    seconds = np.empty(len(column))
    epochs = column[is_epoch].str.replace(",", ".").astype("float64[pyarrow]").to_numpy(float)
    seconds[is_epoch] = np.where(np.abs(epochs) < MILLISECONDS_FROM, epochs, epochs / 1000)
    if not is_epoch.all():
        seconds[~is_epoch] = _parse_dates(column[~is_epoch], file)
        if (small := pd.Series(np.abs(epochs) < SECONDS_FROM, column.index[is_epoch])).any():
            raise _fault(column, small, file, "is a bare number among dates; write it as a date such as 2024-01-31")
    return seconds


def _parse_dates(column: pd.Series, file: Location) -> pd.Series:
    day_first, month_first = (
        pd.to_datetime(column.str.replace(LOCAL_DATE, order, regex=True), format="ISO8601", utc=True, errors="coerce")
        for order in (r"\3-\2-\1", r"\3-\1-\2")
    )
    dates = min(day_first, month_first, key=lambda reading: reading.isna().sum())
    if dates.isna().any():
        raise _fault(column, dates.isna(), file, "is neither a date such as 2024-01-31 14:00 nor seconds since 1970")
    if day_first.notna().all() and month_first.notna().all() and (unclear := day_first != month_first).any():
        raise _fault(column, unclear, file, "could be day or month first; write dates as 2024-01-31")
    return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def _fault(column: pd.Series, faulty: pd.Series, file: Location, cause: str) -> Exception:
    line = faulty.idxmax()
    return line_error(file, line, f"the timestamp {column[line]!r} {cause}")
