"""The curves: from logits z = a theta + d to the probability of each score.

A question has one logit for each step from a score to the next, so a right-or-wrong question has
one. Arrays of logits are [step, ...] and those of probabilities [score, ...]. See "Item response
models" and "Partial credit".
"""

from typing import Any, Protocol

import numpy as np

from irtlib.information import log_probabilities

NEVER = -1e4  # the logit of a step that a question lacks: finite, so that 0 x log P is 0
UNDERFLOW = 1e-300  # the logarithm of a smaller P must come from its logit


class Curve(Protocol):
    """The probability of each score, its logarithm, and their derivatives."""

    p: np.ndarray

    @property
    def log_p(self) -> np.ndarray:
        """Worked out only when asked for, since information and scoring need none."""

    def by_logit(self) -> np.ndarray:
        """d log P / dz, as [step, score, ...]."""

    def by_theta(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """P' / P and P'' / P, where each logit rises with theta at its slope."""


class Sigmoid:
    """P(right) = sigmoid(z) = 1 / (1 + exp(-z)).

    Both families below come to this when there is one step, and it takes half of their time.
    """

    def __init__(self, z: np.ndarray) -> None:
        self.z, self.p = z[0], np.empty((2, *z.shape[1:]))
        odds_against = np.exp(np.minimum(-self.z, 700))  # which cannot overflow
        self.p[1] = 1 / (1 + odds_against)
        self.p[0] = odds_against * self.p[1]

    @property
    def log_p(self) -> np.ndarray:
        if self.p.min(initial=1) > UNDERFLOW:
            return np.log(self.p)
        return np.stack(log_probabilities(self.z)[::-1])

    def by_logit(self) -> np.ndarray:
        """y - P."""
        return np.array([[-self.p[1], self.p[0]]])

    def by_theta(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """P' = a P (1 - P), and P'' = a (1 - 2 P) P'."""
        first = self.by_logit()[0]
        first *= slopes[0]
        return first, first * (first[0] + first[1])


class Logistic:
    """P(k) is proportional to exp(z_1 + ... + z_k), so that each step is a sigmoid.

    This is the partial credit model (Masters, 1982; Muraki, 1992). With one step it is the
    ordinary logistic curve of the Rasch model and the 2PL, and a `Sigmoid` is made in its place.
    """

    def __new__(cls, z: np.ndarray) -> Any:
        return Sigmoid(z) if len(z) == 1 else super().__new__(cls)

    def __init__(self, z: np.ndarray) -> None:
        self.exponent = _running_sums(z)
        self.exponent -= self.exponent.max(axis=0)
        self.p = np.exp(self.exponent)
        self.total = self.p.sum(axis=0)
        self.p /= self.total

    @property
    def log_p(self) -> np.ndarray:
        return self.exponent - np.log(self.total)

    def by_logit(self) -> np.ndarray:
        """1 if the score reached the step, less the chance of that: y - P for right or wrong."""
        steps = len(self.p) - 1
        gradient = np.empty((steps, *self.p.shape))
        reached = 0.0
        for step in reversed(range(steps)):
            reached = reached + self.p[step + 1]
            gradient[step, : step + 1] = -reached
            gradient[step, step + 1 :] = 1 - reached
        return gradient

    def by_theta(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With x the slopes summed up to the score, P' / P is x - E x, whose slope is -Var x."""
        x = _running_sums(slopes)
        first = x - _over_scores(self.p, x)
        second = first**2
        second -= _over_scores(self.p, second)
        return first, second


class Cumulative:
    """P(k or more) = sigmoid(z_k): the graded response model (Samejima, 1969).

    P(k) = sigmoid(z_k) - sigmoid(z_k+1) = sigmoid(z_k) sigmoid(-z_k+1) (1 - exp(z_k+1 - z_k)).
    The product is used, since it loses no digits where the two are close.
    """

    def __init__(self, z: np.ndarray) -> None:
        z = np.minimum.accumulate(z)  # the curves may touch, but never cross
        log_above, log_below = log_probabilities(z)
        self.above = np.exp(log_above)
        self.apart = np.maximum(-np.expm1(z[1:] - z[:-1]), 1e-12)
        self.log_p = np.concatenate([np.zeros_like(z[:1]), log_above])
        self.log_p[:-1] += log_below
        self.log_p[1:-1] += np.log(self.apart)
        self.p = np.exp(self.log_p)

    def by_logit(self) -> np.ndarray:
        """A logit moves only the scores on either side of it."""
        step = np.arange(len(self.above))
        gradient = np.zeros((len(step), *self.p.shape))
        gradient[step, step], gradient[step, step + 1] = -self.above, 1 - self.above
        squeeze = 1 / self.apart - 1
        gradient[step[:-1], step[1:]] += squeeze
        gradient[step[1:], step[1:]] -= squeeze
        return gradient

    def by_theta(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The steps share a slope a, and P' / P = a (1 - P(k or more) - P(k + 1 or more))."""
        edge = np.ones_like(self.above[:1])
        above = np.concatenate([edge, self.above, 0 * edge])
        spread = above * (1 - above)
        first = slopes[0] * (1 - above[:-1] - above[1:])
        return first, first**2 - slopes[0] ** 2 * (spread[:-1] + spread[1:])


class Guessing:
    """P(right) = c + (1 - c) P(known), for right-or-wrong questions (Birnbaum, 1968)."""

    def __init__(self, known: Curve, c: np.ndarray) -> None:
        self.known, self.c = known, c
        self.p = (1 - c) * known.p
        self.p[1] += c

    @property
    def log_p(self) -> np.ndarray:
        if self.p.min(initial=1) > UNDERFLOW:
            return np.log(self.p)
        log_p = self.known.log_p + np.log1p(-self.c)
        np.log(self.p[1], out=log_p[1], where=self.c > 0)
        return log_p

    @property
    def unguessed(self) -> np.ndarray:
        """The share of right answers that were known."""
        return ((1 - self.c) * self.known.p[1] + 1e-300) / (self.p[1] + 1e-300)

    def by_logit(self) -> np.ndarray:
        """With logit c as one more logit, after those of the steps."""
        gradient = np.concatenate([self.known.by_logit(), np.empty((1, *self.p.shape))])
        gradient[:-1, 1] *= (unguessed := self.unguessed)
        gradient[-1] = -self.c
        gradient[-1, 1] += 1 - unguessed
        return gradient

    def by_theta(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first, second = self.known.by_theta(slopes)
        first[1] *= (unguessed := self.unguessed)
        second[1] *= unguessed
        return first, second


def _over_scores(p: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The mean of x, with no table of the products."""
    return np.einsum("s...,s...->...", p, x)


def _running_sums(values: np.ndarray) -> np.ndarray:
    """0, v_1, v_1 + v_2, ... along the first axis, which is too short for cumsum to be quick."""
    sums = np.zeros((len(values) + 1, *values.shape[1:]))
    for step, value in enumerate(values):
        np.add(sums[step], value, out=sums[step + 1])
    return sums
