"""What ratings and plays share: a table of users, one of items, and rows that point into both."""

import hashlib
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from reprolib.data.files import Named, line_error
from reprolib.errors import InputError


class Source(NamedTuple):
    file: Named
    table: pd.DataFrame  # text, indexed by line


def numbered(ids: pd.Series) -> tuple[np.ndarray, pd.Index]:
    codes, distinct = pd.factorize(ids, sort=True)
    return codes.astype(np.int32), distinct


def described(ids: pd.Index, source: Source | None, kind: str, event: str, dropped: Counter[str]) -> pd.DataFrame:
    """A row for each id, blank where the source says nothing of it."""
    key = f"{kind}_id"
    if source is None:
        return pd.DataFrame({key: ids})
    distinct = source.table.drop_duplicates()
    if (clash := distinct[key].duplicated()).any():
        line = clash.idxmax()
        raise line_error(source.file, line, f"the id {distinct.loc[line, key]!r} already names a different {kind}")
    is_used = distinct[key].isin(ids)
    if len(distinct) and not is_used.any():
        raise InputError(
            f"No {key} of {source.file.name}, such as {distinct[key].iloc[0]!r}, is among those of the {event}s, "
            f"such as {ids[0]!r}. Ids are compared as text."
        )
    dropped[f"repeated {kind}"] += len(source.table) - len(distinct)
    dropped[f"{kind} without a {event}"] += int((~is_used).sum())
    return distinct.set_index(key).reindex(ids.rename(key), fill_value="").reset_index()


def digest_of(users: pd.DataFrame, items: pd.DataFrame, rows: pd.DataFrame) -> str:
    """Equal for files that mean the same."""
    digest = hashlib.sha256()
    for table in (users, items):
        digest.update(table.sort_index(axis=1).to_csv(index=False, lineterminator="\n").encode())
    for _, column in rows.items():
        digest.update(column.to_numpy("<f8").tobytes())
    return digest.hexdigest()


def only_users(chosen: np.ndarray, users: pd.DataFrame, items: pd.DataFrame, rows: pd.DataFrame) -> list[pd.DataFrame]:
    """The three tables, with just these users' rows and the items in them."""
    rows = rows[rows["user"].isin(chosen)]
    (user, kept_users), (item, kept_items) = (pd.factorize(rows[side], sort=True) for side in ("user", "item"))
    rows = rows.assign(user=user.astype(np.int32), item=item.astype(np.int32))
    return [table.reset_index(drop=True) for table in (users.take(kept_users), items.take(kept_items), rows)]
