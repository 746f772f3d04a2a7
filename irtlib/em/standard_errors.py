"""Standard errors of logistic items, from the observed information.

By Louis (1982), that is the information the items would have if abilities were known, less the
posterior variance of each student's score. See "Calibrating a real test".
"""

from collections.abc import Iterator
from functools import reduce
from itertools import islice

import numpy as np

from irtlib.banks.scoring import Normal, normalize
from irtlib.core.answers import Block
from irtlib.core.parallel import map_parts, slices
from irtlib.em.curves import Curves, guessing, symmetric
from irtlib.em.logistic import SPREAD_WORTH, LogisticProblem
from irtlib.em.loop import Expected

FULL_BUDGET = 2e9  # parameters^2 x (students + parameters), past which the full matrix is too dear


def item_covariance(problem: LogisticProblem, last: Expected) -> np.ndarray:
    """The covariance of each item's (a, d, g), as an array [item, 3, 3]."""
    answers, free = problem.answers, problem.free
    size = answers.n_items * (free.stop - free.start)
    # On a long test that everyone took, the cheap form is within a few per cent.
    budget = FULL_BUDGET / 20 if answers.complete and answers.n_items >= 40 else FULL_BUDGET
    full = size**2 * (answers.n_students + size) <= budget
    covariance = np.zeros((answers.n_items, 3, 3))
    try:
        covariance[:, free, free] = (_in_full if full else _item_by_item)(problem, last)
    except np.linalg.LinAlgError:  # not at a strict maximum
        has_prior = problem.prior is not None
        covariance[:, free, free] = _item_by_item(problem, last) if has_prior else np.nan
    covariance[problem.anchored] = 0
    return covariance


def _complete(items: np.ndarray, counts: np.ndarray, thetas: np.ndarray) -> np.ndarray:
    """Minus the Hessian of Q, for each item."""
    curves = Curves.of(items, thetas)
    p, by_z, by_g = curves
    total = counts[0] + counts[1]
    information = curves.outer(total * p * (1 - p), thetas)
    if by_z is None or by_g is None:
        return information
    bends = (by_z * (1 - by_z), by_z * (guessing(items)[:, None] - by_g), by_g * (1 - by_g))
    return information - symmetric(thetas, *((counts[1] - total * p) * bend for bend in bends))


def _scores(items: np.ndarray, thetas: np.ndarray) -> np.ndarray:
    """The complete-data score of each answer, as [wrong or right, parameter, item, node]."""
    p, by_z, by_g = Curves.of(items, thetas)
    by_z, by_g = (np.ones_like(p), np.zeros_like(p)) if by_z is None else (by_z, by_g)
    return np.array([-p, 1 - p])[:, None] * np.array([thetas * by_z, by_z, by_g])


