"""Side features: what is known of users and items before any rating."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reprolib.data.attributes import ZIP_COLUMNS, as_numbers, regions, years
from reprolib.data.ratings import RatingSet

GENDERS = {"f": 0.5, "female": 0.5, "m": -0.5, "male": -0.5}
# A rarer value, such as a name, could only be memorised.
MIN_HOLDERS = 5
MAX_VALUES = 200
# A numeric column with no more values than this may be a code, as MovieLens's occupations are.
MAX_CODES = 25


@dataclass(frozen=True, eq=False)
class Side:
    users: np.ndarray  # (users, features); there may be no features
    items: np.ndarray


def side_features(data: RatingSet) -> Side:
    return Side(*(features(table).to_numpy(np.float32) for table in (data.users, data.items)))


def features(table: pd.DataFrame, like: pd.DataFrame | None = None) -> pd.DataFrame:
    """Named features of a table whose first column is the id. What is missing or malformed becomes 0.

    Newcomers get the columns and scales of the table that they are ``like``.
    """
    rows, known = _attributes(table), _attributes(table if like is None else like)
    return pd.concat([table[[]], *(_encoded(name, rows[name], known[name]) for name in sorted(known))], axis=1)


def featured(table: pd.DataFrame) -> pd.DataFrame:
    """The ids and the columns that give a feature. Names and addresses give none, and are not to be saved."""
    key, *others = table.columns
    return table[[key, *(name for name in others if features(table[[key, name]]).size)]]


def _attributes(table: pd.DataFrame) -> pd.DataFrame:
    if "title" in table and "year" not in table:
        table = table.assign(year=years(table["title"]))
    return table.iloc[:, 1:].drop(columns="title", errors="ignore")


def _encoded(name: str, values: pd.Series, known: pd.Series) -> pd.DataFrame:
    if name in ("gender", "sex") and known.str.lower().isin(GENDERS).any():
        return values.str.lower().map(GENDERS).fillna(0.0).to_frame(name)
    if name in ZIP_COLUMNS:
        return _indicators("region", regions(values), regions(known))
    numbers = as_numbers(known)
    # A few words among numbers, such as "unknown", stand for missing values.
    if numbers.nunique() < 2 or numbers.count() <= (known != "").sum() / 2:
        return _indicators(name, values, known)
    shares = (as_numbers(values) - numbers.min()) / (numbers.max() - numbers.min())
    scaled = (shares.clip(0, 1) - 0.5).fillna(0.0).to_frame(name)
    is_code = name != "year" and numbers.nunique() <= MAX_CODES
    return scaled.join(_indicators(name, values, known)) if is_code else scaled


def _indicators(name: str, values: pd.Series, known: pd.Series) -> pd.DataFrame:
    """A column for each common value. A cell may list several, as ``Action|Comedy``."""
    listed, of_known = (cells.str.split("|").explode().str.strip() for cells in (values, known))
    counts = of_known[of_known != ""].value_counts().sort_index()
    common = counts[counts.between(MIN_HOLDERS, len(known) - 1)].nlargest(MAX_VALUES).index.sort_values()
    columns = pd.get_dummies(listed.where(listed.isin(common))).groupby(level=0).max()
    return columns.reindex(columns=common, fill_value=False).add_prefix(f"{name}=").astype(float)
