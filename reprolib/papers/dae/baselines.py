"""One autoencoder that predicts with its decoder: the baselines `ae` and `autorec`."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal

import optuna
import torch
from torch import Tensor, nn

from reprolib.models.state import State, with_weights
from reprolib.papers.dae.layers import Autoencoder
from reprolib.papers.dae.pretraining import ITEMS, USERS, AutoencoderModel, AutoencoderSettings, suggest_autoencoder
from reprolib.tasks.ratings.data import Ratings
from reprolib.tasks.ratings.low_rank import Factors, suggest_ranking


class SingleAutoencoder(AutoencoderModel):
    kind: ClassVar[type[Autoencoder]] = Autoencoder

    @property
    def rows(self) -> int:
        return USERS if self.settings.rows == "user" else ITEMS

    def train(self, data: Ratings, epochs: int) -> Iterator[float]:
        self.start(data)
        self.network = self.new_autoencoder(self.rows, self.kind)
        for loss in self.pretrain(self.network, self.rows, epochs):
            self.changed()
            yield loss

    def factorise(self) -> Factors:
        return self.restore(self.network, self.rows)

    def state(self) -> State:
        return {"network": self.network.state_dict()}

    def load_state(self, state: State, data: Ratings) -> None:
        self.start(data)
        self.network = with_weights(self.new_autoencoder(self.rows, self.kind), state["network"])


def _suggest_rate(trial: optuna.Trial, highest: float) -> dict[str, Any]:
    return {"learning_rate": trial.suggest_float("learning_rate", 0.0018, highest, log=True)}


class Ae(SingleAutoencoder):
    """The paper's "traditional autoencoder": tied weights, no noise and no side features."""

    class Config(AutoencoderSettings):
        rows: Literal["user", "item"] = "item"
        side_features: bool = False

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return suggest_autoencoder(trial, (32, 160), (15.0, 130.0)) | _suggest_rate(trial, 0.03)


class AeRanker(Ae):
    goal = "ranking"

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        settings = suggest_autoencoder(trial, (64, 352), (25.0, 250.0)) | _suggest_rate(trial, 0.01)
        return settings | suggest_ranking(trial) | {"rows": "user"}  # items' rows suit ratings, and users' suit lists


class Untied(Autoencoder):
    def __init__(self, columns: int, features: int, size: int) -> None:
        super().__init__(columns, features, size)
        self.decoder = nn.Parameter(torch.zeros(columns, size))

    @property
    def W_out(self) -> Tensor:
        return self.decoder


class Autorec(Ae):
    """An autoencoder of items whose decoder has weights of its own."""

    kind = Untied

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return suggest_autoencoder(trial, (64, 384), (5.0, 60.0)) | _suggest_rate(trial, 0.03)
