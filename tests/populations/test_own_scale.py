"""Few students on a long test: the error of the scale that they define."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import irtlib
from irtlib.datasets import simulate_bank, simulate_responses


def simulated(students, questions, seed=0, equal_slopes=False):
    theta = np.random.default_rng([seed, 1]).normal(size=students)
    items = simulate_bank(questions, seed=seed).items
    bank = irtlib.ItemBank(items.assign(a=1.0) if equal_slopes else items)
    return theta, simulate_responses(bank, theta, seed=seed)


@pytest.mark.parametrize("model", [irtlib.Rasch, irtlib.TwoPL])
def test_intervals_cover_within_the_class_and_in_the_population(model):
    covered = []
    for seed in range(50):
        theta, answers = simulated(20, 100, seed, equal_slopes=model is irtlib.Rasch)
        fit = model().fit(answers)
        own = (theta - theta.mean()) / (1 if model is irtlib.Rasch else theta.std())
        errors = np.abs([own, theta] - fit.students["theta"].to_numpy())
        covered.append(errors < 1.645 * np.array([fit.students["se"], fit.population_se]))
    assert_allclose(np.mean(covered, axis=(0, 2)), 0.9, atol=0.05)


@pytest.mark.parametrize("model", ["TwoPL", "BayesianTwoPL"])
def test_it_rests_on_the_students_who_were_fitted(model, tmp_path):
    answers = simulated(20, 100)[1]
    fit = getattr(irtlib, model)().fit(answers)
    theta, se = fit.students["theta"], fit.students["se"]
    added = (1 - np.mean(se**2)) * (1 + theta**2 / 2) / 20
    assert_allclose(fit.population_se**2, se**2 + added)
    fit.save(tmp_path / "model.irt")
    one = irtlib.load(tmp_path / "model.irt").with_students(answers.take(answers.student == 0))
    pd.testing.assert_series_equal(one.population_se, fit.population_se[:1], rtol=1e-4)


def test_anchors_leave_nothing_to_add():
    fit = irtlib.TwoPL().fit(simulated(20, 100)[1], anchors=simulate_bank(100).items[:10])
    assert_allclose(fit.population_se, fit.students["se"])


def test_a_fit_that_was_saved_without_it_says_so():
    old = irtlib.load(Path(__file__).parents[1] / "fixtures" / "format_1" / "TwoPL.irt")
    with pytest.raises(irtlib.DataError, match="Fit it again"):
        _ = old.population_se
