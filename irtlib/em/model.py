"""The settings, checks and results that all EM models share."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.answers import Answers
from irtlib.core.errors import DataError, some, warn
from irtlib.core.fit import Fit
from irtlib.core.linkage import warn_if_unlinked
from irtlib.core.responses import Responses
from irtlib.em import loop
from irtlib.em.acceleration import Accelerated
from irtlib.reading import read_responses


@dataclass(eq=False, repr=False, kw_only=True)
class EMFit(Fit):
    """A fit by EM. ``log_likelihood`` is marginal, and leaves out the item prior."""

    log_likelihood: float
    n_parameters: int

    @property
    def aic(self) -> float:
        """Akaike's criterion; lower is better."""
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """Schwarz's criterion, counting the students who answered; lower is better."""
        students = np.count_nonzero(self.students["n"])
        return float(np.log(students) * self.n_parameters - 2 * self.log_likelihood)


@dataclass(kw_only=True)
class EMModel:
    """The settings of every model that is fitted by EM. See "The EM algorithm".

    Parameters
    ----------
    prior : "learned" or None
        By default item parameters have a prior that is learned from the questions, and is weak
        when they are few. None is plain marginal maximum likelihood.
    accelerate : bool
        False is plain EM, which reaches the same answer in many more steps.
    max_iterations : int
        A fit that needs more steps than this warns, and has ``converged == False``.
    tolerance : float
        Stop when every parameter is within about this distance of its limit.

    Examples
    --------
    >>> import irtlib
    >>> lsat = irtlib.datasets.load("lsat7")
    >>> quick = irtlib.TwoPL(prior=None).fit(lsat)
    >>> plain = irtlib.TwoPL(prior=None, accelerate=False).fit(lsat)
    >>> round(quick.log_likelihood, 1), round(plain.log_likelihood, 1)
    (-2658.8, -2658.8)
    >>> len(quick.history) < len(plain.history)
    True
    """

    prior: str | None = "learned"
    accelerate: bool = True
    max_iterations: int = 2000
    tolerance: float = 1e-4

    def __post_init__(self) -> None:
        if self.prior not in ("learned", None):
            raise DataError(f"prior must be 'learned' or None, not {self.prior!r}.")
        if self.max_iterations < 1 or not self.tolerance >= 0:
            raise DataError("max_iterations must be at least 1, and tolerance at least 0.")

    @staticmethod
    def _read(source: Any) -> Responses:
        responses = read_responses(source)
        if not len(responses):
            raise DataError("There are no answers to fit.")
        return responses

    def _check(self, responses: Responses, answers: Answers, anchored: np.ndarray) -> None:
        """Refuse answers that have no estimate, and warn of groups that share no question."""
        one_sided = (np.count_nonzero(answers.per_item, axis=0) < 2) & ~anchored
        if self.prior is None and one_sided.any():
            raise DataError(
                f"The questions {some(responses.question_ids[one_sided], 20)} lack two different "
                "scores, so they have no maximum likelihood estimate. Leave them out, or use the "
                "default prior."
            )
        if 2 * answers.per_student[answers.per_student > 0].min() <= answers.n_items:
            warn_if_unlinked(responses, anchored)  # else any two students share a question

    def _run(
        self, problem: loop.Problem, x: np.ndarray, rounds: int, tolerance: float = 0
    ) -> loop.Run:
        step = partial(loop.em_step, problem)
        tolerance = max(tolerance, self.tolerance)
        return loop.run(Accelerated(step) if self.accelerate else step, x, rounds, tolerance)

    def _outcome(self, run: loop.Run) -> dict[str, Any]:
        """The fields of a fit that say how the run went."""
        if not run.converged:
            remedy = "Raise max_iterations="
            if self.prior is None:
                remedy = "With no prior there may be no maximum: use one, or raise max_iterations="
            warn(f"EM did not converge in {len(run.history) - 1} iterations. {remedy}.")
        iterations = pd.RangeIndex(len(run.history), name="iteration")
        return {
            "model": type(self).__name__,
            "history": pd.Series(np.array(run.history), iterations, name="objective"),
            "converged": bool(run.converged),
        }


def require_anchors(answers: Answers, anchored: np.ndarray) -> None:
    if not answers.per_item[:, anchored].any():
        raise DataError("Nobody answered an anchor item, so the scales cannot be linked.")
