"""AutoRec: h(r) = f(W g(V r + μ) + b), with g the sigmoid and f the identity."""

from collections.abc import Iterator

import numpy as np
import optuna
import torch

from reprolib import Settings
from reprolib.nn import SparsePattern
from reprolib.tasks.ratings import RatingModel, Ratings


class ItemAutorec(RatingModel):
    """Reads each item's column of ratings, r, and restores it."""

    reads_items = True

    class Config(Settings):
        hidden: int = 500
        penalty: float = 100.0  # λ, on the squares of V and W
        steps: int = 4  # of RProp, each over all the ratings, in one iteration

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, float]:
        return {"penalty": trial.suggest_float("penalty", 10.0, 400.0, log=True)}

    def train(self, data: Ratings, epochs: int) -> Iterator[float]:
        self.read(data)
        hidden, width = self.settings.hidden, data.shape[0 if self.reads_items else 1]
        random = torch.Generator().manual_seed(self.seed)
        V, W = (0.01 * torch.randn(width, hidden, generator=random) for _ in range(2))
        self.weights = V, mu, W, b = V, torch.zeros(hidden), W, torch.full((width, 1), self.mean)
        optimiser = torch.optim.Rprop([weight.requires_grad_() for weight in (V, mu, W, b)], lr=0.001)
        for _ in range(epochs):
            for _ in range(self.settings.steps):
                optimiser.zero_grad()
                error = (self.observed.pick(*self.factors()) - self.r).square().sum()  # of the observed ratings only
                (error + self.settings.penalty / 2 * (V.square().sum() + W.square().sum())).backward()
                optimiser.step()
            self.filled = None
            yield error.item() / len(data)

    def read(self, data: Ratings) -> None:
        matrix = data.matrix(data.rating)
        matrix = matrix.T.tocsr() if self.reads_items else matrix
        self.observed, self.r = SparsePattern.of(matrix), torch.as_tensor(matrix.data)
        self.mean, self.filled = float(data.rating.mean()), None
        self.is_known = data.user_counts > 0, data.item_counts > 0

    def factors(self) -> tuple[torch.Tensor, torch.Tensor]:
        """[g(V r + μ), 1] for each r and [W, b], whose product is h(r)."""
        V, mu, W, b = self.weights
        code = torch.sigmoid(self.observed.times(self.r, V) + mu)  # (rows, hidden)
        return torch.cat([code, torch.ones(len(code), 1)], dim=1), torch.cat([W, b], dim=1)

    @torch.no_grad()
    def score_all(self, users: np.ndarray) -> np.ndarray:
        self.filled = self.filled or self.factors()
        of_users, of_items = reversed(self.filled) if self.reads_items else self.filled
        # A user or an item that training never saw gets the mean rating.
        known = self.is_known[0][users, None] & self.is_known[1]
        return np.where(known, (of_users[users] @ of_items.T).numpy(), self.mean)

    def state(self) -> dict:
        return {"weights": self.weights}

    def load_state(self, state: dict, data: Ratings) -> None:
        self.read(data)
        self.weights = state["weights"]


class UserAutorec(ItemAutorec):
    """Reads each user's row of ratings."""

    reads_items = False
