"""Each item's share of the expected log-likelihood Q, and Newton's method on all items at once.

Items are rows (a, d, g), with P = c + (1 - c) sigmoid(a theta + d) and c = sigmoid(g).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from irtlib.banks.items import Items
from irtlib.em.item_prior import ItemPrior
from irtlib.information import known_share, log_probabilities

NO_GUESSING = -40.0  # the g that stands for c = 0


def guessing(items: np.ndarray) -> np.ndarray:
    """Each item's c."""
    return np.where(items[:, 2] > NO_GUESSING, expit(items[:, 2]), 0)


def slopes_and_difficulties(items: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (a, b, c) of items held as (a, d, g)."""
    a = np.where(items[:, 0] == 0, 1e-12, items[:, 0])
    return a, -items[:, 1] / a, guessing(items)


def slopes_and_intercepts(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """The reverse: rows (a, d, g)."""
    return np.column_stack([a, -a * b, np.maximum(logit(c), NO_GUESSING)])


class Curves(NamedTuple):
    """P [item, node], and the derivatives of logit P by z = a theta + d and by g.

    An answer y has the score (y - P) times the gradient of logit P, which is
    (theta by_z, by_z, by_g). Without guessing, by_z is 1 and by_g is 0.
    """

    p: np.ndarray
    by_z: np.ndarray | None = None
    by_g: np.ndarray | None = None

    @classmethod
    def of(cls, items: np.ndarray, thetas: np.ndarray) -> "Curves":
        sigmoid = expit(items[:, :1] * thetas + items[:, 1:2])
        if items[:, 2].max() <= NO_GUESSING:
            return cls(sigmoid)
        c = guessing(items)[:, None]
        p, known = known_share(sigmoid, c)
        return cls(p, known, c / (p + 1e-300))

    def gradient(self, weight: np.ndarray, thetas: np.ndarray) -> np.ndarray:
        """The sum over nodes of weight x gradient of logit P, as [item, parameter]."""
        total = np.zeros((len(weight), 3))
        if self.by_z is not None:
            total[:, 2], weight = (weight * self.by_g).sum(1), weight * self.by_z
        total[:, :2] = weight @ thetas[:, None] ** [1, 0]
        return total

    def outer(self, weight: np.ndarray, thetas: np.ndarray) -> np.ndarray:
        """The same for the gradient's outer product, as [item, parameter, parameter]."""
        if self.by_z is None or self.by_g is None:
            return symmetric(thetas, weight)
        on_z = weight * self.by_z
        return symmetric(thetas, on_z * self.by_z, on_z * self.by_g, weight * self.by_g**2)


def symmetric(
    thetas: np.ndarray, zz: np.ndarray, zg: np.ndarray | None = None, gg: np.ndarray | None = None
) -> np.ndarray:
    """Sum second-order terms in z and g [item, node] into matrices in (a, d, g)."""
    total = np.zeros((len(zz), 3, 3))
    total[:, :2, :2] = (zz @ thetas[:, None] ** [2, 1, 1, 0]).reshape(-1, 2, 2)
    if zg is not None and gg is not None:
        total[:, 2, :2] = total[:, :2, 2] = zg @ thetas[:, None] ** [1, 0]
        total[:, 2, 2] = gg.sum(1)
    return total


def derivatives(
    items: np.ndarray, counts: np.ndarray, thetas: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient of Q and the complete-data Fisher information, for each item."""
    curves = Curves.of(items, thetas)
    expected_right = (counts[0] + counts[1]) * curves.p
    gradient = curves.gradient(counts[1] - expected_right, thetas)
    return gradient, curves.outer(expected_right * (1 - curves.p), thetas)


def newton_step(
    items: np.ndarray, counts: np.ndarray, thetas: np.ndarray, free: slice, prior: ItemPrior | None
) -> tuple[np.ndarray, np.ndarray]:
    """Items that score higher on Q plus the log prior, and the share of each owed to the data."""
    gradient, information = derivatives(items, counts, thetas)
    precision = np.full(items.shape, 1e-9) if prior is None else prior.precision(items)
    if prior is not None:
        gradient -= precision * (items - prior.centre)
    information += precision[:, :, None] * np.eye(3)
    covariance = np.linalg.inv(information[:, free, free])
    step, from_data = np.zeros_like(items), np.zeros_like(items)
    step[:, free] = np.einsum("jpq,jq->jp", covariance, gradient[:, free])
    from_data[:, free] = np.maximum(1 - precision[:, free] * covariance.diagonal(0, 1, 2), 1e-12)

    def objective(rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        z = values[:, :1] * thetas + values[:, 1:2]
        log_right, log_wrong = log_probabilities(z, guessing(values)[:, None])
        total = (counts[0, rows] * log_wrong + counts[1, rows] * log_right).sum(1)
        return total if prior is None else total + prior.log_density(values)[:, free].sum(1)

    # A long step can overshoot: halve it until it gains or is short.
    size = np.abs(step).max(axis=1)
    step /= np.maximum(size / 2, 1)[:, None]
    rows = np.flatnonzero(size > 0.3)
    while len(rows):
        rows = rows[objective(rows, items[rows] + step[rows]) < objective(rows, items[rows])]
        step[rows] /= 2
        rows = rows[np.abs(step[rows]).max(axis=1) > 1e-3]
    return items + step, from_data


def as_items(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> Items:
    return Items(a[None], -(a * b)[None], c)


def log_table(thetas: np.ndarray, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    return as_items(a, b, c).log_table(thetas)
