"""Gather the figures of a report and fill in the page."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from irtlib import __version__, checks
from irtlib.banks.item_bank import ItemBank
from irtlib.banks.scoring import Z_90
from irtlib.checks.classical import tally
from irtlib.core import staging
from irtlib.core.fit import Fit
from irtlib.report import advice, groups, questions, skills, students
from irtlib.report.concerns import CONCERNS, MANY_ANSWERS, MILD
from irtlib.report.questions import Review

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
    return Report(fit, responses).render(title, notes)


class Report(Review):
    """A review of a fit's questions, with all else that the page says."""

    def render(
        self, title: str | None, notes: Iterable[str], spell: Callable[[str], str] = str
    ) -> str:
        """The page. `spell` puts a note's Python arguments in the reader's terms."""
        fit, data, table = self.fit, self.data, self.questions
        parameters = fit.items.columns.drop("a") if fit.model == "Rasch" else fit.items.columns
        findings = getattr(fit, "findings", [])
        few_answers = table["n"].median() < MANY_ANSWERS
        misfit = (table["concern"] == "Off the curve").sum() > max(3, table["p_value"].count() / 5)
        return _template().render(
            title=title or "Test report",
            version=__version__,
            z=Z_90,
            fit=fit,
            data=data,
            marked=data.uncut or data,
            dims=getattr(fit, "dims", 1),
            cautions=[
                spell(note) for note in notes if not note.startswith((*data.notes, *findings))
            ],
            findings=[spell(finding) for finding in findings],
            adaptive=self.adaptive,
            groups=self.groups,
            least_group=groups.LEAST_GROUP,
            notes=[spell(note) for note in data.notes],
            questions=table,
            question_rows=self.rows(students.question_labels(data.question_ids)),
            has_curves=self.bank is not None,
            most_curves=questions.MOST_CURVES,
            concerns=CONCERNS,
            urgent=table[~table["concern"].isin([*MILD, ""])],
            by_concern=self.by_concern(),
            parameters={name: label for name, label in PARAMETERS.items() if name in parameters},
            per_question=table["n"].median(),
            small=few_answers,
            misfit=misfit,
            contest=None if self.adaptive else advice.contest(fit, data, few_answers, misfit),
            alpha=checks.alpha(data.uncut or data),
            structure=self._structure(),
            **self._students(),
        )

    def _students(self) -> dict[str, Any]:
        """The table of students, and what the page says of their abilities or their skills."""
        fit, data = self.fit, self.data
        table = tally(data.uncut or data, "student")
        if data.roster is not None and "name" in data.roster:
            table["name"] = data.roster["name"].fillna("")
        present = (table["n"] > 0).to_numpy()
        found: dict[str, Any] = {"students": table}
        listed = table.head(MOST_STUDENTS)
        if hasattr(fit, "q"):
            verdicts = skills.verdicts(fit, data)
            found["skills"] = skills.summary(fit, verdicts[present])
            known = verdicts.head(MOST_STUDENTS)
            mastery = fit.students.loc[known.index, known.columns].where(known != skills.UNKNOWN)
            listed = listed.assign(profile=skills.profiles(known), mastery=list(mastery.to_numpy()))
        elif "theta" in fit.students:
            table[["theta", "se"]] = fit.students[["theta", "se"]]
            listed = table.head(MOST_STUDENTS)
            found["ability"] = students.ability_summary(table[present])
            if isinstance(self.bank, ItemBank):
                n = self.questions["n"]
                found["information"] = students.information(self.bank, table[present], n)
        if "ability" not in found:
            found["raw_histogram"] = students.raw_histogram(table[present])
        strips = students.answer_strips(data.uncut or data, len(listed))
        found["student_rows"] = [
            {**row, "id": name, "answers": strips.get(position, "")}
            for position, (name, row) in enumerate(listed.to_dict("index").items())
        ]
        return found

    def _structure(self) -> Any:
        """The checks of dependent pairs and of further dimensions, if the data can bear them."""
        bank, data = self.bank, self.sample
        if bank is None or self.adaptive or getattr(self.fit, "dims", 1) > 1:
            return None
        if (self.questions["n"] >= MANY_ANSWERS).sum() < 4 or len(bank.prior) > MOST_PROFILES:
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
    environment = jinja2.Environment(loader=jinja2.PackageLoader("irtlib.report"), autoescape=True)
    environment.filters.update(
        number=lambda x, digits=2: f"{x:z,.{digits}f}".replace("-", "−") if pd.notna(x) else "–",
        points=lambda x: f"{round(x, 2):,.12g}",
        percent=lambda x: f"{x:.0%}" if pd.notna(x) else "–",
        plural=lambda n, noun: f"{n:,.0f} {noun}{'' if round(n) == 1 else 's'}",
        model=lambda name: name.replace("Two", "2").replace("Three", "3"),
    )
    return environment.get_template("page.html")
