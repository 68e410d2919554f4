"""The paper's layers, by its equations.

A sparse matrix is passed as its `cells` and their values x; its rows are users, or items.
"""

from typing import Any

import torch
from torch import Tensor, nn

from reprolib.nn.sparse import SparsePattern
from reprolib.tasks.ratings.low_rank import Factors, with_biases


def corrupt(x: Tensor, q: float) -> Tensor:
    """Equation 5: zero each input with probability q, and scale the rest by 1 / (1 − q)."""
    return x * (torch.rand_like(x) >= q) / (1 - q) if q else x


class Autoencoder(nn.Module):
    def __init__(self, columns: int, features: int, size: int) -> None:
        super().__init__()
        self.W = nn.Parameter(0.01 * torch.randn(columns, size))
        self.V = nn.Parameter(torch.zeros(features, size))  # the part of W that reads the side features
        self.b = nn.Parameter(torch.zeros(size))
        self.b_out = nn.Parameter(torch.zeros(columns, 1))

    def encode(self, cells: SparsePattern, x: Tensor, side: Tensor) -> Tensor:
        """Equation 1: z = σ(W x + b), of shape (rows, size)."""
        return torch.addmm(cells.times(x, self.W), side, self.V).add_(self.b).sigmoid_()

    def decode(self, z: Tensor) -> Factors:
        """Equation 2: x̂ = W′ z + b′. Centring z only moves b′, and speeds up training."""
        return torch.cat([z - 0.5, torch.ones_like(z[:, :1])], dim=1), torch.cat([self.W_out, self.b_out], dim=1)

    @property
    def W_out(self) -> Tensor:
        """W′ = Wᵀ: the decoder has no weights of its own."""
        return self.W


class Predictor(nn.Module):
    """Each code goes through a hidden layer. The rating is the two outputs' inner product, plus a bias from each."""

    def __init__(self, z_user: Tensor, z_item: Tensor, rank: int) -> None:
        super().__init__()
        self.user, self.item = Tower(z_user, 1 + rank), Tower(z_item, 1 + rank)

    def forward(self, z_user: Tensor, z_item: Tensor) -> Factors:
        return with_biases(self.user(z_user), self.item(z_item))


class Tower(nn.Module):
    """Whitens its input by the pretrained ``codes``, whose coordinates are too alike to learn from in 50 iterations."""

    centre: Tensor
    whitening: Tensor

    def __init__(self, codes: Tensor, outputs: int) -> None:
        super().__init__()
        size = codes.shape[1]
        # Where every user has the same items their codes are equal, and eigh fails on what rounding leaves.
        variances, axes = torch.linalg.eigh(codes.T.cov(correction=0) + 1e-16 * torch.eye(size, device=codes.device))
        self.register_buffer("centre", codes.mean(dim=0))
        self.register_buffer("whitening", axes / (variances + variances.mean() + 1e-8).sqrt() @ axes.T)
        self.direct = nn.Linear(size, outputs)
        self.layers = nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Linear(size, outputs))

    def forward(self, z: Tensor) -> Tensor:
        direct, hidden = (self.on_whitened(layer, z) for layer in (self.direct, self.layers[0]))
        return 0.3 * (direct + self.layers[2](hidden.relu_()))  # so that training starts near the mean rating

    def on_whitened(self, layer: Any, z: Tensor) -> Tensor:
        """The whitening is folded into the layer's weights, since those are fewer than the codes."""
        weight = layer.weight @ self.whitening.T
        return nn.functional.linear(z, weight, layer.bias - weight @ self.centre)


def squared_error(
    cells: SparsePattern, x: Tensor, filled: Factors, unrated: float, weights: Tensor | float = 1.0
) -> Tensor:
    """Equation 3, summed over the rated cells, plus ``unrated`` times that over the others, whose target is 0."""
    predicted = cells.pick(*filled)
    error = (weights * (predicted - x).square()).sum()
    if not unrated:
        return error
    p, q = filled
    all_squares = ((p.T @ p) * (q.T @ q)).sum()  # of P · Qᵀ, without forming it
    return error + unrated * (all_squares - predicted.square().sum())
