"""How every network of the chapter is trained and scored."""

import math
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
import optuna
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from reprolib.adam import AdamW
from reprolib.health.base import Model, Pairs, Scores, Training
from reprolib.health.fields import Fields
from reprolib.health.layers import Embeddings
from reprolib.models.scorer import Settings
from reprolib.training import train

PUBLISHED_EPOCHS = 10
TUNED_BATCH = 256
SCORED_AT_ONCE = 512


class NetworkSettings(Settings):
    size: int = 64
    layers: int = 2
    rate: float = 0.001
    batch: int = 32
    # The paper gives none of these.
    width: int = 64
    dropout: float = 0.0
    decay: float = 0.0
    spread: float = 0.05  # of the first embeddings, as in Keras, which the paper used
    averaged: bool = False  # score with the mean of the last epoch's weights
    warm_up: int = 0  # epochs over which the rate rises; without it, Adam's first steps at a high rate kill ReLUs


class Batch(NamedTuple):
    codes: Tensor
    history: Tensor
    adopted: Tensor
    outcome: Tensor
    item_rates: Tensor


class Network(nn.Module):
    """Maps codes (B, F) and a history (B, T) to logits (B, outputs), the first being adoption's."""

    def __init__(self, fields: Fields, settings: Any) -> None:
        super().__init__()
        self.embed = Embeddings(fields.n_codes, settings.size, settings.spread, torch.tensor(fields.item_codes[:, -1]))

    def loss(self, batch: Batch) -> Tensor:
        return cross_entropy(self(batch.codes, batch.history)[:, 0], batch.adopted, reduction="none")


class Neural(Model):
    Config: ClassVar[type[Settings]] = NetworkSettings

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "size": 2 ** trial.suggest_int("log_size", 3, 6),
            "width": 2 ** trial.suggest_int("log_width", 5, 7),
            "rate": trial.suggest_float("rate", 1e-3, 3e-2, log=True),
            "dropout": trial.suggest_float("dropout", 0, 0.4, step=0.2),
            "decay": trial.suggest_float("decay", 1e-3, 3, log=True),
            "spread": trial.suggest_float("spread", 0.05, 0.5, log=True),
            "batch": TUNED_BATCH,
            "averaged": True,
            "warm_up": 2,
        }

    def build(self, has_outcomes: bool) -> Network:
        raise NotImplementedError

    def start(self, data: Training) -> None:
        torch.manual_seed(self.seed)
        self.network = self.build(data.has_outcomes).to(self.device)

    def rows(self, data: Training) -> Batch:
        pairs, adopted, outcome = data.examples
        labels = (self._tensor(column).float() for column in (adopted, outcome, data.item_rates[pairs.item]))
        return Batch(*self._inputs(pairs), *labels)

    def optimiser(self, network: nn.Module, n_rows: int) -> AdamW:
        settings = self.settings
        warm_up = settings.warm_up * math.ceil(n_rows / settings.batch)
        return AdamW(network.parameters(), settings.rate, settings.decay, warm_up)

    def train(self, data: Training, epochs: int) -> Iterator[float]:
        self.start(data)
        rows, shuffler = self.rows(data), np.random.default_rng(self.seed)

        def losses() -> Iterator[Tensor]:
            order = self._tensor(shuffler.permutation(len(rows.codes)))
            for columns in zip(*(column[order].split(self.settings.batch) for column in rows), strict=True):
                yield self.network.loss(Batch(*columns))

        return train(
            self.network, self.optimiser(self.network, len(rows.codes)), losses, epochs, self.settings.averaged
        )

    def score(self, pairs: Pairs) -> Scores:
        return Scores(*self.apply(self.network, pairs).T[:2])

    @torch.no_grad()
    def apply(self, function: Callable[[Tensor, Tensor], Tensor], pairs: Pairs) -> np.ndarray:
        blocks = zip(*(column.split(SCORED_AT_ONCE) for column in self._inputs(pairs)), strict=True)
        return torch.cat([function(*block) for block in blocks]).cpu().numpy().astype(float)

    def _inputs(self, pairs: Pairs) -> tuple[Tensor, Tensor]:
        return self._tensor(pairs.codes), self._tensor(pairs.history).long()

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device)
