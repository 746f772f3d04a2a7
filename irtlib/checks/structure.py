"""What the model leaves unexplained between questions: dependent pairs, and further dimensions.

Both checks hold a questions x questions table, so on a large log they read its core: the most
answered questions, and the students who answered most of those.
"""

from typing import Any

import numpy as np
import pandas as pd

from irtlib.banks.bank import Bank, at_scores
from irtlib.checks.classical import ratio
from irtlib.checks.states import States, adaptive_with_warning
from irtlib.core import limits

MAX_QUESTIONS = 300
MAX_STUDENTS = 10_000


class Core:
    """The fullest part of the responses, as dense [student, question] tables."""

    def __init__(self, bank: Bank, responses: Any, max_questions: int, max_students: int) -> None:
        data = bank.read(responses)
        keep = _most_frequent(data.question, max_questions)
        keep[keep] = _most_frequent(data.student[keep], max_students)
        self.responses = data.take(keep)
        self.states = States.of(bank, self.responses)
        data = self.states.data
        self.ids, self.expected = data.question_ids, self.states.expected()
        widest = max(len(self.ids), len(self.states.log_prior))
        cells = max(len(data.student_ids), len(self.ids)) * widest
        limits.check("cells in the table of residuals", cells, limits.TABLE_CELLS)
        self.seen = np.zeros((len(data.student_ids), len(self.ids)))
        self.scores = np.zeros(self.seen.shape, data.correct.dtype)
        self.seen[data.student, data.question] = 1
        self.scores[data.student, data.question] = data.correct

    def residuals(self, scores: np.ndarray) -> np.ndarray:
        """Each answer's share of the points less its posterior mean; 0 where there is no answer."""
        log_likelihood = np.zeros((len(scores), len(self.states.log_prior)))
        for score, log_p in enumerate(self.states.log_table):
            log_likelihood += (self.seen * (1 - np.abs(scores - score)).clip(0)) @ log_p
        expected = self.states.posterior(log_likelihood) @ self.expected.T
        return self.seen * (at_scores(self.states.shares, scores) - expected)

    def eigenvalues(self, scores: np.ndarray) -> np.ndarray:
        """Of the residuals' correlation matrix, largest first."""
        residuals = self.residuals(scores)
        products = residuals.T @ residuals
        size = np.sqrt(np.diag(products))
        return np.linalg.eigvalsh(ratio(products, np.outer(size, size), 0.0))[::-1]

    def simulate(self, rng: np.random.Generator) -> np.ndarray:
        """Answers that obey the model, by as many students to the same questions."""
        prior = self.states.posterior(np.zeros((len(self.seen), len(self.states.log_prior))))
        state = (prior.cumsum(axis=1)[:, :-1] <= rng.random((len(prior), 1))).sum(axis=1)
        at_least = np.exp(self.states.log_table[:0:-1]).cumsum(axis=0)  # from the top score down
        uniform = rng.random(self.seen.shape)
        return sum((uniform < p.T[state] for p in at_least), np.zeros(self.seen.shape, np.int8))


def _most_frequent(position: np.ndarray, most: int) -> np.ndarray:
    counts = np.bincount(position)
    # Ties are broken by a fixed shuffle, because files are often sorted by score.
    shuffled = np.random.default_rng(0).permutation(len(counts))
    chosen = np.zeros(len(counts), bool)
    chosen[shuffled[np.argsort(-counts[shuffled], kind="stable")[:most]]] = True
    return chosen[position]


