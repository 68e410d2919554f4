"""Recommendations from a saved model, in the user's own ids."""

import unicodedata
import warnings
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from reprolib.data.csv_output import csv_bytes
from reprolib.data.headers import LABELS, tidy
from reprolib.data.id_lists import read_ids
from reprolib.data.numbers import plain_value
from reprolib.errors import InputError, choices
from reprolib.metrics.ranking import top
from reprolib.models.base import Model
from reprolib.models.state import State
from reprolib.models.user_code import blamed
from reprolib.storage import user_path, write_files

NEWCOMER = "new"
ALL_SEEN = "every item that it could hold was seen before. List those too with --seen keep"
NONE_OFFERED = "--only and --exclude leave no item that it could hold"
NO_SCORE = "the model gives no score to any item that it could hold"

Id = str | int
Rows = np.ndarray | Sequence[int]


class ListWarning(UserWarning):
    """A list is empty, or an id that was to narrow it is unknown."""


class Past(NamedTuple):
    item: int  # its row
    rating: str | None


class Scored(NamedTuple):
    """A query's scores, and the rows of the items that its list may have to leave out."""

    # Of every item. A function gets the mask of the items that may be listed, or None to score as in testing.
    scores: np.ndarray | Callable[[np.ndarray | None], np.ndarray]
    seen: Rows  # rated, bought, played or linked before
    untested: Rows  # those of them that a list could not hold when the model was tested
    barred: Rows = ()  # never listed, such as the query itself

    def among(self, allowed: np.ndarray | None) -> np.ndarray:
        return self.scores(allowed) if callable(self.scores) else self.scores


