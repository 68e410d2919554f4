"""Recommendations from a saved model, in the user's own ids."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reprolib.data.headers import LABELS, tidy
from reprolib.data.numbers import plain_value
from reprolib.errors import InputError, choices
from reprolib.metrics.binary import checked
from reprolib.models.base import Model
from reprolib.models.state import State
from reprolib.models.user_code import blamed

NEWCOMER = "new"

Id = str | int


class Past(NamedTuple):
    item: int  # its row
    rating: str | None


class Scored(NamedTuple):
    scores: np.ndarray  # of every item
    left_out: np.ndarray | list[int]  # the rows, or a mask, of those that may not be listed


class Recommender(ABC):
    """A fitted model with its data's ids. ``reprolib.load`` and ``Study.fit`` return one."""

    def __init__(self, name: str, kind: type[Model], state: State) -> None:
        self.model, self.items, self._kind, self._state = name, state["items"], kind, state
        self._item_ids = pd.Index(self.items["item_id"])
        if "users" in state:
            self.users, self._user_ids = state["users"], pd.Index(state["users"]["user_id"])
        with blamed(kind):
            self.restore(state)

    def recommend(
        self,
        ids: Id | Iterable[Id] = (),
        *,
        history: Id | Iterable[Id | tuple[Id, Any]] | Mapping[Id, Any] = (),
        features: Mapping[str, Any] | None = None,
        k: int = 10,
    ) -> pd.DataFrame:
        """The best ``k`` items that were not seen before, in the columns query, rank, item_id, title and score.

        Give either ``ids``, of known users or products, or the ``history`` and ``features`` of one who is new. A
        history lists item ids, the oldest first, each alone or paired with its rating or outcome.
        """
        queries = list(map(_as_text, _listed(ids)))
        past = list(map(self._past, history.items() if isinstance(history, Mapping) else _listed(history)))
        described = {tidy(name): _as_text(value) for name, value in (features or {}).items()}
        if k < 1:
            raise InputError(f"k cannot be {k}: it should be 1 or more.")
        if bool(queries) == bool(past or described):
            raise InputError("Give either known ids (--for), or the --history or --feature of one who is new.")
        with blamed(self._kind):
            if not queries:
                return self._top(NEWCOMER, self.score_new(past, described), k)
            return pd.concat([self._top(query, self.score_known(query), k) for query in queries], ignore_index=True)

    def score(self, query: Id, items: Id | Iterable[Id]) -> pd.Series:
        """A known user's or product's scores for these items, whether or not they were seen before."""
        ids = list(map(_as_text, _listed(items)))
        with blamed(self._kind):
            scores = self.score_known(_as_text(query)).scores[list(map(self.item_row, ids))]
        return pd.Series(scores, pd.Index(ids, name="item_id"), float, "score")

    @abstractmethod
    def restore(self, state: State) -> None:
        """Rebuild the data from the state, and the model with its ``from_state``."""

    @abstractmethod
    def score_known(self, query: str) -> Scored:
        """Score every item for an id that the data has."""

    @abstractmethod
    def score_new(self, history: list[Past], features: dict[str, str]) -> Scored:
        """Score every item for someone who is known only by this history and these features."""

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

    def _top(self, query: str, scored: Scored, k: int) -> pd.DataFrame:
        scores = np.array(scored.scores, float)
        scores[scored.left_out] = -np.inf
        best = np.argsort(-checked(scores), kind="stable")[:k]
        best = best[scores[best] > -np.inf]
        rows = self.items.take(best).reindex(columns=["item_id", "title"], fill_value="").reset_index(drop=True)
        place = pd.DataFrame({"query": query, "rank": np.arange(1, len(best) + 1)})
        return place.join(rows.astype(str)).assign(score=scores[best])


def row_of(ids: pd.Index, given: str, kind: str, advice: str = "") -> int:
    if given not in ids:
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
    return [given] if np.isscalar(given) else list(given)


def _as_text(value: Any) -> str:
    return unicodedata.normalize("NFC", str(value).strip())
