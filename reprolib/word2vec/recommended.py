"""The recommended model."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import optuna
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from reprolib.models.ranking_network import RankingNetwork
from reprolib.models.scorer import Settings
from reprolib.training import train
from reprolib.word2vec.base import Voter
from reprolib.word2vec.counting import counted
from reprolib.word2vec.evidence import Evidence
from reprolib.word2vec.protocol import share_before
from reprolib.word2vec.queries import NOTHING, Catalogue, Prefixes, Training

SHOWN_SHARE = 0.8  # of each listener's training sessions; the later ones are the lessons
MAX_LESSONS = 30_000
STRANGER_SHARE = 0.1  # of the lessons, in which the listener is not known
BLOCK_LESSONS = 1_000
BATCH_LESSONS = 64


class Lessons(NamedTuple):
    features: Tensor  # (queries, candidates, features)
    padding: Tensor
    answer: Tensor  # which candidate came next


class Reranker(Voter):
    """A small network that reorders the candidates of several counting models."""

    is_seeded = True
    reads_listener = True

    class Config(Settings):
        hidden: int = 48
        rate: float = 0.005
        weight_decay: float = 0.05
        passes: int = 6

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "hidden": trial.suggest_categorical("hidden", [16, 32, 48, 64]),
            "rate": trial.suggest_float("rate", 0.001, 0.02, log=True),
            "weight_decay": trial.suggest_float("weight_decay", 0.01, 1.0, log=True),
            "passes": trial.suggest_int("passes", 3, 10),
        }

    def learn(self, data: Training) -> None:
        lessons, self.evidence = _prepared(self.side, data, self.seed)
        self.network = None if lessons is None else self._taught(lessons)

    def votes(self, prefixes: Prefixes) -> sparse.csr_array:
        candidates, features = self.evidence(prefixes)
        query, place = np.nonzero(candidates != NOTHING)
        votes = 1 / (1.0 + place)  # with nothing to learn from, the candidates keep their order
        if self.network:
            with torch.no_grad():
                votes = functional.softplus(self.network(torch.as_tensor(features))).numpy()[query, place]
        return counted(query, candidates[query, place], (len(prefixes), self.side.n_tracks), votes)

    def _taught(self, lessons: Lessons) -> RankingNetwork:
        torch.manual_seed(self.seed)
        settings = self.settings
        network = RankingNetwork(lessons.features.flatten(end_dim=1), settings.hidden)

        def losses() -> Iterator[Tensor]:
            for batch in torch.randperm(len(lessons.answer)).split(BATCH_LESSONS):
                features, padding, answer = (part[batch] for part in lessons)
                yield functional.cross_entropy(network(features).masked_fill(padding, -1e4), answer, reduction="none")

        optimiser = torch.optim.AdamW(network.parameters(), settings.rate, weight_decay=settings.weight_decay)
        list(train(network, optimiser, losses, settings.passes, average=True))
        return network


# The trials of a search differ only in what comes after this, so they share it.
@lru_cache(maxsize=1)
def _prepared(catalogue: Catalogue, data: Training, seed: int) -> tuple[Lessons | None, Evidence]:
    return _lessons(catalogue, data, seed), Evidence(catalogue, data)


def _lessons(catalogue: Catalogue, data: Training, seed: int) -> Lessons | None:
    """Evidence that had counted a lesson's own session would give its answer away."""
    rng, is_shown = np.random.default_rng(seed), share_before(data.sessions) < SHOWN_SHARE
    evidence = Evidence(catalogue, Training(data.sessions.where(is_shown), data.history, data.n_tracks))
    hidden = data.sessions.where(~is_shown)
    plays = rng.permutation(np.flatnonzero(~hidden.opens & (evidence.counts[hidden.track] > 0)))[:MAX_LESSONS]
    prefixes, parts = Prefixes.before(hidden, plays), []
    prefixes.user[rng.random(len(plays)) < STRANGER_SHARE] = catalogue.n_users
    for start in range(0, len(plays), BLOCK_LESSONS):
        block = slice(start, start + BLOCK_LESSONS)
        candidates, features = evidence(prefixes[block])
        query, answer = np.nonzero(candidates == hidden.track[plays[block], None])
        if len(query):
            parts.append((features[query], candidates[query] == NOTHING, answer))
    return Lessons(*(torch.as_tensor(np.concatenate(part)) for part in zip(*parts, strict=True))) if parts else None
