import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import irtlib


def sit(draw, c, seed=3):
    rng = np.random.default_rng(seed)
    theta, a, b = draw(rng), rng.lognormal(0.3, 0.25, 30), rng.normal(size=30)
    theta = (theta - theta.mean()) / theta.std()
    return 1 * (rng.random((len(theta), 30)) < c + (1 - c) * expit(a * (theta[:, None] - b))), b


def error(fit, b):
    return np.sqrt(np.mean((fit.items.b - b) ** 2))


@pytest.mark.parametrize("side", [1, -1])
def test_a_skewed_population_does_not_bend_the_3pl(side):
    answers, b = sit(lambda rng: side * rng.gamma(2, size=5000), c=0.2)
    fit, normal = (irtlib.ThreePL(population=p).fit(answers) for p in ("auto", "normal"))
    assert fit.converged and "not normal" in fit.findings[0]
    assert error(fit, b) < min(0.2, error(normal, b) / 2)
    assert_allclose(fit.score(answers), fit.students)
    assert fit.students.theta.var() + np.mean(fit.students.se**2) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("floors", [(0.05, 0.15), (0.1, 0.3)])
def test_skew_is_found_behind_low_and_unequal_floors(floors, seed):
    c = np.linspace(*floors, 30)
    answers, b = sit(lambda rng: rng.gamma(2, size=5000), c, seed)
    assert error(irtlib.ThreePL().fit(answers), b) < 0.3


@pytest.mark.parametrize("seed", range(4))
def test_a_true_or_false_test_keeps_its_floors(seed):
    answers, _ = sit(lambda rng: rng.normal(size=1500), 0.5, seed)
    assert irtlib.ThreePL().fit(answers).items.c.median() > 0.35


def test_item_fit_takes_the_shape_into_account():
    answers, _ = sit(lambda rng: rng.gamma(2, size=5000), c=0)
    fits = [irtlib.TwoPL(population=p).fit(answers) for p in ("auto", "normal")]
    shaped, normal = ((irtlib.checks.item_fit(f.bank, answers).p_value < 0.05).mean() for f in fits)
    assert shaped < 0.15 and normal > 0.3


def test_a_skewed_population_is_found_by_the_2pl():
    answers, b = sit(lambda rng: rng.gamma(2, size=2000), c=0)
    fit, normal = (irtlib.TwoPL(population=p).fit(answers) for p in ("auto", "normal"))
    assert fit.log_likelihood > normal.log_likelihood + 50
    assert fit.n_parameters == normal.n_parameters + 6
    assert error(fit, b) < error(normal, b)


@pytest.mark.parametrize(
    ("model", "c"), [(irtlib.ThreePL, 1 / 3), (irtlib.ThreePL, 0.5), (irtlib.TwoPL, 0.15)]
)
def test_guessing_is_not_taken_for_skew(model, c):
    answers, _ = sit(lambda rng: rng.normal(size=5000), c)
    assert model().fit(answers).population.is_one_normal


@pytest.mark.parametrize("name", ["ecpe", "fraction_subtraction", "timss11"])
def test_ordinary_data_keep_the_normal(name):
    assert irtlib.TwoPL().fit(irtlib.datasets.load(name)).population.is_one_normal
