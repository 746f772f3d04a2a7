"""What a fit keeps of its students: enough to give the same prior to a new one."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from irtlib.banks.scoring import Normal
from irtlib.core.answers import by_rows
from irtlib.core.responses import Responses
from irtlib.populations.priors import Priors
from irtlib.populations.regression import Coefficients

ADAPTIVE = ("adaptive", "mixed")
LOOSE_SCALE = (
    "The questions were matched so closely to the students that the answers hardly fix the scale, "
    "or show how well a question works. To calibrate from such a test, give the known questions as "
    "anchors=, or add pilot questions, which go to students at random."
)
FINDINGS = {
    "assigned": "Students who were given different questions differ in ability. Each student is "
    "compared with those who were given the same questions.",
    "adaptive": "The questions seem to have been chosen from each student's earlier answers. All "
    "students have the same prior, as is right for such a test.",
    "mixed": "The first questions were assigned to students who differ in ability, and later ones "
    "were chosen from the answers. Each student is compared with those who began alike.",
}


class Population(NamedTuple):
    """The prior that a student's questions imply. A student's own group plays no part in it.

    Attributes
    ----------
    design : str
        "single" if the questions say nothing of ability, "assigned" if they were given by
        ability, "adaptive" if they were chosen from the answers, and "mixed" for a first stage
        that was assigned and a second that was chosen.
    """

    design: str = "single"
    scale: Normal = Normal()  # of the whole sample. The fields below are standardized by it.
    coordinates: pd.DataFrame | None = None  # [question, covariate]
    linear: np.ndarray = np.zeros((2, 1))  # as in Coefficients
    odds: np.ndarray = np.zeros(0)
    bounds: np.ndarray = np.zeros((2, 2))  # of the mean and the log SD among the students fitted
    link_covariance: np.ndarray | None = None  # [shift or stretch, covariate] twice
    loose_scale: bool = False  # whether the prior, and not the answers, set the unit
    scale_variances: tuple[float, float] | None = None  # of the origin and the unit

    @property
    def adaptive(self) -> bool:
        """Whether some questions were chosen from the student's earlier answers."""
        return self.design in ADAPTIVE

    @property
    def is_one_normal(self) -> bool:
        """Whether every student has the prior of the bank."""
        return self.coordinates is None and not len(self.odds)

    @property
    def findings(self) -> list[str]:
        """What was found, in plain words."""
        found = [FINDINGS[self.design]] if self.design in FINDINGS else []
        if len(self.odds):
            found.append("Abilities are clearly not normal, so their shape was fitted too.")
        return found + [LOOSE_SCALE] * self.loose_scale

    def covariates(self, responses: Responses) -> tuple[np.ndarray, np.ndarray]:
        """A constant and the mean coordinates of each student's questions; and who has any."""
        n_students = len(responses.student_ids)
        if self.coordinates is None:
            return np.ones((n_students, 1)), np.ones(n_students, bool)
        table = self.coordinates.reindex(responses.question_ids).to_numpy()
        table = np.column_stack([~np.isnan(table[:, 0]), np.nan_to_num(table)])
        where, shape = (responses.student, responses.question), (n_students, len(table))
        sums = by_rows(np.ones(len(responses)), *where, shape) @ table
        x = sums / np.maximum(sums[:, :1], 1)
        x[:, 0] = 1
        return x, sums[:, 0] > 0

    def of(self, responses: Responses) -> Priors:
        """The priors of these students."""
        x, placed = self.covariates(responses)
        cell = np.arange(len(x))
        if self.coordinates is None:
            x, placed, cell = x[:1], placed[:1], 0 * cell
        # A few questions can have coordinates beyond those of any whole form.
        linear = np.clip(self.linear[:, : x.shape[1]] @ x.T, *self.bounds[..., None])
        priors = Coefficients(self.linear, self.odds).priors(linear, cell)
        means, sds = np.where(placed, priors.means, 0), np.where(placed, priors.sds, 1)
        return priors._replace(means=means, sds=sds).on_scale(self.scale)

    def priors(self, responses: Responses) -> tuple[np.ndarray, np.ndarray]:
        """The mean and SD of each student's prior."""
        return self.of(responses).by_student()

    def link_variance(self, responses: Responses, theta: np.ndarray) -> np.ndarray:
        """How much an error in the links between forms, or to anchors, adds to each score's."""
        if self.link_covariance is None:
            return np.zeros(len(theta))
        x = self.covariates(responses)[0]
        z = np.nan_to_num((theta - self.scale.mean) / self.scale.sd, posinf=0, neginf=0)
        moves = np.hstack([x, z[:, None] * x])
        return self.scale.sd**2 * np.vecdot(moves @ self.link_covariance, moves)

    def set_by(self, se: np.ndarray, n: np.ndarray, unit_too: bool = True) -> "Population":
        """Record that students with these errors and numbers of answers defined the scale.

        The mean and SD of N students differ by chance from their population's, with the variances
        1 / N and 1 / 2N. A score follows them as far as it rests on the answers: its reliability.
        """
        reliability = max(1 - np.mean((se[n > 0] / self.scale.sd) ** 2), 0)
        origin = float(reliability / np.count_nonzero(n))
        return self._replace(scale_variances=(origin, origin / 2 * unit_too))
