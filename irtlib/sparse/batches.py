"""The log as the Pyro models read it: in batches of whole students."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from irtlib.sparse.kernels import SparseMatrix
from irtlib.sparse.uncertain import Logits, Uncertain


@dataclass(frozen=True)
class Batch:
    """Some students, with all of their answers."""

    students: np.ndarray  # their positions in the log
    answers: SparseMatrix  # [student, question], with an entry of 1 or 0 for each answer
    general: torch.Tensor  # [mean or SD, student] of the prior of general ability
    number: int = 0
    weight: int = 1  # how many batches there are
    order: Any = ...  # the entry of each answer, unless they are taken as they are stored

    @property
    def n_questions(self) -> int:
        return self.answers.shape[1]

    @property
    def y(self) -> torch.Tensor:
        return self.answers.values[self.order]

    def ability_prior(self, dims: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Means and SDs [student, dims]. Beyond the general ability they are 0 and 1."""
        mean, sd = self.general[..., None]
        return F.pad(mean, (0, dims - 1)), F.pad(sd, (0, dims - 1), value=1)

    def logits(self, theta: Any, delta: Any, beta: Any) -> Any:
        """<theta_i, delta_j> - beta_j for each answer, of student i to question j."""
        if isinstance(theta, Uncertain):  # the sampling-free loss is running the model
            return Logits(theta, delta, beta, self.answers, self.order)
        i, j = self.answers.rows[self.order], self.answers.columns[self.order]
        return (theta[..., i, :] * delta[..., j, :]).sum(dim=-1) - beta[..., j]
