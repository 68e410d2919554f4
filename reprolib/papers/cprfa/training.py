"""What CPRFA and the paper's baselines share: two encoders, a distance s, and P = 1 / (1 + exp(s − η_z))."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
import optuna
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from reprolib.errors import InputError
from reprolib.models.base import Settings
from reprolib.models.state import State, with_weights
from reprolib.nn.training import train
from reprolib.papers.cprfa import batches
from reprolib.tasks.links.graph import Graph
from reprolib.tasks.links.model import LinkModel
from reprolib.tasks.links.products import CONTENT

Inputs = dict[str, Tensor]  # "image", "text" or "tokens": one row for each product
Codes = list[Tensor]  # what an encoder makes of them, again by rows

SCORING_BLOCK = 2048
# Adam moves a number by about its rate a step, and η_z has several units to go: at the weights' rate it lags for
# dozens of epochs, which ruins the accuracy of the distance baselines.
OFFSET_RATE = 0.05


class TrainingSettings(Settings):
    optimiser: Literal["sgd", "adam"] = "sgd"
    learning_rate: float = 0.001
    init_std: float = 0.01  # of the truncated normal that weights start from
    weight_decay: float = 0.0
    batch_size: int = 128  # links, each with one negative
    # Above 0, it trains on a random sample of the links: at most this many for each known product, on average.
    links_per_product: float = Field(0.0, ge=0, allow_inf_nan=False)
    # What it reads, as far as the data has it:
    image: bool = True
    text: bool = True
    quality: bool = True


def suggest_training(trial: optuna.Trial, lowest_rate: float, highest_rate: float) -> dict[str, Any]:
    return {
        "optimiser": "adam",
        "batch_size": 512,
        "learning_rate": trial.suggest_float("learning_rate", lowest_rate, highest_rate, log=True),
        "weight_decay": trial.suggest_float("weight_decay", 0.01, 3.0, log=True),
    }


class PairNetwork(nn.Module):
    shares_encoder: ClassVar[bool] = True  # else it overrides encode_candidate

    def __init__(self) -> None:
        super().__init__()
        self.eta_z = nn.Parameter(torch.zeros(()))

    @abstractmethod
    def encode_query(self, x: Inputs) -> Codes: ...

    def encode_candidate(self, x: Inputs) -> Codes:
        return self.encode_query(x)

    @abstractmethod
    def distance(self, i: Codes, j: Codes, theta: Tensor) -> Tensor:
        """s for each row. ``theta`` is the candidate's quality, (pairs, 1), or (pairs, 0) without ratings."""

    def forward(self, i: Codes, j: Codes, theta: Tensor) -> Tensor:
        """The log-odds of P."""
        return self.eta_z - self.distance(i, j, theta)


