"""The log as the Pyro models read it: in batches of whole students."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from irtlib.sparse.kernels import SparseMatrix
from irtlib.sparse.uncertain import Logits, Uncertain


@dataclass(frozen=True)
class Batch:
    """Some students, with all of their answers."""

    students: np.ndarray  # their positions in the log
    answers: SparseMatrix  # [student, question], with an entry of 1 or 0 for each answer
    number: int = 0
    weight: int = 1  # how many batches there are
    order: Any = ...  # the entry of each answer, unless they are taken as they are stored

    @property
    def n_questions(self) -> int:
        return self.answers.shape[1]

    @property
    def y(self) -> torch.Tensor:
        return self.answers.values[self.order]

    def logits(self, theta: Any, delta: Any, beta: Any) -> Any:
        """<theta_i, delta_j> - beta_j for each answer, of student i to question j."""
        if isinstance(theta, Uncertain):  # the sampling-free loss is running the model
            return Logits(theta, delta, beta, self.answers, self.order)
        i, j = self.answers.rows[self.order], self.answers.columns[self.order]
        return (theta[..., i, :] * delta[..., j, :]).sum(dim=-1) - beta[..., j]