def _in_full(problem: LogisticProblem, last: Expected, degrees: int = 3) -> np.ndarray:
    """Invert the whole observed information matrix, with the ability distribution if fitted.

    The variance of the scores is a series, cut off after `degrees` terms. If the last of them
    still matters, start again with twice as many.
    """
    answers, free, z = problem.answers, problem.free, problem.z
    items, thetas = problem.unpack(last.x)[0], problem.thetas(last.x)
    scores = _scores(items, thetas)[:, free]
    width, n_items = scores.shape[1:3]
    size = width * n_items
    information = np.zeros((size + 2, size + 2))  # the last two are the mean / SD and the log SD
    index = np.arange(size).reshape(width, n_items).T  # the row of each [item, parameter]
    blocks = index[:, :, None], index[:, None, :]
    information[blocks] = _complete(items, last.counts, thetas)[:, free, free]
    n, first, second = last.students @ z[:, None] ** [0, 1, 2]
    information[size:, size:] = [[n, 2 * first], [2 * first, 2 * second]]

    def missing(block: Block, log_joint: np.ndarray) -> np.ndarray:
        """The posterior covariance of the scores, summed over a block's students."""
        nodes = z[:: block.stride]
        posterior, _ = normalize(log_joint + Normal().log_weights(nodes))
        posterior[answers.per_student[block.students] == 0] = 0
        matrix = block.matrix if isinstance(block.matrix, np.ndarray) else block.matrix.toarray()
        right = np.ascontiguousarray(matrix[:, -n_items:].T)
        asked = None if answers.complete else right + matrix[:, :n_items].T
        if_wrong, if_right = scores[..., :: block.stride].reshape(2, size, -1)
        total = np.zeros((2, *information.shape))  # all terms, and the last alone
        terms = np.empty((size + 2, len(posterior)))
        for weights in islice(_polynomial_weights(posterior, nodes), degrees):
            on_items = terms[:size].reshape(width, n_items, -1)
            np.matmul(if_right - if_wrong, weights, out=terms[:size])
            on_items *= right
            base = (if_wrong @ weights).reshape(on_items.shape)
            on_items += base if asked is None else base * asked
            terms[size:] = [nodes, nodes**2] @ weights
            total[1] = terms @ terms.T
            total[0] += total[1]
        return total

    parts = answers.map(missing, problem.log_table(last.x), problem.strides)
    all_terms, last_term = reduce(np.add, parts)
    information -= all_terms
    if problem.prior is not None:
        from_prior = problem.prior.cautious().precision(items)[:, free]
        for rows, precision in zip(index.T, from_prior.T, strict=True):
            # The centre was learned from these items, so it cannot pin down what they share.
            shared = np.outer(precision, precision) / (precision.sum() + precision.mean())
            information[np.ix_(rows, rows)] += np.diag(precision) - shared
        information[-1, -1] += 2 * SPREAD_WORTH
    fitted = np.append(np.tile(~problem.anchored, width), [problem.fits_mean, problem.fits_sd])
    kept = np.ix_(fitted, fitted)
    np.linalg.cholesky(information[kept])  # raises unless this is a maximum
    covariance = np.zeros_like(information)
    covariance[kept] = np.linalg.inv(information[kept])
    last_effect = np.vecdot(covariance @ last_term, covariance)
    if degrees < 24 and (last_effect > 0.03 * covariance.diagonal()).any():
        return _in_full(problem, last, 2 * degrees)
    return covariance[blocks]


def _polynomial_weights(posterior: np.ndarray, nodes: np.ndarray) -> Iterator[np.ndarray]:
    """Yield posterior x polynomial [node, student], for each posterior's orthonormal polynomials.

    A function's variance is the sum of its squared coefficients on them. Scores are smooth,
    so a few terms give it.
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


def _item_by_item(problem: LogisticProblem, last: Expected) -> np.ndarray:
    """Invert each item's own block, then add the error that all items share.

    That shared error is in the origin and the unit of the scale, which rest on a finite number
    of students. The cost grows with the number of answers, not with the cube of the items.
    """
    answers, free, z = problem.answers, problem.free, problem.z
    (items, (mean, sd)), thetas = problem.unpack(last.x), problem.thetas(last.x)

    def posterior_variance(posterior: np.ndarray, stride: int) -> np.ndarray:
        return posterior @ z[::stride] ** 2 - (posterior @ z[::stride]) ** 2

    blurred = problem.e_step(last.x, worth=posterior_variance).counts

    def own_information(rows: slice) -> np.ndarray:
        # The variance of a smooth score is about that of z times its squared slope in z.
        slopes = np.gradient(_scores(items[rows], thetas)[:, free], z[1] - z[0], axis=-1)
        missing = np.einsum("ypjk,yqjk->jpq", slopes * blurred[:, None, rows], slopes)
        complete = _complete(items[rows], last.counts[:, rows], thetas)
        return complete[:, free, free] - missing

    parts = slices(0, len(items), 2**14 // len(z))
    values, axes = np.linalg.eigh(np.concatenate(list(map_parts(own_information, parts))))
    information = axes * np.maximum(values, 1e-9)[:, None] @ axes.mT  # now positive definite
    precision = information.copy()
    if problem.prior is not None:
        from_prior = problem.prior.cautious().precision(items)[:, free]
        precision += from_prior[:, :, None] * np.eye(from_prior.shape[1])
    covariance = np.linalg.inv(precision)

    # How (a, d, g) move with the scale, and the information that one student gives about that.
    a, zero = items[:, 0], np.zeros(len(items))
    origin = (np.column_stack([zero, a * sd, zero]), 1)
    unit = (np.column_stack([a, -a * mean, zero]), 2)
    for direction, information_per_student in [origin, unit] if problem.fits_slopes else [origin]:
        along = direction[:, free]
        variance = 1 / (information_per_student * np.count_nonzero(answers.per_student))
        if (fixed := problem.anchored).any():  # then the anchors carry the scale, not the students
            variance = 1 / np.einsum("jp,jpq,jq", along[fixed], information[fixed], along[fixed])
        covariance += variance * along[:, :, None] * along[:, None, :]
    return covariance
