"""Bayesian matrix factorisation by Gibbs sampling, with priors that know who chose to rate what."""

from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse, stats
from sklearn.utils.extmath import randomized_svd
from torch import Tensor

from reprolib.models.state import State
from reprolib.nn.sparse import Layout, SparsePattern
from reprolib.tasks.ratings.data import Ratings, Scale
from reprolib.tasks.ratings.factorisation import normal_equations, solve
from reprolib.tasks.ratings.low_rank import Factors, FillingSettings, LowRank, with_biases

FEW_RATINGS = 3  # with this many, a row's pattern of choices is trusted by half
FEW_FOR_A_NEWCOMER = 10  # with this many, a newcomer's own history counts as much as the typical one
FIRMNESS = (40, 100)  # with this many, a user's or an item's own errors count as much as the usual noise


class Prior(NamedTuple):
    """A row's [bias, vector] is normal, around its features times ``weights``."""

    weights: Tensor  # (features, size)
    precision: Tensor  # (size, size)
    strength: float  # of the pull of the weights themselves toward 0


class Draw(NamedTuple):
    vectors: list[Tensor]  # of the users and of the items
    priors: list[Prior]
    noise_precision: float


class PriorFeatures:
    """Features of a matrix's rows: their leading patterns of rated cells, their length, and their side features."""

    def __init__(self, rated: sparse.csr_array, side: np.ndarray, patterns: int, seed: int) -> None:
        counts, choices = _unit_rows(rated)
        self.side, self.fewest = side, counts[counts > 0].min()
        self.basis = randomized_svd(choices, min(patterns, *rated.shape), n_iter=3, random_state=seed)[2].T
        self.centre = (choices @ self.basis)[counts > 0].mean(axis=0)
        self.typical = np.average(self._history(rated), axis=0, weights=counts)

    def __call__(self, rated: sparse.csr_array) -> Tensor:
        return self._with_side(self._history(rated))

    def as_newcomers(self, rated: sparse.csr_array) -> Tensor:
        """A newcomer's short history does not mean that it is shunned: it starts as the row behind a typical rating."""
        counts = np.diff(rated.indptr)[:, None]
        trust = counts / (counts + FEW_FOR_A_NEWCOMER)
        return self._with_side(trust * self._history(rated) + (1 - trust) * self.typical)

    def _history(self, rated: sparse.csr_array) -> np.ndarray:
        counts, choices = _unit_rows(rated)
        patterns = (choices @ self.basis - self.centre) * (counts / (counts + FEW_RATINGS))[:, None]
        return np.column_stack([patterns, 0.1 * np.log(counts.clip(self.fewest))])

    def _with_side(self, history: np.ndarray) -> Tensor:
        # All weights share one prior, so the factors say how much each kind of feature is expected to matter.
        columns = [np.full(len(history), 3.0), history, 0.2 * self.side]
        return torch.as_tensor(np.column_stack(columns), dtype=torch.float32)


