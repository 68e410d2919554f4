"""A saved model of adoptions: what is saved with it, and serving lists."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from reprolib.data.adoptions import OUTCOMES, AdoptionSet
from reprolib.errors import InputError
from reprolib.models.recommender import Past, Recommender, Scored, check_size, newcomer_row
from reprolib.models.state import State
from reprolib.nn.sparse import blocks
from reprolib.study.task import Servable
from reprolib.tasks.adoptions.fields import Field, Fields, attributes, encode, records_of
from reprolib.tasks.adoptions.model import AdoptionModel, Examples, Pairs, Training
from reprolib.tasks.adoptions.stages import Stage
from reprolib.tasks.adoptions.timeline import Timeline

LOG_COLUMNS = ("item", "time")  # that a model's `load_state` is given


def servable(data: AdoptionSet, stage: Stage, adoptions: pd.DataFrame, met: sparse.csr_array) -> Servable:
    """``adoptions`` are those that histories are made of, and ``met`` marks what no list may hold."""
    fields, (examples, log, item_rates), past = stage.fields, stage.training, Timeline(adoptions, "user")
    users, now = np.arange(len(data.users)), np.full(len(data.users), np.inf)
    described = {
        kind: [field._asdict() | {"values": list(field.values)} for field in getattr(fields, kind)]
        for kind in ("user", "item")
    }
    state = {
        "users": data.users[list(dict.fromkeys(["user_id", *_sources(fields, data.users)]))],
        "items": data.items,
        "fields": vars(fields) | described,
        "log": {column: log[column].to_numpy() for column in LOG_COLUMNS},
        "met": met,
        "histories": past.latest("item", users, now, examples.pairs.history.shape[1], -1).astype(np.int32),
        "last_outcomes": past.latest("outcome", users, now, 1, np.nan)[:, 0],
        "records": records_of(adoptions["outcome"], adoptions["user"], len(users)),
    }
    if data.is_trial:  # the arm that someone was given says nothing of them, and may well be their best
        state |= {"met": sparse.csr_array(met.shape), "histories": np.full((len(users), 1), -1), "is_trial": True}
    whole = {"log": {column: log[column].to_numpy() for column in log}, "examples": examples, "item_rates": item_rates}
    return Servable(fields, stage.training, state, whole)


def _sources(fields: Fields, users: pd.DataFrame) -> list[str]:
    """The users' columns that give a field. Names and addresses give none, and are not to be saved."""
    return [name for name in users if any(field.column == name for field in fields.user)]


class AdoptionRecommender(Recommender):
    """A score is the chance of adoption, times that of success if there were outcomes; after a trial, the latter."""

    _kind: type[AdoptionModel]

    def restore(self, state: State) -> None:
        log, (pairs, *labels) = pd.DataFrame(state["log"]), state.get("examples", [None])
        self._joined = np.bincount(log["item"], None, len(self.items))
        described = {
            kind: [Field(**field | {"values": pd.Index(field["values"], str)}) for field in state["fields"][kind]]
            for kind in ("user", "item")
        }
        self._fields = Fields(**state["fields"] | described)
        check_size(self.users, len(self._fields.user_codes))
        check_size(self.items, len(self._fields.item_codes))
        training = Training(pairs and Examples(Pairs(*pairs), *labels), log, state.get("item_rates"))  # type: ignore[arg-type]
        self._scorer = self._kind.from_state(state, self._fields, training)
        # One more row is a newcomer's.
        self._scorer.side = self._fields = replace(
            self._fields, user_codes=np.pad(self._fields.user_codes, [(0, 1), (0, 0)])
        )

    def score_many(self, queries: list[str]) -> Iterator[Scored]:
        state = self._state
        for users in blocks(np.array(list(map(self.user_row, queries))), 64 * len(self.items)):
            records = None if self._fields.record is None else state["records"][users]
            scores = self._scores(users, state["histories"][users], state["last_outcomes"][users], records)
            met = state["met"][users]
            for row, seen in zip(scores, np.split(met.indices, met.indptr[1:-1]), strict=True):
                yield Scored(row, seen, seen)

    def score_new(self, history: list[Past], features: dict[str, str]) -> Scored:
        row = newcomer_row(self.users, features)
        outcomes = [(past.rating or "").lower() for past in history]
        if unclear := [outcome for outcome in outcomes if outcome not in OUTCOMES]:
            raise InputError(f"The outcome {unclear[0]!r} is neither true, false nor blank.")
        self._fields.user_codes[-1] = encode(self._fields.user, attributes(row))
        items, width = [past.item for past in history], self._state["histories"].shape[1]
        backward = np.array([*items[::-1], *[-1] * width][:width])
        worked = [OUTCOMES[outcome] for outcome in outcomes]
        record = records_of(worked, np.zeros(len(worked), int), 1)
        last_outcome = np.array([worked[-1] if history else np.nan], float)
        return Scored(self._scores(np.array([len(self.users)]), backward[None], last_outcome, record)[0], items, items)

    def _scores(self, users: np.ndarray, histories: np.ndarray, last_outcomes: np.ndarray, records: Any) -> np.ndarray:
        """Of shape (users, items). Each argument has a row for each user."""
        row, item = np.indices((len(users), len(self.items))).reshape(2, -1)
        joined, now = self._joined[item], np.full(len(row), np.inf)
        codes = self._fields.codes(
            users[row], item, last_outcomes[row], joined, None if records is None else records[row]
        )
        logits = self._scorer.score(Pairs(users[row], item, now, joined, codes, histories[row]))
        if logits.success is None:
            return expit(logits.adoption).reshape(len(users), -1)
        adoption = 1 if self._state.get("is_trial") else expit(logits.adoption)
        return (expit(logits.success) * adoption).reshape(len(users), -1)
