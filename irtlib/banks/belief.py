"""The Gaussian belief: a student is a mean and a covariance, and an answer updates both.

Under the belief theta ~ N(mean, cov), the logit <theta, delta> - beta is normal, with mean z and
variance v. The chance of a right answer is then close to

    p = sigmoid(k z),   where k = 1 / sqrt(1 + pi v / 8)   (MacKay, 1992).

The mean and covariance after an answer y follow from the first two derivatives of log P(y) in z
(Opper, 1998). With s = cov @ delta,

    mean += k (y - p) s,        cov -= k^2 p (1 - p) s s'.

See "Ability that changes".
"""

from typing import Any, NamedTuple

import numpy as np


def chance(z: Any, v: Any) -> tuple[Any, Any]:
    """P(correct) for a logit with mean z and variance v, and the factor k that flattens it."""
    k = 1 / np.sqrt(1 + np.pi * v / 8)
    return (1 + np.tanh(k * z / 2)) / 2, k  # the sigmoid, in a form that cannot overflow


def update_weights(p: Any, k: Any, y: Any) -> tuple[Any, Any]:
    """How far the answer y moves the mean along s, and how much of s s' leaves the covariance."""
    return k * (y - p), k**2 * p * (1 - p)


class Belief(NamedTuple):
    """Normal beliefs about the K abilities of n students: mean [n, K] and cov [n, K, K].

    Each method takes one question for each student: loadings ``delta`` [n, K], the intercept
    ``beta`` [n], and ``beta_var``, the variance of an intercept that is not known exactly.
    """

    mean: np.ndarray
    cov: np.ndarray

    @classmethod
    def prior(cls, n: int, cov: np.ndarray) -> "Belief":
        """The belief N(0, cov), for each of n students."""
        return cls(np.zeros((n, len(cov))), np.tile(cov, (n, 1, 1)))

    def take(self, rows: Any) -> "Belief":
        return Belief(self.mean[rows], self.cov[rows])

    def logit(self, delta: np.ndarray, beta: Any, beta_var: Any = 0) -> tuple[Any, Any]:
        """The mean z and variance v of each student's logit."""
        s = np.einsum("nkl,nl->nk", self.cov, delta)
        return np.vecdot(self.mean, delta) - beta, np.vecdot(s, delta) + beta_var

    def every_logit(self, delta: np.ndarray, beta: Any, beta_var: Any = 0) -> tuple[Any, Any]:
        """Likewise z and v [student, question], for all the questions ``delta`` [question, K]."""
        if len(self.mean) < delta.shape[1]:  # of two orders of the product, take the smaller
            v = np.vecdot(delta @ self.cov, delta)
        else:
            outer = (delta[:, :, None] * delta[:, None, :]).reshape(len(delta), -1)
            v = self.cov.reshape(-1, outer.shape[1]) @ outer.T
        return self.mean @ delta.T - beta, v + beta_var

    def predict(self, delta: np.ndarray, beta: Any, beta_var: Any = 0) -> np.ndarray:
        """P(correct), averaged over the belief."""
        return chance(*self.logit(delta, beta, beta_var))[0]

    def update(self, delta: np.ndarray, beta: Any, y: Any, beta_var: Any = 0) -> "Belief":
        """The belief after the answers y, each 1 or 0."""
        s = np.einsum("nkl,nl->nk", self.cov, delta)
        step, shrink = update_weights(*chance(*self.logit(delta, beta, beta_var)), y)
        loss = shrink[:, None, None] * (s[:, :, None] * s[:, None, :])
        return Belief(self.mean + step[:, None] * s, self.cov - loss)


def shrinkage(z: Any, v: Any) -> Any:
    """w = k^2 p (1 - p): either answer takes w s s' from the covariance."""
    return update_weights(*chance(z, v), 0)[1]