class BayesianFactorisation(LowRank):
    """Predicts the mean over its draws. It runs on the CPU."""

    class Config(FillingSettings):
        rank: int = 31
        patterns: int = 128
        burn_in: int = 50
        draws: int = 60

    def learn(self, data: Ratings) -> None:
        settings, rng, features = self.settings, np.random.default_rng(self.seed), self._start(data)
        torch.manual_seed(self.seed)
        vectors = [0.1 * torch.randn(size, 1 + settings.rank) for size in data.shape]
        priors, noise_precision, self.draws = [Prior(torch.zeros(0), torch.zeros(0), 1.0)] * 2, 1.5, []
        trust = [torch.ones(size, 1) for size in data.shape]  # each row's factor in the precision of its ratings
        for sweep in range(settings.burn_in + settings.draws):
            for axis, (layout, known) in enumerate(zip(self.cells, self.known, strict=True)):
                priors[axis] = draw_prior(vectors[axis][known], features[axis][known], priors[axis].strength, rng)
                own, other = noise_precision * trust[axis], vectors[1 - axis]
                given = posterior(layout, self.x, other, features[axis], priors[axis], own, trust[1 - axis])
                vectors[axis] = solve(*given, torch.randn_like(vectors[axis]))
            if sweep >= settings.burn_in:  # the items' mean given the users is less noisy than their draw
                self.draws.append(Draw([vectors[0], solve(*given)], list(priors), noise_precision))
            squares = (self.cells.pick(*with_biases(*vectors)) - self.x).square()
            for axis, layout in enumerate(self.cells):
                sums = layout.times(squares, trust[1 - axis])
                trust[axis] = draw_trust(noise_precision * sums, layout.starts.diff()[:, None], rng, FIRMNESS[axis])
            noise_precision = rng.gamma(1 + len(data) / 2, 1 / (1 + (sums * trust[1]).sum().item() / 2))
        self.fold_in(data)

    def fold_in(self, data: Ratings) -> None:
        """Rows that training never saw get their mean given each draw of the other side."""
        self.read(data)
        for axis, matrix in enumerate(self._matrices(data)):
            if len(new := np.setdiff1d(np.arange(matrix.shape[0]), self.known[axis])):
                features = self.describers[axis].as_newcomers(matrix)[new]
                layout, x = SparsePattern.of(matrix[new]).by_row, torch.as_tensor(matrix[new].data)
                for vectors, priors, noise_precision in self.draws:
                    given = posterior(layout, x, vectors[1 - axis], features, priors[axis], noise_precision)
                    vectors[axis][new] = solve(*given)

    def factorise(self) -> Factors:
        p, q = zip(*(with_biases(*draw.vectors) for draw in self.draws), strict=True)
        return torch.cat(p, dim=1).div_(len(self.draws)), torch.cat(q, dim=1)

    def state(self) -> State:
        return {"draws": self.draws}

    def load_state(self, state: State, data: Ratings) -> None:
        self._start(data)
        self.draws = [
            Draw(vectors, [Prior(*one) for one in priors], noise) for vectors, priors, noise in state["draws"]
        ]

    def _start(self, data: Ratings) -> list[Tensor]:
        """Read the ratings, and return the features of the users and of the items."""
        self.scale, self.known = Scale.of(data), [np.unique(data.user), np.unique(data.item)]
        self.read(data)
        pairs = list(zip(self._matrices(data), (self.side.users, self.side.items), strict=True))
        self.describers = [PriorFeatures(*pair, self.settings.patterns, self.seed) for pair in pairs]
        return [describe(matrix) for describe, (matrix, _) in zip(self.describers, pairs, strict=True)]

    def _matrices(self, data: Ratings) -> list[sparse.csr_array]:
        by_user = data.matrix(self.targets(data))
        return [by_user, by_user.T.tocsr()]


def posterior(
    layout: Layout,
    x: Tensor,
    other: Tensor,
    features: Tensor,
    prior: Prior,
    noise_precision: Tensor | float,
    trust: Tensor | float = 1.0,
) -> tuple[Tensor, Tensor]:
    """Each row's normal distribution given the other side: its precision's root, and its precision times its mean."""
    gram, moments = normal_equations(layout, x, other, trust)
    root = torch.linalg.cholesky(gram.mul_(torch.as_tensor(noise_precision)[..., None]).add_(prior.precision))
    return root, noise_precision * moments + features @ (prior.weights @ prior.precision)


def draw_trust(squares: Tensor, counts: Tensor, rng: np.random.Generator, firmness: float) -> Tensor:
    """Rows that are hard to predict count for less. ``squares`` are sums of squared errors, in units of the usual."""
    return torch.as_tensor(rng.gamma((firmness + counts) / 2, 2 / (firmness + squares))).float()


def draw_prior(vectors: Tensor, features: Tensor, strength: float, rng: np.random.Generator) -> Prior:
    """A Bayesian regression of the vectors on the features, under a matrix-normal Wishart prior."""
    vectors, features = vectors.double(), features.double()
    (count, size), width = vectors.shape, features.shape[1]
    root, moments = torch.linalg.cholesky(features.T @ features + strength * torch.eye(width)), features.T @ vectors
    mean = torch.cholesky_solve(moments, root)
    scatter = torch.eye(size) + vectors.T @ vectors - moments.T @ mean
    precision = torch.as_tensor(stats.wishart.rvs(count + size, scatter.inverse().numpy(), random_state=rng))
    noise = torch.randn(width, size, dtype=torch.double) @ torch.linalg.cholesky(precision).inverse()
    weights = mean + torch.linalg.solve_triangular(root.T, noise, upper=True)
    strength = rng.gamma(1 + width * size / 2, 1 / (1 + (weights @ precision * weights).sum().item() / 2))
    return Prior(weights.float(), precision.float(), strength)


def _unit_rows(rated: sparse.csr_array) -> tuple[np.ndarray, sparse.csr_array]:
    counts = np.diff(rated.indptr)
    values = np.repeat(counts, counts).astype(np.float32) ** -0.5
    return counts, sparse.csr_array((values, rated.indices, rated.indptr), rated.shape)
