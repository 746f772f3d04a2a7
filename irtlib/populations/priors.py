"""A prior for each student's ability: a normal curve, or a mixture of several."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from irtlib.banks.scoring import Normal

NARROWEST = 0.55  # in spacings of the nodes: the weights then add up to within 0.5% of 1


class Priors(NamedTuple):
    """Students with the same covariates form a cell, and share a prior."""

    shares: np.ndarray  # [component]
    means: np.ndarray  # [component, cell]
    sds: np.ndarray
    cell: np.ndarray  # [student]

    def log_parts(self, nodes: np.ndarray, cells: Any) -> np.ndarray:
        """log P[component, cell, node], for evenly spaced nodes. Each is a parabola in the node."""
        # A curve much narrower than the nodes' spacing would put more than 1 on a node.
        sds = np.maximum(self.sds[:, cells], NARROWEST * (nodes[1] - nodes[0]))
        means, precision = self.means[:, cells], sds**-2
        height = self.shares[:, None] * (nodes[1] - nodes[0]) * np.sqrt(precision / (2 * np.pi))
        terms = [np.log(height) - precision * means**2 / 2, precision * means, -precision / 2]
        return np.stack(terms, axis=-1) @ nodes ** np.c_[:3]

    def log_weights(self, nodes: np.ndarray, students: Any) -> np.ndarray:
        """log P[student, node]. It has one row if all students share it."""
        if self.means.shape[1] == 1:
            return np.logaddexp.reduce(self.log_parts(nodes, [0]))
        cells, own = np.unique(self.cell[students], return_inverse=True)
        return reduce(np.logaddexp, self.log_parts(nodes, cells)).take(own, axis=0)

    def moments(self, nodes: np.ndarray, students: Any, posterior: np.ndarray) -> np.ndarray:
        """The posterior means of 1, theta and theta^2 by component: [component, student, 3]."""
        powers = nodes[:, None] ** np.arange(3)
        if len(self.shares) == 1:
            return (posterior @ powers)[None]
        parts = self.log_parts(nodes, self.cell[students] if self.means.shape[1] > 1 else [0])
        return posterior * np.exp(parts - np.logaddexp.reduce(parts)) @ powers

    def by_cell(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and SD of each cell's prior."""
        mean = self.shares @ self.means
        return mean, np.sqrt(self.shares @ (self.sds**2 + (self.means - mean) ** 2))

    def by_student(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and SD of each student's prior."""
        mean, sd = self.by_cell()
        return mean[self.cell], sd[self.cell]

    def pooled(self, sizes: np.ndarray) -> Normal:
        """The mean and SD over cells of these sizes."""
        means, sds = self.by_cell()
        mean = np.average(means, weights=sizes)
        return Normal(mean, np.sqrt(np.average(sds**2 + (means - mean) ** 2, weights=sizes)))

    def on_scale(self, scale: Normal) -> "Priors":
        """These priors for mean + sd theta."""
        return self._replace(means=scale.mean + scale.sd * self.means, sds=scale.sd * self.sds)
