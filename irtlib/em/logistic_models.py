"""The Rasch, 2PL and 3PL models. See "Item response models"."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from irtlib.answers import Answers
from irtlib.bank import ItemBank
from irtlib.em import loop
from irtlib.em.curves import NO_GUESSING, slopes_and_intercepts
from irtlib.em.fits import LogisticFit
from irtlib.em.item_prior import USUAL_CENTRE, ItemPrior
from irtlib.em.linking import relink
from irtlib.em.logistic import LogisticProblem
from irtlib.em.logistic_tables import fit_tables
from irtlib.em.model import EMModel, require_anchors
from irtlib.errors import DataError, some
from irtlib.scoring import Normal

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
        seed : int
            Not used: EM draws no random numbers.
        anchors : ItemBank, LogisticFit, DataFrame or path, optional
            Items to hold fixed. They set the scale, and the students' mean and SD are fitted.
        start : ItemBank, DataFrame or path, optional
            Starting values, in place of those from the proportions right.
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
            if not answers.per_item[:, anchored & (items[:, 0] != 0)].any():
                raise DataError(
                    f"The anchors that were answered, {some(ids[anchored & (items[:, 0] == 0)])}, "
                    "have a slope of 0: they say nothing of ability, so they cannot set its scale."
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
    """P = sigmoid(theta - b), with the abilities' SD fitted. Takes :class:`EMModel`'s settings."""

    free = slice(1, 2)


class TwoPL(LogisticModel):
    """P = sigmoid(a (theta - b)), with N(0, 1) abilities. Takes :class:`EMModel`'s settings."""

    free = slice(0, 2)


class ThreePL(LogisticModel):
    """P = c + (1 - c) sigmoid(a (theta - b)). Without a prior it often does not converge."""

    free = slice(0, 3)


def _look_up(given: Any, ids: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """Which of the questions a bank, a fit or a table holds, and its (a, b, c) for those."""
    bank = given.bank if isinstance(given, LogisticFit) else given
    bank = bank if isinstance(bank, ItemBank) else ItemBank(bank)
    where = bank.question_ids.get_indexer(ids)
    return where >= 0, np.array([bank.a, bank.b, bank.c])[:, where[where >= 0]]