class NeuralScorer(LinkModel):
    is_inductive, reads_words = True, False
    reads_tokens: ClassVar[bool] = False  # in place of the text encoder's features
    _codes: tuple[Codes, Codes] | None

    @classmethod
    def needs(cls) -> set[str]:
        return {CONTENT}

    @abstractmethod
    def build(self, sizes: dict[str, int], n_theta: int) -> PairNetwork:
        """``sizes`` gives the width of each modality's features, or the number of distinct tokens."""

    def modalities(self) -> list[str]:
        return [name for name in self.side.features if getattr(self.settings, name)]

    def state(self) -> State:
        return {"network": self.network.state_dict()}

    def load_state(self, state: State, data: Graph) -> None:
        if any(name.startswith("embedding.") for name in state["network"]) and self.side.tokens is None:
            raise InputError("This model knows only the words of its catalogue, so it cannot read a new product.")
        self.start(data.known)
        with_weights(self.network, state["network"])

    def start(self, known: np.ndarray) -> None:
        sizes = self._prepare(known)
        torch.manual_seed(self.seed)
        self.network = self.build(sizes, self.theta.shape[1])

    def train(self, data: Graph, epochs: int) -> Iterator[float]:
        self.start(data.known)
        settings, rng = self.settings, np.random.default_rng(self.seed)
        if settings.links_per_product:
            most = max(1, int(settings.links_per_product * data.known.sum()))
            data = replace(data, links=rng.permutation(data.links)[:most])
        for module in self.network.modules():
            if isinstance(module, nn.Linear | nn.Embedding):
                bound = 2 * settings.init_std
                nn.init.trunc_normal_(module.weight, std=settings.init_std, a=-bound, b=bound)
        self.network.to(self.device)

        def losses() -> Iterator[Tensor]:
            self._codes = None
            return map(self._loss, batches.epoch(data, settings.batch_size, rng))

        return train(self.network, self._optimiser(), losses, epochs, average=settings.optimiser == "adam")

    @torch.no_grad()
    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        queries, candidates = self.codes()
        blocks = zip(
            self._tensor(query).split(SCORING_BLOCK), self._tensor(candidate).split(SCORING_BLOCK), strict=True
        )
        scores = [self.network(take(queries, i), take(candidates, j), self.theta[j]) for i, j in blocks]
        return torch.cat(scores).cpu().numpy()

    @torch.no_grad()
    def codes(self) -> tuple[Codes, Codes]:
        """Every product encoded as a query and as a candidate; kept until training goes on."""
        if self._codes is None:
            starts = range(0, len(self.side), SCORING_BLOCK)
            blocks = [{name: x[start : start + SCORING_BLOCK] for name, x in self.inputs.items()} for start in starts]
            queries = candidates = stack(map(self.network.encode_query, blocks))
            if not self.network.shares_encoder:
                candidates = stack(map(self.network.encode_candidate, blocks))
            self._codes = queries, candidates
        return self._codes

    def _prepare(self, known: np.ndarray) -> dict[str, int]:
        products, settings = self.side, self.settings
        modalities = [name for name in self.modalities() if not (name == "text" and self.reads_tokens)]
        self.inputs = {name: self._tensor(products.standardised(name, known)) for name in modalities}
        sizes = {name: values.shape[1] for name, values in self.inputs.items()}
        if self.reads_tokens and settings.text and products.tokens is not None:
            self.inputs["tokens"] = self._tensor(products.tokens)
            sizes["tokens"] = int(products.tokens.max()) + 1
        has_quality = settings.quality and products.quality is not None
        theta = np.asarray(products.quality)[:, None] if has_quality else np.zeros((len(products), 0), np.float32)
        self.theta = self._tensor(theta)
        self._codes = None
        return sizes

    def _optimiser(self) -> torch.optim.Optimizer:
        settings = self.settings
        if settings.optimiser == "sgd":
            return torch.optim.SGD(self.network.parameters(), settings.learning_rate, fused=True)
        weights = [weight for layer in self.network.children() for weight in layer.parameters()]
        offsets = {"params": list(self.network.parameters(recurse=False)), "lr": OFFSET_RATE, "weight_decay": 0}
        groups: list[dict[str, Any]] = [{"params": weights}, offsets]
        return torch.optim.AdamW(groups, settings.learning_rate, weight_decay=settings.weight_decay, fused=True)

    def _loss(self, batch: batches.Batch) -> Tensor:
        """Cross-entropy of each link and of its negative."""
        query, candidate = np.tile(batch.query, 2), np.concatenate([batch.positive, batch.negative])
        network = self.network
        if network.shares_encoder:
            i, j = self._encode_once(network.encode_query, query, candidate)
        else:
            (i,) = self._encode_once(network.encode_query, query)
            (j,) = self._encode_once(network.encode_candidate, candidate)
        log_odds = network(i, j, self.theta[self._tensor(candidate)])
        labels = self._tensor(np.repeat(np.array([1, 0], np.float32), len(batch.query)))
        return functional.binary_cross_entropy_with_logits(log_odds, labels, reduction="none")

    def _encode_once(self, encode: Callable[[Inputs], Codes], *sides: np.ndarray) -> list[Codes]:
        distinct, position = map(self._tensor, np.unique(np.concatenate(sides), return_inverse=True))
        codes = encode({name: values.index_select(0, distinct) for name, values in self.inputs.items()})
        return [take(codes, rows) for rows in position.chunk(len(sides))]

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, device=self.device)


def take(codes: Codes, rows: Tensor) -> Codes:
    return [code.index_select(0, rows) for code in codes]


def stack(blocks: Iterable[Codes]) -> Codes:
    return [torch.cat(parts) for parts in zip(*blocks, strict=True)]
