"""Keep G-DINA monotone: gaining an attribute never lowers the chance of success.

An item that needs k attributes has 2^k groups, and a group's number says in binary which of them
it has. An *edge* joins a lower group to an upper one that has one attribute more.
"""

import numpy as np
from scipy.optimize import nnls
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

ROUNDING = 1e-12


class Order:
    """The edges of all items, given each group's number within its item."""

    def __init__(self, number: np.ndarray) -> None:
        self.edges = []  # for each binary digit, the lower and the upper groups
        for digit in range(int(number.max()).bit_length()):
            upper = np.flatnonzero(number >> digit & 1)
            self.edges.append((upper - 2**digit, upper))
        self.lower, self.upper = np.hstack(self.edges)

    def lift(self, p: np.ndarray) -> np.ndarray:
        """Raise each probability to the highest of those below it."""
        p = p.copy()
        for lower, upper in self.edges:
            p[upper] = np.maximum(p[upper], p[lower])
        return p

    def pool(self, p: np.ndarray, answers: np.ndarray) -> np.ndarray:
        """The most likely monotone probabilities, given each group's share right p.

        These are the nearest to p in least squares weighted by the answers: isotonic regression
        (Robertson, Wright and Dykstra, 1988). Let f >= 0 right answers move up each edge, so that
        the groups gain A f. The result is p + A f / answers, for the f that makes
        sum(answers * result^2) least. Only edges that have been seen to fall need to take part.
        """
        pooled, taking_part = p.copy(), np.zeros(len(self.lower), bool)
        while (falls := ~taking_part & (pooled[self.lower] - pooled[self.upper] > ROUNDING)).any():
            taking_part |= falls
            ends = self.lower[taking_part], self.upper[taking_part]
            graph = coo_array((np.ones(len(ends[0])), ends), shape=(len(p), len(p)))
            patch = connected_components(graph, directed=False)[1][self.lower]  # of each edge
            for changed in np.unique(patch[falls]):  # patches share no group, so each stands alone
                chosen = taking_part & (patch == changed)
                lower, upper = self.lower[chosen], self.upper[chosen]
                groups = np.union1d(lower, upper)
                gain = 1.0 * (groups[:, None] == upper) - (groups[:, None] == lower)
                root = np.sqrt(answers[groups])
                moved, _ = nnls(gain / root[:, None], -root * p[groups], maxiter=30 * len(lower))
                pooled[groups] = p[groups] + gain @ moved / answers[groups]
        return pooled
