"""EM for students who are not one normal population. See "Populations, linking and fairness".

The E-step gives each student the prior of their cell. The M-step for the items is as ever, and
that for the population is a regression on the students' posterior moments.
"""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from irtlib.core.answers import Block
from irtlib.core.progress import progress_bar
from irtlib.core.responses import Responses
from irtlib.em import loop
from irtlib.em.ability.newton import Improved
from irtlib.em.ability.steps import AbilityProblem
from irtlib.populations.regression import Coefficients, Regression


@dataclass
class PopulationProblem:
    """x holds what `items` fits, and then the regression's coefficients.

    The regression's two constants set the origin and the unit of the scale, so EM leaves them be.
    """

    items: AbilityProblem
    regression: Regression
    scored: Responses

    def __post_init__(self) -> None:
        self.items = replace(self.items, parameters=copy(self.items.parameters))  # to change freely
        answers, regression = self.items.answers, self.regression
        self.takers = np.tile(regression.sizes, (answers.n_items, 1)) if answers.complete else None
        if self.takers is None:
            where = self.scored.question, regression.cell[self.scored.student]
            shape = answers.n_items, len(regression.sizes)
            self.takers = sparse.csr_array((np.ones(len(self.scored)), where), shape)
        # Each question's audience: the mean covariates of the students who met it.
        self.audience = self.takers @ regression.covariates / np.maximum(answers.n, 1)[:, None]

    def pack(self, own: np.ndarray, coefficients: Coefficients) -> np.ndarray:
        return np.concatenate([own, coefficients.linear.ravel(), coefficients.odds])

    def unpack(self, x: np.ndarray) -> tuple[np.ndarray, Coefficients]:
        end = len(x) - self.regression.n_further
        own, linear, odds = np.split(x, [end - self.regression.ridge.size, end])
        return own, Coefficients(linear.reshape(2, -1), odds)

    def e_step(self, x: np.ndarray, quick: bool = False) -> loop.Expected:
        own, priors = self._hand_over(x), self.items.priors
        assert priors is not None
        each = np.empty((len(priors.shares), len(priors.cell), 3))

        def note(block: Block, posterior: np.ndarray) -> None:
            nodes = self.items.nodes[:: block.stride]
            each[:, block.students] = priors.moments(nodes, block.students, posterior)

        expected = self.items.e_step(own, note, quick)
        each[:, self.items.answers.per_student == 0] = 0
        moments = [[np.bincount(priors.cell, power) for power in part.T] for part in each]
        return expected._replace(moments=np.array(moments).mT)

    def m_step(self, x: np.ndarray, expected: loop.Expected) -> np.ndarray:
        own, now = self.unpack(x)
        better, found = self.items.improve(own, expected)
        gradient, information = self.regression.derivatives(now, expected.moments)
        if self.items.plain or not self.items.resolved:
            information[:, 0, 0] = np.inf
            return self.pack(
                better, self.regression.step(now, expected.moments, gradient, information)
            )
        # Parameter expansion: fit the two constants anyway, and then move them into the items.
        gradient[:, 0], curvature = self.items.scale_pull(own, found.gradient)
        gradient[1, 0] -= now.linear[0] @ gradient[0]  # a stretch also moves the means
        information[:, 0, 0] += curvature
        fitted = self.regression.step(now, expected.moments, gradient, information)
        sd = np.exp(fitted.linear[1, 0] - now.linear[1, 0])
        return self._rescaled(better, fitted, fitted.linear[0, 0] - sd * now.linear[0, 0], sd)

    def log_prior(self, x: np.ndarray) -> float:
        own, coefficients = self.unpack(x)
        return self.items.log_prior(own) + self.regression.log_prior(coefficients)

    def lay_grid(self, x: np.ndarray) -> None:
        self.items.lay_grid(self._hand_over(x))

    def outgrew_grid(self, x: np.ndarray) -> bool:
        return self.items.outgrew_grid(self._hand_over(x))

    def warm_up(self, x: np.ndarray) -> np.ndarray:
        """A few rounds that place the forms, learn the item prior and standardize the sample."""
        slack = 3 if self.items.rough else 1  # a trial that is kept warms up again
        for _ in progress_bar(iter(range(40)), "Warming up"):
            self.lay_grid(x)
            (own, now), expected = self.unpack(x), self.e_step(x, quick=True)
            better, found = self.items.improve(own, expected)
            gradient, information = self.regression.derivatives(now, expected.moments)
            fitted = self.regression.step(now, expected.moments, gradient, information)
            better, fitted = self._shift_forms(own, better, fitted, gradient[0], found)
            better, fitted = self.unpack(self.standardized(self.pack(better, fitted)))
            better = self._offset(better)
            change = self.items.learn(own, better, found, expected.counts)
            x = self.pack(better, fitted)
            if change < 0.02 * slack and np.abs(fitted.linear - now.linear).max() < 0.005 * slack:
                break
        return x

    def standardized(self, x: np.ndarray) -> np.ndarray:
        """The same fit, on the scale where the whole sample has mean 0 and SD 1."""
        own, coefficients = self.unpack(x)
        whole = self.regression.priors(coefficients).pooled(self.regression.sizes)
        return self._rescaled(own, coefficients, *whole)

    def _rescaled(
        self, own: np.ndarray, fitted: Coefficients, mean: float, sd: float
    ) -> np.ndarray:
        return self.pack(self.items.parameters.rescaled(own, mean, sd), fitted.rescaled(mean, sd))

    def _hand_over(self, x: np.ndarray) -> np.ndarray:
        """Tell the items' problem the students' priors, and return its part of x."""
        own, coefficients = self.unpack(x)
        self.items.priors = self.regression.priors(coefficients)
        return own

    def _offset(self, own: np.ndarray) -> np.ndarray:
        """Move into the offsets the part of the intercepts that their audiences explain.

        Otherwise the item prior would pull the forms together, and their students with them.
        """
        parameters, prior = self.items.parameters, self.items.prior
        if prior is None or not self.regression.n_design:
            return own
        rows, link = parameters.unpack(own)
        x = self.audience[:, : 1 + self.regression.n_design]
        sizes = parameters.scale_moves(np.ones_like(rows))[0]
        weights = (
            prior.precision(rows, parameters.kind) * sizes * np.abs(rows[:, :1]) * parameters.free
        )
        information = (x.T * np.vecdot(weights, sizes)) @ x + 0.01 * np.eye(x.shape[1])
        slopes = np.linalg.solve(information, np.vecdot(weights, rows) @ x)
        explained = sizes * (x[:, 1:] @ slopes[1:])[:, None]
        parameters.offsets = parameters.offsets + explained
        return parameters.pack(rows - explained, link)

    def _shift_forms(
        self,
        own: np.ndarray,
        better: np.ndarray,
        fitted: Coefficients,
        gradient: np.ndarray,
        found: Improved,
    ) -> tuple[np.ndarray, Coefficients]:
        """A Newton step that moves students together with the questions that they met.

        Only the questions that forms share resist such a move, so plain EM takes it very slowly.
        """
        if not self.regression.n_design:
            return better, fitted
        parameters, x = self.items.parameters, self.regression.covariates
        before, (rows, link) = parameters.unpack(own)[0], parameters.unpack(better)
        anchored, n = parameters.anchors.found, self.items.answers.n
        shift = parameters.scale_moves(before)[0]
        follows = self.audience * ~anchored[:, None]
        weight = np.vecdot(shift**2, found.information) * parameters.sizes.astype(bool).sum(axis=0)
        pull = gradient[: x.shape[1]] - np.vecdot(shift, found.gradient) @ follows
        information = (x.T * (weight / np.maximum(n, 1) @ self.takers)) @ x
        information -= (follows.T * weight) @ follows
        if (prior := self.items.prior) is not None:  # its offsets will follow, so take off its pull
            precision = prior.precision(before, parameters.kind) * parameters.free
            pull -= np.vecdot(shift, precision * (before - prior.centre[parameters.kind])) @ follows
        # The students who met the anchors stay where those put them.
        moves = np.eye(x.shape[1])[:, 1:]
        moves[0] = -(anchored * n) @ self.audience[:, 1:] / max(anchored @ n, 1)
        information = moves.T @ information @ moves + np.eye(moves.shape[1])
        step = moves @ np.linalg.solve(information, pull @ moves)
        step /= max(np.abs(step).max() / 0.5, 1)
        linear = fitted.linear.copy()
        linear[0, : len(step)] += step
        better = parameters.pack(rows - shift * (follows @ step)[:, None], link)
        return better, fitted._replace(linear=linear)
