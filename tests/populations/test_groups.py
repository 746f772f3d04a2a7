import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import irtlib
from irtlib.checks import dif
from irtlib.populations.priors import Priors

from .designs import answer, as_log, grades, slopes


def two_groups(seed=0, each=1000, n_items=20, shifted=0, gap=0.7):
    """The first `shifted` questions are harder by 0.6 for group B, which is the abler."""
    rng = np.random.default_rng(seed)
    second = np.arange(2 * each) >= each
    theta, a, b = rng.normal(gap * second), slopes(rng, n_items), rng.normal(gap / 2, 1, n_items)
    questions = np.tile(np.arange(n_items), (2 * each, 1))
    correct = answer(rng, theta, a, b, questions)
    correct[each:, :shifted] = answer(rng, theta[each:], a, b + 0.6, questions[each:, :shifted])
    return as_log(rng, theta, a, b, questions, correct, np.where(second, "B", "A"))


def reference(name):
    return json.loads((Path(__file__).parents[1] / f"reference/{name}_groups.json").read_text())


@pytest.mark.parametrize("name", ["mathexam", "timss11_two_countries"])
def test_plain_ml_matches_the_reference(name):
    expected, fit = reference(name), irtlib.TwoPL(prior=None).fit(irtlib.datasets.load(name))
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=0.01)
    (mean, sd), groups = fit.groups[["mean", "sd"]].iloc[0], fit.groups
    assert list(groups.index) == [group["group"] for group in expected["groups"]]
    assert_allclose(
        (groups["mean"] - mean) / sd, [g["mean"] for g in expected["groups"]], atol=5e-3
    )
    assert_allclose(groups.sd / sd, [g["sd"] for g in expected["groups"]], atol=5e-3)
    for item, a, steps in zip(expected["items"], fit.bank.a, fit.bank.steps.T, strict=True):
        assert a * sd == pytest.approx(item["a"], abs=5e-3)
        assert_allclose((steps[: len(item["b"])] - mean) / sd, item["b"], atol=5e-3)


@pytest.mark.parametrize("name", ["mathexam", "timss11_two_countries"])
def test_unpurified_dif_is_close_to_the_likelihood_ratio(name):
    exam = irtlib.datasets.load(name)
    table = dif(irtlib.TwoPL(prior=None).fit(exam), exam, purify=False)
    assert_allclose(table.chi_square, [q["chi_square"] for q in reference(name)["dif"]], 0.1)


def test_plausible_values_keep_the_gap_that_scores_shrink(tmp_path):
    log = two_groups(n_items=10)
    irtlib.TwoPL().fit(log.responses).save(tmp_path / "fit.irt")
    fit = irtlib.load(tmp_path / "fit.irt")
    truth, draws = log.theta[1000:].mean() - log.theta[:1000].mean(), fit.plausible_values(5)
    assert draws.shape == (2000, 5) and draws.equals(fit.plausible_values(5, seed=0))
    assert (draws[1000:].mean() - draws[:1000].mean()).mean() == pytest.approx(truth, abs=0.06)
    assert draws[1000:].std().mean() == pytest.approx(log.theta[1000:].std(), abs=0.05)
    assert np.diff(fit.groups["mean"]) == pytest.approx(truth, abs=0.06)
    assert fit.students.theta[1000:].mean() - fit.students.theta[:1000].mean() < 0.85 * truth
    assert (
        fit.with_students(log.responses.take(log.responses.student < 3)).plausible_values().size
        == 15
    )


def test_the_errors_of_two_means_give_that_of_their_gap():
    fits = [irtlib.TwoPL().fit(two_groups(seed, 150, 10, gap=0).responses) for seed in range(60)]
    z = [np.diff(fit.groups["mean"]) / np.hypot(*fit.groups.mean_se) for fit in fits]
    assert np.std(z) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("by_design", [False, True])
def test_a_students_own_group_never_moves_their_score(by_design):
    responses = two_groups(each=300).responses
    if by_design:
        responses = replace(grades(n_grades=3, each=200).responses, roster=responses.roster)
    fit = irtlib.TwoPL().fit(responses)
    assert fit.population.is_one_normal != by_design
    assert_allclose(fit.score(replace(responses, roster=None)), fit.students)
    assert np.average(fit.groups["mean"], weights=fit.groups.n) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("prior", ["learned", None])
