"""The paper's method, step by step. `layers.py` has its equations.

1. Each user's row of the rating matrix, and each item's column, is read together with its side features.
2. A denoising autoencoder for the users and one for the items are pretrained to restore what they read.
3. A predictor takes the two codes to a rating, and the whole network is fine-tuned by back-propagation.
4. Its predictions fill the matrix.
5. A user's list holds the items that are nearest, in the filled matrix, to those that they rated (``LowRank.rank``).
"""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Literal

import numpy as np
import optuna
import torch
from torch import Tensor, nn

from reprolib.models.state import State, with_weights
from reprolib.nn.training import train_clipped
from reprolib.papers.dae.baselines import SingleAutoencoder
from reprolib.papers.dae.layers import Predictor, corrupt, squared_error
from reprolib.papers.dae.pretraining import ITEMS, USERS, AutoencoderModel, AutoencoderSettings, suggest_autoencoder
from reprolib.tasks.ratings.data import Ratings
from reprolib.tasks.ratings.low_rank import Factors, paired_products, suggest_ranking

PARTS = 4  # an iteration asks for every rating once, in this many steps
# Short histories teach the encoders to read a newcomer's, at a price in error on everyone else.
FOR_NEWCOMERS = {"newcomers": 0.2, "most_kept": 60}
BLANK_SHARE = 1 / 3  # of those who pose as new keep no rating at all
BETAS = (0.7, 0.99)  # Adam's usual ones remember too much of a run of 200 steps


class DaeSettings(AutoencoderSettings):
    noise: float = 0.2
    ranking: Literal["rating", "distance"] = "distance"
    pretraining: int = 10  # passes of each autoencoder over its rows
    fine_tune: bool = True  # else only the predictor learns, from frozen codes
    rank: int = 30
    predictor_learning_rate: float = 0.01
    predictor_penalty: float = 100.0
    fine_tuning_learning_rate: float = 0.002
    newcomers: float = 0.02  # of users and of items pose as new in each iteration, or no code would be without ratings
    most_kept: int = 0  # of the ratings of each of them


def _suggest(trial: optuna.Trial, largest: int, highest_rate: float) -> dict[str, Any]:
    """Large codes together with a high rate diverge in the first iteration."""
    return suggest_autoencoder(trial, (96, largest), (12.0, 100.0)) | {
        "noise": trial.suggest_float("noise", 0.02, 0.65),
        "predictor_penalty": trial.suggest_float("predictor_penalty", 10.0, 300.0, log=True),
        "fine_tuning_learning_rate": trial.suggest_float("fine_tuning_learning_rate", 0.0007, highest_rate, log=True),
    }


class Dae(AutoencoderModel):
    Config: ClassVar[type[DaeSettings]] = DaeSettings
    protocol_settings: ClassVar[Mapping[str, Any]] = {"cold": FOR_NEWCOMERS}

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return _suggest(trial, 224, 0.01)

    def train(self, data: Ratings, epochs: int) -> Iterator[float]:
        self.start(data)  # step 1
        self.pretrain_autoencoders()
        return self.fine_tune(epochs)

    def pretrain_autoencoders(self) -> None:
        """Step 2: equations 1 to 5, for the users and for the items."""
        self.autoencoders = [self.new_autoencoder(rows) for rows in (USERS, ITEMS)]
        for rows, autoencoder in enumerate(self.autoencoders):
            list(self.pretrain(autoencoder, rows, self.settings.pretraining))
        with torch.no_grad():
            self.pretrained = [self.restore(autoencoder, rows) for rows, autoencoder in enumerate(self.autoencoders)]

    def fine_tune(self, iterations: int) -> Iterator[float]:
        """Step 3: r̂ = f(z_user, z_item), trained together with both encoders."""
        settings, data = self.settings, self.data
        with torch.no_grad():
            z_user, z_item = self.codes(self.inputs)  # (users, size), (items, size)
        self.predictor = Predictor(z_user[np.unique(data.user)], z_item[np.unique(data.item)], settings.rank)
        network = nn.ModuleList([self.predictor, *self.autoencoders]).to(self.device)
        groups = [
            self.penalised(self.predictor, settings.predictor_penalty)[0] | {"lr": settings.predictor_learning_rate}
        ]
        groups += self.penalised(network[1:].requires_grad_(settings.fine_tune), settings.penalty)
        optimiser = torch.optim.Adam(groups, settings.fine_tuning_learning_rate, BETAS, fused=True)
        for loss in train_clipped(network, optimiser, self.losses, iterations):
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
            p, q = self.predictor(*self.codes(inputs))  # (users, 2 + rank), (items, 2 + rank)
            filled = (p * has_ratings[USERS], q * has_ratings[ITEMS])  # those yet to come have left nothing unrated
            yield squared_error(self.cells, self.x, filled, self.settings.unrated, PARTS * asked)[None] / len(self.x)

    def kept_shares(self, counts: np.ndarray) -> np.ndarray:
        """Of each user's or item's ratings in one iteration: all, or a few for those who pose as new."""
        posing, blank, length = torch.rand(3, len(counts)).numpy()
        kept = np.where(blank < BLANK_SHARE, 0, np.floor((self.settings.most_kept + 1) ** length) - 1)
        return np.where(posing < self.settings.newcomers, kept / counts.clip(1), 1)

    def codes(self, inputs: Tensor) -> list[Tensor]:
        """Equation 1: z of every user, and of every item."""
        return [self.encode(autoencoder, rows, inputs) for rows, autoencoder in enumerate(self.autoencoders)]

    def factorise(self) -> Factors:
        """Step 4: the filled matrix, as P · Qᵀ."""
        return self.predictor(*self.codes(self.inputs))

    def reconstruct(self, user: np.ndarray, item: np.ndarray) -> list[np.ndarray]:
        return [self.as_ratings(paired_products(*factors, user, item)) for factors in self.pretrained]

    def state(self) -> State:
        return {"networks": [network.state_dict() for network in (*self.autoencoders, self.predictor)]}

    def load_state(self, state: State, data: Ratings) -> None:
        self.start(data)
        (*autoencoders, predictor), codes = state["networks"], torch.eye(self.settings.size)  # for their size alone
        self.autoencoders = [with_weights(self.new_autoencoder(rows), autoencoders[rows]) for rows in (USERS, ITEMS)]
        self.predictor = with_weights(Predictor(codes, codes, self.settings.rank), predictor)


class DaeRanker(Dae):
    goal = "ranking"
    protocol_settings: ClassVar = {}

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        settings = _suggest(trial, 256, 0.006) | suggest_ranking(trial)
        return settings | {"rank": settings["size"]}  # who rates what has more structure than the ratings have


class UserOnly(SingleAutoencoder):
    """The users' autoencoder alone, predicting with its decoder."""

    Config = DaeSettings
    rows = USERS


class ItemOnly(SingleAutoencoder):
    """The items' autoencoder alone, predicting with its decoder."""

    Config = DaeSettings
    rows = ITEMS
