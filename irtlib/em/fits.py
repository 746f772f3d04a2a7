"""What the EM models return."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from irtlib.banks.diagnostic_bank import DiagnosticBank
from irtlib.banks.item_bank import ItemBank
from irtlib.banks.scoring import normalize
from irtlib.core.answers import Answers, Block, positions
from irtlib.core.fit import Fit
from irtlib.core.parallel import map_parts, slices
from irtlib.core.responses import Responses
from irtlib.information import mean_sigmoid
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


@dataclass(eq=False, repr=False, kw_only=True)
class LogisticFit(EMFit):
    """A fitted Rasch, 2PL or 3PL model. It is a :class:`~irtlib.Fit`.

    Attributes
    ----------
    items : DataFrame
        a, b, (c), their errors, n and flag. Where the ability distribution was fitted too, the
        columns prior_mean and prior_sd hold it, so that the table is a complete bank.
    students : DataFrame
        The posterior mean theta, the posterior SD se, and n.
    log_likelihood : float
        The marginal log-likelihood, without the item prior.
    n_parameters : int
        The number of parameters that were fitted.
    item_prior : DataFrame or None
        The learned centre and spread of a, of the intercept :math:`d = -ab` and of logit c.
    covariance : array [item, 2, 2]
        Of each item's a and d.

    Examples
    --------
    >>> import irtlib
    >>> fit = irtlib.TwoPL().fit(irtlib.datasets.load("lsat7"))
    >>> fit.students.tail(1).round(2)  # doctest: +NORMALIZE_WHITESPACE
                theta   se  n
    student_id
    1000         0.73  0.8  5
    >>> fit.n_parameters, round(fit.aic)
    (10, 5338)
    """

    kind: ClassVar[str] = "logistic"

    item_prior: pd.DataFrame | None
    covariance: np.ndarray

    @cached_property
    def bank(self) -> ItemBank:
        """The items, with the fitted ability distribution as the prior."""
        return ItemBank(self.items)

    def score(self, responses: Any, method: str = "eap") -> pd.DataFrame:
        """Like ``students``, for new responses. See :meth:`irtlib.ItemBank.score`."""
        return self.bank.score(responses, method)

    def _predict(self, student: np.ndarray, question: np.ndarray) -> np.ndarray:
        # Position -1 finds what is appended: the prior student, and an item like those fitted.
        bank = self.bank
        theta = np.append(self.students["theta"], bank.prior.mean)
        spread = np.append(self.students["se"], bank.prior.sd) ** 2
        fitted = np.column_stack([bank.a, -bank.a * bank.b])
        covariance = np.nan_to_num(self.covariance)
        unseen = np.cov(fitted.T, ddof=0) + np.median(covariance, axis=0) * np.eye(2)
        a, d = np.vstack([fitted, fitted.mean(axis=0)]).T
        aa, ad, _, dd = np.concatenate([covariance, [unseen]]).reshape(-1, 4).T
        c = np.append(bank.c, bank.c.mean())

        def predict(rows: slice) -> np.ndarray:
            i, j = student[rows], question[rows]
            at = theta[i]
            # Of the logit a theta + d, with the item independent of the student.
            variance = (a[j] ** 2 + aa[j]) * spread[i] + (aa[j] * at + 2 * ad[j]) * at + dd[j]
            return c[j] + (1 - c[j]) * mean_sigmoid(a[j] * at + d[j], variance)

        return np.concatenate([[], *map_parts(predict, slices(0, len(student), 2**15))])


@dataclass(eq=False, repr=False, kw_only=True)
class DiagnosticFit(EMFit):
    """A fitted DINA, DINO or G-DINA model. It is a :class:`~irtlib.Fit`.

    Attributes
    ----------
    items : DataFrame
        guess and slip (success with none, and failure with all, of the item's attributes),
        n and flag.
    students : DataFrame
        The most probable profile, the probability of mastering each attribute, n and flag.
    log_likelihood : float
        As for :class:`LogisticFit`, and so is ``n_parameters``.
    q : DataFrame
        The Q-matrix.
    table : array [item, profile]
        The success probabilities.
    profile_probabilities : Series
        The fitted distribution of profiles, shared equally among those that look alike.
    undetermined : list of str
        The attributes that, for some profiles, no question can determine.

    Examples
    --------
    >>> import irtlib
    >>> q = irtlib.datasets.load("ecpe_q")
    >>> fit = irtlib.DINA(q).fit(irtlib.datasets.load("ecpe"))
    >>> fit.profile_probabilities.nlargest(2).round(2).to_dict()
    {'111': 0.44, '000': 0.32}
    >>> fit.students.drop(columns="flag").head(1).round(2)  # doctest: +NORMALIZE_WHITESPACE
               profile  morphosyntactic  cohesive  lexical   n
    student_id
    1              111              1.0      0.95      1.0  28
    """

    kind: ClassVar[str] = "diagnostic"

    q: pd.DataFrame
    table: np.ndarray
    profile_probabilities: pd.Series
    undetermined: list[str]
    answered: np.ndarray  # [student, question, correct] x answers: smaller than the posteriors

    @cached_property
    def bank(self) -> DiagnosticBank:
        """The items, with the fitted distribution of profiles as the prior."""
        return DiagnosticBank(self.q, table=self.table, prior=self.profile_probabilities.to_numpy())

    def score(self, responses: Any) -> pd.DataFrame:
        """Like ``students``, for new responses. See :meth:`irtlib.DiagnosticBank.score`."""
        return self.bank.score(responses)

    def with_students(self, responses: Any) -> Self:
        """A copy that predicts for these students, scored with the items held fixed."""
        new = read_responses(responses)
        question = positions(new, self.items.index)[new.question]
        answered = np.array([new.student, question, new.correct])
        return replace(self, students=self.score(new), answered=answered)

    def _predict(self, student: np.ndarray, question: np.ndarray) -> np.ndarray:
        bank, n_students = self.bank, len(self.students) + 1  # the last has no answers
        seen = Responses(pd.RangeIndex(n_students), self.items.index, *self.answered)
        answers = Answers(seen, states=len(bank.prior))
        table = np.vstack([bank.table, bank.table.mean(axis=0)])
        student = student % n_students  # -1 becomes that last student
        predictions = np.empty(len(student))

        def predict(block: Block, log_joint: np.ndarray) -> None:
            posterior, _ = normalize(log_joint + np.log(bank.prior + 1e-300))
            place = np.full(n_students, -1, np.int32)  # each student's row in this block
            place[block.students] = np.arange(len(posterior))
            rows = np.flatnonzero(place[student] >= 0)
            for part in slices(0, len(rows), 2**18 // len(bank.prior)):
                i, j = place[student[rows[part]]], question[rows[part]]
                predictions[rows[part]] = np.vecdot(posterior[i], table[j])

        list(answers.map(predict, np.log([1 - bank.table, bank.table])))
        return predictions
