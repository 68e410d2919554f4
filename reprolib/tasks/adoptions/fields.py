"""Attributes as one-hot fields. Vocabularies and bins come from the training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reprolib.data.adoptions import OFFERED_IN, AdoptionSet
from reprolib.data.attributes import ZIP_COLUMNS, as_numbers, regions, years

MIN_ROWS = 5  # a rarer value shares the code of what is unseen or missing, which is thereby trained
MAX_LEVELS, BINS = 25, 10  # a numeric column with more levels is cut into quantiles
LISTED = 3  # values read from a cell such as Action|Comedy
RATE_BINS = 10  # of a user's share of successes
MAX_FIELDS = 60  # FiBiNET's size grows with their square


class Field(NamedTuple):
    column: str
    place: int  # in a cell that lists several values
    edges: np.ndarray | None  # of a numeric column's bins
    values: pd.Index
    unknown: int  # its first code; those of the values follow

    @property
    def end(self) -> int:
        return self.unknown + 1 + len(self.values)

    def encode(self, table: pd.DataFrame) -> np.ndarray:
        cells = table[self.column] if self.column in table else pd.Series("", table.index, dtype=str)
        return self.unknown + 1 + self.values.get_indexer(_levels(cells, self.edges, self.column)[self.place])


@dataclass(frozen=True, eq=False)
class Fields:
    """A row's codes are the user's attributes and past, the participants, and the item's attributes and id."""

    user: list[Field]
    item: list[Field]
    user_codes: np.ndarray  # (users, user fields)
    item_codes: np.ndarray  # (items, item fields)
    # The first codes of the two fields that change with time, where the data has times.
    last_outcome: int | None
    participants: int | None
    n_codes: int
    # Where it has none, the first code of two others: the user's share of successes, and how much else they adopted.
    record: int | None = None

    @property
    def n_user_fields(self) -> int:
        return len(self.user) + (self.last_outcome is not None) + 2 * (self.record is not None)

    @property
    def n_fields(self) -> int:
        return self.n_user_fields + (self.participants is not None) + len(self.item)

    @property
    def attribute_codes(self) -> np.ndarray:
        """Of the items, without their ids, and -1 where a value is unknown."""
        return np.where(self.item_codes == [field.unknown for field in self.item], -1, self.item_codes)[:, :-1]

    def rate_class_in(self, codes: np.ndarray) -> np.ndarray:
        """Each row's class of the user's share of successes, or 0 where that is no field."""
        return np.zeros(len(codes), int) if self.record is None else codes[:, len(self.user)] - self.record

    def places(self) -> dict[int, Field]:
        """The attributes' fields by their column in a row's codes."""
        return dict(enumerate(self.user)) | dict(enumerate(self.item, self.n_fields - len(self.item)))

    def codes(
        self, user: np.ndarray, item: np.ndarray, last_outcome: np.ndarray, joined: np.ndarray, record: Any = None
    ) -> np.ndarray:
        """``record`` has a row of ``records_of`` for each pair."""
        columns = [self.user_codes[user]]
        if self.record is not None:
            columns += [self.record + rate_class(record), self.record + RATE_BINS + _size_class(record[:, 0])]
        if self.last_outcome is not None:
            columns.append(self.last_outcome + np.nan_to_num(last_outcome + 1).astype(int))
        if self.participants is not None:
            columns.append(self.participants + _size_class(joined))
        return np.column_stack([*columns, self.item_codes[item]])


def records_of(outcomes: Any, owner: Any, n_owners: int) -> np.ndarray:
    """For each owner, the number of adoptions, of known outcomes and of successes."""
    outcomes = np.asarray(outcomes, float)
    counts = (None, np.isfinite(outcomes), outcomes == 1)
    return np.column_stack([np.bincount(owner, weights, n_owners) for weights in counts])


def rate_class(record: np.ndarray) -> np.ndarray:
    """The bin of the share of successes, which few outcomes draw toward a half."""
    return (RATE_BINS * (record[:, 2] + 1) / (record[:, 1] + 2)).astype(int)


