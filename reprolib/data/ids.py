"""Ids that stand for nobody, and ids that a spreadsheet has damaged."""

import re

import pandas as pd

from reprolib.data.files import Named, line_error

# As databases and spreadsheets write a missing value. An item or an artist may really have such a name.
MISSING = [
    *("", "-", "NA", "N/A", "n/a", "#N/A", "<NA>", "\\N", "NULL", "null", "(null)", "NaN", "nan", "None", "undefined"),
    *("guest", "Guest", "GUEST", "anonymous", "Anonymous", "unknown", "Unknown", "(not set)"),
]
TILL = r"(?i)(0+|-1|9{4,})(\.0)?|.*(walk.?in|guest|anonym|cash).*"
ROUNDED = r"\d(?:[.,]\d*)?[eE]\+\d+"
FEWEST_TWINS, TWIN_SHARE = 5, 0.2  # fewer can be different ids, as 007 and 7 are
REMEDY = "as when a spreadsheet takes ids for numbers; export the column again as text"


def are_guests(users: pd.Series) -> pd.Series:
    """Whether each id is missing, or is one such as 0 that a till gives to everyone whom it does not know.

    A real user may have such an id, so it must also be far commoner than any other.
    """
    counts = users[: 10**5].value_counts()
    is_till = len(counts) > 10 and counts.iloc[0] > 5 * counts.iloc[1] and re.fullmatch(TILL, counts.index[0])
    return users.isin([*MISSING, counts.index[0]] if is_till else MISSING)


def check_ids(column: pd.Series, file: Named) -> None:
    """Refuse a column of ids that were rounded, or that spells many of them in two ways."""
    ids = column.drop_duplicates()
    if (is_rounded := ids.str.fullmatch(ROUNDED)).any():
        raise line_error(file, is_rounded.idxmax(), f"the id {ids[is_rounded].iloc[0]!r} was rounded, {REMEDY}")
    numbers = _as_numbers(ids)
    if (is_twin := numbers.duplicated()).sum() >= max(FEWEST_TWINS, TWIN_SHARE * numbers.nunique()):
        first, second = ids[numbers == numbers[is_twin].iloc[0]].iloc[:2]
        cause = f"{is_twin.sum():,} ids of {column.name} have two spellings, such as {first!r} and {second!r}"
        raise line_error(file, is_twin.idxmax(), f"{cause}, {REMEDY}")


def check_match(column: pd.Series, file: Named, known: pd.Index) -> None:
    """Refuse ids that miss those of another table only by leading zeros or a decimal point."""
    ids = column.drop_duplicates()
    lost, theirs = ids[~ids.isin(known)], pd.Series(known, dtype=str)
    spelling = dict(zip(_as_numbers(theirs), theirs, strict=True)) if len(lost) else {}
    if len(twins := _as_numbers(lost).map(spelling).dropna()) >= max(FEWEST_TWINS, len(lost) / 2):
        ours = lost[_as_numbers(lost).isin(spelling)].iloc[0]
        cause = f"the id {ours!r} is {twins.iloc[0]!r} in another table, and {len(twins) - 1:,} more differ so"
        raise line_error(file, twins.index[0], f"{cause}, {REMEDY}")


def _as_numbers(ids: pd.Series) -> pd.Series:
    return ids.str.replace(r"^0*(\d+)(?:[.,]0+)?$", r"\1", regex=True)
