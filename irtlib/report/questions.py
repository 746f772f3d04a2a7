"""The table of questions: estimates, classical figures, and what to look at, in plain words."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

import irtlib
from irtlib import checks
from irtlib.banks.bank import Bank
from irtlib.banks.item_bank import ItemBank
from irtlib.banks.lookup import bank_of
from irtlib.checks.misfit import Comparison
from irtlib.core.errors import DataError, IrtWarning, some
from irtlib.core.fit import Fit
from irtlib.core.responses import Responses
from irtlib.reading import read_responses
from irtlib.report import groups
from irtlib.report.concerns import CONCERNS, MANY_ANSWERS, judge
from irtlib.report.options import rivals
from irtlib.report.svg import Chart

MOST_ROWS = 20_000
MOST_CURVES = 1_000
MOST_CHOICES = 8
AMPLE_ANSWERS = 20_000  # to a question: more would show no departure large enough to matter
AMPLE_RECORD = 1_000  # answers by a student: more would place them no better on a curve


def review_questions(fit: Fit, responses: Any) -> pd.DataFrame:
    """The report's table of questions, most urgent first.

    It joins ``fit.items``, :func:`irtlib.checks.item_statistics` and the ``p_value`` of
    :func:`irtlib.checks.item_fit`, and adds each question's ``concern``, if it has one.

    Parameters
    ----------
    fit : Fit
    responses : Responses, DataFrame or path
        The responses that it was fitted to.

    Returns
    -------
    DataFrame
        By question.

    Examples
    --------
    >>> import irtlib
    >>> responses = irtlib.datasets.load("lsat7").to_wide()
    >>> responses["q1"] = 1 - responses["q1"]  # as a wrong key would score it
    >>> table = irtlib.report.review_questions(irtlib.TwoPL().fit(responses), responses)
    >>> table["concern"].head(1).to_dict()
    {'q1': 'Check the key'}
    """
    return Review(fit, responses).questions.drop(columns=["rival", "stronger"])


class Review:
    """A fit's questions, checked against the responses that it was fitted to."""

    def __init__(self, fit: Any, responses: Any) -> None:
        self.fit, self.bank = fit, _general_bank(fit)
        read = self.bank.read if self.bank and self.bank.has_points else read_responses
        self.data = data = read(responses)
        for ids, known in ((data.question_ids, fit.items), (data.student_ids, fit.students)):
            if not ids.equals(known.index) and len(strangers := ids.difference(known.index)):
                raise DataError(
                    f"The fit has not seen {some(strangers)}. A report needs the responses that "
                    "the model was fitted to."
                )
        self.adaptive = _is_adaptive(fit, data)
        table = checks.item_statistics(data)
        table = table.join(fit.items.drop(columns=table.columns, errors="ignore"))
        table["flag"] = table.get("flag", "")
        self.sample = _enough_students(data, table["n"])
        testable = table.index[table["n"] >= MANY_ANSWERS]
        self.tested = _enough_questions(self.sample, testable)
        self.comparison = None if self.bank is None else Comparison(self.bank, self.tested)
        self.groups = groups.compare(fit, data)
        test = self.comparison.test() if self.comparison and not self.adaptive else pd.DataFrame()
        test = test.reindex(table.index, columns=["p_value", "rmsd"])
        options = rivals(data) if "choice" in data.extra else pd.DataFrame()
        options = options.reindex(table.index, columns=["choice", "likelier", "stronger"])
        table = table.assign(
            p_value=test["p_value"], rival=options["choice"], stronger=options["stronger"].eq(True)
        )
        dif = self.groups and self.groups.dif
        evidence = test.assign(
            key_in_doubt=options["likelier"].eq(True),
            differs=table.index.isin([] if dif is None else dif.index[dif["flagged"]]),
        )
        self.questions = judge(table, evidence, self.adaptive)

    def by_concern(self) -> dict[str, pd.Index]:
        """The questions that have each concern, most urgent first."""
        found = {name: self.questions.index[self.questions["concern"] == name] for name in CONCERNS}
        return {name: ids for name, ids in found.items() if len(ids)}

    def rows(self, labels: pd.Series) -> list[dict[Any, Any]]:
        """What the page prints of each question. The first also get a curve and their options."""
        listed = self.questions.head(MOST_ROWS).assign(label=labels)
        if (out_of := self.data.out_of) is not None:
            listed["most"] = pd.Series(out_of, self.data.question_ids)
        rows = {name: {**row, "id": name} for name, row in listed.to_dict("index").items()}
        detailed = listed.index[:MOST_CURVES]
        for name, chart in self._curves(detailed).items():
            rows[name]["curve"] = chart
        if hasattr(self.fit, "q"):
            q = self.fit.q.loc[listed.index]
            for name, needed in zip(q.index, q.to_numpy(bool), strict=True):
                rows[name]["needs"] = q.columns[needed].tolist()
        if "choice" in self.data.extra:
            options = checks.distractors(self.data).reset_index()
            options = options[options["question_id"].isin(detailed)]
            common = options.sort_values(["key", "n"]).groupby("question_id").tail(MOST_CHOICES)
            for option in common.sort_index().to_dict("records"):
                rows[option["question_id"]].setdefault("options", []).append(option)
        return list(rows.values())

    def _curves(self, ids: pd.Index) -> dict[Any, Chart]:
        if self.bank is None or self.comparison is None:
            return {}
        comparison = self.comparison
        if self.tested is not self.sample:
            comparison = Comparison(self.bank, _enough_questions(self.sample, ids))
        if isinstance(self.bank, ItemBank):
            thetas = self.bank.prior.mean + self.bank.prior.sd * np.linspace(-2.5, 2.5, 21)
            lines = self.bank.probability(thetas)[ids]
        else:  # observed against predicted
            lines = pd.DataFrame(dict.fromkeys(ids, (0, 1)), index=[0, 1])
        points = comparison.curves()
        points = points[points.index.isin(ids)]
        x, y = points["position"].to_numpy(), points["observed"].to_numpy()
        across = lines.index.to_numpy()
        return {
            name: Chart(across[[0, -1]], (0, 1)).line(across, lines[name]).dots(x[at], y[at])
            for name, at in points.groupby(level=0).indices.items()
        }


