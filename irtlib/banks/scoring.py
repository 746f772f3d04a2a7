"""Posteriors over a grid of abilities, and their means: the EAP score. See "The EM algorithm"."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from irtlib.core.answers import Answers, Block
from irtlib.core.errors import DataError
from irtlib.core.parallel import map_parts, slices
from irtlib.information import log_probabilities

MOST_NODES = 4001
Z_90 = float(ndtri(0.95))  # 1.645: a 90% interval reaches this many errors to each side


class Normal(NamedTuple):
    """A normal distribution of abilities."""

    mean: float = 0.0
    sd: float = 1.0


def ability_prior(pair: Any) -> Normal:
    """A user's (mean, sd), checked."""
    if np.shape(pair) != (2,) or not (np.isfinite(pair).all() and pair[1] > 0):
        raise DataError(f"The prior must be a pair (mean, sd) with sd above 0, not {pair!r}.")
    return Normal(float(pair[0]), float(pair[1]))


def log_table(thetas: np.ndarray, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """The log-probability of each answer, as an array [wrong or right, item, theta]."""
    table = np.empty((2, len(a), len(thetas)))

    def fill(rows: slice) -> None:
        z = a[rows, None] * (thetas - b[rows, None])
        table[1, rows], table[0, rows] = log_probabilities(z, c[rows, None])

    list(map_parts(fill, slices(0, len(a), 2**16 // len(thetas))))
    return table


def normalize(log_joint: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn rows of log(prior x likelihood) into posteriors, in place; also give log marginals."""
    top = log_joint.max(axis=1, keepdims=True)
    log_joint -= top
    np.maximum(log_joint, -80, out=log_joint)  # what lies below is nothing, and slow to multiply
    posterior = np.exp(log_joint, out=log_joint)
    total = posterior @ np.ones((posterior.shape[1], 1), posterior.dtype)  # quicker than a sum
    posterior *= 1 / total
    return posterior, (top + np.log(total))[:, 0]


def log_normal_weights(z: np.ndarray) -> np.ndarray:
    """The log of the N(0, 1) probability that each of the evenly spaced nodes z stands for."""
    return -0.5 * z**2 + np.log((z[1] - z[0]) / np.sqrt(2 * np.pi))


def ability_grid(
    answers: Answers, slopes: np.ndarray, width: float, reach: float = 6, finest: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Standardized nodes z in [-reach, reach], and the stride at which each block may skip them.

    An item gives at most a^2 / 4 of information, which bounds each posterior SD from below.
    Nodes are `width` such SDs apart, so long records and steep items get a finer grid.
    """
    needed = np.minimum(width / np.sqrt(1 + answers.longest(slopes**2 / 4)), width / 3)
    half = int(min(np.ceil(reach / max(needed.min(), finest)), MOST_NODES // 2))
    z = np.arange(-half, half + 1) * (reach / half)
    return z, np.maximum(needed * half // reach, 1).astype(int)


def posterior_summary(
    answers: Answers, a: np.ndarray, b: np.ndarray, c: np.ndarray, prior: Normal, reach: float = 6
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each student's posterior mean, posterior SD and log marginal likelihood."""
    z, strides = ability_grid(answers, a * prior.sd, width=1.3, reach=reach)

    def moments(block: Block, log_joint: np.ndarray) -> np.ndarray:
        nodes = z[:: block.stride]
        log_joint += log_normal_weights(nodes)
        at_edge = np.abs(nodes) >= min(-nodes[0], nodes[-1])
        posterior, log_marginal = normalize(log_joint)
        return np.column_stack([posterior @ np.transpose([nodes, nodes**2, at_edge]), log_marginal])

    table = log_table(prior.mean + prior.sd * z, a, b, c)
    mean, square, at_edge, log_marginal = answers.gather(answers.map(moments, table, strides)).T
    if at_edge.max() > 1e-5:  # someone lies beyond the grid
        return posterior_summary(answers, a, b, c, prior, 2 * reach)
    # A posterior narrower than the finest grid is known only to within one cell.
    variance = np.maximum(square - mean**2, (z[1] - z[0]) ** 2 / 12)
    silent = answers.per_student == 0
    mean[silent], variance[silent], log_marginal[silent] = 0, 1, 0
    return prior.mean + prior.sd * mean, prior.sd * np.sqrt(variance), log_marginal
