"""What ratings and plays share: a table of users, one of items, and rows that point into both."""

import hashlib
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from reprolib.data.files import Named, line_error
from reprolib.data.ids import check_match
from reprolib.data.numbers import parse_numbers
from reprolib.errors import InputError


class Source(NamedTuple):
    file: Named
    table: pd.DataFrame  # text, indexed by line


def numbered(ids: pd.Series) -> tuple[np.ndarray, pd.Index]:
    codes, distinct = pd.factorize(ids, sort=True)
    return codes.astype(np.int32), distinct


def without_returns(lines: Source, dropped: Counter[str]) -> pd.DataFrame:
    """The lines whose `quantity`, which becomes a number, is above 0. A blank one counts as 1."""
    file, table = lines
    if "quantity" not in table:
        return table
    written = table["quantity"].replace("", "1").str.replace(r"^\((.+)\)$|^(.+)-$|^−(.+)$", r"-\1\2\3", regex=True)
    quantity = parse_numbers(written, file, "quantity")  # accountants write a negative number in several ways
    dropped["return, or a quantity of 0"] += int((quantity <= 0).sum())
    return table.assign(quantity=quantity)[quantity > 0]


def described(
    ids: pd.Index, source: Source | None, kind: str, event: str, dropped: Counter[str], log: pd.DataFrame | None = None
) -> pd.DataFrame:
    """A row for each id, blank where the source says nothing of it. The ``log`` may add titles and artists."""
    table = _attributes(ids, source, kind, event, dropped)
    log = pd.DataFrame() if log is None else log
    for name in log.columns.intersection(["title", "artist"]):
        # A shop renames its products, so each takes the name that it had most often.
        counts = log.loc[log[name] != "", ["item_id", name]].value_counts().sort_index()
        commonest = counts.sort_values(ascending=False, kind="stable").reset_index().drop_duplicates("item_id")
        if commonest["count"].sum() > counts.sum() / 2:  # else it is the title of a review
            logged = table["item_id"].map(commonest.set_index("item_id")[name]).fillna("").astype(str)
            table[name] = table[name].mask(table[name] == "", logged) if name in table else logged
    return table


def _attributes(ids: pd.Index, source: Source | None, kind: str, event: str, dropped: Counter[str]) -> pd.DataFrame:
    key = f"{kind}_id"
    if source is None:
        return pd.DataFrame({key: ids})
    distinct = source.table.drop_duplicates()
    if (clash := distinct[key].duplicated()).any():
        line = clash.idxmax()
        raise line_error(source.file, line, f"the id {distinct.loc[line, key]!r} already names a different {kind}")
    check_match(distinct[key], source.file, ids)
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


def only_rows(kept: np.ndarray, users: pd.DataFrame, items: pd.DataFrame, rows: pd.DataFrame) -> list[pd.DataFrame]:
    """The three tables, with just these rows and the users and items in them."""
    rows = rows[kept]
    (user, kept_users), (item, kept_items) = (pd.factorize(rows[side], sort=True) for side in ("user", "item"))
    rows = rows.assign(user=user.astype(np.int32), item=item.astype(np.int32))
    return [table.reset_index(drop=True) for table in (users.take(kept_users), items.take(kept_items), rows)]
