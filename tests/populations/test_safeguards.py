"""The limits that keep chance, or a slight misfit, from passing for a design."""

import numpy as np

import irtlib
from irtlib.populations.design import find_design, forms_differ
from irtlib.populations.regression import Coefficients, Regression

from .designs import answer, as_log, grades, slopes


def two_blocks(theta, choose):
    """Ten common questions, then an easy or a hard block, as `choose` says from their score."""
    rng = np.random.default_rng(0)
    a, b = slopes(rng, 40), rng.normal(np.repeat([0, -0.8, 0.8], [10, 15, 15]), 0.5)
    opening = np.tile(np.arange(10), (len(theta), 1))
    early = answer(rng, theta, a, b, opening)
    total = early.sum(axis=1)
    later = 10 + 15 * choose((total - total.mean()) / total.std())[:, None] + np.arange(15)
    correct = np.hstack([early, answer(rng, theta, a, b, later)])
    return as_log(rng, theta, a, b, np.hstack([opening, later]), correct).responses


def test_a_small_sample_gets_few_covariates():
    assert find_design(grades(each=4).responses) is None
    assert find_design(grades(each=10).responses).covariates.shape[1] == 2


def test_small_classes_that_differ_by_chance_are_one_population():
    logs = [grades(seed, n_grades=2, each=30, reach=0, sd=1).responses for seed in range(20)]
    assert not any(forms_differ(log, find_design(log)) for log in logs)


def test_a_form_that_leans_on_the_answers_is_not_taken_as_assigned():
    rng = np.random.default_rng(1)
    log = two_blocks(rng.normal(size=3000), lambda score: rng.normal(score, 0.5) > 0)
    assert irtlib.em.find_population(log).design == "single"


def test_a_slight_step_in_a_large_sample_is_not_taken_for_routing():
    older = np.arange(40_000) % 2
    theta = 1.4 * older - 1.7 + np.random.default_rng(1).gamma(2, 0.5, len(older))  # skewed
    log = two_blocks(theta, lambda _: older)
    assert irtlib.em.find_population(log).design == "assigned"


def test_a_step_towards_a_much_wider_population_does_not_overshoot():
    regression = Regression.of(np.ones(100, bool), None, None, plain=False)
    start, moments = Coefficients(np.zeros((2, 1)), np.empty(0)), np.array([[[100.0, 0, 900]]])
    stepped = regression.step(start, moments, *regression.derivatives(start, moments))
    assert 1 < regression.priors(stepped).sds.item() <= 3
