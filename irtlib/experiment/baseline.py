"""The prediction to beat: each question's success rate, whoever the student is."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import betaln

from irtlib.checks import raw_scores
from irtlib.core.fit import Fit
from irtlib.core.responses import Responses
from irtlib.reading import read_responses

PRIOR_SIZES = 2 ** np.arange(0, 10.5, 0.5)  # how many answers the overall rate may count for


@dataclass(eq=False, repr=False, kw_only=True)
class QuestionMeanFit(Fit):
    """``items`` holds the rate ``p`` and ``n``. It knows nothing of a student but ``n``."""

    kind: ClassVar[str] = "question_mean"
    overall: float

    def _predict(self, student: np.ndarray, question: np.ndarray) -> np.ndarray:
        return np.append(self.items["p"], self.overall)[question]

    def _follow(self, log: Responses) -> np.ndarray:
        question = self.items.index.get_indexer(log.question_ids)[log.question]
        return self._predict(log.student, question)

    def _add(self, log: Responses) -> Self:
        n = pd.concat([self.students, self.score(log)]).groupby("student_id", sort=False).sum()
        return replace(self, students=n)

    def score(self, responses: Any) -> pd.DataFrame:
        return raw_scores(responses)[["n"]]


class QuestionMean:
    """Predict a question's success rate, shrunk towards the overall rate.

    The rates have a beta prior, whose size is chosen by marginal likelihood. Raw rates would be
    too easy to beat: on a sparse log they can predict worse than a constant.

    Examples
    --------
    >>> import irtlib
    >>> fit = irtlib.experiment.QuestionMean().fit(irtlib.datasets.load("lsat7"))
    >>> fit.items["p"].round(2).tolist()
    [0.83, 0.66, 0.77, 0.61, 0.84]
    """

    def fit(self, responses: Any, *, seed: int = 0) -> QuestionMeanFit:
        """Count right answers. `seed` is unused: it is there to match the other models."""
        log = read_responses(responses).right_or_wrong()
        overall = (np.count_nonzero(log.correct) + 1) / (len(log) + 2)
        n = np.bincount(log.question, minlength=len(log.question_ids))
        right = np.bincount(log.question, log.correct, minlength=len(n))
        a, b = np.outer([overall, 1 - overall], PRIOR_SIZES)[:, :, None]
        best = (betaln(a + right, b + n - right) - betaln(a, b)).sum(axis=1).argmax()
        p = (a[best] + right) / (a[best] + b[best] + n)
        return QuestionMeanFit(
            model="QuestionMean",
            items=pd.DataFrame({"p": p, "n": n}, index=log.question_ids),
            students=raw_scores(log)[["n"]],
            history=pd.Series(dtype=float),
            converged=True,
            overall=overall,
        )
