"""Timestamps as people write them."""

import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from reprolib.data.files import Named, line_error
from reprolib.data.reading import Dates

DAY = 86_400
PLACEHOLDERS_FROM = 7e9  # the year 2191
# As seconds this is past the year 5000, and as milliseconds it is 1973.
MILLISECONDS_FROM = 1e11
# Smaller numbers may be a spreadsheet's days. They sort rightly among themselves, but not among dates.
SECONDS_FROM = 1e8
SPREADSHEET_DAYS = (25_569, 73_051)  # from 1970 to 2100
NUMBER = r"-?\d+(?:[.,]\d+)?(?:[eE]\+?\d\d?)?"
LOCAL_DATE = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4})\b"
SHORT_YEAR = r"^(\d{1,2}[./-]\d{1,2}[./-])(\d\d)\b"
HALF_DAY = "[ \N{NARROW NO-BREAK SPACE}]*[ap][.]?m[.]?$"
SAY_WHICH = "say which with -p dates day-first or -p dates month-first"
COMPACT = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:(?:[01]\d|2[0-3])(?:[0-5]\d){0,2}| .*)?"
COMPACT_PARTS = r"^(\d{4})(\d\d)(\d\d) ?(.*)$"
COMPACT_LOCAL = r"^([0-3]?\d)([0-3]\d)((?:19|20)\d\d)$"
COMPACT_SHORT = r"^([0-3]\d)(0[1-9]|[12]\d|3[01])(\d\d)((?:[0-2]\d[0-5]\d[0-5]\d)?)$"
MONTH = r"(?i)(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
NAMED_MONTH = rf"{MONTH}\W+\d\d?(?:st|nd|rd|th)?\W+\d{{4}}|\d(?:st|nd|rd|th)?\W*{MONTH[4:]}\W*\d\d"
PLAUSIBLE = (6e8, 4e9)  # from 1989 to 2096
DOUBTFUL_SHARE = 0.01  # more is how the file was written, and no stray row
EPOCH = pd.Timestamp(0, unit="s", tz="UTC")
CHUNK_ROWS = 500_000  # pandas parses dates from Python strings


def parse_times(column: pd.Series, file: Named, dates: Dates = "auto") -> np.ndarray:
    """Seconds since 1970, from such a count in any usual unit or from dates. A date with no zone is taken as UTC."""
    seconds, is_number, doubts = _parse(column, dates)
    if (is_blank := column == "").any():
        raise line_error(file, is_blank.idxmax(), f"{column.name} is blank")
    doubts["is neither a date such as 2024-01-31 14:00 nor seconds since 1970"] = np.isnan(seconds)
    if not is_number.all():
        doubts["stands for no date; correct or remove it"] = seconds > PLACEHOLDERS_FROM
        is_small = is_number & (np.abs(seconds) < SECONDS_FROM)
        doubts["is a bare number among dates; write it as a date such as 2024-01-31"] = is_small
    for cause, doubtful in doubts.items():
        if doubtful.any():
            raise _fault(column, doubtful, file, cause)
    are_days = len(seconds) and SPREADSHEET_DAYS[0] <= seconds.min() and seconds.max() <= SPREADSHEET_DAYS[1]
    return ((seconds - SPREADSHEET_DAYS[0]) * DAY).round() if are_days and is_number.all() else seconds


def parse_moments(column: pd.Series, file: Named, dates: Dates = "auto") -> np.ndarray:
    """Seconds since 1970, where gaps matter and not only the order. NaN marks no moment, or a doubtful few."""
    seconds, is_number, doubts = _parse(column, dates)
    for cause, doubtful in doubts.items():
        if doubtful.sum() > DOUBTFUL_SHARE * len(column):
            raise _fault(column, doubtful, file, cause)
        seconds[doubtful] = np.nan
    seconds[np.abs(seconds) >= MILLISECONDS_FROM] = np.nan
    is_early = seconds < SECONDS_FROM
    if 2 * is_early.sum() <= np.count_nonzero(~np.isnan(seconds)):
        return np.where(is_early, np.nan, seconds)  # such as 0 or the year 1, which stand for no date
    small = seconds[is_early]
    are_days = SPREADSHEET_DAYS[0] <= small.min() and small.max() <= SPREADSHEET_DAYS[1] and (small % 1).any()
    if are_days and is_number[is_early].all():
        raise _fault(column, is_early, file, "could count days or seconds; write dates as 2024-01-31 14:00")
    return seconds


def look_like_times(cells: pd.Series, may_be_numbers: bool) -> bool:
    """Whether most of its first cells are dates, or if that is allowed, counts of time since 1970."""
    cells = cells[:200]
    seconds, is_number, _ = _parse(cells, "day-first")
    is_time = np.where(is_number, (PLAUSIBLE[0] < seconds) & (seconds < PLAUSIBLE[1]), ~np.isnan(seconds))
    is_time |= cells.str.match(r"\d\d?/\d\d?/\d\d").to_numpy()  # the month may come first
    return is_time.mean() > 0.5 and (may_be_numbers or not cells.str.fullmatch(NUMBER).all())


