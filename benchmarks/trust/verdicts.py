"""How often the checks, the flags and the report accuse questions that follow the model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import irtlib
from benchmarks.trust.claims import FALSE_ALARMS, Measure, study
from benchmarks.trust.truth import adaptive_log, answer, draw_bank, seed
from irtlib import checks
from irtlib.report.concerns import MILD


def of_report(fit: Any, log: Any) -> Iterator[Measure]:
    accused = fit.items["flag"].str.contains("discriminating|steep|doubt")
    yield Measure("A flag on the slope", FALSE_ALARMS, accused)
    concern = irtlib.report.review_questions(fit, log)["concern"]
    yield Measure("The report asks for attention", FALSE_ALARMS, ~concern.isin(["", *MILD]))


def of_checks(rng: np.random.Generator, bank: Any, log: Any) -> Iterator[Measure]:
    """A check that gives no verdict raises no alarm."""
    p = checks.item_fit(bank, log)["p_value"]
    yield Measure("`item_fit`, p < 0.05", FALSE_ALARMS, p < 0.05, p.notna() | p.isna().all())
    pairs = checks.local_dependence(bank, log, min_students=100)
    chance = np.sqrt(2 * np.log(20 * max(len(pairs), 1)) / pairs["n"])
    dependent = pairs["excess"] > np.maximum(0.2, chance)
    yield Measure("`local_dependence`, any pair", FALSE_ALARMS, dependent.any())
    first = checks.dimensionality(bank, log, seed=seed(rng)).iloc[0]
    yield Measure("`dimensionality`", FALSE_ALARMS, first["observed"] > first["highest"])


def fixed_test(
    rng: np.random.Generator, students: int, questions: int, kind: str, each: int | None = None
) -> Iterator[Measure]:
    log = answer(rng, draw_bank(rng, questions, kind), rng.normal(size=students), each)
    fit = {"3PL": irtlib.ThreePL, "graded": irtlib.Graded}.get(kind, irtlib.TwoPL)().fit(log)
    yield from of_report(fit, log)
    if students >= 100:
        yield from of_checks(rng, fit.bank, log)


def adaptive_test(rng: np.random.Generator, students: int) -> Iterator[Measure]:
    bank = draw_bank(rng, 60)
    log = adaptive_log(rng, bank, rng.normal(size=students), max_items=12)
    yield from of_report(irtlib.TwoPL().fit(log), log)
    if students >= 100:
        yield from of_checks(rng, bank, log)


STUDIES = [
    study("25 students, 20 questions", 40, fixed_test, students=25, questions=20, kind="2PL"),
    study("300 students, 20 questions", 40, fixed_test, students=300, questions=20, kind="2PL"),
    study("3,000 students, 6 questions", 20, fixed_test, students=3000, questions=6, kind="2PL"),
    study("1,000 students, 20 3PL", 10, fixed_test, students=1000, questions=20, kind="3PL"),
    study("500 students, 10 graded", 20, fixed_test, students=500, questions=10, kind="graded"),
    study("40 students, adaptive", 20, adaptive_test, students=40),
    study("1,000 students, adaptive", 6, adaptive_test, students=1000),
]
