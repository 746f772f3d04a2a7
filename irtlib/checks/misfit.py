"""Item fit: each answer against its prediction from the same student's other answers.

An ability estimated from all answers has already seen the answer that it is to predict, so a
chi-square on it rejects sound questions. With that answer left out, the answers to a question
are independent draws with known means and variances, and the usual theory applies. An answer
counts as its share of the points: 0 or 1, if it is right or wrong.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from irtlib.banks.bank import Bank, at_scores
from irtlib.checks.classical import ratio
from irtlib.checks.states import SURE, States, adaptive_with_warning

MOST_GROUPS = 10
LEAST_VARIANCE = 5  # of a group's number right, for it to be close to normal
LEAST_STUDENTS = 7  # in a group that is drawn as a point
BLOCK_CELLS = 250_000
LEVELS = 2**20  # students whose positions agree this finely are tied, and share a group


def leave_one_out(states: States) -> np.ndarray:
    """For each answer, given only the student's others: its mean, its variance and their position.

    The position is the EAP ability, or for a diagnostic bank the mean itself.
    """
    data, n_states = states.data, len(states.log_prior)
    order = np.argsort(data.student, kind="stable")
    student, question = data.student[order], data.question[order]
    # One row of likelihoods for each distinct answer.
    score, scores = pd.factorize(data.correct[order])
    row, pairs = pd.factorize(score * len(data.question_ids) + question)
    score, item = np.divmod(pairs, len(data.question_ids))
    log_likelihood = at_scores(states.log_table[:, item], scores[score, None])
    inverse, mean, square = np.exp(-log_likelihood), states.expected(), states.expected(2)
    bounds = np.searchsorted(student, student[:: max(1, BLOCK_CELLS // n_states)])
    bounds = np.unique(np.append(bounds, len(data)))  # blocks of whole students

    found = np.empty((3, len(data)))
    for start, stop in pairwise(bounds):
        who, rows, j = student[start:stop], row[start:stop], question[start:stop]
        first = np.append(np.flatnonzero(np.diff(who, prepend=-1)), len(who))
        chosen = sparse.csr_array((np.ones(len(who)), rows, first), (len(first) - 1, len(inverse)))
        posterior = states.posterior(chosen @ log_likelihood, who[first[:-1]])
        # A long record rules out nearly all states, by more than any one answer could undo.
        possible = np.flatnonzero(posterior.max(axis=0) > SURE**2)
        k = slice(possible[0], possible[-1] + 1)
        without = np.repeat(posterior[:, k], np.diff(first), axis=0)
        without *= inverse[rows, k]  # dividing by an answer's likelihood takes it out
        total = without @ np.ones(without.shape[1])
        p = np.einsum("ik,ik->i", without, mean[j, k]) / total
        variance = np.einsum("ik,ik->i", without, square[j, k]) / total - p**2
        position = p if states.thetas is None else without @ states.thetas[k] / total
        found[:, order[start:stop]] = p, variance.clip(0), position
    return found


class Comparison:
    """Answers beside their leave-one-out predictions, ready to be tested or drawn."""

    def __init__(self, bank: Any, responses: Any) -> None:
        states = States.of(bank, responses)
        data, (p, variance, position) = states.data, leave_one_out(states)
        self.bank, self.ids, self.items = bank, data.question_ids, states.items
        # An answer of several steps is as near to normal as that many right-or-wrong ones.
        self.steps = np.count_nonzero(states.shares[1:], axis=0)

        # A cell holds the students who answered one question from one position. Splitting a
        # tie would let the order of the rows, which may be sorted by answer, decide the groups.
        level = (position - position.min()) / max(np.ptp(position), 1e-3) * (LEVELS - 1)
        key = data.question.astype(np.int64) * LEVELS + level.round().astype(np.int64)
        keys, cell = np.unique(key, return_inverse=True)
        self.question = keys // LEVELS
        self.n = np.bincount(cell)
        self.right = np.bincount(cell, states.earned())
        self.expected = np.bincount(cell, p)
        self.variance = np.bincount(cell, variance)
        self.position = np.bincount(cell, position) / self.n

    def _group_sums(self, weight: np.ndarray, least: float, *values: np.ndarray) -> np.ndarray:
        """[value, question, group]: sums over groups of equal weight, in order of position."""
        total = np.bincount(self.question, weight, len(self.ids))
        before = np.cumsum(weight) - weight / 2 - (np.cumsum(total) - total)[self.question]
        n_groups = np.clip(total // least, 1, MOST_GROUPS)[self.question]
        group = (n_groups * ratio(before, total[self.question], 0.0)).clip(0, n_groups - 1)
        slot = self.question * MOST_GROUPS + group.astype(np.int64)
        sums = [np.bincount(slot, value, len(total) * MOST_GROUPS) for value in values]
        return np.reshape(sums, (len(values), len(total), MOST_GROUPS))

    def _adjustments(self) -> list[np.ndarray]:
        """How the cells' expected counts move with each of a question's own parameters."""
        if self.bank.measures == "profile":
            return [self.n - self.expected, self.expected]  # guess, slip
        slope = [self.variance * self.position] if np.ptp(self.bank.a) > 0 else []
        has_floor = self.bank.c[self.items] > 0
        guess = [(self.n - self.expected) * has_floor[self.question]] if has_floor.any() else []
        return [self.variance, *slope, *guess]

    def test(self) -> pd.DataFrame:
        cells = (self.n, self.right - self.expected, self.variance, *self._adjustments())
        sums = self._group_sums(self.variance * self.steps[self.question], LEAST_VARIANCE, *cells)
        n, excess, variance = sums[:3]
        z = ratio(excess, np.sqrt(variance), 0.0)[..., None]
        # The part of z that the question's parameters could absorb is no evidence of misfit.
        # Each takes a degree of freedom, whether it was estimated with a prior or without.
        moves = np.moveaxis(ratio(sums[3:], np.sqrt(variance), 0.0), 0, -1)
        chi_square = ((z - moves @ (np.linalg.pinv(moves) @ z)) ** 2).sum(axis=(1, 2))
        df = np.maximum((n > 0).sum(axis=1) - moves.any(axis=1).sum(axis=1), 0)
        chi_square[df == 0] = np.nan
        columns = {
            "n": n.sum(axis=1).astype(np.int64),
            "chi_square": chi_square,
            "df": df,
            "p_value": special.chdtrc(df, chi_square),
            "rmsd": np.sqrt(ratio(ratio(excess**2, n, 0.0).sum(axis=1), n.sum(axis=1))),
        }
        return pd.DataFrame(columns, index=self.ids)

    def curves(self) -> pd.DataFrame:
        cells = (self.n, self.n * self.position, self.right, self.expected)
        sums = self._group_sums(self.n, LEAST_STUDENTS, *cells)
        question, group = np.nonzero(sums[0])
        n, position, right, expected = sums[:, question, group]
        columns = {
            "n": n.astype(np.int64),
            "position": position / n,
            "observed": right / n,
            "expected": expected / n,
        }
        return pd.DataFrame(columns, index=self.ids[question])


def item_fit(bank: Bank, responses: Any) -> pd.DataFrame:
    """Test whether each question's answers follow the shape of its curve.

    A question's students are ranked by their other answers and cut into up to ten groups. The
    statistic is the sum of (observed - expected)² / variance over the groups, less what the
    question's own parameters could absorb. See "Calibrating a real test".

    Parameters
    ----------
    bank : ItemBank or DiagnosticBank
        Usually ``fit.bank``.
    responses : Responses, DataFrame or path

    Returns
    -------
    DataFrame
        By question: ``n``, ``chi_square``, ``df``, ``p_value`` (NaN where the answers are too
        few to test, or come from an adaptive test) and ``rmsd``, the typical gap between observed
        and expected proportions.

    Examples
    --------
    >>> import irtlib
    >>> responses = irtlib.datasets.load("lsat7")
    >>> fit = irtlib.TwoPL().fit(responses)
    >>> table = irtlib.checks.item_fit(fit.bank, responses)
    >>> table["p_value"].round(1).to_dict()  # no question is in doubt
    {'q1': 0.3, 'q2': 0.2, 'q3': 0.5, 'q4': 0.7, 'q5': 0.9}
    """
    responses = bank.read(responses)
    table = Comparison(bank, responses).test()
    if adaptive_with_warning(responses, "item fit"):
        return table.assign(chi_square=np.nan, df=0, p_value=np.nan, rmsd=np.nan)
    return table


def observed_curves(bank: Bank, responses: Any) -> pd.DataFrame:
    """Each question's ``observed`` and ``expected`` proportions right in groups of ``n`` students.

    A group's ``position`` is its mean ability on the other questions, or for a diagnostic bank
    its mean predicted probability. The index is the question, once for each group.

    Parameters
    ----------
    bank : ItemBank or DiagnosticBank
        Usually ``fit.bank``.
    responses : Responses, DataFrame or path

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> import irtlib
    >>> responses = irtlib.datasets.load("lsat7")
    >>> fit = irtlib.TwoPL().fit(responses)
    >>> groups = irtlib.checks.observed_curves(fit.bank, responses).loc["q3"]
    >>> groups["observed"].iloc[[0, -1]].round(1).tolist()  # the weakest and the strongest
    [0.5, 0.9]
    """
    return Comparison(bank, responses).curves()
