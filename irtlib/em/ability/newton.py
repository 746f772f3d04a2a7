"""The M-step for items: Newton's method on each one's share of the expected log-likelihood.

That share is Q_j = sum over scores s and nodes k of counts[s, j, k] log P[s, j, k]. Everything
here follows from the curve and the gradient of log P, so it serves every model.
"""

from typing import Any, NamedTuple

import numpy as np

from irtlib.banks.curves import Curve
from irtlib.em.ability.item_prior import ItemPrior
from irtlib.em.ability.parameters import Parameters

SHORT_STEP, LONGEST_STEP = 0.3, 2  # in logits. Within the first, Q is nearly a parabola.


class Improved(NamedTuple):
    """Better rows, and what was found on the way. Each is [item, parameter]."""

    rows: np.ndarray
    gradient: np.ndarray  # of Q plus the log prior, at the old rows
    information: np.ndarray  # what the answers would say of each parameter alone
    from_data: np.ndarray  # the share of each estimate that is owed to the answers


def log_p_gradient(curve: Curve, sizes: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """d log P by a, by each d and by g, as [parameter, score, item, node].

    A step's logit is a size theta + d, so by the chain rule the first is a sum of the next ones.
    """
    by_logit = curve.by_logit()
    gradient = np.empty((1 + len(by_logit), *by_logit.shape[1:]))
    np.einsum("vsjk,vj->sjk", by_logit[: len(sizes)], sizes, out=gradient[0])
    gradient[0] *= nodes
    gradient[1:] = by_logit
    return gradient


def derivatives(
    parameters: Parameters,
    rows: np.ndarray,
    counts: np.ndarray,
    nodes: np.ndarray,
    which: Any = slice(None),
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient of Q [item, parameter], and its Fisher information [item, parameter, parameter].

    With u the gradient of log P, they are the sums of counts u and of expected counts u u'.
    """
    curve = parameters.curve(rows, nodes, which)
    u = log_p_gradient(curve, parameters.sizes[:, which], nodes)
    expected = counts.sum(axis=0) * curve.p
    return np.einsum("psjk,sjk->jp", u, counts), np.einsum("psjk,qsjk->jpq", u * expected, u)


def inverse_among(information: np.ndarray, free: np.ndarray) -> np.ndarray:
    """For each item, the inverse of the free parameters' block, with 0 elsewhere."""
    both = free[:, :, None] & free[:, None, :]
    matrix = np.where(both, information, np.eye(free.shape[1]))
    if free.shape[1] > 2:
        return np.linalg.inv(matrix) * both
    # Written out, a 2 x 2 inverse is ten times as quick.
    determinant = matrix[:, :1, :1] * matrix[:, 1:, 1:] - matrix[:, :1, 1:] ** 2
    return matrix[:, ::-1, ::-1] * [[1, -1], [-1, 1]] * both / determinant


def newton_step(
    parameters: Parameters,
    rows: np.ndarray,
    counts: np.ndarray,
    nodes: np.ndarray,
    prior: ItemPrior | None,
    which: np.ndarray,
) -> Improved:
    """Move the free parameters of the items `which` so that Q plus the log prior rises."""
    free, kind = parameters.free[which], parameters.kind
    gradient, information = derivatives(parameters, rows, counts, nodes, which)
    precision = np.full(rows.shape, 1e-9)
    if prior is not None:
        precision = prior.precision(rows, kind) * free
        gradient -= precision * (rows - prior.centre[kind])
    covariance = inverse_among(information + precision[:, :, None] * np.eye(len(kind)), free)
    step = np.vecdot(covariance, gradient[:, None])

    def objective(some: np.ndarray, values: np.ndarray) -> np.ndarray:
        log_p = parameters.curve(values, nodes, which[some]).log_p
        q = np.einsum("sjk,sjk->j", counts[:, some], log_p)
        return q if prior is None else q + np.vecdot(prior.log_density(values, kind), free[some])

    # A long step can overshoot: halve it until it gains or is short.
    size = np.abs(step).max(axis=1)
    step /= np.maximum(size / LONGEST_STEP, 1)[:, None]
    some = np.flatnonzero(size > SHORT_STEP)
    while len(some):
        some = some[objective(some, rows[some] + step[some]) < objective(some, rows[some])]
        step[some] /= 2
        some = some[np.abs(step[some]).max(axis=1) > 1e-3]
    better = rows + step
    if parameters.family == "graded":  # its curves must not cross
        better[:, parameters.steps] = -np.sort(-better[:, parameters.steps])
    from_data = np.maximum(1 - precision * covariance.diagonal(0, 1, 2), 1e-12) * free
    return Improved(better, gradient, information.diagonal(0, 1, 2), from_data)
