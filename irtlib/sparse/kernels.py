"""Sparse products and their gradients. Each costs one pass over the entries of the matrix."""

import warnings
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse


class SparseMatrix:
    """A constant sparse matrix on a torch device, stored by row and by column."""

    def __init__(self, matrix: sparse.csr_array, device: torch.device) -> None:
        places = np.arange(matrix.nnz, dtype=np.int32)
        flipped = sparse.csr_array((places, matrix.indices, matrix.indptr), matrix.shape).tocsc()
        self.shape = matrix.shape
        self.values = torch.as_tensor(matrix.data, dtype=torch.float32, device=device)
        indices = matrix.indptr, matrix.indices, flipped.indptr, flipped.indices, flipped.data
        self.row_starts, self.columns, self.column_starts, self.rows_by_column, self.by_column = (
            torch.as_tensor(index, dtype=torch.int32, device=device) for index in indices
        )

    @cached_property
    def rows(self) -> torch.Tensor:
        """The row of each entry."""
        return torch.repeat_interleave(self.row_starts.diff())

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        """M @ dense by plain indexing, which every tool of Pyro's can follow."""
        if not isinstance(dense, torch.Tensor):
            return NotImplemented
        sums = dense.new_zeros(*dense.shape[:-2], self.shape[0], dense.shape[-1])
        return sums.index_add(-2, self.rows, self.values[:, None] * dense[..., self.columns, :])

    def times(self, values: torch.Tensor, dense: torch.Tensor) -> torch.Tensor:
        """M @ dense, for the matrix M that holds `values` at these entries."""
        return _weighted_sums(self.row_starts, self.columns, values, dense)

    def transposed_times(self, values: torch.Tensor, dense: torch.Tensor) -> torch.Tensor:
        """M.T @ dense."""
        values = values.index_select(0, self.by_column)
        return _weighted_sums(self.column_starts, self.rows_by_column, values, dense)


def _weighted_sums(
    starts: torch.Tensor, index: torch.Tensor, weights: torch.Tensor, dense: torch.Tensor
) -> torch.Tensor:
    return F.embedding_bag(
        index, dense.detach().contiguous(), starts[:-1], mode="sum", per_sample_weights=weights
    )


class InnerProducts(torch.autograd.Function):
    """z_ij = <left_i, right_j> at each entry (i, j) of a sparse matrix.

    With the gradients by z put at those entries as G, d left = G right and d right = G' left.
    """

    @staticmethod
    def forward(
        ctx: Any, left: torch.Tensor, right: torch.Tensor, at: SparseMatrix
    ) -> torch.Tensor:
        ctx.save_for_backward(left, right)
        ctx.at = at
        # Repeated answers are repeated entries, and torch wants no more entries than cells.
        spare_rows = max(0, -(-len(at.values) // len(left)) - len(right))
        padding = -left.shape[1] % 8  # whole vector registers are several times as fast
        left, right = F.pad(left, (0, padding)), F.pad(right, (0, padding, 0, spare_rows))
        with warnings.catch_warnings(action="ignore"):  # torch calls its CSR tensors beta
            entries = at.row_starts, at.columns, at.values
            mask = torch.sparse_csr_tensor(
                *entries, (len(left), len(right)), check_invariants=False
            )
        return torch.sparse.sampled_addmm(mask, left, right.T, beta=0).values()

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        left, right = ctx.saved_tensors
        return ctx.at.times(gradient, right), ctx.at.transposed_times(gradient, left), None


class MatrixProduct(torch.autograd.Function):
    """M @ dense, for the M that holds the constants `values` at a sparse matrix's entries."""

    @staticmethod
    def forward(
        ctx: Any, at: SparseMatrix, values: torch.Tensor, dense: torch.Tensor
    ) -> torch.Tensor:
        ctx.at, ctx.values = at, values
        return at.times(values, dense)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[None, None, torch.Tensor]:
        return None, None, ctx.at.transposed_times(ctx.values, gradient)
