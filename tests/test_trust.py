"""The arithmetic of the study behind "How far to trust each number", and its table."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import irtlib
from benchmarks.trust import __main__ as runner
from benchmarks.trust import scores
from benchmarks.trust.claims import COVERS, FALSE_ALARMS, calibrated, covers, study

STORED = json.loads(runner.RESULTS.read_text("utf-8"))


@pytest.mark.parametrize(("repeats", "size"), [(1, 10_000), (200, 50)])
def test_errors_that_are_too_small_miss_their_claim(repeats, size):
    def simulate(rng):
        yield covers("half", rng.normal(size=size), np.full(size, 0.5), 0)

    (row,) = study("normal", repeats, simulate).run()
    expected = 2 * stats.norm.cdf(1.645 / 2) - 1
    assert row["error"] == pytest.approx(np.sqrt(expected * (1 - expected) / 10_000), rel=0.15)
    assert row["value"] == pytest.approx(expected, abs=3 * row["error"])
    assert COVERS.verdict(row["value"], row["error"]) == "**misses**"


def test_probabilities_that_are_too_sure_are_measured_as_such():
    def simulate(rng):
        yield calibrated("sure", np.full(10_000, 0.9), rng.random(10_000) < 0.8)

    assert study("coin", 1, simulate).run()[0]["value"] == pytest.approx(2, abs=0.15)


def test_a_verdict_allows_for_chance():
    verdicts = [FALSE_ALARMS.verdict(value, 0.01) for value in (0.05, 0.06, 0.08)]
    assert verdicts == ["holds", "within error", "**misses**"]


def test_the_table_holds_every_study_and_a_study_repeats_itself():
    assert all(STORED[s.setting] for section in runner.SECTIONS.values() for s in section)
    assert runner.TABLE.read_text("utf-8") == runner.table(STORED)
    first = scores.STUDIES[0]
    stored = [row["value"] for row in STORED[first.setting]]
    assert [row["value"] for row in first.run()] == pytest.approx(stored, abs=0.002)


def test_wle_on_five_questions_covers_too_often_by_its_definition():
    """With no sampling of answers: all 32 patterns, each with its exact probability."""
    patterns, theta = np.array(list(itertools.product([0, 1], repeat=5))), np.linspace(-6, 6, 2401)
    covered = []
    for seed in range(40):
        bank = irtlib.datasets.simulate_bank(5, seed=seed)
        wide = pd.DataFrame(patterns, columns=list(bank.question_ids))
        estimate, se = bank.score(wide, "wle")[["theta", "se"]].to_numpy().T
        p = bank.probability(theta).to_numpy()[:, None]
        chances = np.where(patterns, p, 1 - p).prod(axis=2)  # [theta, pattern]
        inside = np.abs(theta[:, None] - estimate) < 1.645 * se
        covered.append(np.average((chances * inside).sum(axis=1), weights=stats.norm.pdf(theta)))
    assert np.mean(covered) == pytest.approx(0.96, abs=0.007)
    assert min(covered) > 0.9
