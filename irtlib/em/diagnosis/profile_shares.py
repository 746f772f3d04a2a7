"""Two models for the shares of the profiles, each with its M-step. See "Cognitive diagnosis".

Profiles that no item tells apart form a class, and `member` gives each profile's class. The E-step
counts the students in each class. A model's parameters are a vector x, and any x is valid.
"""

import numpy as np
from scipy import sparse

from irtlib.banks.profiles import all_profiles

MOST_TERMS = 255  # every set of 8 attributes, or every pair of 16, at little cost
# The SDs of the coefficients that are assumed before any data are seen.
USUAL_SPREAD = 0.4  # of one attribute's: base rates differ by about 0.2
COMMON_SPREADS = 0.5, 1.0  # of the two sums': from rare to common, and independent to all-or-none
WORTH = 2.0  # how many terms each assumption is worth


class FreeShares:
    """Any distribution over the classes. x holds the square root of each class's share."""

    def __init__(self, member: np.ndarray) -> None:
        self.member, self.sizes = member, np.bincount(member)
        self.n_parameters = len(self.sizes) - 1
        self.precision = np.zeros(len(self.sizes))

    def start(self) -> np.ndarray:
        return np.sqrt(self.sizes / len(self.member))

    def of_classes(self, x: np.ndarray) -> np.ndarray:
        weights = x**2 + 1e-200
        return weights / weights.sum()

    def of_profiles(self, x: np.ndarray) -> np.ndarray:
        return (self.of_classes(x) / self.sizes)[self.member]

    def scores(self, x: np.ndarray) -> np.ndarray:
        """The gradient of each class's log share in the log weights, [class, parameter]."""
        return np.eye(len(x)) - self.of_classes(x)

    def log_prior(self, x: np.ndarray) -> float:
        return 0.0

    def m_step(self, x: np.ndarray, students: np.ndarray) -> np.ndarray:
        return np.sqrt(students / students.sum())


class LogLinearShares:
    """log share = terms @ x + constant, with a normal prior on x (Xu and von Davier, 2008).

    Write each attribute as +1 or -1. A set of attributes has as its term the product of their
    signs: single attributes set the base rates, pairs the correlations, and so on. Terms of one
    size are of one kind, and have a prior variance that is learned. Two more terms, the sum of
    all singles and the sum of all pairs, hold what the attributes have in common.
    """

    def __init__(self, member: np.ndarray) -> None:
        self.member = member
        self.classes = sparse.csr_array((np.ones(len(member)), (member, np.arange(len(member)))))
        attributes = len(member).bit_length() - 1
        size = all_profiles(attributes).sum(axis=1)  # a profile's number also names a set
        sets_up_to = np.cumsum(np.bincount(size)) - 1
        sets = np.flatnonzero((size > 0) & (sets_up_to[size] <= MOST_TERMS))
        lacking = np.bitwise_count(~np.arange(len(member))[:, None] & sets)
        products = np.where(lacking % 2, -1.0, 1.0)
        common = [products @ (size[sets] == 1), products @ (size[sets] == 2) / attributes]
        self.terms = np.column_stack([*common, products])  # [profile, term]
        self.kind = np.append([0, 1], size[sets] + 1)
        # Interactions share the usual variance out, so that their number does not matter.
        self.usual = USUAL_SPREAD**2 / np.bincount(self.kind)
        self.usual[:3] = np.square([*COMMON_SPREADS, USUAL_SPREAD])
        self.precision = 1 / self.usual[self.kind]
        self.n_parameters = min(len(sets), self.classes.shape[0] - 1)

    def start(self) -> np.ndarray:
        return np.zeros(len(self.kind))

    def of_classes(self, x: np.ndarray) -> np.ndarray:
        return np.bincount(self.member, self.of_profiles(x))

    def of_profiles(self, x: np.ndarray) -> np.ndarray:
        log_weights = self.terms @ x
        weights = np.exp(np.maximum(log_weights - log_weights.max(), -300))
        return weights / weights.sum()

    def scores(self, x: np.ndarray) -> np.ndarray:
        """The gradient of each class's log share: its terms' mean, less the population's."""
        shares = self.of_profiles(x)
        within = shares / np.bincount(self.member, shares)[self.member]
        return self.classes @ (within[:, None] * self.terms) - shares @ self.terms

    def log_prior(self, x: np.ndarray) -> float:
        return -self.precision @ x**2 / 2

    def m_step(self, x: np.ndarray, students: np.ndarray) -> np.ndarray:
        """One step of Fisher scoring, halved until it raises the objective."""

        def objective(x: np.ndarray) -> float:
            return students @ np.log(self.of_classes(x)) + self.log_prior(x)

        scores = self.scores(x)
        gradient = students @ scores - self.precision * x
        scores *= np.sqrt(students.sum() * self.of_classes(x))[:, None]
        self.curvature = scores.T @ scores + np.diag(self.precision)
        move, before = np.linalg.solve(self.curvature, gradient), objective(x)
        while objective(x + move) < before and np.abs(move).max() > 1e-6:
            move /= 2
        return x + move

    def learn(self, x: np.ndarray) -> float:
        """Update the prior after an M-step (MacKay, 1992), and say by what share it changed.

        A kind's variance is its sum of squares over the number of its terms that the data fix.
        """
        from_data = 1 - self.precision * np.linalg.inv(self.curvature).diagonal()
        squares = np.bincount(self.kind, x**2) + WORTH * self.usual
        variance = squares / (np.bincount(self.kind, from_data) + WORTH)
        self.precision, before = 1 / variance[self.kind], self.precision
        return np.abs(np.log(self.precision / before)).max()
