"""The prior of the questions: its means mu, its scales tau, and the features that it uses."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from scipy import sparse

from irtlib.sparse.kernels import SparseMatrix

# With few answers to a question, mean field shrinks the SD of the slopes to a fraction of the
# truth (see "What the prior is worth"). It is not allowed below this.
LEAST_SLOPE_SD = 0.25


class Prior:
    """What the functions in bilinear.py read their priors from.

    Parameters
    ----------
    tau : array [part, column]
        The scales, or where they start. Zero where a part does not reach a column.
    x, part : sparse array [question, feature] and array [feature]
        The features, and the part of each, from 1 up.
    shift : array [question]
        How far each intercept's mean is moved for its students' sake, or where that starts.
    has_means, learn_scales : bool
        Whether mu is unknown rather than zero, and whether tau and the shift's size are learned.
    """

    def __init__(
        self,
        tau: np.ndarray,
        x: sparse.csr_array,
        part: np.ndarray,
        shift: np.ndarray,
        *,
        has_means: bool,
        learn_scales: bool,
        device: torch.device,
    ) -> None:
        self.has_means, self.learn_scales, self.device = has_means, learn_scales, device
        self.reaches = tau > 0
        self.log_tau = self.tensor(np.log(np.where(self.reaches, tau, 1)))
        self._shift = self.tensor(shift) if shift.any() else None
        self.live = np.arange(tau.shape[1])  # the columns that training has not dropped
        self.x, self.part = SparseMatrix(x, device), part
        self.is_concatenated = not self.reaches.all()
        parts = range(1, len(tau)) if self.is_concatenated else []
        self._x_of = {k: SparseMatrix(x[:, part == k], device) for k in parts}

    def means(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Draw the mean intercept and the mean loading on general ability."""
        zero = self.tensor(0)
        if not self.has_means:
            return zero, zero
        return (
            pyro.sample("mu_beta", dist.Normal(zero, 1.5)) + self.shift(),
            pyro.sample("mu_a", dist.Normal(zero + 1, 0.5)),
        )

    def shift(self) -> torch.Tensor:
        """Abler students are given harder questions, and the prior of the intercepts must know it.

        Otherwise it would pull the forms together, which it can do by flattening every slope.
        """
        if self._shift is None:
            return self.tensor(0)
        return self._shift * (pyro.param("shift", self.tensor(1)) if self.learn_scales else 1)

    def along_general(self, mu_a: torch.Tensor, dims: int | None = None) -> torch.Tensor:
        """The vector (mu_a, 0, ..., 0): only the general dimension's loadings share a mean."""
        return mu_a[..., None] * self.tensor(np.arange(dims or len(self.live) - 1) == 0)

    def scales(self) -> torch.Tensor:
        """tau, with a weak hyperprior, so that a few questions cannot make it vanish."""
        tau = self.tau()
        if self.learn_scales:
            spread = dist.Normal(self.tensor(np.log([1, 0.4])), 0.5)
            pyro.factor("tau_prior", spread.log_prob(tau[0, :2].log()).sum())
        return tau

    def tau(self) -> torch.Tensor:
        log_tau = pyro.param("log_tau", self.log_tau) if self.learn_scales else self.log_tau
        return log_tau[:, self.live].exp()

    @torch.no_grad()
    def keep_questions_apart(self, least_beta_sd: float) -> None:
        """Hold the SDs of the intercepts and of the general slopes at or above their floors."""
        pyro.param("log_tau")[0, :2].clamp_(min=self.tensor([least_beta_sd, LEAST_SLOPE_SD]).log())

    def columns_of(self, part: int) -> np.ndarray:
        """The columns of `tau()` that hold this part's loadings."""
        return 1 + np.flatnonzero(self.reaches[part, self.live[1:]])

    def blocks(self) -> Iterator[tuple[int, SparseMatrix, np.ndarray]]:
        """In a concatenation, the number, features and columns of each block that has any left."""
        for k, x in self._x_of.items():
            if len(columns := self.columns_of(k)):
                yield k, x, columns

    def tensor(self, values: Any) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.device).contiguous()