class Recommender(ABC):
    """A fitted model with its data's ids. ``reprolib.load`` and ``Study.fit`` return one."""

    def __init__(self, name: str, kind: type[Model], state: State) -> None:
        self.model, self.items, self._kind, self._state = name, state["items"], kind, state
        self._item_ids = pd.Index(self.items["item_id"])
        if "users" in state:
            self.users, self._user_ids = state["users"], pd.Index(state["users"]["user_id"])
        for ids in (state[table].iloc[:, 0] for table in ("items", "users") if table in state):
            if not (ids.is_unique and ids.is_monotonic_increasing):
                raise ValueError("its ids are out of order")
        with blamed(kind):
            self.restore(state)

    def recommend(
        self,
        ids: Id | Iterable[Id] = (),
        *,
        history: Id | Iterable[Id | tuple[Id, Any]] | Mapping[Id, Any] = (),
        features: Mapping[str, Any] | None = None,
        k: int = 10,
        all: bool = False,
        seen: Literal["auto", "keep", "drop"] = "auto",
        only: Id | Iterable[Id] | Path | None = None,
        exclude: Id | Iterable[Id] | Path = (),
        output: str | Path | None = None,
    ) -> pd.DataFrame:
        """The best ``k`` items for each query, in the columns query, rank, item_id, title and score.

        Give ``ids`` of known users or products, or ask for ``all`` of them, or give the ``history`` and ``features`` of
        one who is new. A history lists item ids, the oldest first, each alone or paired with its rating or outcome.
        A list holds what was ``seen`` before if it could when the model was tested. ``only`` and ``exclude`` are item
        ids, or the ``Path`` of a file of them. ``output`` is a CSV file to write. An empty list warns with its cause.
        """
        queries = list(map(_as_text, _listed(ids)))
        past = list(map(self._past, history.items() if isinstance(history, Mapping) else _listed(history)))
        described = {tidy(name): _as_text(value) for name, value in (features or {}).items()}
        if not isinstance(k, Integral) or k < 1:
            raise InputError(f"k cannot be {k}: it should be a whole number, 1 or more.")
        if seen not in ("auto", "keep", "drop"):
            raise InputError(f"seen cannot be {seen!r}. {choices(str(seen), ['auto', 'keep', 'drop'])}")
        if bool(queries) + bool(past or described) + all != 1:
            raise InputError(
                "Give either known ids (--for), or --all, or the --history or --feature of one who is new."
            )
        if output and ((file := user_path(output)).is_dir() or file.suffix.lower() in (".xlsx", ".parquet", ".json")):
            raise InputError(f"The lists are written as CSV, so give a file such as lists.csv, and not {output}.")
        offered, queries = self._offered(only, exclude), list(self.everyone) if all else queries
        # Format 1 does not record how its model was tested, and has always left out what was seen.
        rule = "drop" if seen == "auto" and "picks" not in self._state else seen
        with blamed(self._kind):
            scored = self.score_many(queries) if queries else [self.score_new(past, described)]
            lists = self._lists(queries or [NEWCOMER], scored, offered, rule, k)
        if output:
            write_files(file.parent, {file.name: csv_bytes(lists, digits=9)})
        return lists

    def score(self, query: Id, items: Id | Iterable[Id]) -> pd.Series:
        """A known user's or product's scores for these items, whether or not they were seen before."""
        ids = list(map(_as_text, _listed(items)))
        with blamed(self._kind):
            scores = next(self.score_many([_as_text(query)])).among(None)[list(map(self.item_row, ids))]
        return pd.Series(scores, pd.Index(ids, name="item_id"), float, "score")

    @abstractmethod
    def restore(self, state: State) -> None:
        """Rebuild the data from the state, and the model with its ``from_state``."""

    @abstractmethod
    def score_many(self, queries: list[str]) -> Iterator[Scored]:
        """Score every item for each of these known ids in turn."""

    @abstractmethod
    def score_new(self, history: list[Past], features: dict[str, str]) -> Scored:
        """Score every item for someone who is known only by this history and these features."""

    @property
    def everyone(self) -> pd.Index:
        """The ids that ``all`` stands for."""
        return self._user_ids

    @property
    def titles(self) -> pd.Series:
        return self.items.get("title", pd.Series("", self.items.index, dtype=str))

    @property
    def remark(self) -> str:
        """What to know of its lists under the usual rule for what was seen."""
        return ""

    def user_row(self, user_id: str) -> int:
        return row_of(self._user_ids, user_id, "user", " For a new user, give --history or --feature.")

    def item_row(self, item_id: str) -> int:
        return row_of(self._item_ids, item_id, "item")

    def _past(self, entry: Id | tuple[Id, Any]) -> Past:
        if isinstance(entry, tuple):
            return Past(self.item_row(_as_text(entry[0])), None if entry[1] is None else _as_text(entry[1]))
        if (text := _as_text(entry)) in self._item_ids or "=" not in text:  # an id may hold an equals sign
            return Past(self.item_row(text), None)
        return self._past(tuple(text.rsplit("=", 1)))  # type: ignore[arg-type]

    def _offered(self, only: Any, exclude: Any) -> np.ndarray:
        offered = np.ones(len(self.items), bool)
        for name, given in {"only": only, "exclude": exclude}.items():
            if given is None:
                continue
            given = given["item_id"] if isinstance(given, pd.DataFrame) and "item_id" in given else given
            ids = read_ids(user_path(given)) if isinstance(given, Path) else list(map(_as_text, _listed(given)))
            # Our own CSV files put an apostrophe before an id that a spreadsheet would run.
            ids = [text if text in self._item_ids else text.removeprefix("'") for text in dict.fromkeys(ids)]
            ids = [spelt_as_in(self._item_ids, text) for text in ids]
            offered &= (is_named := self._item_ids.isin(ids)) == (name == "only")
            if unknown := [text for text in ids if text not in self._item_ids]:
                cause = f"The model has no item for {len(unknown):,} of the ids in {name}, such as {unknown[0]!r}."
                if not is_named.any():
                    raise InputError(f"{cause} Ids are compared as text, and look like {self._item_ids[0]!r}.")
                warnings.warn(cause, ListWarning, stacklevel=3)
        return offered

    def _lists(
        self, queries: list[str], scored: Iterable[Scored], offered: np.ndarray, rule: str, k: int
    ) -> pd.DataFrame:
        listed, scores, empty = [], [], defaultdict(list)
        for query, one in zip(queries, scored, strict=True):
            allowed = offered.copy()
            allowed[np.asarray(one.barred, int)] = False
            has_candidates = allowed.any()
            allowed[np.asarray({"auto": one.untested, "keep": (), "drop": one.seen}[rule], int)] = False
            values = np.asarray(one.among(None if rule != "drop" and offered.all() else allowed))
            if np.isnan(values.max()):
                raise InputError(f"The model {self.model} gives NaN scores: its training failed. Choose another model.")
            listed.append(best := top(np.where(allowed, values, -np.inf), k))
            scores.append(values[best].astype(float))
            if not len(best):
                empty[NO_SCORE if allowed.any() else ALL_SEEN if has_candidates else NONE_OFFERED].append(query)
        for cause, whose in empty.items():
            others = f" and {len(whose) - 1:,} more" if len(whose) > 1 else ""
            warnings.warn(f"The list for {whose[0]}{others} is empty: {cause}.", ListWarning, stacklevel=3)
        rows, asked = np.concatenate(listed), np.repeat(np.array(queries, object), list(map(len, listed)))
        columns = {
            "query": pd.array(asked, "str"),
            "rank": np.concatenate([np.arange(len(best)) + 1 for best in listed]),
        }
        named = {"item_id": self._item_ids.array.take(rows), "title": self.titles.array.take(rows)}
        return pd.DataFrame({**columns, **named, "score": np.concatenate(scores)})


