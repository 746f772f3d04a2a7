"""The students' abilities as figures, and their rows: points, estimates and answers."""

from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup, escape

from irtlib import checks
from irtlib.banks.item_bank import ItemBank
from irtlib.banks.scoring import Z_90
from irtlib.core.responses import Responses
from irtlib.report import svg

MOST_DOTS = 1_500
MOST_ANSWERS, MOST_ANSWERS_EACH = 120_000, 100  # on the page, and in one row
LONGEST_LABEL = 8  # beyond which an answer is labelled by its question's number


def ability_summary(students: pd.DataFrame) -> dict[str, Any]:
    """Of the students who gave an answer."""
    theta, se = students["theta"].to_numpy(), students["se"].to_numpy()
    x = svg.span(theta)
    sample = students.sample(min(len(students), MOST_DOTS), random_state=0)
    against_raw = svg.Chart((0, 100), x, ("raw score, per cent", "ability"))
    errors = svg.Chart(x, (0, 1.1 * se.max()), ("ability", "standard error"))
    return {
        "reliability": checks.reliability(students),
        "se": np.median(se),
        "mean": theta.mean(),
        "middle": np.quantile(theta, [0.1, 0.9]),
        "range": svg.span([theta - Z_90 * se, theta + Z_90 * se]),
        "histogram": svg.histogram(theta, "ability"),
        "against_raw": against_raw.dots(100 * sample["proportion"], sample["theta"]),
        "errors": errors.dots(sample["theta"], sample["se"]),
    }


def information(bank: ItemBank, students: pd.DataFrame, n: pd.Series) -> dict[str, Any]:
    """The test information of a student who met each question as often as the class did."""
    mean, sd = bank.prior
    x = svg.span(np.append(students["theta"], [mean - 2 * sd, mean + 2 * sd]))
    thetas = np.linspace(*x, 61)
    share = n.reindex(bank.question_ids, fill_value=0).to_numpy() / len(students)
    total = bank.information(thetas).to_numpy() @ share
    chart = svg.Chart(x, (0, 1.1 * max(total.max(), 0.1)), ("ability", "information"))
    return {"best": thetas[total.argmax()], "chart": chart.line(thetas, total)}


def raw_histogram(students: pd.DataFrame) -> svg.Chart:
    step = 100 / max(students["out_of"].max(), students["n"].max())
    return svg.histogram(100 * students["proportion"].to_numpy(), "raw score, per cent", step)


def question_labels(ids: pd.Index) -> pd.Series:
    """Each question's id, or its number if the ids are too long to stand over an answer."""
    if ids.str.len().max() <= LONGEST_LABEL:
        return pd.Series(ids, ids)
    return "#" + pd.Series(np.arange(1, len(ids) + 1), ids).astype("str")


def answer_strips(data: Responses, count: int) -> dict[int, Markup]:
    """The answers of up to the first `count` students as marks, in the order of the questions."""
    n = np.bincount(data.student, minlength=count)[:count]
    count = int(np.searchsorted(np.minimum(n, MOST_ANSWERS_EACH).cumsum(), MOST_ANSWERS, "right"))
    rows = np.flatnonzero(data.student < count)
    rows = rows[np.argsort(data.student[rows] * np.int64(2**32) + data.question[rows], stable=True)]
    starts = np.cumsum(n) - n
    rows = rows[np.arange(len(rows)) - starts[data.student[rows]] < MOST_ANSWERS_EACH]

    question, points = data.question[rows], data.correct[rows].astype(float)
    full = points == (1 if data.out_of is None else data.out_of[question])
    texts = np.where(full, "✓", "✗").astype(object)
    if data.out_of is not None:
        texts[:] = [f"{value:.3g}" for value in points]
    elif "choice" in data.extra:
        choices = data.extra["choice"].iloc[rows].astype("str").fillna("")
        named = ~full & choices.str.len().between(1, 2).to_numpy()
        texts[named] = [str(escape(choice)) for choice in choices[named]]
    tags = np.select([full, points > 0], ["b", "i"], "u").tolist()  # a page holds 100,000 of them
    labels = question_labels(data.question_ids).iloc[question].tolist()
    strips: dict[int, list[str]] = {}
    for student, tag, label, text in zip(data.student[rows], tags, labels, texts, strict=True):
        strips.setdefault(student, []).append(f'<{tag} title="{escape(label)}">{text}</{tag}>')
    for student in np.flatnonzero(n[:count] > MOST_ANSWERS_EACH).tolist():
        strips[student].append(f"<small>and {n[student] - MOST_ANSWERS_EACH:,} more</small>")
    return {student: Markup("".join(marks)) for student, marks in strips.items()}
