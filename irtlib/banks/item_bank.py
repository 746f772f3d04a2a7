"""A bank of items with known logistic curves, and a prior for the abilities of its takers."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from irtlib.banks.point_estimates import point_estimates
from irtlib.banks.scoring import ability_prior, posterior_summary
from irtlib.core.answers import Answers, positions
from irtlib.core.errors import DataError, some
from irtlib.information import fisher_information, probability
from irtlib.reading import read_responses, read_table
from irtlib.reading.item_table import content_areas, heading, numbers, refuse

ESTIMATORS = ("eap", "map", "ml", "wle")


class ItemBank:
    r"""Items with known curves, :math:`P_j(\theta) = c_j + (1 - c_j)\,\sigma(a_j(\theta - b_j))`.

    Parameters
    ----------
    items : DataFrame or path
        The columns question_id, a and b, and optionally c and content.
    prior : (mean, sd), optional
        Of the normal distribution of abilities. By default it comes from the columns
        prior_mean and prior_sd, which a fit writes, or else is (0, 1).

    Attributes
    ----------
    question_ids : Index
        The items, in order.
    a : array [item]
        Their slopes. The arrays ``b`` and ``c`` hold their difficulties and floors.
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

    def __init__(self, items: Any, prior: tuple[float, float] | None = None) -> None:
        table = read_table(items).rename(columns=heading)
        if table.empty or not {"a", "b"} <= set(table.columns):
            raise DataError(
                "A bank needs at least one row, with the columns question_id, a and b. "
                f"Found {len(table)} rows and the columns {some(table.columns, 20)}."
            )
        if "c" not in table:  # as other programs name it
            table = table.rename(columns=dict.fromkeys(["g", "guess", "guessing"], "c"))
        self.question_ids: pd.Index = table.index
        self.a, self.b = numbers(table, "a"), numbers(table, "b")
        self.c = numbers(table, "c") if "c" in table else np.zeros(len(table))
        refuse(self.question_ids, (self.c < 0) | (self.c >= 1), "c must be at least 0 and below 1")
        self.content = content_areas(table)
        self.prior = ability_prior(_stated_prior(table) if prior is None else prior)

    def __len__(self) -> int:
        return len(self.question_ids)

    def __repr__(self) -> str:
        mean, sd = self.prior
        return f"<ItemBank: {len(self):,} items, abilities with mean {mean:.2f} and SD {sd:.2f}>"

    @property
    def items(self) -> pd.DataFrame:
        """The parameters, indexed by question_id."""
        content = {} if self.content is None else {"content": self.content}
        return pd.DataFrame({"a": self.a, "b": self.b, "c": self.c, **content}, self.question_ids)

    def to_frame(self) -> pd.DataFrame:
        """``items`` with the prior as two more columns: a table that reads back as this bank."""
        return self.items.assign(prior_mean=self.prior.mean, prior_sd=self.prior.sd)

    def probability(self, thetas: ArrayLike) -> pd.DataFrame:
        r"""The chance of a right answer, :math:`P_j(\theta)`.

        Parameters
        ----------
        thetas : number or array
            Abilities.

        Returns
        -------
        DataFrame [theta, question]
        """
        return self._tabulate(probability, thetas)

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
        return self._tabulate(fisher_information, thetas)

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
        responses = read_responses(responses)
        used = np.maximum(positions(responses, self.question_ids), 0)  # -1 was never answered
        a, b, c = self.a[used], self.b[used], self.c[used]
        answers = Answers(responses)
        if method == "eap":
            theta, se, _ = posterior_summary(answers, a, b, c, self.prior)
        else:
            theta, se = point_estimates(method, responses, answers, a, b, c, self.prior)
        table = {"theta": theta, "se": se, "n": answers.per_student}
        return pd.DataFrame(table, index=responses.student_ids)

    def _tabulate(self, curve: Any, thetas: ArrayLike) -> pd.DataFrame:
        at = np.asarray(thetas, dtype=float).reshape(-1)
        values = curve(at[:, None], self.a, self.b, self.c)
        return pd.DataFrame(values, pd.Index(at, name="theta"), self.question_ids, copy=False)


def _stated_prior(table: pd.DataFrame) -> list[float]:
    """The mean and SD in the columns that a fit writes, or else 0 and 1."""
    prior = []
    for column, default in ("prior_mean", 0.0), ("prior_sd", 1.0):
        values = np.unique(numbers(table, column)) if column in table else [default]
        if len(values) > 1:
            raise DataError("prior_mean and prior_sd differ between rows. Choose one with prior=.")
        prior.append(values[0])
    return prior
