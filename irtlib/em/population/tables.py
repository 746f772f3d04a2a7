"""From the population that EM fitted to what a fit says of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from irtlib.banks.scoring import Normal
from irtlib.em import loop
from irtlib.em.population.link_error import LinkError, item_link_covariance, link_error
from irtlib.em.population.search import Found
from irtlib.em.population.steps import PopulationProblem
from irtlib.populations.population import Population
from irtlib.populations.priors import Priors
from irtlib.populations.regression import Coefficients


@dataclass
class FittedPopulation:
    """A fitted regression, on the scale where the whole sample has mean 0 and SD 1."""

    found: Found

    def __post_init__(self) -> None:
        assert isinstance(self.found.problem, PopulationProblem)
        self.problem = problem = self.found.problem
        self.x = problem.standardized(self.found.run.last.x)
        self.own, self.coefficients = problem.unpack(self.x)
        self.expected: loop.Expected = problem.e_step(self.x)
        parameters = problem.items.parameters
        self.scale: Normal = parameters.abilities(parameters.unpack(self.own)[1])

    @property
    def n_parameters(self) -> int:
        """Besides the mean and SD of the whole sample."""
        regression = self.problem.regression
        covariates = regression.covariates
        return 2 * (np.linalg.matrix_rank(covariates.T @ covariates) - 1) + 3 * regression.n_further

    @property
    def priors(self) -> Priors:
        """Each student's, given their group as well."""
        return self.problem.regression.priors(self.coefficients).on_scale(self.scale)

    @cached_property
    def error(self) -> LinkError:
        return link_error(self.problem, self.x)

    def item_covariance(self) -> np.ndarray:
        return item_link_covariance(self.problem, self.x, self.error)

    def for_scoring(self, question_ids: pd.Index) -> Population:
        """The population without the groups, so that a student's own never moves their score."""
        regression, design = self.problem.regression, self.found.design
        blind, kept = regression.without_groups()
        fitted = Coefficients(self.coefficients.linear[:, kept], self.coefficients.odds)
        if design is None and not regression.n_further:
            fitted = fitted._replace(linear=np.zeros((2, 1)))
        elif len(kept) < regression.ridge.shape[1]:
            for _ in range(20):
                moments = self.expected.moments
                fitted = blind.step(fitted, moments, *blind.derivatives(fitted, moments))
        of_cells = fitted.linear[:, : 1 + blind.n_design] @ blind.covariates[blind.sizes > 0].T
        bounds = np.array([of_cells.min(axis=1), of_cells.max(axis=1)])
        coordinates, covariance = None, None
        if design is not None:
            coordinates = pd.DataFrame(design.coordinates, question_ids)[design.counted]
            coordinates = coordinates.rename(columns=str)
        if design is not None or self.problem.items.parameters.anchors.found.any():
            weighted = blind.covariates.T * blind.sizes
            part = np.linalg.solve(weighted @ blind.covariates, weighted @ regression.covariates)
            part = self.error.felt * np.kron(np.eye(2), part)
            covariance = part @ self.error.whole @ part.T
        return Population(self.found.verdict, self.scale, coordinates, *fitted, bounds, covariance)

    def groups(self, group: np.ndarray, names: pd.Index) -> pd.DataFrame:
        """The mean and SD of each group.

        The whole sample's mean is 0 by definition, but its error is counted all the same. The
        errors of two groups then combine into that of their gap as those of two samples do.
        """
        regression, priors = self.problem.regression, self.priors
        sizes = np.zeros((len(names), len(regression.sizes)))
        np.add.at(sizes, (group, regression.cell), self.problem.items.answers.per_student > 0)
        n = sizes.sum(axis=1)
        mean, sd = np.array([priors.pooled(of_group) for of_group in sizes]).T
        z = (priors.by_cell()[0] - self.scale.mean) / self.scale.sd
        moves = np.hstack([sizes @ regression.covariates, sizes * z @ regression.covariates])
        variance = np.vecdot(moves @ self.error.whole, moves) / n**2 + self.error.of_mean
        mean_se = np.maximum(self.scale.sd * np.sqrt(variance), sd / np.sqrt(n))
        return pd.DataFrame({"mean": mean, "sd": sd, "mean_se": mean_se, "n": n.astype(int)}, names)
