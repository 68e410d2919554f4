"""The recommended model."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import optuna
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from reprolib.models.base import Settings
from reprolib.models.state import State
from reprolib.nn.reranker import RankingNetwork, trained_reranker
from reprolib.tasks.sessions.counting import counted
from reprolib.tasks.sessions.data import NOTHING, Catalogue, Prefixes, Training
from reprolib.tasks.sessions.features import Features
from reprolib.tasks.sessions.model import Voter
from reprolib.tasks.sessions.splits import share_before

SHOWN_SHARE = 0.8  # of each listener's training sessions; the later ones are the training examples
MAX_EXAMPLES = 30_000
STRANGER_SHARE = 0.1  # of the examples, in which the listener is not known
BLOCK_EXAMPLES = 1_000
BATCH_EXAMPLES = 64


class Examples(NamedTuple):
    features: Tensor  # (queries, candidates, features)
    padding: Tensor
    answer: Tensor  # which candidate came next


class Reranker(Voter):
    """A small network that reorders the candidates of several counting models."""

    is_seeded = True
    reads_listener = True

    class Config(Settings):
        hidden: int = 48
        learning_rate: float = 0.005
        weight_decay: float = 0.05
        passes: int = 6

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "hidden": trial.suggest_categorical("hidden", [16, 32, 48, 64]),
            "learning_rate": trial.suggest_float("rate", 0.001, 0.02, log=True),
            "weight_decay": trial.suggest_float("weight_decay", 0.01, 1.0, log=True),
            "passes": trial.suggest_int("passes", 3, 10),
        }

    def learn(self, data: Training) -> None:
        examples, self.featuriser = _prepared(self.side, data, self.seed)
        self.network: RankingNetwork | None = None
        if examples is not None:
            self.network = trained_reranker(examples, _loss, BATCH_EXAMPLES, self.settings, self.seed)

    def votes(self, prefixes: Prefixes, allowed: np.ndarray | None = None) -> sparse.csr_array:
        candidates, features = self.featuriser(prefixes, allowed)
        query, place = np.nonzero(candidates != NOTHING)
        votes = 1 / (1.0 + place)  # with nothing to learn from, the candidates keep their order
        if self.network:
            with torch.no_grad():
                votes = functional.softplus(self.network(torch.as_tensor(features))).numpy()[query, place]
        return counted(query, candidates[query, place], (len(prefixes), self.side.n_tracks), votes)

    def score_among(self, prefixes: Prefixes, allowed: np.ndarray) -> np.ndarray:
        return self.then_popular(self.votes(prefixes, allowed))

    def state(self) -> State:
        return {"popularity": self.popularity, "network": self.network and self.network.state()}

    def load_state(self, state: State, data: Training) -> None:
        self.popularity = state["popularity"]
        self.network = state["network"] and RankingNetwork.from_state(state["network"])
        self.featuriser = Features(self.side, data)  # exact counts, which are as quick to make again as to read


def _loss(scores: Tensor, padding: Tensor, answer: Tensor) -> Tensor:
    return functional.cross_entropy(scores.masked_fill(padding, -1e4), answer, reduction="none")


# The trials of a search differ only in what comes after this, so they share it.
@lru_cache(maxsize=1)
def _prepared(catalogue: Catalogue, data: Training, seed: int) -> tuple[Examples | None, Features]:
    return _examples(catalogue, data, seed), Features(catalogue, data)


def _examples(catalogue: Catalogue, data: Training, seed: int) -> Examples | None:
    """Features that had counted an example's own session would give its answer away."""
    rng, is_shown = np.random.default_rng(seed), share_before(data.sessions) < SHOWN_SHARE
    featuriser = Features(catalogue, Training(data.sessions.where(is_shown), data.history, data.n_tracks))
    hidden = data.sessions.where(~is_shown)
    plays = rng.permutation(np.flatnonzero(~hidden.opens & (featuriser.counts[hidden.track] > 0)))[:MAX_EXAMPLES]
    prefixes, parts = Prefixes.before(hidden, plays), []
    prefixes.user[rng.random(len(plays)) < STRANGER_SHARE] = catalogue.n_users
    for start in range(0, len(plays), BLOCK_EXAMPLES):
        block = slice(start, start + BLOCK_EXAMPLES)
        candidates, features = featuriser(prefixes[block])
        query, answer = np.nonzero(candidates == hidden.track[plays[block], None])
        if len(query):
            parts.append((features[query], candidates[query] == NOTHING, answer))
    return Examples(*(torch.as_tensor(np.concatenate(part)) for part in zip(*parts, strict=True))) if parts else None
