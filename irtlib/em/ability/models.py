"""The models of one ability. See "Item response models" and "Partial credit".

Each is a curve, written with the intercept d = -a b, and a list of what is fitted. On points, a
question has an intercept for each step from one score to the next.
"""

import numpy as np

from irtlib.banks.curves import Cumulative, Curve, Guessing, Logistic
from irtlib.em.ability.calibration import AbilityModel


class Rasch(AbilityModel):
    r"""The Rasch model, :math:`P_j(\theta) = \sigma(\theta - b_j)`.

    On points it is Masters's (1982) partial credit model, and students who met the same questions
    rank as their totals do. Abilities have mean 0 and a fitted SD. See :meth:`TwoPL.fit`.

    Parameters
    ----------
    prior, accelerate, max_iterations, tolerance
        See :class:`~irtlib.em.model.EMModel`.
    population
        See :class:`~irtlib.em.ability.calibration.AbilityModel`.

    Examples
    --------
    >>> import irtlib
    >>> fit = irtlib.Rasch().fit(irtlib.datasets.load("lsat6"))
    >>> fit.items["b"].round(2).tolist()
    [-2.73, -1.0, -0.24, -1.31, -2.1]
    >>> round(fit.bank.prior.sd, 2)
    0.76
    """

    fitted = ("d",)

    @staticmethod
    def curve(theta: np.ndarray, shared_slope: np.ndarray, d: np.ndarray) -> Curve:
        return Logistic(shared_slope * theta + d)


class TwoPL(AbilityModel):
    r"""The two-parameter model, :math:`P_j(\theta) = \sigma(a_j(\theta - b_j))`.

    On points it is Muraki's (1992) generalized partial credit model. Abilities have mean 0 and
    SD 1, unless anchors set the scale.

    Parameters
    ----------
    prior, accelerate, max_iterations, tolerance
        See :class:`~irtlib.em.model.EMModel`.
    population
        See :class:`~irtlib.em.ability.calibration.AbilityModel`.

    Examples
    --------
    >>> import irtlib
    >>> fit = irtlib.TwoPL().fit(irtlib.datasets.load("lsat7"))
    >>> fit.items[["a", "b", "a_se", "b_se"]].round(2)  # doctest: +NORMALIZE_WHITESPACE
                    a     b  a_se  b_se
    question_id
    q1           1.01 -1.85  0.17  0.25
    q2           1.08 -0.75  0.17  0.11
    q3           1.58 -1.10  0.26  0.11
    q4           0.79 -0.62  0.13  0.13
    q5           0.76 -2.47  0.15  0.42
    """

    fitted = ("a", "d")

    @staticmethod
    def curve(theta: np.ndarray, a: np.ndarray, d: np.ndarray) -> Curve:
        return Logistic(a * theta + d)


class ThreePL(AbilityModel):
    r"""The three-parameter model, with a floor for guessing.

    Here :math:`P_j(\theta) = c_j + (1 - c_j)\,\sigma(a_j(\theta - b_j))`. Questions with partial
    credit have no floor, and are as in :class:`TwoPL`. It needs thousands of students, and without
    a prior it often does not converge. See :meth:`TwoPL.fit`.

    Parameters
    ----------
    prior, accelerate, max_iterations, tolerance
        See :class:`~irtlib.em.model.EMModel`.
    population
        See :class:`~irtlib.em.ability.calibration.AbilityModel`.

    Examples
    --------
    >>> import irtlib
    >>> fit = irtlib.ThreePL().fit(irtlib.datasets.load("ecpe"))
    >>> fit.items[["a", "b", "c"]].head(3).round(1)  # doctest: +NORMALIZE_WHITESPACE
                   a    b    c
    question_id
    q01          0.8 -1.3  0.3
    q02          0.7 -1.8  0.3
    q03          1.3  0.5  0.3
    """

    fitted = ("a", "d", "c")

    @staticmethod
    def curve(theta: np.ndarray, a: np.ndarray, d: np.ndarray, c: np.ndarray) -> Curve:
        return Guessing(Logistic(a * theta + d), c)


class Graded(AbilityModel):
    r"""Samejima's (1969) graded response model for points.

    The chance of score :math:`k` or more is :math:`\sigma(a_j(\theta - b_{jk}))`, so on
    right-or-wrong questions it is :class:`TwoPL`. See :meth:`TwoPL.fit`.

    Parameters
    ----------
    prior, accelerate, max_iterations, tolerance
        See :class:`~irtlib.em.model.EMModel`.
    population
        See :class:`~irtlib.em.ability.calibration.AbilityModel`.

    Examples
    --------
    >>> import irtlib
    >>> fit = irtlib.Graded().fit(irtlib.datasets.load("timss11_two_countries"))
    >>> fit.items.loc["M032761", ["b1", "b2"]].astype(float).round(1).tolist()
    [0.1, 0.6]
    """

    fitted = ("a", "d")
    family = "graded"

    @staticmethod
    def curve(theta: np.ndarray, a: np.ndarray, d: np.ndarray) -> Curve:
        return Cumulative(a * theta + d)
