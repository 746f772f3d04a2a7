"""When the prior leaves the normal shape for a mixture of three normals.

A mixture always fits a little better, and so it does when a model merely lacks a floor for
guessing. So it is tried only on a clear sign, and kept only for a large gain.
"""

import numpy as np
from numpy.polynomial.hermite_e import hermevander

from irtlib.populations.regression import Coefficients

LEAST_STUDENTS = 300
# In nats: in all; for each student, since a floor that is left out gains about 0.015 for each; and
# in place of both for a model with floors, which hides most of a shape.
WORTH_TRYING, WORTH_KEEPING = (10.0, 0.008, 5.0), (30.0, 0.03, 10.0)
# A 3PL can mimic a short lower tail by raising its floors, most of all on easy questions. The only
# sign is then that its highest floors are far above what guessing among four options gives.
HIGH_FLOOR = 0.45
# The mixture nearest to a standardized Gamma(2), with its long tail upwards: where EM starts.
SHARES, MEANS, SDS = np.array([[0.33, 0.48, 0.19], [-0.82, 0.03, 1.35], [0.29, 0.57, 1.14]])


def long_tail(students: np.ndarray, prior: np.ndarray, nodes: np.ndarray, floor: float) -> int:
    """The side, -1 or 1, on which to try a long tail; 0 if there is no sign of another shape.

    `students` is the sum of the posteriors, and `floor` one of the highest c that were fitted.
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


def worth_keeping(gain: float, n: float, floor: float) -> bool:
    """Given the gain in log evidence. Floors that mimic a shape fit as well, but cost evidence."""
    return gain > _bar(WORTH_KEEPING, n, floor)


def _bar(nats: tuple[float, float, float], n: float, floor: float) -> float:
    in_all, for_each, with_floors = nats
    return with_floors if floor else max(in_all, n * for_each)