def test_a_group_of_one_does_no_harm(prior):
    responses = two_groups(each=200).responses
    usual = irtlib.TwoPL(prior=prior).fit(responses)
    responses.roster.iloc[0] = "C"
    fit = irtlib.TwoPL(prior=prior).fit(responses)
    assert fit.converged and fit.groups.n.tolist() == [199, 200, 1]
    assert fit.groups.mean_se["C"] > 0.3
    assert_allclose(fit.students.theta, usual.students.theta, atol=0.03)
    assert (dif(fit, responses).df == 2).all()


def test_a_group_with_no_spread_gains_nothing_from_sitting_on_a_node():
    priors = Priors(np.ones(1), np.zeros((1, 1)), np.full((1, 1), 0.001), np.zeros(1, int))
    weights = np.exp(priors.log_weights(np.linspace(-4, 4, 21), [0]))
    assert weights.sum() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("model", [irtlib.TwoPL, irtlib.ThreePL])
def test_dif_finds_the_shifted_questions_and_spares_the_rest(model):
    logs = [two_groups(seed, shifted=4).responses for seed in range(6)]
    fits = [model().fit(log) for log in logs]
    tables = [dif(fit, log) for fit, log in zip(fits, logs, strict=True)]
    flagged = np.array([table.flagged for table in tables])
    assert flagged[:, :4].mean() >= 0.8 and flagged[:, 4:].mean() <= 0.05
    assert np.median([table.effect[:4] for table in tables]) == pytest.approx(0.6, abs=0.1)
    assert all((table.harder_for[:4] == "B").all() for table in tables)
    raw = [dif(fit, log, purify=False).chi_square[4:] for fit, log in zip(fits, logs, strict=True)]
    assert np.mean([table.chi_square[4:] for table in tables]) < 2.5 < np.mean(raw)


@pytest.mark.parametrize("model", [irtlib.TwoPL, irtlib.Graded])
def test_without_dif_the_chi_squares_on_points_average_their_df(model):
    real = irtlib.datasets.load("timss11_two_countries")
    bank, rng, tables = model().fit(real).bank, np.random.default_rng(0), []
    for seed in range(8):
        theta = rng.normal(np.where(real.roster.group == "Taiwan", 0.7, -0.5), 0.8)
        made = irtlib.datasets.simulate_responses(bank, theta, seed=seed)
        made = replace(made, roster=real.roster.set_axis(made.student_ids))
        tables.append(dif(model().fit(made), made))
    assert set(tables[0].df) == {2, 3}
    assert np.mean([table.chi_square / table.df for table in tables]) == pytest.approx(1, abs=0.25)


def test_on_a_short_test_without_dif_the_chi_squares_average_their_df():
    logs = [two_groups(seed, n_items=5).responses for seed in range(30)]
    tables = [dif(irtlib.TwoPL().fit(log), log) for log in logs]
    assert np.mean([table.chi_square for table in tables]) == pytest.approx(2, abs=0.5)


def test_dif_needs_no_groups_in_the_fit_but_needs_them_in_the_responses():
    responses = two_groups(shifted=4).responses
    blind = replace(responses, roster=None)
    fit = irtlib.TwoPL().fit(blind)
    assert fit.groups is None
    assert_allclose(
        dif(fit.bank, responses).effect,
        dif(irtlib.TwoPL().fit(responses), responses).effect,
        atol=0.04,
    )
    assert (dif(irtlib.Rasch().fit(responses), responses).df == 1).all()
    with pytest.raises(irtlib.DataError, match="group="):
        dif(fit, blind)


def test_only_questions_that_two_groups_met_are_tested():
    responses = grades(n_grades=2, each=300).responses
    responses = replace(responses, roster=two_groups(each=300).responses.roster)
    table = dif(irtlib.TwoPL().fit(responses), responses)
    assert table.index[table.p_value.notna()].tolist() == [f"q{j}" for j in range(15, 20)]
    assert not table.flagged.any()