def local_dependence(
    bank: Bank,
    responses: Any,
    *,
    min_students: int = 20,
    max_questions: int = MAX_QUESTIONS,
    max_students: int = MAX_STUDENTS,
) -> pd.DataFrame:
    """Yen's Q3: the correlation of two questions' residuals. See "Calibrating a real test".

    Parameters
    ----------
    bank : ItemBank or DiagnosticBank
        Usually ``fit.bank``.
    responses : Responses, DataFrame or path
    min_students : int
        The fewest who must have answered both questions of a pair.
    max_questions, max_students : int
        Only the most answered questions are read, and the students who answered most of those.

    Returns
    -------
    DataFrame
        One row per pair that `min_students` answered, most dependent first: the ids ``first``
        and ``second``, ``n``, ``q3`` and its ``excess`` over the mean Q3. That mean is below
        zero even if the model holds, since ability is estimated from the same answers. The log of
        an adaptive test gives no rows.

    Examples
    --------
    >>> import irtlib
    >>> responses = irtlib.datasets.load("lsat7")
    >>> fit = irtlib.TwoPL().fit(responses)
    >>> pairs = irtlib.checks.local_dependence(fit.bank, responses)
    >>> len(pairs), round(float(pairs["q3"].mean()), 1)
    (10, -0.1)
    """
    core = Core(bank, responses, max_questions, max_students)
    residuals, seen = core.residuals(core.scores), core.seen
    n = seen.T @ seen
    mean = ratio(residuals.T @ seen, n, 0.0)  # [j, k]: of question j, among those who also met k
    variance = (ratio((residuals**2).T @ seen, n, 0.0) - mean**2).clip(0)
    covariance = ratio(residuals.T @ residuals, n, 0.0) - mean * mean.T
    q3 = ratio(covariance, np.sqrt(variance * variance.T))
    scores = core.scores.astype(float)
    # If all answers agree, the residual is just ability.
    varies = n * ((scores**2).T @ seen) > (scores.T @ seen) ** 2 * (1 + 1e-9)
    j, k = np.nonzero(np.triu(n >= min_students, 1) & varies & varies.T)
    pairs = pd.DataFrame(
        {"first": core.ids[j], "second": core.ids[k], "n": n[j, k].astype(int), "q3": q3[j, k]}
    )
    pairs["excess"] = pairs["q3"] - pairs["q3"].mean()
    if adaptive_with_warning(core.responses, "local dependence"):
        return pairs[:0]
    return pairs.sort_values("q3", ascending=False, ignore_index=True)


def dimensionality(
    bank: Bank,
    responses: Any,
    *,
    replicates: int = 19,
    seed: int = 0,
    max_questions: int = MAX_QUESTIONS,
    max_students: int = MAX_STUDENTS,
) -> pd.DataFrame:
    """Parallel analysis of the residuals: is there a second thing that the questions measure?

    A further dimension makes a group of residuals move together, which shows as a large
    eigenvalue of their correlation matrix. "Large" is judged against answers simulated from the
    bank with the same pattern of missing answers. See "Calibrating a real test".

    Parameters
    ----------
    bank : ItemBank or DiagnosticBank
        Usually ``fit.bank``.
    responses : Responses, DataFrame or path
    replicates : int
        The number of simulated data sets.
    seed : int
        One seed gives one result.
    max_questions, max_students : int
        Only the most answered questions are read, and the students who answered most of those.

    Returns
    -------
    DataFrame
        For the ten largest eigenvalues, by rank: ``observed``, and the mean (``simulated``) and
        the ``highest`` over the replicates. If the model holds, the first exceeds ``highest``
        about once in ``replicates + 1`` data sets. The log of an adaptive test gives NaN for both.

    Examples
    --------
    >>> import irtlib
    >>> responses = irtlib.datasets.load("lsat7")
    >>> fit = irtlib.TwoPL().fit(responses)
    >>> table = irtlib.checks.dimensionality(fit.bank, responses)
    >>> table.loc[1].round(1).to_dict()  # the largest is about what chance can give
    {'observed': 1.3, 'simulated': 1.2, 'highest': 1.3}
    """
    core, rng = Core(bank, responses, max_questions, max_students), np.random.default_rng(seed)
    simulated = np.array([core.eigenvalues(core.simulate(rng)) for _ in range(replicates)])
    if adaptive_with_warning(core.responses, "dimensionality"):
        simulated[:] = np.nan
    columns = {
        "observed": core.eigenvalues(core.scores),
        "simulated": simulated.mean(axis=0),
        "highest": simulated.max(axis=0),
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(1, len(core.ids) + 1, name="rank")).head(10)
