"""Gather the figures of a report and fill in the page."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from irtlib import __version__, checks
from irtlib.banks.bank import Bank
from irtlib.banks.diagnostic_bank import DiagnosticBank
from irtlib.banks.item_bank import ItemBank
from irtlib.banks.scoring import Z_90
from irtlib.core import staging
from irtlib.core.fit import Fit
from irtlib.core.responses import Responses
from irtlib.information import fisher_information
from irtlib.reading import read_responses
from irtlib.report import svg
from irtlib.report.questions import (
    CONCERNS,
    MANY_ANSWERS,
    MOST_CURVES,
    general_bank,
    question_rows,
    question_table,
)

MOST_STUDENTS = 5_000
MOST_PROFILES = 1024  # beyond which simulating from a diagnostic bank is slow
PARAMETERS = {
    "b": "Difficulty",
    "a": "Discrimination",
    "c": "Guessing",
    "guess": "Guess",
    "slip": "Slip",
}


def write_report(
    fit: Fit,
    responses: Any,
    path: staging.PathLike,
    *,
    title: str | None = None,
    notes: Iterable[str] = (),
) -> None:
    """Write one self-contained HTML page on a fit, whole or not at all.

    Parameters
    ----------
    fit : Fit
        Of any model.
    responses : Responses, DataFrame or path
        The responses that it was fitted to.
    path : path
    title : str, optional
        The page's heading, such as the name of the test.
    notes : iterable of str
        Cautions to print at the top, such as the fit's warnings.

    Examples
    --------
    >>> import irtlib
    >>> responses = irtlib.datasets.load("lsat7")
    >>> fit = irtlib.TwoPL().fit(responses)
    >>> irtlib.report.write_report(fit, responses, "report.html", title="LSAT")
    """
    page = render_report(fit, responses, title=title, notes=notes)
    with staging.whole_or_nothing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def render_report(
    fit: Fit, responses: Any, *, title: str | None = None, notes: Iterable[str] = ()
) -> str:
    """The page of :func:`write_report`, as text.

    Parameters
    ----------
    fit, responses, title, notes
        As in :func:`write_report`.

    Returns
    -------
    str

    Examples
    --------
    >>> import irtlib
    >>> responses = irtlib.datasets.load("lsat7")
    >>> fit = irtlib.TwoPL().fit(responses)
    >>> "<h1>LSAT</h1>" in irtlib.report.render_report(fit, responses, title="LSAT")
    True
    """
    return Report(fit, read_responses(responses)).render(title, notes)


class Report:
    """A fit, reviewed against the responses that it was fitted to."""

    def __init__(self, fit: Fit, data: Responses) -> None:
        self.fit, self.data, self.bank = fit, data, general_bank(fit)
        self.questions, self.points = question_table(fit, self.bank, data)

    def by_concern(self) -> dict[str, pd.Index]:
        """The questions that have each concern, most urgent first."""
        found = {name: self.questions.index[self.questions["concern"] == name] for name in CONCERNS}
        return {name: ids for name, ids in found.items() if len(ids)}

    def render(
        self, title: str | None, notes: Iterable[str], spell: Callable[[str], str] = str
    ) -> str:
        fit, data, bank, questions, points = (
            self.fit,
            self.data,
            self.bank,
            self.questions,
            self.points,
        )
        dims = getattr(fit, "dims", 1)
        students = checks.raw_scores(data)
        estimates = fit.students.loc[students.index]
        if isinstance(bank, ItemBank):
            students = students.join(estimates[["theta", "se"]])
        else:
            students = students.join(estimates[["profile", "flag"]])
        answered = students[students["n"] > 0]
        shown = fit.items.columns.drop("a") if fit.model == "Rasch" else fit.items.columns
        return _template().render(
            title=title or "Test report",
            version=__version__,
            fit=fit,
            model=fit.model.replace("Two", "2").replace("Three", "3"),
            data=data,
            cautions=[spell(note) for note in notes if note not in data.notes],
            questions=questions,
            question_rows=question_rows(questions, points, bank, data),
            most_curves=MOST_CURVES,
            concerns=CONCERNS,
            parameters={name: label for name, label in PARAMETERS.items() if name in shown},
            students=students,
            student_rows=students.head(MOST_STUDENTS).to_dict("index"),
            per_question=questions["n"].median(),
            small=questions["n"].median() < MANY_ANSWERS,
            dims=dims,
            z=Z_90,
            alpha=checks.alpha(data),
            ability=_ability(bank, answered, questions) if isinstance(bank, ItemBank) else None,
            skills=_skills(bank, estimates, answered) if isinstance(bank, DiagnosticBank) else None,
            structure=_structure(bank, data, questions) if dims == 1 else None,
        )


def _ability(bank: ItemBank, students: pd.DataFrame, questions: pd.DataFrame) -> dict[str, Any]:
    theta = students["theta"].to_numpy()
    x = svg.span(np.append(theta, bank.prior[0] + bank.prior[1] * np.array([-2, 2])))
    thetas = np.linspace(*x, 61)
    # Students meet different questions, so each counts by the share of students who met it.
    share = questions["n"].reindex(bank.question_ids, fill_value=0).to_numpy() / len(students)
    information = fisher_information(thetas[:, None], bank.a, bank.b, bank.c) @ share
    y = (0, 1.1 * max(information.max(), 0.1))
    sample = students.sample(min(len(students), 1500), random_state=0)
    return {
        "reliability": checks.reliability(students),
        "se": students["se"].median(),
        "mean": theta.mean(),
        "middle": np.quantile(theta, [0.1, 0.9]),
        "range": svg.span([theta - Z_90 * students["se"], theta + Z_90 * students["se"]]),
        "best": thetas[information.argmax()],
        "histogram": svg.histogram(theta, "ability"),
        "information": svg.Chart(x, y, ("ability", "information")).line(thetas, information),
        "against_raw": svg.Chart((0, 100), x, ("per cent right", "ability")).dots(
            100 * sample["proportion"], sample["theta"]
        ),
        "errors": svg.Chart(x, (0, 1.1 * students["se"].max()), ("ability", "standard error")).dots(
            sample["theta"], sample["se"]
        ),
    }


def _skills(bank: DiagnosticBank, students: pd.DataFrame, raw: pd.DataFrame) -> dict[str, Any]:
    listed = students[bank.attributes].head(MOST_STUDENTS)
    students = students[students["n"] > 0]
    mastery = students[bank.attributes]
    return {
        "mastery": dict(zip(listed.index, listed.to_numpy().tolist(), strict=True)),
        "histogram": svg.histogram(
            100 * raw["proportion"].to_numpy(), "per cent right", step=100 / raw["n"].max()
        ),
        "share": mastery.mean(),
        "sure": np.maximum(mastery, 1 - mastery).mean(),
        "profiles": students["profile"].value_counts(normalize=True).head(8),
    }


def _structure(bank: Bank, data: Responses, questions: pd.DataFrame) -> Any:
    """The checks of dependent pairs and of further dimensions, if the data can bear them."""
    if (questions["n"] >= MANY_ANSWERS).sum() < 4:
        return None
    if isinstance(bank, DiagnosticBank) and len(bank.prior) > MOST_PROFILES:
        return None
    pairs = checks.local_dependence(bank, data, min_students=MANY_ANSWERS)
    if pairs.empty:
        return None
    beyond_chance = np.sqrt(2 * np.log(20 * len(pairs)) / pairs["n"])  # for all pairs at once
    spectrum = checks.dimensionality(bank, data, replicates=9, max_students=3000)
    return {
        "tested": len(pairs),
        "pairs": pairs[pairs["excess"] > np.maximum(0.2, beyond_chance)],
        "first": spectrum.iloc[0],
    }


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("irtlib.report", "."),
        autoescape=True,
    )
    environment.filters.update(
        number=lambda x, digits=2: f"{x:z,.{digits}f}".replace("-", "−") if x == x else "–",
        percent=lambda x: f"{x:.0%}" if x == x else "–",
        plural=lambda n, noun: f"{n:,.0f} {noun}{'' if round(n) == 1 else 's'}",
    )
    return environment.get_template("page.html")
