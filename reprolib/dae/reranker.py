"""The recommended ranker."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import optuna
import torch
from torch import Tensor
from torch.nn import functional

from reprolib.dae.base import OneStep
from reprolib.dae.cells import blocks
from reprolib.dae.evidence import Evidence
from reprolib.dae.protocol import hold_out
from reprolib.dae.ratings import Ratings
from reprolib.dae.side import Side
from reprolib.models.ranking_network import RankingNetwork
from reprolib.models.scorer import Settings
from reprolib.training import train

CANDIDATES = 400
LESSON_SHARE = 0.15  # of the training ratings, hidden from the evidence for the ranker to learn from
LESSON_USERS = 4_000
THINNED_SHARE = 0.05  # of those users, who keep a few ratings or none, as newcomers have
BATCH_USERS = 16


class Lessons(NamedTuple):
    features: Tensor  # (users, candidates, features)
    wanted: Tensor  # (users, candidates): 1 for a hidden relevant rating
    allowed: Tensor  # false for what the user is known to have rated


class Reranker(OneStep):
    """A small network that reorders the best candidates of several linear models."""

    is_seeded = True

    class Config(Settings):
        hidden: int = 32
        rate: float = 0.005
        weight_decay: float = 0.01
        passes: int = 4

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "hidden": trial.suggest_categorical("hidden", [8, 16, 32, 48]),
            "rate": trial.suggest_float("rate", 0.002, 0.03, log=True),
            "weight_decay": trial.suggest_float("weight_decay", 0.003, 1.0, log=True),
            "passes": trial.suggest_int("passes", 3, 12, log=True),
        }

    def learn(self, data: Ratings) -> None:
        lessons, self.evidence = _prepared(self.side, data, self.seed)
        settings, (count, _, width) = self.settings, lessons.features.shape
        torch.manual_seed(self.seed)
        self.network = RankingNetwork(lessons.features.reshape(-1, width), settings.hidden)

        def losses() -> Iterator[Tensor]:
            for users in torch.randperm(count).split(BATCH_USERS):
                features, wanted, allowed = (part[users] for part in lessons)
                chances = functional.log_softmax(self.network(features).masked_fill(~allowed, -1e4), dim=1)
                yield -(chances * wanted).sum(dim=1) / wanted.sum(dim=1).sqrt()

        optimiser = torch.optim.AdamW(self.network.parameters(), settings.rate, weight_decay=settings.weight_decay)
        list(train(self.network, optimiser, losses, settings.passes if count else 0, average=True))

    def reveal(self, data: Ratings) -> None:
        _prepared.cache_clear()  # it is about to change
        self.evidence.reveal(data)

    def fill(self, users: np.ndarray) -> np.ndarray:
        first, chosen, features, _ = _candidates(self.evidence, users)
        with torch.no_grad():
            better = self.network(features).numpy()
        # The candidates go above all other items, which keep their first order.
        lifted = better - better.min(axis=1, keepdims=True) + first.max(axis=1, keepdims=True) + 1
        scores = np.repeat(first.min(axis=1, keepdims=True) - 1, len(self.side.items), axis=1)
        np.put_along_axis(first, chosen, lifted, axis=1)
        scores[:, self.evidence.kept] = first
        return scores


# The trials of a search differ only in what comes after this, so they share it.
@lru_cache(maxsize=1)
def _prepared(side: Side, data: Ratings, seed: int) -> tuple[Lessons, Evidence]:
    return _lessons(side, data, seed), Evidence(side, data, seed)


def _lessons(side: Side, data: Ratings, seed: int) -> Lessons:
    rng = np.random.default_rng(seed)
    shown, hidden = hold_out(data, LESSON_SHARE, rng)
    if not len(shown):  # nearly all ratings share their time
        shown, hidden = hold_out(replace(data, predicts_future=False), LESSON_SHARE, rng)
    keeps = np.where(rng.random(data.shape[0]) < THINNED_SHARE, rng.integers(12, size=data.shape[0]) ** 2 / 6, np.inf)
    thinned = shown[rng.random(len(shown)) * shown.user_counts[shown.user] < keeps[shown.user]]
    evidence, wanted = Evidence(side, thinned if len(thinned) else shown, seed), hidden.interactions(0.0)
    users = np.sort(rng.permutation(np.flatnonzero(wanted.sum(axis=1)))[:LESSON_USERS])
    parts = []
    for block in blocks(users, data.shape[1]) or [users]:
        _, chosen, features, allowed = _candidates(evidence, block)
        hits = torch.as_tensor(np.take_along_axis(wanted[block][:, evidence.kept].toarray(), chosen, axis=1))
        parts.append([part[hits.any(dim=1)] for part in (features, hits, allowed)])
    return Lessons(*map(torch.cat, zip(*parts, strict=True)))


def _candidates(evidence: Evidence, users: np.ndarray) -> tuple[np.ndarray, np.ndarray, Tensor, Tensor]:
    """The first scores, the best unrated columns by them, those columns' features, and which are in fact unrated."""
    features = evidence(users)
    first, count = features[0], min(CANDIDATES, len(evidence.kept))
    unrated = evidence.data.matrix()[users][:, evidence.kept].toarray() == 0
    chosen = np.where(unrated, first, -np.inf).argpartition(-count)[:, -count:]
    picked = [np.take_along_axis(np.broadcast_to(values, first.shape), chosen, axis=1) for values in features]
    stacked = torch.as_tensor(np.stack(picked, axis=2, dtype=np.float32))
    return first, chosen, stacked, torch.as_tensor(np.take_along_axis(unrated, chosen, axis=1))
