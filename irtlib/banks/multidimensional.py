"""A bank of items that each draw on several abilities. See "Several abilities at once"."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from irtlib.banks.bank import Bank, Grid, as_numbers
from irtlib.banks.belief import Belief
from irtlib.core import limits
from irtlib.core.errors import DataError, some
from irtlib.core.parallel import slices
from irtlib.information import log_probabilities
from irtlib.reading.item_table import content_areas, heading, numbers
from irtlib.reading.tables import read_cells

LOADING = re.compile(r"delta_\d+")
FROM_A_FIT = re.compile(r"(a|b|beta|delta_\d+)(_se)?|n|flag")
BLOCK_CELLS = 2**20  # of the covariances of the students who are scored together


class Gaussian(NamedTuple):
    """A normal distribution of several abilities."""

    mean: np.ndarray
    cov: np.ndarray


class MultidimensionalBank(Bank):
    r"""Items with :math:`P_j = \sigma(\boldsymbol\delta_j^\top \boldsymbol\theta - \beta_j)`.

    Parameters
    ----------
    items : DataFrame or path
        The columns question_id, beta, delta_1, delta_2, ... and optionally content.
    prior : (mean, cov), optional
        Of the normal distribution of abilities. By default they are independent, with mean 0
        and variance 1.

    Attributes
    ----------
    question_ids : Index
        The items, in order.
    delta : array [item, ability]
        Their loadings. The array ``beta`` holds their intercepts.
    prior : (mean, cov)
        The distribution of abilities, also as ``prior.mean`` and ``prior.cov``.

    Examples
    --------
    The two abilities are correlated, so an answer about the first moves the second too:

    >>> import pandas as pd
    >>> import irtlib
    >>> items = pd.DataFrame({"question_id": ["q"], "beta": [0], "delta_1": [2], "delta_2": [0]})
    >>> bank = irtlib.MultidimensionalBank(items, prior=([0, 0], [[1, 0.5], [0.5, 1]]))
    >>> answers = pd.DataFrame({"student_id": ["Ana"], "question_id": ["q"], "correct": [1]})
    >>> bank.score(answers).round(2)  # doctest: +NORMALIZE_WHITESPACE
                theta    se  theta_2  se_2  n
    student_id
    Ana          0.62  0.78     0.31  0.95  1
    """

    measures = "abilities"

    def __init__(self, items: Any, prior: Any = None) -> None:
        table = read_cells(items).rename(columns=heading)
        dims = max(sum(bool(LOADING.fullmatch(name)) for name in table.columns), 1)
        limits.check("abilities", dims, limits.DIMENSIONS)
        loadings = [f"delta_{k + 1}" for k in range(dims)]
        if table.empty or table.columns.has_duplicates or not {"beta", *loadings} <= set(table):
            raise DataError(
                "A bank of several abilities needs at least one row, and once each the columns "
                "question_id, beta, delta_1, delta_2, ... "
                f"Found {len(table)} rows and the columns {some(table.columns, 20)}."
            )
        self.question_ids = table.index
        self.beta = numbers(table, "beta")
        self.delta = np.column_stack([numbers(table, name) for name in loadings])
        self.points = np.array([[0.0], [1.0]]).repeat(len(table), axis=1)
        self.content = content_areas(table)
        self.columns = table[[name for name in table if not FROM_A_FIT.fullmatch(name)]]
        self.prior = self.read_prior((np.zeros(dims), np.eye(dims)) if prior is None else prior)

    def __repr__(self) -> str:
        return f"<MultidimensionalBank: {len(self):,} items, {self.dims} abilities>"

    @property
    def dims(self) -> int:
        """The number of abilities."""
        return self.delta.shape[1]

    @property
    def items(self) -> pd.DataFrame:
        """The parameters and the table's other columns, indexed by question_id."""
        loadings = {f"delta_{k + 1}": column for k, column in enumerate(self.delta.T)}
        return pd.DataFrame({"beta": self.beta, **loadings}, self.question_ids).join(self.columns)

    def probability(self, thetas: ArrayLike) -> pd.DataFrame:
        """The chance of a right answer.

        Parameters
        ----------
        thetas : array [student, ability]

        Returns
        -------
        DataFrame [student, question]
        """
        table = self.log_table(self.read_truth(np.atleast_2d(thetas)))
        return pd.DataFrame(np.exp(table[1].T), columns=self.question_ids)

    def score(self, responses: Any) -> pd.DataFrame:
        """Estimate each student's abilities, by updating a Gaussian belief with each answer.

        The update is approximate, so its order matters a little. Answers are taken in the order
        of the bank, whatever the order of their rows.

        Parameters
        ----------
        responses : Responses, DataFrame or path
            Answers to questions of the bank.

        Returns
        -------
        DataFrame
            By student: ``theta`` and ``se``, then ``theta_2``, ``se_2``, ... and ``n``.
        """
        responses, where = self.match(responses)
        order = np.lexsort([responses.correct, where[responses.question], responses.student])
        item, correct = where[responses.question[order]], responses.correct[order]
        n = np.bincount(responses.student, minlength=len(responses.student_ids))
        first, longest_first = np.cumsum(n) - n, np.argsort(-n, kind="stable")
        theta, se = np.empty((2, len(n), self.dims))
        for block in slices(0, len(n), BLOCK_CELLS // self.dims**2):
            who = longest_first[block]
            mean, cov = belief = self.start(len(who))
            for step in range(n[who[0]]):  # in lock step, among those who have this many answers
                going = slice(np.count_nonzero(n[who] > step))
                rows = first[who[going]] + step
                j = item[rows]
                after = belief.take(going).update(self.delta[j], self.beta[j], correct[rows])
                mean[going], cov[going] = after
            theta[who], se[who] = mean, np.sqrt(np.einsum("nkk->nk", cov))
        return pd.DataFrame(by_ability(theta, se) | {"n": n}, responses.student_ids)

    def start(self, n: int, prior: Gaussian | None = None) -> Belief:
        """The belief about each of n students before any answer."""
        mean, cov = prior or self.prior
        return Belief(np.tile(mean, (n, 1)), np.tile(cov, (n, 1, 1)))

    def log_p(self, states: np.ndarray, items: np.ndarray) -> np.ndarray:
        """As for any bank, but a state is a vector along the last axis."""
        logit = np.vecdot(states, self.delta[items]) - self.beta[items]
        return np.stack(log_probabilities(logit)[::-1])

    def grid(self, length: int, prior: Any = None) -> Grid:
        raise DataError("This needs a grid of states, and several abilities have too many.")

    def read_truth(self, truth: Any) -> np.ndarray:
        names = [f"theta{suffix}" for suffix in suffixes(self.dims)]
        if isinstance(truth, pd.DataFrame) and set(names) <= set(truth.columns):
            truth = truth[names]
        abilities = as_numbers(truth)
        if abilities.shape[1:] != (self.dims,) or not np.isfinite(abilities).all():
            raise DataError(f"truth must be finite abilities [students, {self.dims}].")
        return abilities

    def read_prior(self, pair: Any) -> Gaussian:
        """A user's (mean, cov), checked."""
        k = self.dims
        try:
            mean, cov = (np.array(part, float) for part in pair)
            shaped = mean.shape in ((), (k,)) and cov.shape == (k, k) and np.allclose(cov, cov.T)
            valid = shaped and np.isfinite(mean + cov).all() and np.linalg.eigvalsh(cov)[0] > 0
        except (TypeError, ValueError):
            valid = False
        if not valid:
            raise DataError(
                f"The prior must be a pair (mean, cov): {k} means, and a {k} by {k} covariance "
                "matrix that is symmetric and positive definite."
            )
        return Gaussian(mean + np.zeros(k), cov)


def suffixes(dims: int) -> list[str]:
    """What follows ``theta`` and ``se`` in the name of each ability's column."""
    return ["", *(f"_{k}" for k in range(2, dims + 1))]


def by_ability(theta: np.ndarray, se: np.ndarray) -> dict[str, np.ndarray]:
    """The columns theta, se, theta_2, se_2, ... from arrays [student, ability]."""
    columns = {}
    for k, suffix in enumerate(suffixes(theta.shape[1])):
        columns[f"theta{suffix}"], columns[f"se{suffix}"] = theta[:, k], se[:, k]
    return columns
