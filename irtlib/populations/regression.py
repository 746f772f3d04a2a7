"""A latent regression: the mean and the log SD of ability are linear in a student's covariates.

One model serves the design, the user's groups and the shape. The covariates are a constant, those
of the design and a mark for each group. Each further component of a mixture adds a number of its
own to the mean and to the log SD, so it is one more covariate, which is not observed.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from irtlib.populations.design import Design
from irtlib.populations.priors import Priors

# The precisions of the priors on a covariate's two coefficients: on the mean, and on the log SD.
# They are weak, but where the answers may say little: of the forms' SDs, and of a tail's length.
DESIGN_RIDGE, GROUP_RIDGE, SHAPE_RIDGE = (0.25, 15.0), (0.1, 4.0), (4.0, 10.0)
# With prior=None they all but vanish, except for a group so small that its SD could fall to 0.
PLAIN_RIDGE, SMALL_GROUP = (0.01, 0.1), 20
LONGEST_STEP = 0.5


class Coefficients(NamedTuple):
    """What the regression fits."""

    linear: np.ndarray  # [mean or log SD, covariate], ending with those of further components
    odds: np.ndarray  # the log odds of each further component against the first

    def priors(self, linear: np.ndarray, cell: np.ndarray) -> Priors:
        """From each cell's mean and log SD in the first component, [2, cell]."""
        own = np.column_stack([[0, 0], self.linear[:, self.linear.shape[1] - len(self.odds) :]])
        mean, log_sd = linear[:, None] + own[..., None]
        return Priors(softmax(np.append(0, self.odds)), mean, np.exp(log_sd), cell)

    def rescaled(self, mean: float, sd: float) -> "Coefficients":
        """The same students, on a scale where this mean and SD become 0 and 1."""
        linear = self.linear.copy()
        linear[:, 0] -= mean, np.log(sd)
        linear[0] /= sd
        return self._replace(linear=linear)


@dataclass(frozen=True)
class Regression:
    """The covariates of the students who are being fitted."""

    covariates: np.ndarray  # [cell, covariate]
    cell: np.ndarray  # [student]
    sizes: np.ndarray  # [cell]: students who answered
    ridge: np.ndarray  # [mean or log SD, covariate]
    n_design: int
    n_further: int = 0  # components besides the first
    centre: np.ndarray | float = 0.0  # of the priors on the coefficients

    @classmethod
    def of(
        cls, present: np.ndarray, design: Design | None, group: np.ndarray | None, plain: bool
    ) -> "Regression":
        """`present` marks the students who answered, and `group` numbers their groups."""
        form = np.zeros(len(present), int) if design is None else design.form
        n_groups = 1 if group is None else group.max() + 1
        cells, cell = np.unique(form * n_groups + (0 if group is None else group), False, True)
        sizes = np.bincount(cell, present)
        columns, ridge = [np.ones((len(cells), 1))], [(0.0, 0.0)]
        if design is not None:
            columns.append(design.covariates[cells // n_groups])
            # A rare form has far-out covariates. The prior is for the furthest, and holds them all.
            furthest = np.vecdot(columns[-1], columns[-1])[sizes > 0].max()
            on_design = (furthest * DESIGN_RIDGE[0], furthest * DESIGN_RIDGE[1])
            ridge += [PLAIN_RIDGE if plain else on_design] * columns[-1].shape[1]
        n_design = len(ridge) - 1
        if group is not None:
            marks = np.eye(n_groups)[cells % n_groups]
            columns.append(marks - sizes @ marks / sizes.sum())
            ridge += [
                PLAIN_RIDGE if plain and n >= SMALL_GROUP else GROUP_RIDGE for n in sizes @ marks
            ]
        return cls(np.hstack(columns), cell, sizes, np.transpose(ridge), n_design)

    def with_components(self, start: Coefficients) -> "Regression":
        """With the components of this mixture, whose prior is centred where they start."""
        n_further = len(start.odds)
        ridge = np.column_stack([self.ridge, *[SHAPE_RIDGE] * n_further])
        centre = start.linear * (np.arange(ridge.shape[1]) >= self.ridge.shape[1])
        return replace(self, ridge=ridge, n_further=n_further, centre=centre)

    def without_groups(self) -> tuple["Regression", np.ndarray]:
        """The regression on the design and the shape alone, and the coefficients that it keeps."""
        kept = np.arange(1 + self.n_design)
        covariates = self.covariates[:, kept]
        kept = np.append(kept, np.arange(-self.n_further, 0))
        centre = (self.centre + 0 * self.ridge)[:, kept]
        return replace(self, covariates=covariates, ridge=self.ridge[:, kept], centre=centre), kept

    def priors(self, coefficients: Coefficients) -> Priors:
        observed = coefficients.linear[:, : self.covariates.shape[1]]
        return coefficients.priors(observed @ self.covariates.T, self.cell)

    def log_prior(self, coefficients: Coefficients) -> float:
        # One made-up student in each component keeps them all in use.
        on_shares = log_softmax(np.append(0, coefficients.odds)).sum()
        return on_shares - np.vdot(self.ridge, (coefficients.linear - self.centre) ** 2) / 2

    def derivatives(
        self, coefficients: Coefficients, moments: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The gradient of Q plus the log prior, [2, covariate], and its Fisher information.

        `moments` [component, cell, 3] are the expected sums of 1, theta and theta^2. With
        z = (theta - mean) / sd, a student adds z / sd to the gradient of the mean, and z^2 - 1
        to that of the log SD.
        """
        priors, x = self.priors(coefficients), self.covariates
        marks = np.eye(self.n_further + 1)[:, 1:]
        x = np.hstack([np.tile(x, (len(marks), 1)), marks.repeat(len(x), axis=0)])
        n, first, second = moments.reshape(-1, 3).T
        mean, variance = priors.means.ravel(), priors.sds.ravel() ** 2
        squares = second - 2 * mean * first + n * mean**2
        gradient = np.array([(first - n * mean) / variance, squares / variance - n]) @ x
        information = np.array([(x.T * weight) @ x for weight in (n / variance, 2 * n)])
        information += self.ridge[:, :, None] * np.eye(x.shape[1])
        return gradient - self.ridge * (coefficients.linear - self.centre), information

    def step(
        self,
        coefficients: Coefficients,
        moments: np.ndarray,
        gradient: np.ndarray,
        information: np.ndarray,
    ) -> Coefficients:
        """A step of Fisher scoring. For the means, it is weighted least squares."""
        step = np.linalg.solve(information, gradient[..., None])[..., 0]
        step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / LONGEST_STEP, 1)
        counts = moments[..., 0].sum(axis=1) + 1
        return Coefficients(coefficients.linear + step, np.log(counts[1:] / counts[0]))