def _parse(column: pd.Series, dates: Dates) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """The seconds or NaN, which of them were written as numbers, and which are in doubt for what cause."""
    column = _spelt_out(column)
    if column.str.fullmatch(r"\d{1,19}").all():  # the commonest form, which needs none of the rest
        return _from_epochs(column), np.ones(len(column), bool), {}
    column, afternoon = _on_24_hours(column)
    if dates != "auto":  # else the year could come first
        column = column.str.replace(r"^(\d{1,2}[./-]\d{1,2}[./-])([7-9]\d)\b", r"\g<1>19\2", regex=True)
        column = column.str.replace(SHORT_YEAR, r"\g<1>20\2", regex=True)
    is_number, is_local = column.str.fullmatch(NUMBER).to_numpy(), column.str.match(LOCAL_DATE).to_numpy()
    # pandas would also take "now", and a month with no day.
    is_iso = column.str.match(r"\d{4}(?:\D\d\d?\D\d|\d{4})").to_numpy() & ~is_number
    seconds, is_unclear = np.full(len(column), np.nan), np.zeros(len(column), bool)
    seconds[is_number] = _from_epochs(column[is_number].str.replace(",", "."))
    seconds[is_iso] = _parse_iso(column if is_iso.all() else column[is_iso])
    if (is_named := ~(is_number | is_iso | is_local)).any():
        is_named[is_named] = column[is_named].str.contains(NAMED_MONTH)
        seconds[is_named] = _parse_named(column[is_named])
    seconds[is_local], is_unclear[is_local] = _parse_local(column[is_local], dates)
    is_rounded = column.str.fullmatch(r"\d[.,]\d{0,5}[eE]\+\d+").to_numpy()
    has_short_year = column.str.match(SHORT_YEAR).to_numpy()
    doubts = {
        "was rounded by a spreadsheet; save the column with all its digits": is_rounded,
        f"could be day or month first; {SAY_WHICH}": is_unclear,
        f"has a short year; write it in full, or if day or month comes first, {SAY_WHICH}": has_short_year,
    }
    return seconds + afternoon, is_number, doubts


def _spelt_out(column: pd.Series) -> pd.Series:
    """A column of dates that are all digits, such as 20240131 or 31012024, with the marks that others have."""
    sample = column[:: len(column) // 1000 + 1].str.removesuffix(".0")
    forms = [(COMPACT, COMPACT_PARTS, r"\1-\2-\3 \4"), (COMPACT_LOCAL, COMPACT_LOCAL, r"\1/\2/\3")]
    if _could_be_dates(sample):
        forms.append((COMPACT_SHORT, COMPACT_SHORT, r"\1/\2/\3 \4"))
    for form, parts, marked in forms:
        if sample.str.fullmatch(form).sum() > 0.9 * (sample != "").sum():
            return column.str.removesuffix(".0").str.replace(parts, marked, regex=True).str.rstrip()
    return column


def _could_be_dates(cells: pd.Series) -> bool:
    """Any narrow range of numbers can look like dates with short years, but dates do not take every last two digits."""
    first, second, third = (cells.str[start : start + 2] for start in (0, 2, 4))
    return max(first.nunique(), second.nunique(), third.nunique()) > 3 and third.nunique() <= 31


def _from_epochs(column: pd.Series) -> np.ndarray:
    epochs = column.astype("float64[pyarrow]").to_numpy(float)
    while len(epochs) and np.median(epochs) >= 1000 * MILLISECONDS_FROM:  # micro- or nanoseconds
        epochs = epochs / 1000
    return np.where(np.abs(epochs) < MILLISECONDS_FROM, epochs, epochs / 1000)


def _on_24_hours(column: pd.Series) -> tuple[pd.Series, np.ndarray | float]:
    """Without AM and PM, and the seconds that they add."""
    if not (is_marked := column.str.contains(rf"(?i)[ T](?:0?\d|1[0-2]):[\d:.]+{HALF_DAY}")).any():
        return column, 0.0
    plain = column.str.replace(f"(?i){HALF_DAY}", "", regex=True).str.replace(r"([ T])12:", r"\g<1>00:", regex=True)
    return column.mask(is_marked, plain), 43_200.0 * (is_marked & column.str.contains(r"(?i)p\.?m\.?$")).to_numpy()


def _parse_iso(column: pd.Series) -> np.ndarray:
    seconds = np.empty(len(column))
    for start in range(0, len(column), CHUNK_ROWS):
        text = column.iloc[start : start + CHUNK_ROWS].str.removesuffix("Z").str.removesuffix(" UTC")
        dates = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce", cache=False)
        seconds[start : start + CHUNK_ROWS] = (dates - EPOCH).dt.total_seconds()
    return seconds


def _parse_named(column: pd.Series) -> np.ndarray:
    """Dates such as 11 Jul 2024, 09:07. Those in another format than the first are parsed one by one, slowly."""
    with warnings.catch_warnings(action="ignore"):
        form = (len(column) and guess_datetime_format(column.iloc[0].replace("May", "Mar"))) or "mixed"
        dates = pd.to_datetime(column, format=form, utc=True, errors="coerce")
        others = pd.to_datetime(column[dates.isna()], format="mixed", utc=True, errors="coerce")
    return (dates - EPOCH).dt.total_seconds().fillna((others - EPOCH).dt.total_seconds()).to_numpy()


def _parse_local(column: pd.Series, dates: Dates) -> tuple[np.ndarray, np.ndarray]:
    """The reading that fits more of the dates, and where the other fits as well and differs."""
    readings = [_parse_iso(column.str.replace(LOCAL_DATE, order, regex=True)) for order in (r"\3-\2-\1", r"\3-\1-\2")]
    day_first, month_first = readings
    if dates != "auto":
        return day_first if dates == "day-first" else month_first, np.zeros(len(column), bool)
    are_read = ~np.isnan(day_first)
    is_unclear = (are_read != np.isnan(month_first)).all() & are_read & (day_first != month_first)
    return min(readings, key=lambda reading: np.isnan(reading).sum()), is_unclear


def _fault(column: pd.Series, faulty: np.ndarray, file: Named, cause: str) -> Exception:
    row = int(faulty.argmax())
    return line_error(file, column.index[row], f"the {column.name or 'timestamp'} {column.iloc[row]!r} {cause}")
