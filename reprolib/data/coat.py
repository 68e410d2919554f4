"""Coat: ratings of coats that people chose, and of coats assigned to them at random."""

from collections import Counter

import numpy as np
import pandas as pd

from reprolib.data.adoptions import GOOD_RATING, TOP_RATING, AdoptionSet
from reprolib.data.files import Location, find_required, line_error, numbered_lines
from reprolib.errors import InputError


def read_coat(folder: Location) -> AdoptionSet:
    """The file of propensities is not read: its authors fitted it on data that we do not have."""
    chosen, assigned = (_matrix(find_required(folder, name)) for name in ("train.ascii", "test.ascii"))
    features = find_required(folder, "user_item_features")
    users, items = (_attributes(features, kind) for kind in ("user", "item"))
    if not chosen.shape == assigned.shape == (len(users), len(items)):
        raise InputError("Coat's files disagree on the number of users or of coats.")
    return AdoptionSet(users, items, _pairs(chosen).assign(time=np.nan, known=np.nan), Counter(), _pairs(assigned))


def _matrix(file: Location) -> np.ndarray:
    rows: list[list[str]] = []
    for number, line in numbered_lines(file):
        rows.append(line.split())
        if len(rows[-1]) != len(rows[0]) or not set(rows[-1]) <= set(map(str, range(TOP_RATING + 1))):
            raise line_error(file, number, f"there should be {len(rows[0])} whole numbers from 0 to {TOP_RATING}")
    return np.array(rows, int, ndmin=2)


def _pairs(ratings: np.ndarray) -> pd.DataFrame:
    user, item = np.nonzero(ratings)
    return pd.DataFrame({"user": user, "item": item, "outcome": (ratings[user, item] >= GOOD_RATING).astype(float)})


def _attributes(folder: Location, kind: str) -> pd.DataFrame:
    flags = _matrix(find_required(folder, f"{kind}_features.ascii"))
    names = [line.partition(":") for _, line in numbered_lines(find_required(folder, f"{kind}_features_map.txt"))]
    if flags.shape[1] != len(names):
        raise InputError(f"{kind}_features.ascii has {flags.shape[1]} columns, but its map names {len(names)}.")
    table = pd.DataFrame("", index=range(len(flags)), columns=[f"{kind}_id", *sorted({name for name, _, _ in names})])
    for (name, _, value), held in zip(names, flags.T, strict=True):
        table.loc[held > 0, name] = value
    return table.assign(**{f"{kind}_id": table.index.astype(str).str.zfill(len(str(len(table))))})
