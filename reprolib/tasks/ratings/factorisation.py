"""The baseline `svd`: matrix factorisation with biases, by alternating least squares."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import optuna
import torch
from torch import Tensor

from reprolib.models.state import State
from reprolib.nn.sparse import Layout
from reprolib.tasks.ratings.data import Ratings, Scale
from reprolib.tasks.ratings.low_rank import Factors, FillingSettings, LowRank, suggest_ranking, with_biases

BIAS_PENALTY = 5.0
CONVERGED = 1e-4  # a smaller relative change of the error in an iteration ends the training


def regressors(other: Tensor) -> Tensor:
    """From the other side's rows of [bias, v] to [1, v], which a row's own bias and vector multiply."""
    return torch.cat([torch.ones_like(other[:, :1]), other[:, 1:]], dim=1)


def normal_equations(layout: Layout, x: Tensor, other: Tensor, trust: Tensor | float = 1.0) -> tuple[Tensor, Tensor]:
    """Σ w [1, v]ᵀ[1, v] and Σ w (x − bias) [1, v] over each row's cells. ``trust`` has w for each row of ``other``."""
    size, design = other.shape[1], regressors(other)
    first, second = torch.triu_indices(size, size, device=other.device)  # the other triangle is the same
    place = torch.zeros(size, size, dtype=torch.long, device=other.device)
    place[first, second] = place[second, first] = torch.arange(len(first), device=other.device)
    weighted = design * trust
    products = weighted.index_select(1, first) * design.index_select(1, second)
    gram = layout.times(None, products).index_select(1, place.ravel()).view(-1, size, size)
    return gram, layout.times(x, weighted) - layout.times(None, weighted * other[:, :1])


class Svd(LowRank):
    class Config(FillingSettings):
        rank: int = 20
        penalty: float = 10.0
        penalty_per_rating: float = 0.02

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "rank": trial.suggest_int("rank", 8, 36, log=True),
            "penalty": trial.suggest_float("penalty", 3.0, 15.0),
            "penalty_per_rating": trial.suggest_float("penalty_per_rating", 0.002, 0.1, log=True),
        }

    def train(self, data: Ratings, epochs: int) -> Iterator[float]:
        self._start(data)
        last = np.inf
        torch.manual_seed(self.seed)
        self.vectors = [0.1 * torch.randn(size, 1 + self.settings.rank).to(self.device) for size in data.shape]
        for _ in range(epochs):
            self._sweep()
            loss = (self.cells.pick(*self.factors) - self.x).square().mean().item()
            yield loss
            if abs(last - loss) < CONVERGED * loss:
                return
            last = loss

    def fold_in(self, data: Ratings) -> None:
        """Solve for the newcomers alone."""
        self.read(data)
        for axis, layout in enumerate(self.cells):
            new = ~self.known[axis]
            self.vectors[axis][new] = self._solved(layout, 1 - axis)[new]

    def factorise(self) -> Factors:
        return with_biases(*self.vectors)

    def state(self) -> State:
        return {"vectors": self.vectors}

    def load_state(self, state: State, data: Ratings) -> None:
        self._start(data)
        self.vectors = state["vectors"]

    def _start(self, data: Ratings) -> None:
        self.scale = Scale.of(data)
        self.read(data)
        self.known = [layout.starts.diff() > 0 for layout in self.cells]

    def _sweep(self) -> None:
        for axis, layout in enumerate(self.cells):
            self.vectors[axis] = self._solved(layout, 1 - axis)
        self.changed()

    def _solved(self, layout: Layout, given: int) -> Tensor:
        settings, other = self.settings, self.vectors[given]
        gram, moments = normal_equations(layout, self.x, other)
        if weight := settings.unrated:  # sums over the unrated cells are those over all, less those over the rated
            design = regressors(other) * self.known[given][:, None]
            gram = gram.mul_(1 - weight).add_(weight * design.T @ design)
            moments += weight * (layout.times(None, design * other[:, :1]) - other[:, 0] @ design)
        diagonal = gram.diagonal(dim1=1, dim2=2)
        diagonal[:, 0] += BIAS_PENALTY
        diagonal[:, 1:] += settings.penalty + settings.penalty_per_rating * layout.starts.diff()[:, None]
        return solve(torch.linalg.cholesky(gram), moments)


def solve(root: Tensor, right: Tensor, noise: Tensor | float = 0.0) -> Tensor:
    """Solve root · rootᵀ · v = right for each row. Standard normal ``noise`` gives v the inverse as its covariance."""
    half = torch.linalg.solve_triangular(root, right[..., None], upper=False)[..., 0] + noise
    return torch.linalg.solve_triangular(root.mT, half[..., None], upper=True)[..., 0]


class SvdRanker(Svd):
    goal = "ranking"

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        # Who rates what has more structure than the ratings have, and its larger targets bear a larger penalty.
        return suggest_ranking(trial, 0.5) | {
            "rank": trial.suggest_int("rank", 16, 64, log=True),
            "penalty": trial.suggest_float("penalty", 2.0, 25.0, log=True),
            "penalty_per_rating": trial.suggest_float("penalty_per_rating", 0.015, 0.3, log=True),
        }
