"""Layers that the networks share. B is the batch, F the number of fields, T the history's width and D a vector's."""

import torch
from torch import Tensor, nn


class Embeddings(nn.Module):
    """One table for all fields. A past item has the vector of its id."""

    def __init__(self, n_codes: int, size: int, spread: float, id_codes: Tensor) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.empty(n_codes, size).uniform_(-spread, spread))
        self.id_codes = nn.Buffer(id_codes)

    def forward(self, codes: Tensor) -> Tensor:
        # Its gradient is several times cheaper on a CPU than nn.Embedding's.
        return self.table.index_select(0, codes.flatten()).unflatten(0, codes.shape)

    def past(self, history: Tensor) -> tuple[Tensor, Tensor]:
        """(B, T, D) vectors, and a (B, T) mask that is 0 at the padding."""
        return self(self.id_codes[history]), (history >= 0).float()


class Dropout(nn.Dropout):
    """Dropout whose mask comes from uniform numbers, which a CPU draws about twice as fast as torch's own."""

    def forward(self, x: Tensor) -> Tensor:
        return x * ((torch.rand_like(x) >= self.p) / (1 - self.p)) if self.training else x


def hidden(inputs: int, width: int, layers: int, dropout: float) -> nn.Sequential:
    stack = nn.Sequential()
    for size in [inputs, *[width] * (layers - 1)]:
        stack.extend([nn.Linear(size, width), nn.ReLU(), *([Dropout(dropout)] if dropout else [])])
    return stack


def weighted_sum(past: Tensor, weights: Tensor) -> Tensor:
    return (past * weights[..., None]).sum(1)


def mean_of(past: Tensor, mask: Tensor) -> Tensor:
    """(B, D), and zero for an empty history."""
    return weighted_sum(past, mask / mask.sum(1, keepdim=True).clamp(min=1))


class Attention(nn.Module):
    """DIN's activation unit. Its weights are not normalised, so they also say how strong the interest is."""

    def __init__(self, size: int, width: int = 16) -> None:
        super().__init__()
        # One layer on [past, past * candidate, candidate], in parts so that the candidate's is computed once.
        self.of_past, self.of_product = nn.Linear(size, width, bias=False), nn.Linear(size, width, bias=False)
        self.of_candidate, self.out = nn.Linear(size, width), nn.Linear(width, 1)

    def weights(self, past: Tensor, mask: Tensor, candidate: Tensor) -> Tensor:
        # The candidate scales the weights of the product, which are fewer than the history's vectors.
        of_row = torch.addcmul(self.of_past.weight, self.of_product.weight, candidate[:, None])  # (B, width, D)
        units = torch.baddbmm(self.of_candidate(candidate)[:, None], past, of_row.mT)
        # Around 1, so that it starts as the plain sum. Unbounded weights did worse than that sum on validation rows.
        return 2 * self.out(units.relu_()).squeeze(-1).sigmoid() * mask

    def forward(self, past: Tensor, mask: Tensor, candidate: Tensor) -> Tensor:
        return weighted_sum(past, self.weights(past, mask, candidate))


class SENet(nn.Module):
    """Squeeze each field to its mean, excite with two layers, and reweight the fields."""

    def __init__(self, n_fields: int) -> None:
        super().__init__()
        narrow = max(n_fields // 3, 2)
        # The means are so near 0 that, unless they are standardised, every row gets the same weights.
        standardise = nn.LayerNorm(n_fields, eps=1e-8, elementwise_affine=False)
        self.excite = nn.Sequential(standardise, nn.Linear(n_fields, narrow), nn.ReLU(), nn.Linear(narrow, n_fields))
        # Fields start with weights near 1, so that the last ReLU shuts none before it has learned anything.
        nn.init.ones_(self.excite[-1].get_parameter("bias"))

    def forward(self, fields: Tensor) -> Tensor:
        return fields * self.excite(fields.mean(-1)).relu()[..., None]


def bi_interaction(fields: Tensor) -> Tensor:
    """(B, D): the sum of v_i * v_j over pairs of fields. Its own sum is a factorisation machine's second order."""
    return (fields.sum(1).square() - fields.square().sum(1)) / 2


class Cross(nn.Module):
    """DCN's x <- x0 (w . x) + b + x."""

    def __init__(self, size: int, layers: int) -> None:
        super().__init__()
        self.w = nn.Parameter(torch.randn(layers, size) / size**0.5)
        self.b = nn.Parameter(torch.zeros(layers, size))

    def forward(self, first: Tensor) -> Tensor:
        x = first
        for w, b in zip(self.w, self.b, strict=True):
            x = first * (x @ w)[:, None] + b + x
        return x


class Bilinear(nn.Module):
    """FiBiNET's (v_i W_i) * v_j for each pair i < j, with a matrix for each field: (B, pairs, D)."""

    def __init__(self, n_fields: int, size: int) -> None:
        super().__init__()
        self.w = nn.Parameter(torch.randn(n_fields, size, size) / size**0.5)
        self.pairs = nn.Buffer(torch.triu_indices(n_fields, n_fields, 1))

    def forward(self, fields: Tensor) -> Tensor:
        left = torch.einsum("bfd,fde->bfe", fields, self.w).contiguous()
        return left.index_select(1, self.pairs[0]) * fields.index_select(1, self.pairs[1])
