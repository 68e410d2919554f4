"""A saved model of adoptions: what is saved with it, and serving lists."""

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

    def score_known(self, query: str) -> Scored:
        user, state = self.user_row(query), self._state
        record = None if self._fields.record is None else state["records"][[user]]
        past = state["histories"][user], state["last_outcomes"][user], record
        return self._scores(user, *past, state["met"][[user]].indices)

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
        return self._scores(len(self.users), backward, worked[-1] if history else np.nan, record, items)

    def _scores(self, user: int, history: np.ndarray, last_outcome: float, record: Any, seen: Any) -> Scored:
        items = np.arange(len(self.items))
        users, now, outcomes = (np.full(len(items), value) for value in (user, np.inf, last_outcome))
        codes = self._fields.codes(
            users, items, outcomes, self._joined, None if record is None else record.repeat(len(items), 0)
        )
        logits = self._scorer.score(Pairs(users, items, now, self._joined, codes, np.tile(history, (len(items), 1))))
        if logits.success is None:
            return Scored(expit(logits.adoption), seen, seen)
        return Scored(
            expit(logits.success) * (1 if self._state.get("is_trial") else expit(logits.adoption)), seen, seen
        )
