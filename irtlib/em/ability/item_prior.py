"""The prior on logistic item parameters, learned from the questions themselves.

Parameters are of three kinds: the slope a, an intercept d = -a b for each step, and g = logit c.
Items come as rows [item, parameter], with the `kind` of each column.
"""

from typing import NamedTuple

import numpy as np

A, D, G = range(3)
TAILS = 20.0  # a Student t: normal for several spreads, yet a far-out item can stay far out
# What is assumed before any question is seen, and how many questions that assumption is worth.
USUAL_CENTRE = np.array([1.0, 0.0, -1.4])
USUAL_SPREAD = np.array([0.6, 2.0, 0.6])
WORTH, CENTRE_WORTH = 1.0, np.array([3.0, 1.0, 1.0])
LEAST_SLOPE_SPREAD = 0.33  # as a share of their centre: about what TIMSS shows
FEW = 5  # this few questions say little about each other, so the prior stays wide


class ItemPrior(NamedTuple):
    """Independent bell curves for a, d and g: normal near the centre, with heavy tails."""

    centre: np.ndarray = USUAL_CENTRE
    spread: np.ndarray = USUAL_SPREAD

    def log_density(self, rows: np.ndarray, kind: np.ndarray) -> np.ndarray:
        """For each [item, parameter], up to a constant."""
        return -TAILS / 2 * np.log1p(((rows - self.centre[kind]) / self.spread[kind]) ** 2 / TAILS)

    def precision(self, rows: np.ndarray, kind: np.ndarray) -> np.ndarray:
        """Of the normal curve that touches the prior from below at `rows`.

        Climbing that curve climbs the prior, by the same argument as for EM itself.
        """
        return 1 / (self.spread[kind] ** 2 + (rows - self.centre[kind]) ** 2 / TAILS)

    def cautious(self) -> "ItemPrior":
        """The prior for standard errors.

        A thin log hides how much slopes and floors differ, so their learned spreads are too small.
        That does little harm to the estimates, but would make their errors too small as well.
        """
        least = [LEAST_SLOPE_SPREAD * abs(self.centre[A]), 0, USUAL_SPREAD[G]]
        return self._replace(spread=np.maximum(self.spread, least))

    def learn(
        self, rows: np.ndarray, kind: np.ndarray, from_data: np.ndarray, slopes: np.ndarray
    ) -> "ItemPrior":
        """One round of empirical Bayes.

        `from_data` is the share of each estimate that comes from the answers and not from this
        prior. As in MacKay (1992), a variance is the estimates' sum of squares over the sum of
        those shares. `slopes` says how fast each parameter moves with the scale of the abilities.
        """
        used = from_data > 0

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(kind, (values * used).sum(axis=0), 3)

        # Weighting by the slope leaves the prior with no pull on the scale of the abilities.
        pull = self.precision(rows, kind) * self.spread[kind] ** 2 * slopes
        weight = np.maximum(total(pull), total(np.abs(pull)) / 2)
        centre = (total(pull * rows) + CENTRE_WORTH * USUAL_CENTRE) / (weight + CENTRE_WORTH)
        evidence = total(from_data)
        # The answers say little of g, so its centre takes a Newton step and not a mean.
        gap = total(rows - self.centre[G])[G] + USUAL_CENTRE[G] - self.centre[G]
        centre[G] = self.centre[G] + min(max(gap / (evidence[G] + 1), -0.5), 0.5)
        means = total(rows) / np.maximum(total(used), 1)
        means[G] = self.centre[G]  # about which they were fitted: a step is no sign of spread
        squares = total((rows - means[kind]) ** 2)
        variance = (squares + WORTH * USUAL_SPREAD**2) / (evidence + WORTH)
        return ItemPrior(centre, np.sqrt(variance + (USUAL_SPREAD * FEW / len(rows)) ** 2))