def spelt_as_in(ids: pd.Index, given: str) -> str:
    """pandas saves 17850 as 17850.0 in a column that has blanks, and nobody types it so."""
    return f"{given}.0" if given not in ids and f"{given}.0" in ids else given


def check_size(table: pd.DataFrame, *sizes: int) -> None:
    """A saved table of ids must have one of the sizes that the model's arrays allow."""
    if len(table) not in sizes:
        raise ValueError(f"it has {len(table):,} ids of {table.columns[0]}, and arrays for {sizes[0]:,}")


def row_of(ids: pd.Index, given: str, kind: str, advice: str = "") -> int:
    if (given := spelt_as_in(ids, given)) not in ids:
        raise InputError(f"There is no {kind} {given!r}. Ids are compared as text, and look like {ids[0]!r}.{advice}")
    return int(ids.get_loc(given))


def check_features(features: Iterable[str], allowed: Collection[str]) -> None:
    if unknown := [name for name in features if name not in allowed]:
        others = choices(unknown[0], allowed) if allowed else "It reads none."
        raise InputError(f"This model has no feature {unknown[0]!r}. {others}")


def spelt_like(name: str, value: str, is_known: bool) -> str:
    """A feature's value as the table's reader would have spelt it."""
    return value if is_known or name in LABELS else plain_value(name, value)


def newcomer_row(users: pd.DataFrame, features: dict[str, str]) -> pd.DataFrame:
    check_features(features, list(users.columns[1:]))
    row = {name: spelt_like(name, value, (users[name] == value).any()) for name, value in features.items()}
    return pd.DataFrame([row], dtype=str).reindex(columns=users.columns, fill_value="").astype(str)


def unrated(history: list[Past]) -> list[int]:
    if rated := [past.rating for past in history if past.rating is not None]:
        raise InputError(f"This chapter's history takes ids alone, and no rating such as {rated[0]!r}.")
    return [past.item for past in history]


def _listed(given: Any) -> list[Any]:
    return [] if given is None else [given] if np.isscalar(given) else list(given)


def _as_text(value: Any) -> str:
    return unicodedata.normalize("NFC", str(value).strip())
