"""Whether separate estimates of the same questions agree, once their scales are lined up.

This is Lord's (1980) chi-square. The scales are lined up on the questions that agree, and on no
others (Candell and Drasgow, 1988). It finds questions that work differently in a group, and
anchors that have drifted.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

FALSE_DISCOVERIES = 0.05
ROUNDS = 100


class Estimates(NamedTuple):
    """Where each sample alone would put each question, and how precisely."""

    offsets: np.ndarray  # [sample, item, parameter], from the values that they were fitted to share
    information: np.ndarray  # [sample, item, parameter, parameter]
    moves: np.ndarray  # [item, parameter, move]: as abilities shift, and as they stretch


class Agreement(NamedTuple):
    """A test of each question."""

    chi_square: np.ndarray
    df: np.ndarray
    easier: np.ndarray  # [sample, item]: by how much, in units of ability; NaN with no answers
    large: np.ndarray  # whether the difference matters
    of_moves: np.ndarray  # the information that the questions hold about the samples' moves
    pulls: np.ndarray  # [item, move]: how each pulls against the others

    @property
    def p_value(self) -> np.ndarray:
        return special.chdtrc(self.df, self.chi_square)

    def flagged(self, rate: float = FALSE_DISCOVERIES) -> np.ndarray:
        """The large differences that pass Benjamini and Hochberg's (1995) rule at this rate."""
        ordered = np.sort(self.p_value[self.df > 0])
        passing = ordered * len(ordered) <= rate * np.arange(1, len(ordered) + 1)
        return (self.p_value <= ordered[passing].max(initial=-1)) & self.large

    @property
    def dispersion(self) -> float:
        """The median chi-square as a multiple of what chance gives, and at least 1."""
        ratios = (self.chi_square / special.chdtri(self.df, 0.5))[self.df > 0]
        return max(float(np.median(ratios)), 1) if len(ratios) else 1.0

    @property
    def scatter(self) -> np.ndarray:
        """The covariance of the moves that the questions' disagreement adds to that of chance."""
        inverse = np.linalg.pinv(self.of_moves)
        values, axes = np.linalg.eigh(inverse @ self.pulls.T @ self.pulls @ inverse - inverse)
        return axes * values.clip(0) @ axes.T


def purify(
    estimates: Estimates, least: float, rounds: int = ROUNDS, known: bool = False
) -> Agreement:
    """Test, set the worst questions aside, and test again, until the same ones stand out.

    A question stands out if it is significant, and its curves lie more than `least` apart. If
    the shared values are `known`, each sample is compared with them and not with the others.
    """
    aside = np.zeros(estimates.offsets.shape[1], bool)
    for _ in range(rounds):
        result = _test(estimates, aside, least, known)
        # One bad question makes sound ones look a little bad, so take only the worst each time.
        new = np.where(result.flagged() & ~aside, result.chi_square, 0)
        following = (aside & result.flagged()) | (new > 0.7 * new.max())
        # If most questions differ, nothing says which of them are sound.
        if (following == aside).all() or 2 * following.sum() > np.count_nonzero(result.df):
            break
        aside = following
    return result


def _test(estimates: Estimates, aside: np.ndarray, least: float, known: bool) -> Agreement:
    """Weighted least squares for: offset = the question's own value + the sample's moves."""
    offsets, information, moves = estimates
    n_samples, n_items, width = offsets.shape
    # Per question, the precision of the offsets [sample x parameter] once its own value is fitted.
    precision = np.einsum("gh,gjpq->jgphq", np.eye(n_samples), information)
    precision = precision.reshape(n_items, n_samples * width, -1)
    if not known:
        stacked = information.swapaxes(0, 1).reshape(n_items, -1, width)
        precision = precision - stacked @ _inverse(information.sum(axis=0)) @ stacked.mT
    design = np.einsum("gh,jpm->jgphm", np.eye(n_samples), moves).reshape(*precision.shape[:2], -1)
    observed = offsets.swapaxes(0, 1).reshape(n_items, -1, 1)

    pull = precision @ design
    shares = design.mT @ pull  # what each question says of the moves
    evidence = pull.mT @ observed
    kept = (~aside)[:, None, None]
    # Each question is judged against the moves that the other sound questions give.
    others = _inverse((shares * kept).sum(axis=0) - shares * kept)
    residual = observed - design @ others @ ((evidence * kept).sum(axis=0) - evidence * kept)
    both = _inverse((shares * kept).sum(axis=0) + shares * aside[:, None, None])
    absorbed = pull.mT @ residual
    chi_square = (residual.mT @ precision @ residual - absorbed.mT @ both @ absorbed)[:, 0, 0]

    ranks = np.linalg.matrix_rank(information, tol=1e-6, hermitian=True)
    df = ranks.sum(axis=0) - (0 if known else ranks.max(axis=0))
    chi_square = np.where(df > 0, np.maximum(chi_square, 0), np.nan)

    residual = residual.reshape(n_items, n_samples, width).swapaxes(0, 1)
    along = np.einsum("gjpq,jq->gjp", information, moves[..., 0])
    weight = np.vecdot(along, moves[..., 0])  # the information about a shift, [sample, item]
    easier = np.vecdot(along, residual) / np.where(ranks > 0, weight + 1e-12, np.nan)
    distance = _distance(residual, information.sum(axis=0), ranks > 0, known)
    large = distance > least**2 * weight.sum(axis=0)
    return Agreement(chi_square, df, easier, large, shares.sum(axis=0), absorbed[..., 0])


def _distance(
    residual: np.ndarray, information: np.ndarray, present: np.ndarray, known: bool
) -> np.ndarray:
    """The largest squared gap between two of a question's curves, summed over its students."""
    gaps = residual[None] if known else residual[:, None] - residual
    pairs = present[None] if known else present[:, None] & present
    return (np.einsum("ghjp,jpq,ghjq->ghj", gaps, information, gaps) * pairs).max(axis=(0, 1))


def _inverse(matrices: np.ndarray) -> np.ndarray:
    """With a small ridge, since a direction that nothing measures also has nothing to fit."""
    scale = np.trace(matrices, axis1=-2, axis2=-1)[..., None, None]
    return np.linalg.inv(matrices + (1e-9 * scale + 1e-9) * np.eye(matrices.shape[-1]))
