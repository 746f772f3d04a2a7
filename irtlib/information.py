"""Item response curves and the three measures of information of Part II."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from irtlib.core.errors import DataError


def probability(theta: ArrayLike, a: ArrayLike, b: ArrayLike, c: ArrayLike = 0.0) -> np.ndarray:
    r"""The chance of a right answer, :math:`P(\theta) = c + (1 - c)\,\sigma(a(\theta - b))`.

    See "Item response models".

    Parameters
    ----------
    theta, a, b, c : number or array
        The ability, and the item's slope, difficulty and floor. They broadcast together.

    Returns
    -------
    array

    Examples
    --------
    >>> import irtlib
    >>> irtlib.information.probability([-2, 0, 2], a=1.5, b=0, c=0.2).round(2).tolist()
    [0.24, 0.6, 0.96]
    """
    return np.add(c, np.subtract(1, c) * special.expit(np.multiply(a, np.subtract(theta, b))))


def log_probabilities(z: np.ndarray, c: ArrayLike = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """log P and log(1 - P) at z = a (theta - b), accurate however large z is."""
    tail = np.log1p(np.exp(-np.abs(z)))
    log_right, log_wrong = np.minimum(z, 0) - tail, np.minimum(-z, 0) - tail
    if not np.count_nonzero(c):
        return log_right, log_wrong
    log_no_guess = np.log1p(np.negative(c))
    with np.errstate(divide="ignore"):
        return np.logaddexp(np.log(c), log_no_guess + log_right), log_no_guess + log_wrong


def known_share(sigmoid: np.ndarray, c: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """P, and sigmoid / P: the share of right answers that were known and not guessed."""
    p = np.add(c, np.subtract(1, c) * sigmoid)
    return p, (sigmoid + 1e-300) / (p + 1e-300)  # the ratio is 1 where both underflow


def mean_sigmoid(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """E sigmoid(Z) for a normal Z, to within 1e-4.

    The sigmoid is nearly a mixture of three normal distribution functions (Monahan and
    Stefanski, 1992), and each of those has a closed-form mean.
    """
    total = np.zeros(np.broadcast(mean, variance).shape)
    for weight, slope in ((0.2522, 0.90793), (0.58523, 0.57779), (0.16257, 0.36404)):
        total += weight * special.ndtr(mean / np.sqrt(slope**-2 + variance))
    return total


def fisher_information(
    theta: ArrayLike, a: ArrayLike, b: ArrayLike, c: ArrayLike = 0.0
) -> np.ndarray:
    r"""An item's Fisher information, :math:`I(\theta) = P'(\theta)^2 / (P(\theta)\,Q(\theta))`.

    See "Fisher information".

    Parameters
    ----------
    theta, a, b, c : number or array
        As for :func:`~irtlib.information.probability`.

    Returns
    -------
    array

    Examples
    --------
    Without guessing it peaks at :math:`\theta = b`, where it is :math:`a^2/4`:

    >>> import irtlib
    >>> irtlib.fisher_information([-1, 0, 1], a=2, b=0).round(2).tolist()
    [0.42, 1.0, 0.42]
    """
    z = np.multiply(a, np.subtract(theta, b))
    sigmoid = special.expit(z)
    _, known = known_share(sigmoid, c)
    return np.square(a) * np.subtract(1, c) * sigmoid * special.expit(-z) * known


def kl_divergence(p: ArrayLike, q: ArrayLike, base: float = np.e, axis: int = -1) -> np.ndarray:
    r"""The divergence :math:`\operatorname{KL}(p \,\Vert\, q) = \sum_k p_k \log(p_k / q_k)`.

    See "Kullback-Leibler divergence".

    Parameters
    ----------
    p, q : array
        Probabilities of the same outcomes, each adding up to 1.
    base : float
        Of the logarithm: e for nats, 2 for bits.
    axis : int
        The axis along which the outcomes lie.

    Returns
    -------
    float or array
        Infinite where `q` rules out what `p` allows.

    Examples
    --------
    >>> import irtlib
    >>> fair, bent = [0.5, 0.5], [0.9, 0.1]
    >>> print(f"{irtlib.kl_divergence(fair, bent):.3f} {irtlib.kl_divergence(bent, fair):.3f}")
    0.511 0.368
    """
    p, q = _distribution(p, axis), _distribution(q, axis)
    if p.shape[axis] != q.shape[axis]:
        raise DataError(f"p has {p.shape[axis]} outcomes and q has {q.shape[axis]}.")
    return special.rel_entr(p, q).sum(axis) / _log_base(base)


def entropy(p: ArrayLike, base: float = np.e, axis: int = -1) -> np.ndarray:
    r"""The entropy :math:`H(p) = -\sum_k p_k \log p_k`, with :math:`0 \log 0 = 0`.

    See "Shannon entropy".

    Parameters
    ----------
    p : array
        Probabilities that add up to 1.
    base, axis
        As for :func:`kl_divergence`.

    Returns
    -------
    float or array

    Examples
    --------
    >>> import irtlib
    >>> print(f"{irtlib.entropy([0.5, 0.25, 0.25], base=2):.2f} bits")
    1.50 bits
    """
    return special.entr(_distribution(p, axis)).sum(axis) / _log_base(base)


def bernoulli_kl(p: ArrayLike, q: ArrayLike) -> np.ndarray:
    """The KL divergence between two right-or-wrong answers.

    Parameters
    ----------
    p, q : number or array
        The two chances of success. They broadcast together.

    Returns
    -------
    float or array
        In nats.

    Examples
    --------
    >>> import irtlib
    >>> irtlib.information.bernoulli_kl(0.5, [0.5, 0.7, 0.9]).round(3).tolist()
    [0.0, 0.087, 0.511]
    """
    return special.rel_entr(p, q) + special.rel_entr(np.subtract(1, p), np.subtract(1, q))


def bernoulli_entropy(p: ArrayLike) -> np.ndarray:
    """The entropy :math:`h(P)` of a right-or-wrong answer.

    Parameters
    ----------
    p : number or array
        The chance of success.

    Returns
    -------
    float or array
        In nats.

    Examples
    --------
    >>> import irtlib
    >>> irtlib.information.bernoulli_entropy([0.1, 0.5, 0.9]).round(3).tolist()
    [0.325, 0.693, 0.325]
    """
    return special.entr(p) + special.entr(np.subtract(1, p))


def _distribution(p: ArrayLike, axis: int) -> np.ndarray:
    p = np.atleast_1d(np.asarray(p, dtype=float))
    if not ((p >= 0).all() and (np.abs(p.sum(axis) - 1) < 1e-5).all()):
        raise DataError("Probabilities must be non-negative and sum to 1.")
    return p


def _log_base(base: float) -> float:
    if not base > 1:
        raise DataError(f"The base of the logarithm must be above 1, not {base}.")
    return np.log(base)
