"""How every network of this task is trained and scored."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import optuna
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from reprolib.models.base import Settings
from reprolib.models.state import State, with_weights
from reprolib.nn.adam import AdamW
from reprolib.nn.layers import Embeddings
from reprolib.nn.stacking import Stack, captured
from reprolib.nn.training import train
from reprolib.tasks.adoptions.fields import Fields
from reprolib.tasks.adoptions.model import AdoptionModel, Pairs, Scores, Training

TUNED_BATCH = 256
SCORED_AT_ONCE = 512


class NetworkSettings(Settings):
    size: int = 64
    layers: int = 2
    learning_rate: float = 0.001
    batch_size: int = 32
    # The paper gives none of these.
    width: int = 64
    dropout: float = 0.0
    weight_decay: float = 0.0
    init_range: float = 0.05  # of the first embeddings, as in Keras, which the paper used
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
        self.embed = Embeddings(
            fields.n_codes, settings.size, settings.init_range, torch.tensor(fields.item_codes[:, -1])
        )

    def loss(self, batch: Batch) -> Tensor:
        return cross_entropy(self(batch.codes, batch.history)[:, 0], batch.adopted, reduction="none")


class Loss(nn.Module):
    """A network's loss as its forward pass, which is what can be stacked."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *columns: Tensor) -> Tensor:
        return self.network.loss(Batch(*columns))


class Neural(AdoptionModel):
    Config: ClassVar[type[Settings]] = NetworkSettings
    first_trial: ClassVar = {"batch_size": TUNED_BATCH}

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "size": trial.suggest_int("size", 6, 128, log=True),
            "width": trial.suggest_int("width", 32, 256, log=True),
            "learning_rate": trial.suggest_float("learning_rate", 7e-4, 4e-2, log=True),
            "dropout": trial.suggest_float("dropout", 0, 0.4, step=0.1),
            "weight_decay": trial.suggest_float("weight_decay", 1e-3, 5, log=True),
            "init_range": trial.suggest_float("init_range", 0.02, 0.6, log=True),
            "batch_size": TUNED_BATCH,
            "averaged": True,
            "warm_up": 2,
        }

    def build(self, has_outcomes: bool) -> Network:
        raise NotImplementedError

    def start(self, data: Training) -> None:
        torch.manual_seed(self.seed)
        self.has_outcomes = data.has_outcomes
        self.network = self.build(self.has_outcomes).to(self.device)

    def state(self) -> State:
        return {"has_outcomes": self.has_outcomes, "network": self.network.state_dict()}

    def load_state(self, state: State, data: Training) -> None:
        self.network = with_weights(self.build(state["has_outcomes"]), state["network"])

    def rows(self, data: Training) -> Batch:
        pairs, adopted, outcome = data.examples
        labels = (self._tensor(column).float() for column in (adopted, outcome, data.item_rates[pairs.item]))
        return Batch(*self._inputs(pairs), *labels)

    def optimiser(self, network: nn.Module, n_rows: int) -> AdamW:
        settings = self.settings
        warm_up = settings.warm_up * math.ceil(n_rows / settings.batch_size)
        return AdamW(network.parameters(), settings.learning_rate, settings.weight_decay, warm_up)

    def train(self, data: Training, epochs: int) -> Iterator[float]:
        self.start(data)
        rows, shuffler = self.rows(data), np.random.default_rng(self.seed)

        def losses() -> Iterator[Tensor]:
            order = self._tensor(shuffler.permutation(len(rows.codes)))
            for columns in zip(*(column[order].split(self.settings.batch_size) for column in rows), strict=True):
                yield self.network.loss(Batch(*columns))

        return train(
            self.network, self.optimiser(self.network, len(rows.codes)), losses, epochs, self.settings.averaged
        )

    @staticmethod
    def fit_together(models: Sequence["Neural"], data: Training, epochs: int) -> None:
        """The ``models`` differ in their seeds alone. Each ends as if fitted by itself, but for dropout's draws."""
        for model in models:
            model.start(data)
        first, stack = models[0], Stack([Loss(model.network) for model in models])
        rows, batch = first.rows(data), first.settings.batch_size
        shufflers = [np.random.default_rng(model.seed) for model in models]
        step = captured(stack, [torch.stack([column[:batch]] * len(models)) for column in rows])

        def losses() -> Iterator[Tensor]:
            order = torch.tensor(np.stack([rng.permutation(len(rows.codes)) for rng in shufflers]), device=first.device)
            for columns in zip(*(column[order].split(batch, dim=1) for column in rows), strict=True):
                yield step(*columns).sum(0)

        optimiser = first.optimiser(stack, len(rows.codes))
        if math.inf in list(train(stack, optimiser, losses, epochs, first.settings.averaged)):
            for model in models:  # one that diverged has stopped them all
                model.fit(data, epochs)
        else:
            stack.unstack()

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
