"""Were the questions assigned beforehand, or chosen from the answers?

Either way abler students meet harder questions. If a teacher assigned them, they say something
of ability, and the prior must follow them. If a program chose them from earlier answers, they say
nothing that the answers do not (Rubin, 1976), and such a prior counts those answers twice.
So we fit the model of assignment, and look for two traces that adaptation leaves in that fit.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irtlib.core.answers import by_rows
from irtlib.core.responses import Responses

SURE = 3.5  # standard errors
# In a large sample any small misfit is significant, so each trace must also be large.
DOUBTFUL, NARROW = 0.9, 0.8  # of the variance that the model implies
LEAST_STEP = 0.3  # in SDs of the prior means
COMMON = 0.9  # the share of students who met a question that was meant for everyone
TARGETED = 0.4  # of the widest audience


@dataclass
class Traces:
    """A fit that takes the questions as assigned, beside the answers that it was fitted to."""

    scored: Responses  # with scores numbered from 0
    table: np.ndarray  # P[score, item, node]
    priors: np.ndarray  # P[form, node]
    means: np.ndarray  # [form]: of those priors
    form: np.ndarray  # [student]

    def __post_init__(self) -> None:
        shape, where = (len(self.form), self.table.shape[1]), self.scored
        self.scores = by_rows(where.correct * 1.0, where.student, where.question, shape)
        self.asked = self.scores.copy()
        self.asked.data[:] = 1
        self.x = self.means[self.form]

    @cached_property
    def audience(self) -> np.ndarray:
        """For each question, the SD of the prior means of the students who met it."""
        takers = np.maximum(self.asked.sum(axis=0), 1)
        mean = self.x @ self.asked / takers
        return np.sqrt(np.maximum(self.x**2 @ self.asked / takers - mean**2, 0))

    def opening(self) -> np.ndarray:
        """The questions that went to all sorts of students, as a first stage does."""
        return self.audience > TARGETED * self.audience.max()

    def verdict(self) -> str:
        """Either "assigned" or "adaptive", or "single" if neither is clear."""
        narrowness = self.narrowness()
        if narrowness < NARROW or self.has_step():
            return "adaptive"
        return "single" if narrowness < DOUBTFUL else "assigned"

    def narrowness(self) -> float:
        """The variance of scores on shared questions within a form, over what the fit implies.

        It is small if those scores decided the form, and is given as 1 unless it is surely less.
        Each question counts by its slope and by the width of its audience.
        """
        k = np.arange(len(self.table))
        mean = np.tensordot(k, self.table, 1)  # [item, node]
        variance = np.tensordot(k**2, self.table, 1) - mean**2
        # A question's two parameters have been fitted to the noise of its own answers.
        variance *= 1 - 2 / np.maximum(self.asked.sum(axis=0), 2)[:, None]
        weights = self.audience * np.abs(np.diff(mean)).max(axis=1)
        forms = self.asked[np.unique(self.form, return_index=True)[1]]
        given = forms @ (weights[:, None] * mean)  # the expected sum, [form, node]
        expected = np.vecdot(self.priors, given)
        square = np.vecdot(self.priors, given**2 + forms @ (weights[:, None] ** 2 * variance))
        implied = (square - expected**2)[self.form]
        observed = (self.scores @ weights - expected[self.form]) ** 2
        shortfall = implied - observed
        sure = shortfall.sum() > SURE * np.linalg.norm(shortfall)
        return observed.sum() / implied.sum() if sure else 1.0

    def has_step(self) -> bool:
        """Whether the form jumps at some total score on a common block, beyond the smooth rise
        that ability explains. This finds a cut score even if half the routing is at random.
        """
        common = self.asked.sum(axis=0) >= COMMON * len(self.form)
        met = self.asked @ (1.0 * common) == common.sum()
        total = (self.scores @ (1.0 * common))[met].round().astype(int)
        if len(np.unique(total)) < 4:  # a parabola passes through any three
            return False
        sizes = np.bincount(self.form[met], minlength=len(self.means))
        chances = _total_scores(self.table[:, common])
        implied = chances @ (sizes * self.means @ self.priors) / (chances @ (sizes @ self.priors))
        cuts = np.unique(np.quantile(total, np.linspace(0.1, 0.9, 17)))
        columns = np.column_stack([self.x[met] - implied[total], total[:, None] > cuts])
        smooth, _ = np.linalg.qr(np.vander(total - total.mean(), 3))
        columns -= smooth @ (smooth.T @ columns)
        excess, above = columns[:, 0], columns[:, 1:]
        step = excess @ above
        sure = step > SURE * np.sqrt(excess**2 @ above**2 + 1e-9)
        return bool((sure & (step > LEAST_STEP * self.x.std() * (above**2).sum(axis=0))).any())


def _total_scores(table: np.ndarray) -> np.ndarray:
    """P[total score, node], by adding one question at a time (Lord and Wingersky, 1984)."""
    chances = np.ones((1, table.shape[2]))
    for item in table.swapaxes(0, 1):
        more = np.zeros((len(chances) + len(item) - 1, table.shape[2]))
        for score, p in enumerate(item):
            more[score : score + len(chances)] += p * chances
        chances = more
    return chances + 1e-300
