"""What the models of one ability return."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from irtlib.banks.item_bank import ItemBank
from irtlib.core.errors import some
from irtlib.core.parallel import map_parts, slices
from irtlib.core.responses import Responses
from irtlib.em.model import EMFit
from irtlib.em.sequential import add_to_abilities, follow_ability
from irtlib.information import mean_sigmoid
from irtlib.populations.population_fit import PopulationFit
from irtlib.populations.scores import score_in


@dataclass(eq=False, repr=False, kw_only=True)
class LogisticFit(EMFit, PopulationFit):
    """A fitted model of one ability: a :class:`~irtlib.populations.population_fit.PopulationFit`.

    Attributes
    ----------
    items : DataFrame
        a, b, (c), their errors, n and flag. On points, a is per point, scores lists a question's
        points, and one of several steps has their difficulties b1, b2, ... Where the ability
        distribution was fitted too, prior_mean and prior_sd hold it: the table is a complete bank.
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
    drifted : list of str
        The anchors that disagreed with the others, and were fitted anew.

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
    drifted: list[str] = field(default_factory=list)

    @property
    def findings(self) -> list[str]:
        """What the fit found about the students and the anchors, in plain sentences."""
        if not self.drifted:
            return self.population.findings
        return [
            *self.population.findings,
            f"The anchors {some(self.drifted, 20)} no longer work as they did. They were fitted "
            "anew, and the other anchors set the scale.",
        ]

    @property
    def bank(self) -> ItemBank:
        """The items, with the fitted ability distribution as the prior.

        It is refused if an adaptive test's log left the scale to the prior.
        """
        self._require_a_scale()
        return self.scoring_bank

    @cached_property
    def scoring_bank(self) -> ItemBank:
        """The same, never refused: the fit's own scores and checks rest on it."""
        bank = ItemBank(self.items)
        bank.population = self.population._replace(scale=bank.prior)
        return bank

    def score(self, responses: Any, method: str = "eap") -> pd.DataFrame:
        """Like ``students``, for new responses. See :meth:`irtlib.ItemBank.score`.

        Unlike the bank, it uses the prior that each student's questions imply, and counts the
        error of any link in ``se``.
        """
        return score_in(self.population, self.scoring_bank, responses, method)

    def _follow(self, log: Responses) -> np.ndarray:
        return follow_ability(self, log)

    def _add(self, log: Responses) -> Self:
        students = add_to_abilities(self.students, self.scoring_bank, log, self.score)
        return replace(self, students=students, posteriors=None)

    def _predict(self, student: np.ndarray, question: np.ndarray) -> np.ndarray:
        # Position -1 finds what is appended: the prior student, and an item like those fitted.
        bank = self.scoring_bank
        theta = np.append(self.students["theta"], bank.prior.mean)
        spread = np.append(self.students["se"], bank.prior.sd) ** 2
        if bank.has_points:
            return _expected_share(bank, theta[student], spread[student], question)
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


def _expected_share(
    bank: ItemBank, mean: np.ndarray, variance: np.ndarray, question: np.ndarray
) -> np.ndarray:
    """The expected share of a question's points, for normal abilities. Question -1 is the mean."""
    z, weights = np.polynomial.hermite_e.hermegauss(15)
    nodes = np.linspace((mean - 7 * variance**0.5).min(), (mean + 7 * variance**0.5).max(), 501)
    table = bank.probability(nodes).to_numpy().T
    table = np.vstack([table, table.mean(axis=0)])
    total = np.zeros(len(mean))
    for at, weight in zip(z, weights / weights.sum(), strict=True):
        cell, part = np.divmod((mean + at * variance**0.5 - nodes[0]) / (nodes[1] - nodes[0]), 1)
        below, above = table[question, cell.astype(int)], table[question, cell.astype(int) + 1]
        total += weight * (below + part * (above - below))
    return total
