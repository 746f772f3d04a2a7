"""The M-step of the diagnostic models, against a general optimizer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import softmax

import irtlib
from irtlib.em.diagnosis.monotone import Order
from irtlib.em.diagnosis.profile_shares import LogLinearShares
from irtlib.em.diagnosis.steps import DiagnosticProblem


@pytest.mark.parametrize("seed", range(5))
def test_pooling_gives_the_most_likely_monotone_probabilities(seed):
    rng, sizes = np.random.default_rng(seed), [2, 8, 4, 16]
    item, number = np.repeat(range(4), sizes), np.concatenate([range(size) for size in sizes])
    p, answers = rng.uniform(0.05, 0.95, 30), np.exp(rng.uniform(0, 5, 30))
    # Every pair of an item's groups in which the second has all that the first has.
    lower, upper = np.nonzero((item[:, None] == item) & (number[:, None] & ~number == 0))
    best = minimize(
        lambda x: -answers @ (p * np.log(x) + (1 - p) * np.log(1 - x)) / answers.sum(),
        np.full(30, 0.5),
        bounds=[(0.01, 0.99)] * 30,
        constraints={"type": "ineq", "fun": lambda x: (x[upper] - x[lower])[upper != lower]},
        options={"ftol": 1e-14, "maxiter": 500},
    )
    order = Order(number)
    assert_allclose(order.pool(p, answers), best.x, atol=1e-4)
    assert_allclose(order.lift(p), [p[lower[upper == group]].max() for group in range(30)])


@pytest.mark.parametrize("member", [np.arange(8), np.array([0, 0, 0, 0, 1, 2, 3, 4])])
def test_each_step_for_the_shares_climbs_and_they_end_at_the_maximum(member):
    shares = LogLinearShares(member)
    students = np.array([900.0, 0, 3, 40, 0, 1, 25, 300])[: member.max() + 1]

    def objective(x):
        return students @ np.log(shares.of_classes(x)) + shares.log_prior(x)

    x = np.random.default_rng(0).normal(size=len(shares.start()))  # so far off that steps overshoot
    for _ in range(60):
        x, before = shares.m_step(x, students), objective(x)
        assert objective(x) > before - 1e-6
    assert_allclose(x, minimize(lambda x: -objective(x), shares.start()).x, atol=1e-3)


@pytest.mark.parametrize("has_prior", [False, True])
@pytest.mark.parametrize("model", [irtlib.DINA, irtlib.DINO, irtlib.GDINA])
def test_the_m_step_maximizes_the_expected_log_posterior(model, has_prior):
    rng, needs = np.random.default_rng(0), np.array([[1], [2], [3], [3]])
    y, groups = rng.integers(2, size=(50, 4)), model.group(needs, np.arange(4)).astype(int)
    problem = DiagnosticProblem(irtlib.read_responses(y), groups, has_prior, monotone=False)
    x = problem.warm_up(problem.start()) if has_prior else problem.start()

    def log_joint(x):
        log_p, log_shares = problem.log_tables(x)
        return (1 - y) @ log_p[0] + y @ log_p[1] + log_shares

    posterior = softmax(log_joint(x), axis=1)

    def loss(x):
        return -np.sum(posterior * log_joint(x)) - problem.log_prior(x)

    stepped = problem.m_step(x, problem.e_step(x))
    assert loss(stepped) == pytest.approx(minimize(loss, x).fun, abs=1e-4)
    assert loss(stepped) < loss(x) - 0.001


def test_the_prior_on_the_shares_stays_put_when_the_data_say_nothing():
    shares = LogLinearShares(np.zeros(8, int))  # all profiles look alike
    assert shares.learn(shares.m_step(shares.start(), np.array([500.0]))) < 1e-6
