"""Our best model for the job: a small network over features of the graph and of the content."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import optuna
import torch
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn
from torch.nn import functional

from reprolib.models.base import Settings
from reprolib.models.state import State, with_weights
from reprolib.nn.reranker import RankingNetwork, softmax_loss
from reprolib.nn.training import train
from reprolib.seeds import generator
from reprolib.tasks.links.baselines import CategoryPair
from reprolib.tasks.links.evaluation import score_catalogue
from reprolib.tasks.links.features import Content, Features
from reprolib.tasks.links.graph import Graph, Pairs, Unit
from reprolib.tasks.links.model import LinkModel
from reprolib.tasks.links.next_orders import NextOrders, OrderFeatures
from reprolib.tasks.links.products import Products
from reprolib.tasks.links.similarity import Similarity

PARTS = 8  # one is hidden at a time
NEGATIVES = 3
BATCH_SIZE = 512
LISTS, PLACES, BATCH_LISTS = 300, 256, 4  # lists for each hidden part, candidates in each at most, and lists in a step
# Matched negatives teach nothing of popularity, nor of the near misses at the top of a catalogue, so a loss on lists
# is added. On validation data, this weight gained most of what there was to gain in NDCG for under 0.01 of AUC.
LIST_WEIGHT = 0.02


class Examples(NamedTuple):
    features: np.ndarray
    labels: np.ndarray
    lists: list[np.ndarray]  # each part of ``hidden_lists``, stacked; none under uniform negatives
    of_pairs: Features  # of the whole training graph, for scoring


def hidden_links(graph: Graph, rng: np.random.Generator) -> Iterator[tuple[Graph, Pairs]]:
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


def hidden_lists(
    features: Features, graph: Graph, rest: Graph, queries: np.ndarray
) -> Iterator[tuple[np.ndarray, ...]]:
    """A sample of the catalogue for each query: its features, its hidden links, and how many each one stands for.

    The sample takes the hidden links and their closest rivals first, and grows thinner as candidates grow less alike.
    """
    edges = np.unique(np.geomspace(1, len(graph.known) + 1, PLACES).round().astype(int)) - 1
    for query in queries:
        values, allowed = score_catalogue(features.__call__, query, rest)
        allowed &= graph.known
        wanted = allowed & (graph.directed[[query]].toarray()[0] > 0)
        closeness = values @ (1 / (values[allowed].std(axis=0) + 1e-3))
        chosen = np.lexsort([-closeness, ~wanted, ~allowed])[edges[:-1]]
        stands_for = np.diff(edges) * allowed[chosen]
        yield values[chosen], wanted[chosen] * stands_for, stands_for


def _in_part(part: int, seed: int, ids: np.ndarray) -> np.ndarray:
    distinct, position = np.unique(ids, return_inverse=True)
    return np.random.default_rng(seed).permutation(len(distinct))[position] % PARTS == part


# No setting changes the features, so all trials share them.
@lru_cache(maxsize=1)
def examples(products: Products, graph: Graph, seed: int) -> Examples:
    content = Content(products, graph.known, seed)
    features, labels = [], []
    lists: list[tuple[np.ndarray, ...]] = []
    for rest, pairs in hidden_links(graph, np.random.default_rng(seed)):
        of_rest = Features.of(products, content, rest, seed)
        features.append(of_rest(pairs.query, pairs.candidate))
        labels.append(pairs.label)
        if graph.matched:
            queries = generator(seed, "lists", len(labels)).permutation(np.unique(pairs.query))[:LISTS]
            lists.extend(hidden_lists(of_rest, graph, rest, queries))
    stacked = [np.stack(part, dtype=np.float32) for part in zip(*lists, strict=True)]
    return Examples(np.vstack(features), np.concatenate(labels), stacked, Features.of(products, content, graph, seed))


def ranker(features: int, units: int) -> nn.Sequential:
    layers = [nn.Linear(features, units), nn.ReLU(), nn.Linear(units, units), nn.ReLU(), nn.Linear(units, 1)]
    return nn.Sequential(*layers, nn.Flatten(0))


class Recommended(LinkModel):
    is_inductive = True
    of_orders: NextOrders | None = None

    class Config(Settings):
        units: int = 64
        passes: int = 8
        learning_rate: float = 0.003
        weight_decay: float = 0.1

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "units": trial.suggest_int("units", 32, 256, log=True),
            "passes": trial.suggest_int("passes", 2, 16, log=True),
            "learning_rate": trial.suggest_float("learning_rate", 7e-4, 2e-2, log=True),
            "weight_decay": trial.suggest_float("weight_decay", 0.01, 2.0, log=True),
        }

    def train(self, data: Graph, epochs: int) -> Iterator[float]:
        settings = self.settings
        if data.baskets is not None:
            sizes = SimpleNamespace(hidden=settings.units // 2, **settings.model_dump())
            self.of_orders = NextOrders.learned(self.side, data.baskets, sizes, self.seed)
            yield math.nan
            return
        features, labels, lists, self.features = examples(self.side, data, self.seed)
        self.prior = np.zeros(len(data.known))  # a term for each candidate, which only older saved models fill
        self.scaler = StandardScaler().fit(features)
        x, y = self._inputs(features), torch.as_tensor(labels, dtype=torch.float32, device=self.device)
        torch.manual_seed(self.seed)
        self.ranker = ranker(x.shape[1], settings.units).to(self.device)

        def losses() -> Iterator[Tensor]:
            for rows in torch.randperm(len(y)).split(min(BATCH_SIZE, len(y) // 32 + 1)):
                loss = functional.binary_cross_entropy_with_logits(self.ranker(x[rows]), y[rows], reduction="none")
                yield loss + LIST_WEIGHT * self._list_loss(lists) if lists else loss

        optimiser = torch.optim.AdamW(
            self.ranker.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
        )
        yield list(train(self.ranker, optimiser, losses, settings.passes, average=True))[-1]

    @torch.no_grad()
    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        if self.of_orders:
            return self.of_orders.score(query, candidate)
        return self.ranker(self._inputs(self.features(query, candidate))).cpu().numpy() + self.prior[candidate]

    def state(self) -> State:
        if self.of_orders:  # its features are exact counts, which are as quick to make again as to read
            return {"network": self.of_orders.network.state()}
        features = {"counts": self.features.counts, "likeness": self.features.likeness, "own": self.features.own}
        scaler = [self.scaler.mean_, self.scaler.scale_]
        return {"network": self.ranker.state_dict(), "scaler": scaler, "prior": self.prior, "evidence": features}

    def load_state(self, state: State, data: Graph) -> None:
        if data.baskets is not None:
            features = OrderFeatures(self.side, data.baskets)
            self.of_orders = NextOrders(features, RankingNetwork.from_state(state["network"]))
            return
        products, saved, self.scaler = self.side, state["evidence"], StandardScaler()
        self.scaler.mean_, self.scaler.scale_ = state["scaler"]
        self.ranker = with_weights(ranker(len(self.scaler.mean_), self.settings.units), state["network"])
        self.prior = np.pad(state["prior"], (0, len(products) - len(state["prior"])))
        if len(products) > len(saved["own"]):  # a new product has to be compared with all the others
            self.features = Features.of(products, Content(products, data.known, self.seed), data, self.seed)
        else:
            counts, likeness = ([Similarity(*pair) for pair in saved[part]] for part in ("counts", "likeness"))
            self.features = Features(counts, likeness, saved["own"], CategoryPair(products).fit(data))

    def _list_loss(self, lists: list[np.ndarray]) -> Tensor:
        """The cross-entropy of a few queries' hidden links under a softmax over the whole catalogue."""
        rows = torch.randint(len(lists[0]), (BATCH_LISTS,)).numpy()
        wanted, stands_for = (torch.as_tensor(part[rows], device=self.device) for part in lists[1:])
        scores = self.ranker(self._inputs(np.vstack(lists[0][rows]))).view_as(wanted)
        return softmax_loss(scores + (stands_for + 1e-30).log(), wanted).mean()

    def _inputs(self, features: np.ndarray) -> Tensor:
        mean, scale = self.scaler.mean_.astype(np.float32), self.scaler.scale_.astype(np.float32)
        return torch.as_tensor((features - mean) / scale, device=self.device)
