"""Posteriors over a grid of abilities, and their means: the EAP score. See "The EM algorithm"."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from irtlib.banks.items import Items
from irtlib.core.answers import Answers, Block
from irtlib.core.errors import DataError

MOST_NODES = 4001
SMOOTH = 0.3  # over this many logits a log-likelihood is a quintic, to 1e-4 of a posterior's SD
Z_90 = float(ndtri(0.95))  # 1.645: a 90% interval reaches this many errors to each side


class Normal(NamedTuple):
    """A normal distribution of abilities."""

    mean: float = 0.0
    sd: float = 1.0

    def log_weights(self, nodes: np.ndarray) -> np.ndarray:
        """The log of the probability that each of some evenly spaced nodes stands for."""
        cell = (nodes[1] - nodes[0]) / (self.sd * np.sqrt(2 * np.pi))
        return np.log(cell) - 0.5 * ((nodes - self.mean) / self.sd) ** 2


def ability_prior(pair: Any) -> Normal:
    """A user's (mean, sd), checked."""
    if np.shape(pair) != (2,) or not (np.isfinite(pair).all() and pair[1] > 0):
        raise DataError(f"The prior must be a pair (mean, sd) with sd above 0, not {pair!r}.")
    return Normal(float(pair[0]), float(pair[1]))


def normalize(log_joint: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn rows of log(prior x likelihood) into posteriors, in place; also give log marginals."""
    top = log_joint.max(axis=1, keepdims=True)
    log_joint -= top
    np.maximum(log_joint, -60, out=log_joint)  # what lies below is nothing, and slow to multiply
    posterior = np.exp(log_joint, out=log_joint)
    total = posterior @ np.ones((posterior.shape[1], 1), posterior.dtype)  # quicker than a sum
    posterior *= 1 / total
    return posterior, (top + np.log(total))[:, 0]


def ability_grid(
    prior: Normal,
    information: np.ndarray,
    width: float = 1.3,
    reach: tuple[float, float] = (6, 6),
    finest: float = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced abilities, and the stride at which each block of students may skip them.

    The most `information` that a block's records hold bounds their posterior SDs from below.
    Nodes are `width` such SDs apart, so long records and steep items get a finer grid. The
    `reach` below and above the mean, and the `finest` spacing, are in SDs of the prior.
    """
    needed = width / np.sqrt(np.maximum(1 + information * prior.sd**2, 9))
    far = max(reach)
    spacing = far / math.ceil(far / max(needed.min(), finest))
    below, above = (math.ceil(side / spacing - 1e-9) for side in reach)
    nodes = prior.mean + prior.sd * spacing * np.arange(-below, above + 1)
    return nodes, np.maximum(needed // spacing, 1).astype(int)


def posterior_summary(
    answers: Answers, items: Items, prior: Normal, own: Any = None, reach: float = 6
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each student's posterior mean, posterior SD and log marginal likelihood.

    If the students have `own` priors (see populations/priors.py), `prior` is that of them all.
    """
    peaks, finest = items.peak_information(), 2 * reach / (MOST_NODES - 1)
    information = answers.longest(peaks) + (0 if own is None else own.sds.min() ** -2)
    nodes, strides = ability_grid(prior, information, 1.3, (reach, reach), finest)
    knots, spline = _interpolation(nodes, steepest=2 * np.sqrt(peaks.max()))

    def moments(block: Block, log_joint: np.ndarray) -> np.ndarray:
        at = nodes[:: block.stride]
        if spline is not None:
            log_joint = log_joint @ spline
        log_joint += prior.log_weights(at) if own is None else own.log_weights(at, block.students)
        z = (at - prior.mean) / prior.sd
        at_edge = np.abs(z) >= min(-z[0], z[-1])
        posterior, log_marginal = normalize(log_joint)
        return np.column_stack([posterior @ np.transpose([z, z**2, at_edge]), log_marginal])

    parts = answers.map(moments, items.log_table(knots), strides if spline is None else None)
    mean, square, at_edge, log_marginal = answers.gather(parts).T
    # A posterior narrower than the finest grid is known only to within one cell.
    variance = np.maximum(square - mean**2, ((nodes[1] - nodes[0]) / prior.sd) ** 2 / 12)
    silent = answers.per_student == 0
    mean[silent], variance[silent], log_marginal[silent] = 0, 1, 0
    # Rounding keeps equal scores equal, in whatever order their sums were taken.
    found = prior.mean + prior.sd * mean.round(10), prior.sd * np.sqrt(variance), log_marginal
    if (beyond := at_edge > 1e-5).any():  # these students need a wider grid
        wider = posterior_summary(answers.only(beyond), items, prior, own, 2 * reach)
        for values, better in zip(found, wider, strict=True):
            values[beyond] = better[beyond]
    return found


def _interpolation(nodes: np.ndarray, steepest: float) -> tuple[np.ndarray, np.ndarray | None]:
    """Where to work out the table, and the matrix that takes a log-likelihood on to the nodes.

    A very long record has a narrow posterior, but a log-likelihood no rougher than one item's.
    """
    count = max(int((nodes[-1] - nodes[0]) * steepest / SMOOTH), 40)
    if len(nodes) < 2 * count:
        return nodes, None
    from scipy.interpolate import make_interp_spline  # slow to import, and seldom needed

    knots = np.linspace(nodes[0], nodes[-1], count)
    return knots, make_interp_spline(knots, np.eye(count), k=5)(nodes).T
