"""How good are predicted probabilities? See "Splits, stopping and learning curves".

Every function takes the answers y (1 or 0) and then the predicted P(correct) p.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from irtlib.core.errors import DataError, warn

SMALLEST_PROBABILITY = 1e-15  # keeps the log loss of a certain, wrong prediction finite


def auc(correct: ArrayLike, probability: ArrayLike) -> float:
    """The chance that a right answer has a higher p than a wrong one. A tie counts half.

    It is NaN, with a warning, unless there are both right and wrong answers.

    Parameters
    ----------
    correct : array of 0 and 1
    probability : array
        The predicted P(correct) of each answer.

    Returns
    -------
    float

    Examples
    --------
    >>> import irtlib
    >>> round(irtlib.metrics.auc([1, 0, 1, 0], [0.9, 0.6, 0.5, 0.2]), 3)
    0.75
    """
    y, p = _checked(correct, probability)
    right, wrong = np.sort(p[y]), np.sort(p[~y])
    if not len(right) or not len(wrong):
        warn("AUC is undefined: the answers are all right or all wrong.")
        return np.nan
    below, not_above = wrong.searchsorted(right, "left"), wrong.searchsorted(right, "right")
    return float((below + not_above).mean() / (2 * len(wrong)))


def surprise(correct: ArrayLike, probability: ArrayLike) -> np.ndarray:
    """Minus the log of the probability given to each answer, in nats.

    Parameters
    ----------
    correct : array of 0 and 1
    probability : array
        The predicted P(correct) of each answer.

    Returns
    -------
    ndarray
        One number for each answer.

    Examples
    --------
    >>> import irtlib
    >>> irtlib.metrics.surprise([1, 0], [0.9, 0.9]).round(3).tolist()
    [0.105, 2.303]
    """
    y, p = _checked(correct, probability)
    return -np.log(np.maximum(np.where(y, p, 1 - p), SMALLEST_PROBABILITY))


def log_loss(correct: ArrayLike, probability: ArrayLike) -> float:
    r"""The mean of :math:`-[y \log p + (1 - y) \log(1 - p)]`. Predicting one half gives 0.693.

    Parameters
    ----------
    correct : array of 0 and 1
    probability : array
        The predicted P(correct) of each answer.

    Returns
    -------
    float

    Examples
    --------
    >>> import irtlib
    >>> round(irtlib.metrics.log_loss([1, 0, 1, 0], [0.9, 0.6, 0.5, 0.2]), 3)
    0.484
    """
    return float(surprise(correct, probability).mean())


def accuracy(correct: ArrayLike, probability: ArrayLike) -> float:
    """The share of answers foretold by guessing "right" when p is at least one half.

    Parameters
    ----------
    correct : array of 0 and 1
    probability : array
        The predicted P(correct) of each answer.

    Returns
    -------
    float

    Examples
    --------
    >>> import irtlib
    >>> round(irtlib.metrics.accuracy([1, 0, 1, 0], [0.9, 0.6, 0.5, 0.2]), 3)
    0.75
    """
    y, p = _checked(correct, probability)
    return float(np.mean((p >= 0.5) == y))


def brier(correct: ArrayLike, probability: ArrayLike) -> float:
    """The mean of :math:`(y - p)^2` (Brier, 1950).

    Parameters
    ----------
    correct : array of 0 and 1
    probability : array
        The predicted P(correct) of each answer.

    Returns
    -------
    float

    Examples
    --------
    >>> import irtlib
    >>> round(irtlib.metrics.brier([1, 0, 1, 0], [0.9, 0.6, 0.5, 0.2]), 3)
    0.165
    """
    y, p = _checked(correct, probability)
    return float(np.mean((y - p) ** 2))


def calibration(correct: ArrayLike, probability: ArrayLike, bins: int = 10) -> pd.DataFrame:
    """Mean ``predicted`` and ``observed`` success, and ``n``, in equal-width bins of p.

    A bin includes its lower edge, and the last includes 1. Empty bins are left out.

    Parameters
    ----------
    correct : array of 0 and 1
    probability : array
        The predicted P(correct) of each answer.
    bins : int
        The number of bins, of equal width.

    Returns
    -------
    DataFrame
        Indexed by the number of the bin, from 0.

    Examples
    --------
    >>> import irtlib
    >>> table = irtlib.metrics.calibration([1, 0, 1, 0], [0.9, 0.6, 0.5, 0.2], bins=2)
    >>> table.round(2).to_dict("list")
    {'predicted': [0.2, 0.67], 'observed': [0.0, 0.67], 'n': [1, 3]}
    """
    y, p = _checked(correct, probability)
    if bins < 1:
        raise DataError(f"bins must be at least 1, not {bins}.")
    which = np.minimum((p * bins).astype(np.intp), bins - 1)
    n = np.bincount(which)
    used = np.flatnonzero(n)
    predicted, observed = (np.bincount(which, values)[used] / n[used] for values in (p, y))
    columns = {"predicted": predicted, "observed": observed, "n": n[used]}
    return pd.DataFrame(columns, index=pd.Index(used, name="bin"))


def ece(correct: ArrayLike, probability: ArrayLike, bins: int = 10) -> float:
    """Expected calibration error: the gap between observed and predicted, averaged over bins.

    Each bin of :func:`calibration` is weighted by its number of answers.

    Parameters
    ----------
    correct : array of 0 and 1
    probability : array
        The predicted P(correct) of each answer.
    bins : int
        The number of bins, of equal width.

    Returns
    -------
    float

    Examples
    --------
    >>> import irtlib
    >>> round(irtlib.metrics.ece([1, 0, 1, 0], [0.9, 0.6, 0.5, 0.2], bins=2), 3)
    0.05
    """
    table = calibration(correct, probability, bins)
    return float(np.average(abs(table["observed"] - table["predicted"]), weights=table["n"]))


def summary(correct: ArrayLike, probability: ArrayLike) -> pd.Series:
    """All five measures: auc, log_loss, accuracy, brier and ece.

    Parameters
    ----------
    correct : array of 0 and 1
    probability : array
        The predicted P(correct) of each answer.

    Returns
    -------
    Series

    Examples
    --------
    >>> import irtlib
    >>> irtlib.metrics.summary([1, 0, 1, 0], [0.9, 0.6, 0.4, 0.1]).round(3).to_dict()
    {'auc': 0.75, 'log_loss': 0.511, 'accuracy': 0.5, 'brier': 0.185, 'ece': 0.35}
    """
    y, p = _checked(correct, probability)
    measures = (auc, log_loss, accuracy, brier, ece)
    return pd.Series({measure.__name__: measure(y, p) for measure in measures})


def clustered_se(values: ArrayLike, cluster: ArrayLike) -> float:
    """The standard error of the mean of `values`, when those in a cluster may be correlated.

    It is the jackknife that leaves out one cluster at a time, which holds even if a few clusters
    are much larger than the rest.

    Parameters
    ----------
    values : array
    cluster : array
        A label for each value, usually its student.

    Returns
    -------
    float
        NaN if there is a single cluster.

    Examples
    --------
    >>> import irtlib
    >>> irtlib.metrics.clustered_se([1, 1, 0, 0], ["ana", "ana", "bo", "bo"])
    0.5
    """
    centred = np.asarray(values, dtype=float) - np.mean(np.asarray(values))
    member = pd.factorize(pd.Series(cluster))[0]
    sizes = np.bincount(member)
    if len(sizes) < 2:
        return np.nan
    moves = np.bincount(member, centred) / (len(centred) - sizes)  # of the mean, without a cluster
    return float(np.sqrt((len(sizes) - 1) * np.mean(moves**2)))


def _checked(correct: ArrayLike, probability: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    y, p = np.asarray(correct), np.asarray(probability, dtype=float)
    if y.ndim != 1 or y.shape != p.shape or not len(y):
        raise DataError(
            f"Need one probability for each of one or more answers, not shapes {y.shape} "
            f"(answers) and {p.shape} (probabilities)."
        )
    right = y == 1
    if not (right | (y == 0)).all():
        raise DataError("Answers must be 1 or 0. They come first, and the probabilities second.")
    if not (p.min() >= 0 and p.max() <= 1):
        raise DataError("Probabilities must lie between 0 and 1, with no NaN.")
    return right, p
