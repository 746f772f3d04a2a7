import numpy as np
import pytest
from scipy.special import expit

from irtlib.banks.belief import Belief, shrinkage

COV = np.array([[1.0, 0.5], [0.5, 0.8]])
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(60)
GRID = np.stack(np.meshgrid(NODES, NODES), -1).reshape(-1, 2) @ np.linalg.cholesky(COV).T
PRIOR = np.outer(WEIGHTS, WEIGHTS).ravel() / WEIGHTS.sum() ** 2


def exact_moments(likelihood):
    posterior = PRIOR * likelihood / (PRIOR @ likelihood)
    return posterior @ GRID, np.cov(GRID.T, aweights=posterior, ddof=0)


@pytest.mark.parametrize("beta_var", [0, 0.7])
@pytest.mark.parametrize("y", [0, 1])
@pytest.mark.parametrize(("delta", "beta"), [([1, 0], 0), ([0.8, 0.6], 1), ([1.2, -0.7], -1)])
def test_one_answer_agrees_with_quadrature(delta, beta, y, beta_var):
    right = expit((GRID @ delta - beta)[:, None] + beta_var**0.5 * NODES) @ WEIGHTS / WEIGHTS.sum()
    mean, cov = exact_moments(right if y else 1 - right)
    belief, delta = Belief.prior(1, COV), np.array([delta])
    after = belief.update(delta, beta, y, beta_var)
    assert belief.predict(delta, beta, beta_var)[0] == pytest.approx(PRIOR @ right, abs=0.005)
    assert after.mean[0] == pytest.approx(mean, abs=0.02)
    assert after.cov[0] == pytest.approx(cov, abs=0.025)


def test_twenty_answers_stay_near_the_exact_posterior():
    rng = np.random.default_rng(0)
    delta, beta = rng.uniform(0, 1.2, (20, 2)), rng.normal(size=20)
    answers = rng.random(20) < expit(delta @ [0.8, -0.3] - beta)
    belief = Belief.prior(1, COV)
    for j, y in enumerate(answers):
        belief = belief.update(delta[[j]], beta[j], y)
    mean, cov = exact_moments(expit((GRID @ delta.T - beta) * (2 * answers - 1)).prod(axis=1))
    assert belief.mean[0] == pytest.approx(mean, abs=0.03)
    assert belief.cov[0] == pytest.approx(cov, abs=0.02)


def test_an_answer_adds_the_stated_precision_which_tends_to_fisher_information():
    belief, delta = Belief.prior(1, COV), np.array([[0.8, 0.6]])
    z, v = belief.logit(delta, 1, 0.3)
    h = shrinkage(z, v) / (1 - shrinkage(z, v) * (v - 0.3))  # by Sherman and Morrison's formula
    after = belief.update(delta, 1, 1, 0.3)
    assert np.linalg.inv(after.cov[0]) == pytest.approx(np.linalg.inv(COV) + h * delta.T @ delta)
    assert shrinkage(1.0, 0.0) == pytest.approx(expit(1) * expit(-1))


def test_every_logit_is_each_logit():
    delta, beta = np.array([[1.0, 0.2], [0.3, -0.9]]), np.array([0.5, -1])
    belief = Belief.prior(2, COV).update(delta, beta, np.array([1, 0]))
    z, v = belief.every_logit(delta, beta, 0.1)
    assert np.allclose([z.diagonal(), v.diagonal()], belief.logit(delta, beta, 0.1))
