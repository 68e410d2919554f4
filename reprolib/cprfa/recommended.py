"""Our best model for the job: a small network over graph and content evidence."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import optuna
import torch
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn
from torch.nn import functional

from reprolib.cprfa.evidence import Content, Evidence
from reprolib.cprfa.graph import Graph, Pairs, Unit
from reprolib.cprfa.products import Products
from reprolib.models.scorer import Scorer, Settings
from reprolib.training import train

PARTS = 8  # one is hidden at a time
NEGATIVES = 3
BATCH_SIZE = 512
# Matched negatives divide popularity out of the log-odds, which buries good candidates in a whole catalogue. On
# validation data, putting half of it back kept nearly all the AUC and gained nearly all there was to gain in NDCG.
POPULARITY_RESTORED = 0.5


class Lessons(NamedTuple):
    features: np.ndarray
    labels: np.ndarray
    evidence: Evidence  # of the whole training graph, for scoring


def rehearsals(graph: Graph, rng: np.random.Generator) -> Iterator[tuple[Graph, Pairs]]:
    """Hide some training links, in both directions, and yield what is left with the hidden links and negatives.

    The ranker learns only from pairs whose own link is missing from their features, as it is at test time. Hiding
    whole products as well teaches it what to trust when one is new.
    """
    together: Unit = "pair" if graph.sets is None else "set"
    plan: list[tuple[Unit, int]] = [(together, 3), ("product", 2)]
    for unit, parts in plan:
        order_seed = int(rng.integers(2**32))
        for part in range(parts):
            rest, hidden = graph.hold_out(unit, partial(_in_part, part, order_seed))
            if len(hidden) and len(rest.links):
                draws = [graph.with_negatives(hidden, rest, rng) for _ in range(NEGATIVES)]
                pairs = Pairs(*map(np.concatenate, zip(*draws, strict=True)))
                kept = ~pairs.label | (np.arange(len(pairs.label)) < len(draws[0].label))
                if kept.any():
                    yield rest, Pairs(*(column[kept] for column in pairs))


def _in_part(part: int, seed: int, ids: np.ndarray) -> np.ndarray:
    distinct, position = np.unique(ids, return_inverse=True)
    return np.random.default_rng(seed).permutation(len(distinct))[position] % PARTS == part


# No setting changes the features, so all trials share them.
@lru_cache(maxsize=1)
def lessons(products: Products, graph: Graph, seed: int) -> Lessons:
    content = Content(products, graph.known, seed)
    features, labels = [], []
    for rest, pairs in rehearsals(graph, np.random.default_rng(seed)):
        features.append(Evidence(products, content, rest, seed)(pairs.query, pairs.candidate))
        labels.append(pairs.label)
    return Lessons(np.vstack(features), np.concatenate(labels), Evidence(products, content, graph, seed))


def ranker(features: int, units: int) -> nn.Sequential:
    layers = [nn.Linear(features, units), nn.ReLU(), nn.Linear(units, units), nn.ReLU(), nn.Linear(units, 1)]
    return nn.Sequential(*layers, nn.Flatten(0))


class Recommended(Scorer[Products, Graph]):
    class Config(Settings):
        units: int = 64
        passes: int = 8
        rate: float = 0.003
        weight_decay: float = 0.1

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "units": trial.suggest_categorical("units", [32, 64, 128]),
            "passes": trial.suggest_int("passes", 2, 12),
            "rate": trial.suggest_float("rate", 1e-3, 1e-2, log=True),
            "weight_decay": trial.suggest_float("weight_decay", 0.01, 1.0, log=True),
        }

    def train(self, data: Graph, epochs: int) -> Iterator[float]:
        settings = self.settings
        features, labels, self.evidence = lessons(self.side, data, self.seed)
        popularity = np.log(data.directed.sum(axis=0) + 0.5)
        popularity[~data.known] = popularity[data.known].mean()
        self.prior = POPULARITY_RESTORED * data.matched * popularity
        self.scaler = StandardScaler().fit(features)
        x, y = self._inputs(features), torch.as_tensor(labels, dtype=torch.float32, device=self.device)
        torch.manual_seed(self.seed)
        self.ranker = ranker(x.shape[1], settings.units).to(self.device)

        def losses() -> Iterator[Tensor]:
            for rows in torch.randperm(len(y)).split(min(BATCH_SIZE, len(y) // 32 + 1)):
                yield functional.binary_cross_entropy_with_logits(self.ranker(x[rows]), y[rows], reduction="none")

        optimiser = torch.optim.AdamW(
            self.ranker.parameters(), settings.rate, weight_decay=settings.weight_decay, fused=True
        )
        yield list(train(self.ranker, optimiser, losses, settings.passes, average=True))[-1]

    @torch.no_grad()
    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        return self.ranker(self._inputs(self.evidence(query, candidate))).cpu().numpy() + self.prior[candidate]

    def _inputs(self, features: np.ndarray) -> Tensor:
        return torch.as_tensor(self.scaler.transform(features), device=self.device)
