"""The recommended ranker."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import optuna
import torch
from torch import Tensor
from torch.nn import functional

from reprolib.models.base import Settings
from reprolib.models.state import State
from reprolib.nn.reranker import RankingNetwork, features_at, softmax_loss, trained_reranker
from reprolib.nn.sparse import blocks
from reprolib.tasks.ratings.data import Ratings
from reprolib.tasks.ratings.features import Features
from reprolib.tasks.ratings.model import Ranker
from reprolib.tasks.ratings.side_features import Side
from reprolib.tasks.ratings.splits import hold_out

CANDIDATES = 400
HIDDEN_SHARE = 0.15  # of the training ratings, hidden from the features for the ranker to learn from
PERIODS = 3  # hidden in turn where it predicts the future, so that it does not learn one month's ways
EXAMPLE_USERS = 4_000
THINNED_SHARE = 0.05  # of those users, who keep a few ratings or none, as newcomers have
NEW_USERS = 50  # of a period. Where a site grows fast, more would drown out the users who come back
BATCH_USERS = 16


class Examples(NamedTuple):
    features: Tensor  # (users, candidates, features)
    wanted: Tensor  # (users, candidates): 1 for a hidden relevant rating
    allowed: Tensor  # false for what the user is known to have rated


class Reranker(Ranker):
    """A small network that reorders the best candidates of several linear models."""

    class Config(Settings):
        hidden: int = 32
        learning_rate: float = 0.005
        weight_decay: float = 0.01
        passes: int = 4

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "hidden": trial.suggest_categorical("hidden", [16, 32, 48]),
            "learning_rate": trial.suggest_float("learning_rate", 0.0015, 0.025, log=True),
            "weight_decay": trial.suggest_float("weight_decay", 0.003, 1.0, log=True),
            "passes": trial.suggest_int("passes", 2, 16, log=True),
        }

    def learn(self, data: Ratings) -> None:
        examples, self.featuriser = _prepared(self.side, data, self.seed)
        losses = [_loss, _chance_loss] if data.repeats else [_loss]  # two networks err less together
        self.networks = [trained_reranker(examples, loss, BATCH_USERS, self.settings, self.seed) for loss in losses]

    def fold_in(self, data: Ratings) -> None:
        _prepared.cache_clear()  # it is about to change
        self.featuriser.fold_in(data)

    def state(self) -> State:
        first, *others = (network.state() for network in self.networks)
        return {"network": first, "others": others} | self.featuriser.state()

    def load_state(self, state: State, data: Ratings) -> None:
        self.networks = list(map(RankingNetwork.from_state, [state["network"], *state.get("others", [])]))
        self.featuriser = Features(self.side, seed=self.seed)
        self.featuriser.load_state(state, data)

    def score_all(self, users: np.ndarray) -> np.ndarray:
        first, chosen, features, _ = _candidates(self.featuriser, users)
        with torch.no_grad():
            better = np.sum([network(features).numpy() for network in self.networks], axis=0)
        # The candidates go above all other items, which keep their first order.
        lifted = better - better.min(axis=1, keepdims=True) + first.max(axis=1, keepdims=True) + 1
        scores = np.repeat(first.min(axis=1, keepdims=True) - 1, len(self.side.items), axis=1)
        np.put_along_axis(first, chosen, lifted, axis=1)
        scores[:, self.featuriser.kept] = first
        return scores


def _loss(scores: Tensor, wanted: Tensor, allowed: Tensor) -> Tensor:
    return softmax_loss(scores.masked_fill(~allowed, -1e4), wanted)


def _chance_loss(scores: Tensor, wanted: Tensor, allowed: Tensor) -> Tensor:
    """The log loss of each candidate's own chance of being bought, which starts from about 2%."""
    return (functional.binary_cross_entropy_with_logits(scores - 4, wanted, reduction="none") * allowed).sum(dim=1) / 10


# The trials of a search differ only in what comes after this, so they share it.
@lru_cache(maxsize=1)
def _prepared(side: Side, data: Ratings, seed: int) -> tuple[Examples, Features]:
    return _examples(side, data, seed), Features(side, seed=seed).fit(data)


def _examples(side: Side, data: Ratings, seed: int) -> Examples:
    rng = np.random.default_rng(seed)
    shown, hidden = hold_out(data, HIDDEN_SHARE, rng)
    if not len(shown):  # nearly all ratings share their time
        shown, hidden = hold_out(replace(data, predicts_future=False), HIDDEN_SHARE, rng)
    parts = _hidden_examples(side, shown, hidden, seed, rng)
    for _ in range(PERIODS - 1 if data.predicts_future and (data.repeats or data.log is None) else 0):
        shown, hidden = hold_out(shown, HIDDEN_SHARE, rng)
        if len(shown) < len(data) / 4:
            break
        parts += _hidden_examples(side, shown, hidden, seed, rng)
    return Examples(*map(torch.cat, zip(*parts, strict=True)))


def _hidden_examples(
    side: Side, shown: Ratings, hidden: Ratings, seed: int, rng: np.random.Generator
) -> list[list[Tensor]]:
    keeps = np.where(rng.random(shown.shape[0]) < THINNED_SHARE, rng.integers(12, size=shown.shape[0]) ** 2 / 6, np.inf)
    thinned = shown[rng.random(len(shown)) * shown.user_counts[shown.user] < keeps[shown.user]]
    featuriser, wanted = Features(side, seed=seed).fit(thinned if len(thinned) else shown), hidden.interactions(0.0)
    users = rng.permutation(np.flatnonzero(wanted.sum(axis=1)))
    is_new = (shown.user_counts[users] == 0) & (shown.log is None)
    users, parts = np.sort(users[~is_new | (is_new.cumsum() <= NEW_USERS)][:EXAMPLE_USERS]), []
    for block in blocks(users, shown.shape[1]) or [users]:
        _, chosen, features, allowed = _candidates(featuriser, block)
        hits = torch.as_tensor(np.take_along_axis(wanted[block][:, featuriser.kept].toarray(), chosen, axis=1))
        parts.append([part[hits.any(dim=1)] for part in (features, hits, allowed)])
    return parts


def _candidates(featuriser: Features, users: np.ndarray) -> tuple[np.ndarray, np.ndarray, Tensor, Tensor]:
    """The first scores, the best unrated columns by them, those columns' features, and which are in fact unrated."""
    features = featuriser(users)
    first, count = features[0], min(CANDIDATES, len(featuriser.kept))
    unrated = (featuriser.history[users].toarray() == 0) | featuriser.data.repeats
    chosen = np.where(unrated, first, -np.inf).argpartition(-count)[:, -count:]
    stacked = features_at(features, np.arange(len(users))[:, None], chosen)
    return first, chosen, stacked, torch.as_tensor(np.take_along_axis(unrated, chosen, axis=1))