def learn_fields(data: AdoptionSet, rows: pd.DataFrame, remembered: np.ndarray, has_outcomes: bool) -> Fields:
    """``rows`` are the training rows' users and items, and ``remembered`` the items in their histories."""
    users, items = attributes(data.users), attributes(data.items)
    if data.assigned is None:  # elsewhere a user has few positive rows, or is new at the test
        users = users.drop(columns="user_id")
    user_fields = _learn(users.take(rows["user"]), 0)
    item_fields = _learn(items.drop(columns="item_id").take(rows["item"]), user_fields[-1].end if user_fields else 0)
    end = max((field.end for field in user_fields + item_fields), default=0)
    common = _common(items["item_id"].take(np.concatenate([rows["item"], remembered])))
    item_fields.append(Field("item_id", 0, None, common, end))
    end = item_fields[-1].end
    codes = encode(user_fields, users), encode(item_fields, items)
    n_sizes = int(_size_class(np.inf)) + 1
    if data.is_timed:
        return Fields(user_fields, item_fields, *codes, end if has_outcomes else None, end + 3, end + 3 + n_sizes)
    if data.is_trial or data.assigned is not None:
        # A bare trial has the arm as its only field, and some networks need two to cross.
        participants = end if len(user_fields + item_fields) == 1 else None
        return Fields(user_fields, item_fields, *codes, None, participants, end + n_sizes)
    return Fields(user_fields, item_fields, *codes, None, None, end + RATE_BINS + n_sizes, record=end)


def attributes(table: pd.DataFrame) -> pd.DataFrame:
    """The columns that can be fields, by name. A title gives only its year."""
    if "title" in table and "year" not in table:
        table = table.assign(year=years(table["title"]))
    table = table.assign(**{name: regions(table[name]) for name in ZIP_COLUMNS if name in table})
    return table.drop(columns=["title", OFFERED_IN], errors="ignore").sort_index(axis=1)


def encode(fields: Sequence[Field], table: pd.DataFrame) -> np.ndarray:
    return np.array([field.encode(table) for field in fields], dtype=np.int64).reshape(len(fields), len(table)).T


def _learn(rows: pd.DataFrame, first_code: int) -> list[Field]:
    fields: list[Field] = []
    for name, cells in rows.reset_index(drop=True).items():
        numbers, edges = as_numbers(cells), None
        if name != "user_id" and numbers.count() > (cells != "").sum() / 2:
            levels = np.unique(numbers.dropna())
            quantiles = np.nanquantile(numbers, np.arange(1, BINS) / BINS)
            edges = levels[:-1] if len(levels) <= MAX_LEVELS else np.unique(quantiles)
        places = _levels(cells, edges, name)
        values = _common(pd.concat(places))
        # A name or a remark is new in every held-out row, though it fills the four rows of its own user.
        telling = [place for place, level in enumerate(places) if level.where(level.isin(values), "").nunique() > 1]
        fields += [Field(name, place, edges, values, first_code) for place in telling]
        first_code += (len(values) + 1) * bool(telling)
    return fields


def _levels(cells: pd.Series, edges: np.ndarray | None, column: str) -> list[pd.Series]:
    if column in ("user_id", "item_id"):
        return [cells]
    row, distinct = pd.factorize(cells, use_na_sentinel=False)  # many rows share a few cells
    values = pd.Series(distinct, dtype=str)
    if edges is not None:
        numbers = as_numbers(values)
        levels = [pd.Series(np.searchsorted(edges, numbers)).astype(str).where(numbers.notna(), "")]
    else:
        listed = values.str.lower().str.split("|", expand=True).reindex(columns=range(LISTED), fill_value="")
        levels = [level.fillna("").astype(str).str.strip() for _, level in listed.items()]
    return [level.take(row).set_axis(cells.index) for level in levels]


def _common(levels: pd.Series) -> pd.Index:
    counts = levels[levels != ""].value_counts()
    values = counts.index[counts >= MIN_ROWS].sort_values()
    return values[np.argsort(as_numbers(values.to_series()).to_numpy(), kind="stable")]


def _size_class(count: np.ndarray | float) -> np.ndarray:
    """Two classes for each doubling."""
    return (2 * np.log2(1 + np.minimum(count, 2**20))).astype(int)
