"""The Pyro models follow the population that EM finds."""

import numpy as np
import pandas as pd
import pyro
import pytest
from numpy.testing import assert_allclose

import irtlib

from .designs import adaptive, grades, staged


def correlation(fit, log):
    return np.corrcoef(fit.students.theta, log.theta)[0, 1]


def slope_ratio(fit, log):
    return fit.items.n @ fit.items.a / (fit.items.n @ log.a)


@pytest.mark.parametrize(
    ("log", "least"),
    [
        (grades(), 0.92),
        (grades(pool=100, shared=20), 0.9),
        (grades(pool=400, shared=100, each=200, length=10), 0.9),
        (staged(by_grade=True), 0.92),
        (staged(), 0.9),
        (staged(first=10), 0.9),
        (adaptive(n=1000), 0.9),
    ],
    ids=["forms", "pools", "thin pools", "common block", "5 routing", "10 routing", "adaptive"],
)
def test_abilities_and_slopes_are_recovered_under_any_design(log, least):
    fit = irtlib.BayesianTwoPL().fit(log.responses)
    assert correlation(fit, log) > least
    assert slope_ratio(fit, log) == pytest.approx(1, abs=0.1)
    assert np.mean(np.abs(fit.items.b - log.b) < 1.645 * fit.items.b_se) >= 0.8


def test_a_saved_fit_keeps_the_priors_for_scores_and_for_pyro(tmp_path):
    log = grades(n_grades=3, each=200)
    fit = irtlib.Factorization(dims=2).fit(log.responses)
    fit.save(tmp_path / "fit")
    fit = irtlib.load(tmp_path / "fit")
    assert fit.findings and correlation(fit, log) > 0.92
    scores = fit.score(log.responses.to_frame().sample(frac=1, random_state=0))
    assert_allclose(scores.loc[fit.students.index], fit.students, atol=1e-5)

    model, guide = fit.to_pyro(log.responses)
    with pyro.get_param_store().scope():
        theta = pyro.poutine.trace(model).get_trace().nodes["theta"]["fn"]
        beta = pyro.infer.Predictive(guide, num_samples=200, parallel=True)()["beta"]
    assert_allclose(theta.mean[:, 0], fit.population.priors(log.responses)[0], atol=1e-5)
    assert_allclose(beta.mean(dim=0).ravel(), fit.loadings["beta"], atol=0.07)


@pytest.mark.parametrize("options", [{"population": "single"}, {"prior": "fixed"}])
def test_one_population_can_be_asked_for(options):
    log = grades(each=100)
    fit = irtlib.BayesianTwoPL(**options).fit(log.responses)
    assert not fit.findings and correlation(fit, log) < 0.8


def test_named_groups_get_their_gap_and_never_move_a_score():
    rng, group = np.random.default_rng(0), np.repeat(["a", "b"], 800)
    bank = irtlib.datasets.simulate_bank(10)
    theta = rng.normal(0.7 * (group == "b"))
    wide = irtlib.datasets.simulate_responses(bank, theta).to_wide()
    fit = irtlib.BayesianTwoPL().fit(irtlib.read_responses(wide.assign(g=group), group="g"))
    gap = np.diff(pd.Series(theta / theta.std()).groupby(group).mean())[0]
    assert np.diff(fit.groups["mean"])[0] == pytest.approx(gap, abs=0.06)
    by_draws = fit.plausible_values(10).mean(axis=1).groupby(group).mean()
    assert np.diff(by_draws)[0] == pytest.approx(gap, abs=0.06)
    assert_allclose(fit.students, irtlib.BayesianTwoPL().fit(wide).students, atol=1e-5)


def test_a_log_that_hardly_fixes_the_scale_gives_wide_errors_and_no_bank():
    log = adaptive(n=1000, n_items=200, stratified=True)
    fit = irtlib.BayesianTwoPL().fit(log.responses)
    assert correlation(fit, log) > 0.9
    assert np.mean(np.abs(fit.items.a - log.a) < 1.645 * fit.items.a_se) >= 0.8
    assert (fit.items.flag == "").all()
    with pytest.raises(irtlib.DataError, match="anchors"):
        _ = fit.bank
