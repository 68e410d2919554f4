"""The paper's network and our model: refitted on all the adoptions, saved, and serving lists."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from reprolib.data.adoptions import OUTCOMES, AdoptionSet
from reprolib.errors import InputError
from reprolib.health.base import Model, Pairs
from reprolib.health.fields import Field, Fields, attributes, encode
from reprolib.health.forest import Forest, exported
from reprolib.health.model import Health
from reprolib.health.protocol import Protocol
from reprolib.health.recommended import Recommended, SuccessModel
from reprolib.health.signals import Signals
from reprolib.health.timeline import Timeline
from reprolib.models.recommender import Past, Recommender, newcomer_row, row_of
from reprolib.models.state import State, assembled, with_weights

CHECKED_ROWS = 2_000


class Undivided(Protocol):
    """Trains on every row."""

    def _divide(self, stage: str) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, float]:
        return self.rows, self.rows[:CHECKED_ROWS], self.adoptions, np.inf


def refit(
    name: str, data: AdoptionSet, protocol: str, settings: dict[str, Any], epochs: int, seed: int, device: str
) -> State:
    rows = Undivided(protocol, data, None, None, seed)
    stage = rows.stage("validation")
    assert stage is not None
    fields, training, sample = stage.fields, stage.training, stage.held.pairs
    model = (Health if name == "health" else Recommended)(fields, settings, seed, device).fit(training, epochs)
    users, now = np.arange(len(data.users)), np.full(len(data.users), np.inf)
    described = {
        kind: [field._asdict() | {"values": list(field.values)} for field in getattr(fields, kind)]
        for kind in ("user", "item")
    }
    state = {
        "users": data.users,
        "items": data.items,
        "fields": vars(fields) | described,
        "log": {column: training.log[column].to_numpy() for column in ("item", "time")},
        "met": rows.offers.met,
        "histories": rows.past.latest("item", users, now, sample.history.shape[1], -1).astype(np.int32),
        "last_outcomes": rows.past.latest("outcome", users, now, 1, np.nan)[:, 0],
        "settings": model.settings.model_dump(),
    }
    if isinstance(model, Health):
        return state | {"has_outcomes": training.has_outcomes, "network": model.network.state_dict()}
    assert isinstance(model, Recommended)
    return state | {
        "forest": exported(model.trees, fields.n_codes, model.features(sample)),
        "signals": {"close": model.signals.close, "vectors": model.signals.vectors},
        "success": model.success and _effects(model.success),
    }


class SavedSuccess(SuccessModel):
    def __init__(self, fields: Fields, state: State) -> None:
        self.fields, self.intercept, self.effects = fields, state["intercept"], state["effects"]

    def logits(self, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        terms = zip(self._terms(user, item), self.effects, strict=True)
        found = (pd.Series(effects, levels).reindex(values, fill_value=0.0) for (_, values), (levels, effects) in terms)
        return self.intercept + np.sum([effects.to_numpy() for effects in found], axis=0)


class Served(Recommender):
    """A score is the chance of adoption, times that of success where there were outcomes."""

    def __init__(self, model: str, state: State) -> None:
        super().__init__(model, state)
        self.users, self._state, log = state["users"], state, pd.DataFrame(state["log"])
        self._user_ids, self._joined = pd.Index(self.users["user_id"]), np.bincount(log["item"], None, len(self.items))
        described = {
            kind: [Field(**field | {"values": pd.Index(field["values"], str)}) for field in state["fields"][kind]]
            for kind in ("user", "item")
        }
        fields = Fields(**state["fields"] | described)
        self._fields = fields = replace(fields, user_codes=np.pad(fields.user_codes, [(0, 1), (0, 0)]))  # a newcomer's
        self._scorer: Model
        if model == "health":
            self._scorer = Health(fields, state["settings"], 0)
            self._scorer.network = with_weights(self._scorer.build(state["has_outcomes"]), state["network"])
        else:
            self._scorer = Recommended(fields, state["settings"], 0)
            self._scorer.trees = Forest(*state["forest"])
            self._scorer.success = state["success"] and SavedSuccess(fields, state["success"])
            signals = {"close": state["signals"]["close"], "vectors": state["signals"]["vectors"]}
            self._scorer.signals = assembled(
                Signals, joined=Timeline(log, "item"), times=np.sort(log["time"]), **signals
            )

    def score_known(self, query: str) -> np.ndarray:
        user, state = (
            row_of(self._user_ids, query, "user", " For a new user, give --history or --feature."),
            self._state,
        )
        return self._scores(user, state["histories"][user], state["last_outcomes"][user], state["met"][[user]].indices)

    def score_new(self, history: list[Past], features: dict[str, str]) -> np.ndarray:
        row = newcomer_row(self.users, features)
        outcomes = [(past.rating or "").lower() for past in history]
        if unclear := [outcome for outcome in outcomes if outcome not in OUTCOMES]:
            raise InputError(f"The outcome {unclear[0]!r} is neither true, false nor blank.")
        self._fields.user_codes[-1] = encode(self._fields.user, attributes(row))
        items, width = [past.item for past in history], self._state["histories"].shape[1]
        backward = np.array([*items[::-1], *[-1] * width][:width])
        return self._scores(len(self.users), backward, OUTCOMES[outcomes[-1]] if history else np.nan, items)

    def _scores(self, user: int, history: np.ndarray, last_outcome: float, seen: np.ndarray | list[int]) -> np.ndarray:
        items = np.arange(len(self.items))
        users, now, outcomes = (np.full(len(items), value) for value in (user, np.inf, last_outcome))
        codes = self._fields.codes(users, items, outcomes, self._joined)
        logits = self._scorer.score(Pairs(users, items, now, self._joined, codes, np.tile(history, (len(items), 1))))
        scores = expit(logits.adoption) * (1 if logits.success is None else expit(logits.success))
        scores[seen] = -np.inf
        return scores


def _effects(model: SuccessModel) -> State:
    levels = model.encoder.categories_
    effects = np.split(model.scale @ model.regression.coef_[0], np.cumsum(list(map(len, levels)))[:-1])
    return {"intercept": model.regression.intercept_[0], "effects": list(zip(levels, effects, strict=True))}
