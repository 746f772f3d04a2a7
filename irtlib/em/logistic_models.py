"""The Rasch, 2PL and 3PL models. See "Item response models"."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from irtlib.banks.item_bank import ItemBank
from irtlib.banks.scoring import Normal
from irtlib.core.answers import Answers
from irtlib.core.errors import DataError, some
from irtlib.em import loop
from irtlib.em.curves import NO_GUESSING, slopes_and_intercepts
from irtlib.em.fits import LogisticFit
from irtlib.em.item_prior import USUAL_CENTRE, ItemPrior
from irtlib.em.linking import relink
from irtlib.em.logistic import LogisticProblem
from irtlib.em.logistic_tables import fit_tables
from irtlib.em.model import EMModel, require_anchors

RELINKS = 5  # at most; one or two are usual
RUNAWAY_SLOPE = 30  # without a prior, a slope this steep is on its way to infinity


class LogisticModel(EMModel):
    free: ClassVar[slice]  # which of (a, d, g) are fitted

    def fit(
        self, responses: Any, seed: int = 0, anchors: Any = None, start: Any = None
    ) -> LogisticFit:
        """Estimate the items, and then each student's ability.

        Parameters
        ----------
        responses : Responses, DataFrame or path
            The answers. Students need not have met the same questions.
        seed : int
            Not used: EM draws no random numbers.
        anchors : ItemBank, LogisticFit, DataFrame or path, optional
            Items to hold fixed. They set the scale, and the students' mean and SD are fitted.
        start : ItemBank, DataFrame or path, optional
            Starting values, in place of those from the proportions right.

        Returns
        -------
        :class:`~irtlib.em.LogisticFit`

        Examples
        --------
        A simulated class with a mean ability of 1, put on a bank's scale by ten anchors:

        >>> import numpy as np
        >>> import irtlib
        >>> bank = irtlib.datasets.simulate_bank(30)
        >>> truth = np.random.default_rng(1).normal(1, 1, size=2000)
        >>> answers = irtlib.datasets.simulate_responses(bank, truth)
        >>> fit = irtlib.TwoPL().fit(answers, anchors=bank.items[:10])
        >>> round(fit.bank.prior.mean, 1)
        1.0
        """
        responses = self._read(responses)
        answers, ids = Answers(responses), responses.question_ids
        items = self._rough_items(answers)
        if start is not None:
            found, values = _look_up(start, ids)
            items[found, self.free] = slopes_and_intercepts(*values)[:, self.free]
        anchored, fixed = np.zeros(len(ids), bool), np.empty((3, 0))
        if anchors is not None:
            anchored, fixed = _look_up(anchors, ids)
            items[anchored] = slopes_and_intercepts(*fixed)
            require_anchors(answers, anchored)
            answered = anchored & answers.per_item.any(axis=0)
            if not items[answered, 0].any():
                raise DataError(
                    f"The anchors that were answered, {some(ids[answered])}, have a slope of 0: "
                    "they say nothing of ability, so they cannot set its scale."
                )
        self._check(responses, answers, anchored)

        prior = None if self.prior is None else ItemPrior()
        problem = LogisticProblem(answers, self.free, anchored, prior, plain=not self.accelerate)
        climb = self._climb(problem, problem.pack(items, Normal()))
        scale = Normal()  # the origin and unit of the scale that EM works on, on the anchors' scale
        if anchored.any() and not anchored.all():
            for _ in range(RELINKS):
                if (link := relink(problem, climb.last)) is None:
                    break
                x, (shift, stretch) = link
                scale = Normal(scale.mean + scale.sd * shift, scale.sd * stretch)
                climb = self._climb(problem, x)
        tables = fit_tables(problem, climb.last, responses, scale, fixed)
        return LogisticFit(**tables, **self._outcome(climb))

    def _rough_items(self, answers: Answers) -> np.ndarray:
        """Starting values, from the proportions right."""
        wrong, right = answers.per_item + 0.5
        items = np.tile([1.0, 0.0, NO_GUESSING], (answers.n_items, 1))
        if self.free.stop == 3:  # the 3PL: take off the right answers that were guesses
            items[:, 2], right = USUAL_CENTRE[2], np.maximum(right - wrong / 4, right / 4)
        items[:, 1] = 1.2 * np.log(right / wrong)  # averaging over abilities flattens a curve
        return items

    def _climb(self, problem: LogisticProblem, x: np.ndarray) -> loop.Climb:
        """Run EM, and start again on a finer grid whenever the slopes have outgrown it."""
        if self.accelerate or self.prior is not None:
            x = problem.warm_up(x)
        steps = self.max_iterations
        while True:
            problem.lay_grid(x)
            climb = loop.climb(problem, x, steps, self.tolerance, self.accelerate)
            x, steps = climb.last.x, steps - len(climb.history)
            if steps < 1 or not problem.outgrew_grid(x):
                break
        slopes = problem.unpack(x)[0][~problem.anchored, 0]
        runaway = self.prior is None and (np.abs(slopes) > RUNAWAY_SLOPE).any()
        return climb._replace(converged=False) if runaway else climb


class Rasch(LogisticModel):
    r"""The Rasch model, :math:`P_j(\theta) = \sigma(\theta - b_j)`.

    Abilities are normal, with mean 0 and a fitted SD. It is fitted as :meth:`TwoPL.fit` describes.

    Parameters
    ----------
    prior, accelerate, max_iterations, tolerance
        See :class:`~irtlib.em.model.EMModel`.

    Examples
    --------
    >>> import irtlib
    >>> fit = irtlib.Rasch().fit(irtlib.datasets.load("lsat6"))
    >>> fit.items["b"].round(2).tolist()
    [-2.73, -1.0, -0.24, -1.31, -2.1]
    >>> round(fit.bank.prior.sd, 2)
    0.76
    """

    free = slice(1, 2)


class TwoPL(LogisticModel):
    r"""The two-parameter model, :math:`P_j(\theta) = \sigma(a_j(\theta - b_j))`.

    Abilities are :math:`\mathcal N(0, 1)`, unless anchors set the scale.

    Parameters
    ----------
    prior, accelerate, max_iterations, tolerance
        See :class:`~irtlib.em.model.EMModel`.

    Examples
    --------
    >>> import irtlib
    >>> fit = irtlib.TwoPL().fit(irtlib.datasets.load("lsat7"))
    >>> fit.items[["a", "b", "a_se", "b_se"]].round(2)  # doctest: +NORMALIZE_WHITESPACE
                    a     b  a_se  b_se
    question_id
    q1           1.01 -1.85  0.17  0.25
    q2           1.08 -0.75  0.17  0.11
    q3           1.58 -1.10  0.26  0.11
    q4           0.79 -0.62  0.13  0.13
    q5           0.76 -2.47  0.15  0.42
    """

    free = slice(0, 2)


class ThreePL(LogisticModel):
    r"""The three-parameter model, with a floor for guessing.

    Here :math:`P_j(\theta) = c_j + (1 - c_j)\,\sigma(a_j(\theta - b_j))`. It needs thousands of
    students, and without a prior it often does not converge. See :meth:`TwoPL.fit`.

    Parameters
    ----------
    prior, accelerate, max_iterations, tolerance
        See :class:`~irtlib.em.model.EMModel`.

    Examples
    --------
    >>> import irtlib
    >>> fit = irtlib.ThreePL().fit(irtlib.datasets.load("ecpe"))
    >>> fit.items[["a", "b", "c"]].head(3).round(1)  # doctest: +NORMALIZE_WHITESPACE
                   a    b    c
    question_id
    q01          0.8 -1.3  0.3
    q02          0.7 -1.8  0.3
    q03          1.3  0.5  0.3
    """

    free = slice(0, 3)


def _look_up(given: Any, ids: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """Which of the questions a bank, a fit or a table holds, and its (a, b, c) for those."""
    bank = given.bank if isinstance(given, LogisticFit) else given
    bank = bank if isinstance(bank, ItemBank) else ItemBank(bank)
    where = bank.question_ids.get_indexer(ids)
    return where >= 0, np.array([bank.a, bank.b, bank.c])[:, where[where >= 0]]
