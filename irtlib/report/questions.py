"""The table of questions: estimates, classical figures, and what to look at, in plain words."""

from typing import Any

import numpy as np
import pandas as pd

from irtlib import checks
from irtlib.banks.bank import Bank
from irtlib.banks.item_bank import ItemBank
from irtlib.banks.scoring import Z_90
from irtlib.checks.misfit import Comparison
from irtlib.core.errors import DataError, some
from irtlib.core.fit import Fit
from irtlib.core.flags import FEW_ANSWERS
from irtlib.core.responses import Responses
from irtlib.information import probability
from irtlib.reading import read_responses
from irtlib.report.svg import Chart

MOST_ROWS = 20_000
MOST_CURVES = 1_000
MOST_CHOICES = 8
MANY_ANSWERS = 100  # to a question: enough to outweigh the prior, and to check the model

# Most urgent first: the heading, and the advice that the page gives once for each.
CONCERNS = {
    "Check the key": "Stronger students got it wrong more often than weaker ones, or nobody got it "
    "right. The key may be wrong, or the wording may mislead those who know most.",
    "May repeat another": "It is far steeper than the rest, as when a question is entered twice or "
    "gives another away. It then counts for too much: leave one of the two out and fit again.",
    "Separates poorly": "Strong and weak students did about equally well, so the question adds "
    "little to the ranking. It may be ambiguous, guessable or about something else.",
    "Off the curve": "The answers depart from the model's curve by more than chance, and by five "
    "points or more on average. Trust its estimates less.",
    "Worth a look": "It did little to favour the stronger students here, but the answers are few "
    "enough for that to be chance.",
    "Uncertain": "The answers say too little about this question, as when everyone got it right "
    "or few met it. Its estimates come mostly from the other questions.",
}
PLAIN_FLAGS = {"all right": "everyone got it right", "all wrong": "everyone got it wrong"}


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
    table, _ = question_table(fit, general_bank(fit), read_responses(responses))
    return table.drop(columns=["urgency", "rival"])


def general_bank(fit: Any) -> Bank:
    """The fit's bank; with several dimensions, that of the general one, which `items` describes."""
    return ItemBank(fit.items[["a", "b"]]) if getattr(fit, "dims", 1) > 1 else fit.bank


def question_table(fit: Fit, bank: Bank, data: Responses) -> tuple[pd.DataFrame, Any]:
    """The fit's items with their checks, most urgent first, and the points of their curves."""
    for ids, known in ((data.question_ids, fit.items), (data.student_ids, fit.students)):
        if len(strangers := ids[known.index.get_indexer(ids) < 0]):
            raise DataError(
                f"The fit has not seen {some(strangers)}. A report needs the responses that the "
                "model was fitted to."
            )
    table = checks.item_statistics(data)
    table = table.join(fit.items.drop(columns=table.columns, errors="ignore"))
    comparison = Comparison(bank, data)
    test = comparison.test()
    table["p_value"] = test["p_value"]
    misfits = (test["p_value"] * test["p_value"].count() < 0.05) & (test["rmsd"] >= 0.05)

    # In a small class the item prior pulls a miskeyed question's slope up towards the others',
    # so the flags rest on the item-rest correlation, which no prior touches. With many answers
    # the fit must agree: in an adaptive test's log, sound questions have negative correlations.
    # Rarely right answers are the exception, since a 3PL can pass those off as guesses.
    flat = table["flag"].str.contains("discriminating")
    r = table["item_rest"].where(table["n"] >= FEW_ANSWERS)
    usual = r.dropna().median()
    r = r.where(flat | (table["n"] < MANY_ANSWERS) | (table["proportion"] < 0.3))
    margin = Z_90 / np.sqrt(table["n"].clip(lower=2) - 1)
    table["rival"] = _rivals(data).reindex(table.index) if "choice" in data.extra else np.nan
    nobody = (table["right"] == 0) & (table["n"] >= FEW_ANSWERS)
    conditions = [
        (r + margin < 0) | ((r < 0) & table["rival"].notna()) | nobody,
        table["flag"].str.contains("steep"),
        (r + margin < min(0.15, usual / 2)) | (flat & (r + margin < 0.25)),
        misfits,
        (r < 0) | (flat & r.notna()) | ((r < 0.25) & table["rival"].notna()),
        table["flag"] != "",
    ]
    table["urgency"] = np.select(conditions, range(len(CONCERNS)), len(CONCERNS))
    table["concern"] = np.array([*CONCERNS, ""])[table["urgency"]]
    table["flag"] = table["flag"].replace(PLAIN_FLAGS, regex=True)
    within = (r + margin).where(table["concern"] != "", 0).fillna(1)
    return table.iloc[np.lexsort([within, table["urgency"]])], comparison.curves()


def _rivals(data: Responses) -> pd.Series:
    """By question, a wrong option that drew most students, or more and stronger than the key."""
    options = checks.distractors(data).reset_index().astype({"question_id": "str"})
    key = options[options["key"]].groupby("question_id").agg({"n": "sum", "rest": "max"})
    wrong = options[~options["key"] & (options["choice"] != "")]
    wrong = wrong.join(key.add_suffix("_key"), on="question_id")
    wrong = wrong.fillna({"n_key": 0, "rest_key": -1})  # where nobody chose the key
    rivals = wrong.query("n > n_key and (rest > rest_key or share > 0.5)").sort_values("n")
    return rivals.groupby("question_id")["choice"].last()


def question_rows(
    table: pd.DataFrame, points: Any, bank: Bank, data: Responses
) -> list[dict[Any, Any]]:
    """What the page prints of each question; the first rows also get a curve and their options."""
    rows = {
        name: {**row, "id": name} for name, row in table.head(MOST_ROWS).to_dict("index").items()
    }
    detailed = table.index[:MOST_CURVES]
    points = points[points.index.isin(detailed)]
    x, y = points["position"].to_numpy(), points["observed"].to_numpy()
    for name, at in points.groupby(level=0).indices.items():
        rows[name]["curve"] = _curve(bank, name).dots(x[at], y[at])
    if "choice" in data.extra:
        options = checks.distractors(data).reset_index()
        options = options[options["question_id"].isin(detailed)]
        common = options.sort_values(["key", "n"]).groupby("question_id").tail(MOST_CHOICES)
        for option in common.sort_index().to_dict("records"):
            rows[option["question_id"]].setdefault("options", []).append(option)
    return list(rows.values())


def _curve(bank: Bank, name: Any) -> Chart:
    if not isinstance(bank, ItemBank):
        return Chart((0, 1), (0, 1)).line([0, 1], [0, 1])
    (mean, sd), j = bank.prior, bank.question_ids.get_loc(name)
    thetas = mean + sd * np.linspace(-2.5, 2.5, 21)
    curve = probability(thetas, bank.a[j], bank.b[j], bank.c[j])
    return Chart((thetas[0], thetas[-1]), (0, 1)).line(thetas, curve)
