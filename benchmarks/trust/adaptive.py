"""Adaptive tests: their errors, their decisions, and the errors of a study of them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import irtlib
from benchmarks.trust.claims import Claim, Measure, covers, study
from benchmarks.trust.skills import draw_skills_bank
from benchmarks.trust.truth import answer, draw_bank, seed
from irtlib import cat

MISPLACED = Claim("wrong", 0, 0.05)


def examine(rng: np.random.Generator, bank: Any, truth: Any, true_bank: Any = None, **design: Any):
    tested = cat.simulate(
        bank, cat.Design(**design), truth, seed=seed(rng), true_bank=true_bank, n_jobs=1
    )
    return tested.examinees


def one_ability(rng: np.random.Generator, **design: Any) -> Iterator[Measure]:
    bank, theta = draw_bank(rng, 300, "3PL"), rng.normal(size=2000)
    for method in ("eap", "map", "ml", "wle"):
        table = examine(rng, bank, theta, estimate=method, **design)
        yield covers(f"`se` of {method.upper()}", table["theta"], table["se"], theta)


def estimated_bank(rng: np.random.Generator, students: int, each: int) -> Iterator[Measure]:
    """The test picks the questions whose slopes were overestimated most."""
    true_bank, theta = draw_bank(rng, 200), rng.normal(size=500)
    bank = irtlib.TwoPL().fit(answer(rng, true_bank, rng.normal(size=students), each)).bank
    table = examine(rng, bank, theta, true_bank)
    yield covers("`se`", table["theta"], table["se"], theta)


def several_abilities(rng: np.random.Generator, max_items: int) -> Iterator[Measure]:
    items = pd.DataFrame(rng.uniform(0, 1.5, (300, 3)), columns=["delta_1", "delta_2", "delta_3"])
    items = items.assign(beta=rng.normal(size=300)).rename_axis("question_id")
    bank = irtlib.MultidimensionalBank(items, prior=(np.zeros(3), 0.5 + 0.5 * np.eye(3)))
    theta = rng.multivariate_normal(*bank.prior, 1000)
    table = examine(rng, bank, theta, select="entropy", max_items=max_items)
    yield covers("Each `se`", table.filter(regex="^theta"), table.filter(regex="^se"), theta)


def pass_or_fail(rng: np.random.Generator, cut: float) -> Iterator[Measure]:
    bank = draw_bank(rng, 300, "3PL")
    for gap, wrong in (-0.5, "pass"), (0.5, "fail"):
        table = examine(rng, bank, np.full(2000, cut + gap), cut_score=cut, max_items=40)
        yield Measure(f"`{wrong}` at {gap:+} from the cut", MISPLACED, table["reason"] == wrong)


def diagnosis(rng: np.random.Generator) -> Iterator[Measure]:
    bank, truth = draw_skills_bank(rng, 5, 150, (0.05, 0.3))[0], rng.integers(2, size=(2000, 5))
    table = examine(rng, bank, truth, select="pwkl", stop_posterior=0.95, max_items=40)
    wrong = table["profile"] != ["".join(map(str, profile)) for profile in truth]
    stopped = table["reason"] == "posterior"
    yield Measure("`stop_posterior=0.95`", MISPLACED, wrong & stopped, stopped)


def monte_carlo_error(rng: np.random.Generator) -> Iterator[Measure]:
    """Two studies of one design differ by chance alone."""
    bank, designs = draw_bank(rng, 40), {"short": cat.Design(max_items=10, stop_se=0.5)}
    first, second = (
        cat.compare(bank, designs, rng.normal(size=200), seed=seed(rng), n_jobs=1)
        .query("by == 'overall' and mc_se > 0")
        .set_index("metric")
        for _ in range(2)
    )
    both = first.join(second, how="inner", rsuffix="_2")
    error = np.hypot(both["mc_se"], both["mc_se_2"])
    yield covers("`mc_se`", both["value"], error, both["value_2"])


STUDIES = [
    study("5 items of a 3PL bank", 1, one_ability, max_items=5),
    study("`stop_se=0.3` on a 3PL bank", 1, one_ability, stop_se=0.3, max_items=40),
    study("A bank fitted to 30 answers an item", 8, estimated_bank, students=300, each=20),
    study("A bank fitted to 300 answers an item", 4, estimated_bank, students=1500, each=40),
    study("3 abilities, 5 items", 1, several_abilities, max_items=5),
    study("3 abilities, 60 items", 1, several_abilities, max_items=60),
    study("`cut_score=-1` on a 3PL bank", 1, pass_or_fail, cut=-1.0),
    study("Adaptive diagnosis of 5 skills", 1, diagnosis),
    study("`compare` with 200 examinees", 50, monte_carlo_error),
]
