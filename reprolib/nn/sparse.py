"""Sparse matrices in torch, at a cost that follows their stored cells."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

BLOCK_CELLS = 2**21


def blocks(rows: np.ndarray, width: int) -> list[np.ndarray]:
    """Runs of rows that are small enough to hold as dense matrices of this width."""
    size = max(1, BLOCK_CELLS // width)
    return [rows[start : start + size] for start in range(0, len(rows), size)]


class Layout(NamedTuple):
    """The stored cells in row order."""

    starts: Tensor
    columns: Tensor
    order: Tensor | None  # where each of them stands among the values, if those are in another order

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: str = "cpu") -> "Layout":
        return cls(_indices(matrix.indptr, device), _indices(matrix.indices, device), None)

    def times(self, values: Tensor | None, dense: Tensor) -> Tensor:
        """With no values, every cell is 1. ``embedding_bag`` is several times as fast as torch's sparse products."""
        weights = values if values is None or self.order is None else values.index_select(0, self.order)
        rows = dense.detach().contiguous()
        return functional.embedding_bag(
            self.columns, rows, self.starts, mode="sum", per_sample_weights=weights, include_last_offset=True
        )


class SparsePattern(NamedTuple):
    """Where a matrix S has cells. Its values are passed apart, in the order of the matrix that it was made from."""

    by_row: Layout
    by_column: Layout

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: str = "cpu") -> "SparsePattern":
        numbered = sparse.csr_array((np.arange(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape).tocsc()
        by_column = Layout.of(numbered.T, device)._replace(order=_indices(numbered.data, device))
        return cls(Layout.of(matrix, device), by_column)

    @property
    def transposed(self) -> "SparsePattern":
        return SparsePattern(self.by_column, self.by_row)

    def times(self, values: Tensor, dense: Tensor) -> Tensor:
        """S · dense."""
        return _Product.apply(self, values, dense)

    def pick(self, left: Tensor, right: Tensor) -> Tensor:
        """The cells of left · rightᵀ."""
        return _Picked.apply(self, left, right)


def _indices(array: np.ndarray, device: str) -> Tensor:
    return torch.tensor(array, dtype=torch.int32, device=device)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, cells: SparsePattern, values: Tensor, dense: Tensor) -> Tensor:
        ctx.cells, ctx.values = cells, values
        return cells.by_row.times(values, dense)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, ctx.cells.by_column.times(ctx.values, gradient)


class _Picked(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, cells: SparsePattern, left: Tensor, right: Tensor) -> Tensor:
        ctx.cells = cells
        ctx.save_for_backward(left, right)
        if cells.by_row.order is not None:
            cells, left, right = cells.transposed, right, left
        starts, columns, _ = cells.by_row
        with warnings.catch_warnings(action="ignore"):  # that sparse tensors are in beta
            pattern = torch.sparse_csr_tensor(starts, columns, left.new_zeros(len(columns)), (len(left), len(right)))
            return torch.sparse.sampled_addmm(pattern, left, right.T).values()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor]:
        (left, right), gradient = ctx.saved_tensors, gradient.contiguous()
        return None, ctx.cells.by_row.times(gradient, right), ctx.cells.by_column.times(gradient, left)
