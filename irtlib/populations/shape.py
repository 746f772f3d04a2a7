"""When the prior leaves the normal shape for a mixture of three normals.

A mixture always fits a little better, and so it does when a model merely lacks a floor for
guessing. So it is tried only on a clear sign, and kept only for a large gain.
"""

import numpy as np
from numpy.polynomial.hermite_e import hermevander

from irtlib.populations.regression import Coefficients

LEAST_STUDENTS = 300
# In nats: in all, and for each student. A floor that is left out gains about 0.015 for each.
WORTH_TRYING, WORTH_KEEPING = (10.0, 0.008), (30.0, 0.03)
# A 3PL can mimic a short lower tail by raising every floor, and the answers hardly tell the two
# apart. Floors above that of four options are then the only sign of it.
HIGH_FLOOR = 0.275
# The mixture nearest to a standardized Gamma(2), with its long tail upwards: where EM starts.
SHARES, MEANS, SDS = np.array([[0.33, 0.48, 0.19], [-0.82, 0.03, 1.35], [0.29, 0.57, 1.14]])


def long_tail(students: np.ndarray, prior: np.ndarray, nodes: np.ndarray, floor: float) -> int:
    """The side, -1 or 1, on which to try a long tail; 0 if there is no sign of another shape.

    `students` is the sum of the posteriors, and `floor` the typical c that was fitted.
    """
    n = students.sum()
    if n < LEAST_STUDENTS:
        return 0
    if floor > HIGH_FLOOR:
        return 1
    # How far the third and fourth moments are from the prior's, as a divergence in nats.
    _, _, _, skew, kurtosis = (students / n - prior / prior.sum()) @ hermevander(nodes, 4)
    if n * (skew**2 / 12 + kurtosis**2 / 48) < _bar(WORTH_TRYING, n, floor):
        return 0
    return 1 if skew > 0 else -1


def skewed(normal: Coefficients, side: int) -> Coefficients:
    """A skewed mixture with the same means and SDs."""
    own = np.array([side * MEANS * np.exp(normal.linear[1, 0]), np.log(SDS)])
    linear = np.hstack([normal.linear, own[:, 1:] - own[:, :1]])
    linear[:, 0] += own[:, 0]
    return Coefficients(linear, np.log(SHARES[1:] / SHARES[0]))


def worth_keeping(gain: float, n: float, floors: tuple[float, float]) -> bool:
    """Given the gain in log-likelihood, and the typical floor without the mixture and with it."""
    before, after = floors
    if before > HIGH_FLOOR > after and after < 0.75 * before:
        return gain > -5  # it fits about as well, with floors that guessing explains
    return gain > _bar(WORTH_KEEPING, n, before)


def _bar(nats: tuple[float, float], n: float, floor: float) -> float:
    """A model with floors hides most of a shape, and has no missing floor to make up for."""
    return nats[0] / 2 if floor else max(nats[0], n * nats[1])
