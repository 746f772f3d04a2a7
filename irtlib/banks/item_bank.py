"""A bank of items with known logistic curves, and a prior for the abilities of its takers."""

import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from irtlib.banks.bank import Bank, Grid, as_numbers
from irtlib.banks.items import FAMILIES, Items, point_columns, read_steps, step_columns
from irtlib.banks.point_estimates import point_estimates
from irtlib.banks.scoring import Normal, ability_grid, ability_prior, posterior_summary
from irtlib.core import limits
from irtlib.core.answers import Answers
from irtlib.core.errors import DataError, some
from irtlib.reading.item_table import content_areas, numbers, read_items, refuse

FROM_A_FIT = re.compile(r"(a|b\d*|c)(_se)?|scores|family|prior_mean|prior_sd|n|flag")
ESTIMATORS = ("eap", "map", "ml", "wle")


class ItemBank(Bank):
    r"""Items with known curves, :math:`P_j(\theta) = c_j + (1 - c_j)\,\sigma(a_j(\theta - b_j))`.

    Parameters
    ----------
    items : DataFrame or path
        The columns question_id, a and b, and optionally c and content. An item with partial
        credit has the steps b1, b2, ... in place of b. Its ``scores`` are 0, 1, 2, ... unless
        that column lists others, as in "0 0.5 1", and a is per point. The column ``family`` is
        "partial_credit", the default, or "graded".
    prior : (mean, sd), optional
        Of the normal distribution of abilities. By default it comes from the columns
        prior_mean and prior_sd, which a fit writes, or else is (0, 1).

    Attributes
    ----------
    question_ids : Index
        The items, in order.
    a : array [item]
        Their slopes. The arrays ``b`` and ``c`` hold their difficulties and floors.
    points : array [score, item]
        What each score is worth, or NaN where an item has fewer scores.
    prior : (mean, sd)
        The distribution of abilities, also as ``prior.mean`` and ``prior.sd``.

    Examples
    --------
    >>> import pandas as pd
    >>> import irtlib
    >>> items = pd.DataFrame({"question_id": ["easy", "hard"], "a": [1, 2], "b": [-1, 1]})
    >>> bank = irtlib.ItemBank(items)
    >>> bank.probability([-1, 1]).round(2)  # doctest: +NORMALIZE_WHITESPACE
    question_id  easy  hard
    theta
    -1.0         0.50  0.02
     1.0         0.88  0.50
    >>> bank.information([-1, 1]).round(2)  # doctest: +NORMALIZE_WHITESPACE
    question_id  easy  hard
    theta
    -1.0         0.25  0.07
     1.0         0.10  1.00
    """

    measures = "ability"
    population: Any = None  # of the fit that made the bank. Only the checks of that fit use it.

    def __init__(self, items: Any, prior: tuple[float, float] | None = None) -> None:
        table = read_items(items)
        if "delta_2" in table:
            raise DataError("These items measure several abilities. Use a MultidimensionalBank.")
        self._table, self.question_ids = table, table.index
        self.a = numbers(table, "a")
        self.steps, self.points = read_steps(table)
        self.c = numbers(table, "c") if "c" in table else np.zeros(len(table))
        refuse(self.question_ids, (self.c < 0) | (self.c >= 1), "c must be at least 0 and below 1")
        self.curves = Items.of(self.a, self.steps, self.c, self.points, _stated_family(table))
        several = ~np.isnan(self.steps[1:]).all(axis=0)
        self.b = np.where(several, self.curves.difficulties(), self.steps[0])
        refuse(self.question_ids, several & (self.c > 0), "Only right-or-wrong items can have c")
        if self.curves.family == "graded":
            crossing = (self.a * np.diff(self.steps, axis=0) <= 0).any(axis=0)
            refuse(self.question_ids, crossing, "The steps of a graded item must be in order")
        self.content = content_areas(table)
        self.prior: Normal = ability_prior(_stated_prior(table) if prior is None else prior)

    def __repr__(self) -> str:
        mean, sd = self.prior
        return f"<ItemBank: {len(self):,} items, abilities with mean {mean:.2f} and SD {sd:.2f}>"

    @property
    def items(self) -> pd.DataFrame:
        """The parameters, indexed by question_id."""
        columns = {"a": self.a, "b": self.b, "c": self.c, **step_columns(self.steps, self.points)}
        if self.has_points:
            columns |= point_columns(self.points, self.curves.family)
        if self.content is not None:
            columns["content"] = self.content
        return pd.DataFrame(columns, self.question_ids)

    @cached_property
    def columns(self) -> pd.DataFrame:  # type: ignore[override]
        return self._table[[name for name in self._table if not FROM_A_FIT.fullmatch(name)]]

    def to_frame(self) -> pd.DataFrame:
        """``items`` with the prior and any other columns: a table that reads back as this bank."""
        table = self.items.assign(prior_mean=self.prior.mean, prior_sd=self.prior.sd)
        return table.join(self.columns.drop(columns="content", errors="ignore"))

    def probability(self, thetas: ArrayLike) -> pd.DataFrame:
        r"""The chance of a right answer, :math:`P_j(\theta)`, or the expected share of the points.

        Parameters
        ----------
        thetas : number or array
            Abilities.

        Returns
        -------
        DataFrame [theta, question]
        """
        shares = np.nan_to_num(self.points / self.out_of)[..., None]
        return self._tabulate(lambda items, at: (items.at(at).p * shares).sum(axis=0), thetas)

    def information(self, thetas: ArrayLike) -> pd.DataFrame:
        r"""Fisher information, :math:`I_j(\theta)`.

        Parameters
        ----------
        thetas : number or array
            Abilities.

        Returns
        -------
        DataFrame [theta, question]
            A row's sum is the information of the whole test.
        """
        return self._tabulate(Items.information, thetas)

    def score(self, responses: Any, method: str = "eap") -> pd.DataFrame:
        """Estimate each student's ability. See "Maximum likelihood".

        Parameters
        ----------
        responses : Responses, DataFrame or path
            Answers to questions of the bank.
        method : {"eap", "map", "ml", "wle"}
            The posterior mean, the posterior mode, maximum likelihood or Warm's weighted
            likelihood. ML is -inf or inf where the likelihood has no maximum. With no answers,
            EAP and MAP give the prior, and ML and WLE give NaN.

        Returns
        -------
        DataFrame
            By student: the estimate ``theta``, its error ``se`` and the number of answers ``n``.

        Examples
        --------
        The last of these students got everything right:

        >>> import irtlib
        >>> lsat = irtlib.datasets.load("lsat7")
        >>> bank = irtlib.TwoPL().fit(lsat).bank
        >>> bank.score(lsat)["theta"].tail(1).round(2).item()
        0.73
        >>> bank.score(lsat, "ml")["theta"].tail(1).item()
        inf
        """
        if (method := str(method).lower()) not in ESTIMATORS:
            raise DataError(f"method must be one of {some(ESTIMATORS)}, not {method!r}.")
        responses, used = self.match(responses)
        answers, items = Answers(responses, n_scores=len(self.points)), self.curves.take(used)
        if method == "eap":
            theta, se, _ = posterior_summary(answers, items, self.prior)
        else:
            theta, se = point_estimates(method, responses, answers, items, self.prior)
        table = {"theta": theta, "se": se, "n": answers.per_student}
        return pd.DataFrame(table, index=responses.student_ids)

    def log_p(self, states: np.ndarray, items: np.ndarray) -> np.ndarray:
        items = np.array(items, ndmin=np.ndim(states), copy=None)
        return self.curves.take(items).at(states).log_p

    def p(self, states: np.ndarray, items: np.ndarray) -> np.ndarray:
        return self.curves.take(np.array(items, ndmin=np.ndim(states), copy=None)).at(states).p

    def grid(self, length: int, prior: Any = None, repeats: bool = False) -> Grid:
        """As for any bank. With `repeats`, one item may be answered again and again."""
        prior = self.prior if prior is None else ability_prior(prior)
        peaks = self.curves.peak_information()
        # One steep item cuts a posterior off more sharply than its information suggests.
        information = max(_sum_of_largest(peaks, length, repeats), 3 * peaks.max())
        reach = self._reach(-1, length, repeats, prior), self._reach(1, length, repeats, prior)
        count = sum(reach) * np.sqrt(1 + information * prior.sd**2)
        limits.check("ability nodes for items this steep and this prior", count, 1_000_000)
        nodes, _ = ability_grid(prior, np.array([information]), 1.25, reach)
        return Grid(nodes, prior.log_weights(nodes))

    def read_truth(self, truth: Any) -> np.ndarray:
        abilities = as_numbers(truth)
        if abilities.ndim != 1 or not np.isfinite(abilities).all():
            raise DataError("truth must be a vector with one finite ability for each student.")
        return abilities

    def _reach(self, direction: int, length: int, repeats: bool, prior: Normal) -> float:
        """How many prior SDs a posterior extends, if every answer pulls this way its hardest."""
        items = self.curves._replace(c=0 * self.c)
        distance, fall = 0.0, 0.0
        while fall < 16:  # in log density, from the mode
            curve = items.at(prior.mean + direction * distance * prior.sd)
            pulls = (direction * prior.sd * curve.by_theta(items.slopes)[0]).max(axis=0)
            stride = max(0.5, distance / 16)
            fall += stride * max(distance + stride / 2 - _sum_of_largest(pulls, length, repeats), 0)
            distance += stride
        return distance

    def _tabulate(self, function: Any, thetas: ArrayLike) -> pd.DataFrame:
        at = np.asarray(thetas, dtype=float).reshape(-1)
        values = function(self.curves.take(np.c_[: len(self)]), at.clip(-1e100, 1e100)).T
        return pd.DataFrame(values, pd.Index(at, name="theta"), self.question_ids, copy=False)


def _sum_of_largest(values: np.ndarray, count: int, repeats: bool) -> float:
    if repeats:
        return count * values.max()
    count = min(count, len(values))
    return np.partition(values, -count)[-count:].sum()


def _stated_family(table: pd.DataFrame) -> str:
    stated = list(set(table["family"]) - {""}) if "family" in table else []
    if len(stated) > 1 or not set(stated) <= set(FAMILIES):
        raise DataError(f"A bank has one family, out of {some(FAMILIES)}. Found {some(stated)}.")
    return stated[0] if stated else "partial_credit"


def _stated_prior(table: pd.DataFrame) -> list[float]:
    """The mean and SD in the columns that a fit writes, or else 0 and 1."""
    prior = []
    for column, default in ("prior_mean", 0.0), ("prior_sd", 1.0):
        values = np.unique(numbers(table, column)) if column in table else [default]
        if len(values) > 1:
            raise DataError("prior_mean and prior_sd differ between rows. Choose one with prior=.")
        prior.append(values[0])
    return prior
