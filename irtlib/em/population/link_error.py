"""The error in how students stand to one another, and to the anchors.

Suppose that a student with the covariates x stands too high by x'u + (x'v) theta, and that each
question has moved with the students who met it. Only questions that went to unlike students, and
anchors, which cannot move, show such an error. Each student's answers give a gradient in (u, v),
and the sum of its outer products is the information about them.
"""

from typing import NamedTuple

import numpy as np

from irtlib.banks.bank import tabulate
from irtlib.banks.scoring import normalize
from irtlib.core.answers import Block
from irtlib.em.population.steps import PopulationProblem


class LinkError(NamedTuple):
    """Covariances of (u, v), on the scale where the students are standardized."""

    whole: np.ndarray
    between: np.ndarray  # less the error of the anchors' link alone, which the items' errors hold
    of_mean: float  # the variance of the mean of the whole sample, where no anchor measures it
    felt: float  # the share of the error that reaches a score: anchors score a student directly


def link_error(problem: PopulationProblem, x: np.ndarray) -> LinkError:
    own, coefficients = problem.unpack(x)
    items, regression = problem.items, problem.regression
    parameters, covariates = items.parameters, regression.covariates
    anchored, width = parameters.anchors.found, covariates.shape[1]
    rows = parameters.unpack(own)[0]
    follows = problem.audience * ~anchored[:, None]

    alone = _gradient(problem, own, np.ones(len(rows)))
    gradients = alone[:, :, None] * covariates[regression.cell, None]
    for k in range(not anchored.any(), width):
        if np.abs(follows[:, k]).max() > 1e-9:
            gradients[:, :, k] -= _gradient(problem, own, follows[:, k])
    gradients = gradients.reshape(len(alone), -1)
    information = gradients.T @ gradients + np.diag(regression.ridge[:, :width].ravel() + 0.01)
    if items.prior is not None:
        # The prior resists a stretch of some forms. Its offsets follow any shift.
        weight = rows[:, 0] ** 2 * items.prior.precision(rows, parameters.kind)[:, 0]
        apart = follows - follows.mean(axis=0)
        information[width:, width:] += (apart.T * weight) @ apart

    constant = np.arange(2 * width) % width == 0
    fitted = np.repeat([True, parameters.fits_slopes], width) & (anchored.any() | ~constant)
    whole = _inverse_among(information, fitted)
    if anchored.any():
        between = whole - _inverse_among(information, fitted & constant)
        share = _anchors_share(problem, own)
        return LinkError(whole, between, 0.0, 1 - share)
    # The whole sample keeps its mean and SD, so take off what the errors do to those.
    mean, sd = regression.priors(coefficients).by_cell()
    powers = np.array([[1 + 0 * mean, mean], [mean, mean**2 + sd**2]])
    overall = (powers * regression.sizes / regression.sizes.sum() @ covariates).reshape(2, -1)
    standardize = np.eye(2 * width)
    standardize[constant] -= overall * [[1], [parameters.fits_slopes]]
    whole = standardize @ whole @ standardize.T
    return LinkError(whole, whole, 1 / (alone[:, 0] @ alone[:, 0] + 1), 1.0)


def item_link_covariance(problem: PopulationProblem, x: np.ndarray, error: LinkError) -> np.ndarray:
    """What the error adds to the covariance of each item's row."""
    parameters, audience = problem.items.parameters, problem.audience
    moves = parameters.scale_moves(parameters.unpack(problem.unpack(x)[0])[0]) * parameters.free
    width = audience.shape[1]
    halves = np.tensordot(audience, error.between.reshape(2, width, 2, width), (1, 1))
    return np.einsum("ljp,jlm,mjq->jpq", moves, np.vecdot(halves, audience[:, None, None]), moves)


def _gradient(problem: PopulationProblem, own: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[student, 2]: of the log-likelihood, as ability shifts and stretches for weighted items."""
    items, answers = problem.items, problem.items.answers
    table = items.log_table(own)
    curves = items.parameters.items(items.parameters.unpack(own)[0])

    def rise(rows: slice) -> np.ndarray:
        some = curves.take(np.c_[rows])
        return some.at(items.nodes).by_theta(some.slopes)[0] * weights[rows, None]

    slopes = answers.fold(tabulate(rise, table.shape))

    def average(block: Block, log_joint: np.ndarray) -> np.ndarray:
        posterior, _ = normalize(log_joint + items.log_weights(block))
        nodes = items.nodes[:: block.stride]
        return posterior * (block.matrix @ slopes[:, :: block.stride]) @ nodes[:, None] ** [0, 1]

    return answers.gather(answers.map(average, table, items.strides))


def _anchors_share(problem: PopulationProblem, own: np.ndarray) -> float:
    """Of all that is known of the students' abilities."""
    parameters, answers = problem.items.parameters, problem.items.answers
    held = answers.n * parameters.items(parameters.unpack(own)[0]).information(0.0)
    return held[parameters.anchors.found].sum() / (held.sum() + problem.regression.sizes.sum())


def _inverse_among(information: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    inverse, kept = np.zeros_like(information), np.ix_(fitted, fitted)
    inverse[kept] = np.linalg.inv(information[kept])
    return inverse
