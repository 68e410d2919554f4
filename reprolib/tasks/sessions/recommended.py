"""The recommended model."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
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
from reprolib.tasks.sessions.sessions import Rules, Sessions, preprocess
from reprolib.tasks.sessions.splits import share_before

FOLDS = 5  # one session in this many is hidden from the features, to be a training example
LONGEST_SESSION = 100  # that is counted in one piece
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
            "hidden": trial.suggest_categorical("hidden", [32, 48, 64]),
            "learning_rate": trial.suggest_float("learning_rate", 0.002, 0.02, log=True),
            "weight_decay": trial.suggest_float("weight_decay", 0.005, 0.5, log=True),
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
        plays, network = self.featuriser.sessions, self.network and self.network.state()
        counted_plays = [plays.user, plays.track, plays.time, plays.opens]
        return {"popularity": self.popularity, "network": network, "plays": counted_plays}

    def load_state(self, state: State, data: Training) -> None:
        self.popularity = state["popularity"]
        self.network = state["network"] and RankingNetwork.from_state(state["network"])
        # Exact counts are as quick to make again as to read. A model of format 1 counted the training sessions alone.
        plays = Sessions(*state["plays"]) if "plays" in state else data.sessions
        self.featuriser = Features(self.side, plays, company="plays" in state)


def _loss(scores: Tensor, padding: Tensor, answer: Tensor) -> Tensor:
    return functional.cross_entropy(scores.masked_fill(padding, -1e4), answer, reduction="none")


# The trials of a search differ only in what comes after this, so they share it.
@lru_cache(maxsize=1)
def _prepared(catalogue: Catalogue, data: Training, seed: int) -> tuple[Examples | None, Features]:
    return _examples(catalogue, data, seed), Features(catalogue, unfiltered(data))


def unfiltered(data: Training) -> Sessions:
    """The sessions of the training period, with those that were dropped as too short or too long to test on."""
    pause = np.diff(data.sessions.time)[~data.sessions.opens[1:]].max(initial=0)  # the longest within a session
    rules = Rules(pause / 60, min_length=1, max_length=len(data.history.track), part_length=LONGEST_SESSION)
    return list(preprocess(data.history, rules).values())[-1]


def _examples(catalogue: Catalogue, data: Training, seed: int) -> Examples | None:
    """Hide each listener's latest sessions; or, where most have only one, each fifth of the listeners in turn."""
    rng, user = np.random.default_rng(seed), data.sessions.user[data.sessions.starts]
    folds = [share_before(data.sessions) >= 1 - 1 / FOLDS]
    if len(user) < 2 * len(np.unique(user)):
        folds = list(rng.permutation(catalogue.n_users)[user] % FOLDS == np.arange(FOLDS)[:, None])
    blocks = (block for hidden in folds for block in _hidden_examples(catalogue, data, hidden, rng))
    parts = [block for block in islice(blocks, MAX_EXAMPLES // BLOCK_EXAMPLES) if len(block[0])]
    return Examples(*(torch.as_tensor(np.concatenate(part)) for part in zip(*parts, strict=True))) if parts else None


def _hidden_examples(
    catalogue: Catalogue, data: Training, is_hidden: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, ...]]:
    """Features that had counted an example's own session would give its answer away."""
    hidden, plays, cut = data.sessions.where(is_hidden), unfiltered(data), np.full(catalogue.n_users, np.inf)
    np.minimum.at(cut, hidden.user, hidden.time)
    shown = plays.of_plays(plays.time < cut[plays.user])
    if not (len(shown) and len(hidden)):
        return
    featuriser = Features(catalogue, shown)
    asked = rng.permutation(np.flatnonzero(~hidden.opens & (featuriser.counts[hidden.track] > 0)))
    prefixes = Prefixes.before(hidden, asked)
    prefixes.user[rng.random(len(asked)) < STRANGER_SHARE] = catalogue.n_users
    for start in range(0, len(asked), BLOCK_EXAMPLES):
        block = slice(start, start + BLOCK_EXAMPLES)
        candidates, features = featuriser(prefixes[block])
        query, answer = np.nonzero(candidates == hidden.track[asked[block], None])
        yield features[query], candidates[query] == NOTHING, answer
