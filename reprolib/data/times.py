"""Timestamps as people write them."""

import numpy as np
import pandas as pd

from reprolib.data.files import Location, line_error

# As seconds this is past the year 5000, and as milliseconds it is 1973.
MILLISECONDS_FROM = 1e11
# Smaller numbers may be a spreadsheet's days or 20240131. They sort rightly among themselves, but not among dates.
SECONDS_FROM = 1e8
SPREADSHEET_DAYS = (25_569, 73_051)  # from 1970 to 2100
NUMBER = r"-?\d+(?:[.,]\d+)?(?:[eE]\+?\d\d?)?"
LOCAL_DATE = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4})\b"
CHUNK_ROWS = 500_000  # pandas parses dates from Python strings


def parse_times(column: pd.Series, file: Location) -> np.ndarray:
    """Seconds since 1970, from epoch seconds or milliseconds or from dates. A date with no zone is taken as UTC."""
    seconds, is_small = _parse(column, file)
    if (unread := np.isnan(seconds)).any():
        raise _fault(column, unread, file, "is neither a date such as 2024-01-31 14:00 nor seconds since 1970")
    if is_small.any() and not column.str.fullmatch(NUMBER).all():
        raise _fault(column, is_small, file, "is a bare number among dates; write it as a date such as 2024-01-31")
    return seconds


def parse_moments(column: pd.Series, file: Location) -> np.ndarray:
    """Likewise where the gaps matter and not only the order. NaN marks what is no moment."""
    seconds, is_small = _parse(column, file)
    seconds[np.abs(seconds) >= MILLISECONDS_FROM] = np.nan
    if 2 * is_small.sum() <= np.count_nonzero(~np.isnan(seconds)):
        return np.where(is_small, np.nan, seconds)
    small = seconds[is_small]
    are_days = SPREADSHEET_DAYS[0] <= small.min() and small.max() <= SPREADSHEET_DAYS[1] and (small % 1).any()
    if are_days or column[is_small].str.fullmatch(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])").all():
        raise _fault(column, is_small, file, "could count days or seconds; write dates as 2024-01-31 14:00")
    return seconds


def _parse(column: pd.Series, file: Location) -> tuple[np.ndarray, np.ndarray]:
    """The seconds, NaN where there are none, and which are numbers too small for a recent moment."""
    if (rounded := column.str.fullmatch(r"\d[.,]\d{0,5}[eE]\+\d+").to_numpy()).any():
        raise _fault(column, rounded, file, "was rounded by a spreadsheet; save the column with all its digits")
    is_epoch = column.str.fullmatch(NUMBER).to_numpy()
    seconds = np.full(len(column), np.nan)
    epochs = column[is_epoch].str.replace(",", ".").astype("float64[pyarrow]").to_numpy(float)
    seconds[is_epoch] = np.where(np.abs(epochs) < MILLISECONDS_FROM, epochs, epochs / 1000)
    is_local = column.str.match(LOCAL_DATE).to_numpy()
    seconds[is_local] = _parse_local(column[is_local], file)
    # pandas would also take "now", and a month with no day.
    is_iso = column.str.match(r"\d{4}(?:\D\d\d?\D\d|\d{4})").to_numpy() & ~is_epoch
    seconds[is_iso] = _parse_iso(column if is_iso.all() else column[is_iso])
    return seconds, is_epoch & (np.abs(seconds) < SECONDS_FROM)


def _parse_iso(column: pd.Series) -> np.ndarray:
    seconds = np.empty(len(column))
    for start in range(0, len(column), CHUNK_ROWS):
        text = column.iloc[start : start + CHUNK_ROWS].str.removesuffix("Z").str.removesuffix(" UTC")
        dates = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce", cache=False)
        seconds[start : start + CHUNK_ROWS] = (dates - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds()
    return seconds


def _parse_local(column: pd.Series, file: Location) -> np.ndarray:
    readings = [_parse_iso(column.str.replace(LOCAL_DATE, order, regex=True)) for order in (r"\3-\2-\1", r"\3-\1-\2")]
    day_first, month_first = readings
    are_read = ~np.isnan(day_first)
    if (are_read != np.isnan(month_first)).all() and (unclear := are_read & (day_first != month_first)).any():
        raise _fault(column, unclear, file, "could be day or month first; write dates as 2024-01-31")
    return min(readings, key=lambda reading: np.isnan(reading).sum())


def _fault(column: pd.Series, faulty: np.ndarray, file: Location, cause: str) -> Exception:
    row = int(faulty.argmax())
    return line_error(file, column.index[row], f"the timestamp {column.iloc[row]!r} {cause}")
