"""Standard errors of items, from the observed information.

By Louis (1982), that is the information the items would have if abilities were known, less the
posterior variance of the gradient of each student's log P. See "Calibrating a real test".
"""

from collections.abc import Iterator
from functools import reduce
from itertools import islice

import numpy as np

from irtlib.banks.scoring import normalize
from irtlib.core.answers import Block
from irtlib.core.parallel import map_parts
from irtlib.em.ability.link import link_prior
from irtlib.em.ability.newton import derivatives, inverse_among, log_p_gradient
from irtlib.em.ability.steps import AbilityProblem

FULL_BUDGET = 2e9  # parameters^2 x (students + parameters), past which the full matrix is too dear


def item_covariance(problem: AbilityProblem, x: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The covariance of each item's row followed by the link, as [item, parameter, parameter]."""
    answers, size = problem.answers, np.count_nonzero(_moving(problem))
    # On a long test that everyone took, the cheap form is within a few per cent.
    budget = FULL_BUDGET / 20 if answers.complete and answers.n_items >= 40 else FULL_BUDGET
    if size**2 * (answers.n_students + size) <= budget:
        try:
            return _in_full(problem, x, counts)
        except np.linalg.LinAlgError:  # not at a strict maximum
            if problem.prior is None:
                return np.nan * _item_by_item(problem, x, counts)
    return _item_by_item(problem, x, counts)


def _moving(problem: AbilityProblem) -> np.ndarray:
    """Which of the rows' parameters are free or follow the link."""
    return problem.parameters.free | problem.parameters.tied.any(axis=0)


def _complete(
    problem: AbilityProblem, rows: np.ndarray, counts: np.ndarray, j: slice
) -> np.ndarray:
    """Minus the Hessian of Q, for the items j."""
    parameters, nodes = problem.parameters, problem.nodes
    gradient, information = derivatives(parameters, rows[j], counts[:, j], nodes, j)
    if parameters.family == "partial_credit" and not parameters.guessing:
        return information  # the Hessian does not depend on the answers, so it equals its mean
    nudges = 1e-7 * np.eye(rows.shape[1])
    nudged = [derivatives(parameters, rows[j] + h, counts[:, j], nodes, j)[0] for h in nudges]
    hessian = np.stack([gradient - other for other in nudged], axis=1) / 1e-7
    return (hessian + hessian.mT) / 2


def _gradients(problem: AbilityProblem, rows: np.ndarray, j: slice) -> np.ndarray:
    """The gradient of log P for the items j, as [parameter, score, item, node]."""
    curve = problem.parameters.curve(rows[j], problem.nodes, j)
    return log_p_gradient(curve, problem.parameters.sizes[:, j], problem.nodes)


def _in_full(
    problem: AbilityProblem, x: np.ndarray, counts: np.ndarray, degrees: int = 3
) -> np.ndarray:
    """Invert the whole observed information matrix.

    The variance of the gradients is a series, cut off after `degrees` terms. If the last of them
    still matters, start again with twice as many.
    """
    parameters, everything = problem.parameters, slice(None)
    rows, link = parameters.unpack(x)
    item, column = np.nonzero(_moving(problem))
    complete = _complete(problem, rows, counts, everything)[item, column].take(column, axis=1)
    gradients = _gradients(problem, rows, everything)[column, :, item]
    missing, last_term = _missing(problem, x, gradients, item, degrees)
    information = complete * (item[:, None] == item) - missing
    if problem.prior is not None and parameters.guessing:  # a floor's curvature can be negative
        first, second = np.nonzero(item[:, None] == item)
        own = np.zeros((*rows.shape, rows.shape[1]))
        at = item[first], column[first], column[second]
        own[at] = information[first, second]
        information[first, second] = _positive(own)[at]

    # `basis` takes what is fitted, the free parameters and the link, to all that moves.
    free = parameters.free[item, column]
    basis = np.hstack([np.eye(len(item))[:, free], parameters.tied[:, item, column].T])
    fitted = np.append(np.ones(free.sum(), bool), parameters.linked)
    information, last_term = basis.T @ information @ basis, basis.T @ last_term @ basis
    if problem.prior is not None:
        information[:-2, :-2] += _prior_information(problem, rows)
        information[-2:, -2:] += np.diag(link_prior(link)[2])
    kept = np.ix_(fitted, fitted)
    np.linalg.cholesky(information[kept])  # raises unless this is a maximum
    covariance = np.zeros((len(fitted) + 1,) * 2)  # the last row, of zeros, is for what is fixed
    covariance[kept] = inverse = np.linalg.inv(information[kept])
    last_effect = np.vecdot(inverse @ last_term[kept], inverse)
    if degrees < 24 and (last_effect > 0.03 * inverse.diagonal()).any():
        return _in_full(problem, x, counts, 2 * degrees)

    place = np.full((len(rows), rows.shape[1] + 2), -1)
    place[:, :-2][parameters.free], place[:, -2:] = np.arange(free.sum()), free.sum() + np.arange(2)
    return _with_ties(problem, covariance[place[:, :, None], place[:, None, :]])


def _missing(
    problem: AbilityProblem, x: np.ndarray, gradients: np.ndarray, item: np.ndarray, degrees: int
) -> np.ndarray:
    """The posterior covariance of the students' gradients, summed: all terms, and the last alone.

    `gradients` is [parameter, score, node], and `item` says whose each parameter is.
    """
    answers = problem.answers

    def in_block(block: Block, log_joint: np.ndarray) -> np.ndarray:
        nodes = problem.nodes[:: block.stride]
        posterior, _ = normalize(log_joint + problem.log_weights(block))
        matrix = block.matrix if isinstance(block.matrix, np.ndarray) else block.matrix.toarray()
        given = answers.unfold(matrix.T.copy()).take(item, axis=1)  # [score, parameter, student]
        by_score = gradients[..., :: block.stride].swapaxes(0, 1)
        total = np.zeros((2, len(item), len(item)))
        for weights in islice(_polynomial_weights(posterior, nodes), degrees):
            terms = np.einsum("spi,spi->pi", by_score @ weights, given)
            total[1] = terms @ terms.T
            total[0] += total[1]
        return total

    return reduce(np.add, answers.map(in_block, problem.log_table(x), problem.strides))


def _polynomial_weights(posterior: np.ndarray, nodes: np.ndarray) -> Iterator[np.ndarray]:
    """Yield posterior x polynomial [node, student], for each posterior's orthonormal polynomials.

    If p_1, p_2, ... are orthonormal under a posterior and orthogonal to 1, then
    Var f = (E f p_1)^2 + (E f p_2)^2 + ... Gradients are smooth, so a few terms give it.
    """
    root = np.sqrt(np.ascontiguousarray(posterior.T))
    basis = [root]  # each is sqrt(posterior) x polynomial
    for _ in nodes[1:]:
        following = nodes[:, None] * basis[-1]
        for earlier in reversed(basis):  # Gram-Schmidt
            following -= np.einsum("ki,ki->i", following, earlier) * earlier
        following /= np.sqrt(np.einsum("ki,ki->i", following, following) + 1e-12)
        basis.append(following)
        yield root * following


def _prior_information(problem: AbilityProblem, rows: np.ndarray) -> np.ndarray:
    """The prior's curvature among the free parameters.

    Its centre was learned from these items, so it cannot pin down what they share: integrating
    the centre out of precisions p leaves diag(p) - p p' / (sum of p, and of one item more).
    """
    parameters = problem.parameters
    precision = _prior_precision(problem, rows) * parameters.exists
    total = np.bincount(parameters.kind, precision.sum(axis=0)) * (1 + 1 / len(rows))
    kind, p = parameters.kind[np.nonzero(parameters.free)[1]], precision[parameters.free]
    return np.diag(p) - np.outer(p, p / total[kind]) * (kind[:, None] == kind)


def _prior_precision(problem: AbilityProblem, rows: np.ndarray) -> np.ndarray:
    if problem.prior is None:
        return np.zeros_like(rows)
    return problem.prior.cautious().precision(rows, problem.parameters.kind)


def _item_by_item(problem: AbilityProblem, x: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Invert each item's own block, then add the error that all items share.

    That shared error is in the origin and the unit of the scale, which rest on a finite number
    of students. The cost grows with the number of answers, not with the cube of the items.
    """
    parameters, nodes = problem.parameters, problem.nodes
    rows, link = parameters.unpack(x)
    width = rows.shape[1]

    def by_variance(block: Block, posterior: np.ndarray) -> None:
        at = nodes[:: block.stride].astype(posterior.dtype)
        posterior *= (posterior @ at**2 - (posterior @ at) ** 2)[:, None]

    blurred = problem.e_step(x, by_variance, quick=True).counts

    def own_information(j: slice) -> np.ndarray:
        # Var f(theta) is about f'(theta)^2 Var theta, for a smooth f.
        slopes = np.gradient(_gradients(problem, rows, j), nodes[1] - nodes[0], axis=-1)
        missing = np.einsum("psjk,qsjk->jpq", slopes * blurred[:, j], slopes)
        return _complete(problem, rows, counts, j) - missing

    information = np.concatenate(list(map_parts(own_information, problem.item_blocks())))
    counted = np.where(parameters.anchors.found[:, None], _moving(problem), parameters.free)
    own = _positive(information * counted[:, :, None] * counted[:, None, :])
    covariance = np.zeros((len(rows), width + 2, width + 2))
    precision = own + _prior_precision(problem, rows)[:, :, None] * np.eye(width)
    covariance[:, :-2, :-2] = inverse_among(precision, parameters.free)
    if parameters.linked.any():
        of_tied = np.where(parameters.anchors.found[:, None, None], own, information)
        on_link = np.einsum("ljp,jpq,mjq->lm", parameters.tied, of_tied, parameters.tied)
        on_link += np.diag(link_prior(link)[2] if problem.prior is not None else [1e-9, 1e-9])
        covariance[:, -2:, -2:] = inverse_among(on_link[None], parameters.linked[None])
    covariance = _with_ties(problem, covariance)

    # n students hold the information n about the origin of their scale, and 2n about its unit.
    n = np.count_nonzero(problem.answers.per_student)
    of_link = np.diag(parameters.linked * link[1])
    for move, link_move, held in zip(
        parameters.scale_moves(rows), of_link, [n, 2 * n], strict=True
    ):
        along = np.column_stack([move, np.tile(link_move, (len(rows), 1))])
        covariance += along[:, :, None] * along[:, None, :] / held
    return covariance


def _positive(blocks: np.ndarray) -> np.ndarray:
    """The nearest positive definite matrices: answers can add nothing to a prior, but not less."""
    values, axes = np.linalg.eigh(blocks)
    return axes * np.maximum(values, 1e-9)[:, None] @ axes.mT


def _with_ties(problem: AbilityProblem, covariance: np.ndarray) -> np.ndarray:
    """Let the parameters that follow the link share its error."""
    if not problem.parameters.linked.any():
        return covariance
    follow = np.tile(np.eye(covariance.shape[1]), (len(covariance), 1, 1))
    follow[:, :-2, -2:] = np.moveaxis(problem.parameters.tied, 0, -1)
    return follow @ covariance @ follow.mT
