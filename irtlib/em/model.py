"""The settings and the checks that all EM models share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.answers import Answers
from irtlib.core.errors import DataError, some, warn
from irtlib.core.linkage import warn_if_unlinked
from irtlib.core.responses import Responses
from irtlib.em.loop import Climb
from irtlib.reading import read_responses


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
        one_sided = (answers.per_item.min(axis=0) == 0) & ~anchored
        if self.prior is None and one_sided.any():
            raise DataError(
                f"The questions {some(responses.question_ids[one_sided], 20)} lack either a right "
                "or a wrong answer, so they have no maximum likelihood estimate. Leave them out, "
                "or use the default prior."
            )
        if 2 * answers.per_student[answers.per_student > 0].min() <= answers.n_items:
            warn_if_unlinked(responses, anchored)  # else any two students share a question

    def _outcome(self, climb: Climb) -> dict[str, Any]:
        """The fields of a fit that say how the climb went."""
        if not climb.converged:
            remedy = "Raise max_iterations="
            if self.prior is None:
                remedy = "With no prior there may be no maximum: use one, or raise max_iterations="
            warn(f"EM did not converge in {len(climb.history) - 1} iterations. {remedy}.")
        iterations = pd.RangeIndex(len(climb.history), name="iteration")
        return {
            "model": type(self).__name__,
            "history": pd.Series(np.array(climb.history), iterations, name="objective"),
            "converged": bool(climb.converged),
        }


def require_anchors(answers: Answers, anchored: np.ndarray) -> None:
    if not answers.per_item[:, anchored].any():
        raise DataError("Nobody answered an anchor item, so the scales cannot be linked.")
