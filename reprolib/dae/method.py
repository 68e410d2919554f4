"""The paper's method step by step, and its ablations."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal

import numpy as np
import optuna
import torch
from torch import Tensor, nn

from reprolib.dae.low_rank import paired_products, suggest_ranking
from reprolib.dae.model import Factors, Predictor, corrupt, squared_error
from reprolib.dae.ratings import Ratings
from reprolib.dae.reader import ITEMS, USERS, AutoencoderSettings, Reader, suggest_autoencoder
from reprolib.dae.single import Single
from reprolib.dae.steady import train_steadily

PARTS = 4  # an iteration asks for every rating once, in this many steps
# Short histories teach the encoders to read a newcomer's, at a price in error on everyone else.
FOR_NEWCOMERS = {"newcomers": 0.2, "most_kept": 60}
BLANK_SHARE = 1 / 3  # of those who pose as new keep no rating at all
BETAS = (0.7, 0.99)  # Adam's usual ones remember too much of a run of 200 steps


class DaeSettings(AutoencoderSettings):
    noise: float = 0.2
    ranking: Literal["rating", "distance"] = "distance"
    pretraining: int = 10  # passes of each autoencoder over its rows
    rank: int = 30
    predictor_rate: float = 0.01
    predictor_penalty: float = 100.0
    tuning_rate: float = 0.002
    newcomers: float = 0.02  # of users and of items pose as new in each iteration, or no code would be without ratings
    most_kept: int = 0  # of the ratings of each of them


class Dae(Reader):
    Config: ClassVar[type[DaeSettings]] = DaeSettings
    fine_tunes: ClassVar[bool] = True

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return suggest_autoencoder(trial, [48, 96, 160]) | {
            "noise": trial.suggest_float("noise", 0.1, 0.6),
            "predictor_penalty": trial.suggest_float("predictor_penalty", 10.0, 300.0, log=True),
            "tuning_rate": trial.suggest_float("tuning_rate", 0.001, 0.01, log=True),
        }

    def train(self, data: Ratings, epochs: int) -> Iterator[float]:
        self.start(data)
        settings = self.settings
        self.autoencoders = [self.new_autoencoder(rows) for rows in (USERS, ITEMS)]
        for rows, autoencoder in enumerate(self.autoencoders):
            list(self.pretrain(autoencoder, rows, settings.pretraining))
        with torch.no_grad():
            self.pretrained = [self.restore(autoencoder, rows) for rows, autoencoder in enumerate(self.autoencoders)]
            z_user, z_item = self.codes(self.inputs)
        self.predictor = Predictor(z_user[np.unique(data.user)], z_item[np.unique(data.item)], settings.rank)
        network = nn.ModuleList([self.predictor, *self.autoencoders]).to(self.device)
        groups = [self.penalised(self.predictor, settings.predictor_penalty)[0] | {"lr": settings.predictor_rate}]
        groups += self.penalised(network[1:].requires_grad_(self.fine_tunes), settings.penalty)
        optimiser = torch.optim.Adam(groups, settings.tuning_rate, BETAS, fused=True)
        for loss in train_steadily(network, optimiser, self.losses, epochs):
            self.changed()
            yield loss

    def losses(self) -> Iterator[Tensor]:
        """Each step asks for a part of the ratings and hides it from both encoders, whose codes would give it away."""
        part_of = torch.randint(PARTS, self.x.shape, device=self.device, dtype=torch.uint8)
        data = self.data
        chance = self.kept_shares(data.user_counts)[data.user] * self.kept_shares(data.item_counts)[data.item]
        known = self.inputs * torch.as_tensor(torch.rand(len(data)).numpy() < chance).to(self.x)
        has_ratings = [layout.starts.diff()[:, None] > 0 for layout in self.cells]
        for part in range(PARTS):
            asked = (part_of == part).float()
            inputs = corrupt(known * (1 - asked) * (PARTS / (PARTS - 1)), self.settings.noise)
            p, q = self.predictor(*self.codes(inputs))
            filled = (p * has_ratings[USERS], q * has_ratings[ITEMS])  # those yet to come have left nothing unrated
            yield squared_error(self.cells, self.x, filled, self.settings.unrated, PARTS * asked)[None] / len(self.x)

    def kept_shares(self, counts: np.ndarray) -> np.ndarray:
        """Of each user's or item's ratings in one iteration: all, or a few for those who pose as new."""
        posing, blank, length = torch.rand(3, len(counts)).numpy()
        kept = np.where(blank < BLANK_SHARE, 0, np.floor((self.settings.most_kept + 1) ** length) - 1)
        return np.where(posing < self.settings.newcomers, kept / counts.clip(1), 1)

    def codes(self, inputs: Tensor) -> list[Tensor]:
        return [self.encode(autoencoder, rows, inputs) for rows, autoencoder in enumerate(self.autoencoders)]

    def factorise(self) -> Factors:
        return self.predictor(*self.codes(self.inputs))

    def reconstruct(self, user: np.ndarray, item: np.ndarray) -> list[np.ndarray]:
        return [self.as_ratings(paired_products(*factors, user, item)) for factors in self.pretrained]


class DaeRanker(Dae):
    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        settings = Dae.suggest(trial) | suggest_ranking(trial)
        return settings | {"rank": settings["size"]}  # who rates what has more structure than the ratings have


class NoNoise(Dae):
    def start(self, data: Ratings) -> None:
        self.settings = self.settings.model_copy(update={"noise": 0.0})
        super().start(data)


class NoSide(Dae):
    uses_side = False


class NoFineTuning(Dae):
    fine_tunes = False


class UserOnly(Single):
    Config = DaeSettings
    rows = USERS


class ItemOnly(Single):
    Config = DaeSettings
    rows = ITEMS