def _general_bank(fit: Any) -> Bank | None:
    """The fit's bank; with several dimensions, that of the general one, which `items` describes."""
    if getattr(fit, "dims", 1) > 1:
        bank = ItemBank(fit.items[["a", "b"]])
        bank.population = fit.population
        return bank
    return bank_of(fit)


def _is_adaptive(fit: Any, data: Responses) -> bool:
    """Whether questions were chosen from earlier answers. Learning would mislead that test."""
    if hasattr(fit, "population"):
        return fit.population.adaptive
    with warnings.catch_warnings(action="ignore", category=IrtWarning):
        return fit.model != "Dynamic" and irtlib.em.find_population(data).adaptive


def _enough_students(data: Responses, n: pd.Series) -> Responses:
    """A random sample of students that leaves nine questions in ten with ample answers."""
    share = AMPLE_ANSWERS / max(n.quantile(0.1), 1)
    if share >= 1:
        return data
    chosen = np.random.default_rng(0).random(len(data.student_ids)) < share
    return data.take(chosen[data.student])


def _enough_questions(data: Responses, wanted: pd.Index) -> Responses:
    """The `wanted` questions, and a random sample of others that leaves records ample."""
    share = AMPLE_RECORD * len(data.student_ids) / len(data)
    if share >= 1:
        return data
    chosen = np.random.default_rng(0).random(len(data.question_ids)) < share
    chosen |= data.question_ids.isin(wanted)
    return data if chosen.all() else data.take(chosen[data.question])
