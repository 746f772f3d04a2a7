from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import irtlib
from irtlib.populations.design import find_design, forms_differ

from .designs import adaptive, as_log, grades, routed_grades, slopes, staged


def correlation(fit, log):
    return np.corrcoef(fit.students.theta, log.theta)[0, 1]


def slope_ratio(fit, log):
    return fit.items.n @ fit.items.a / (fit.items.n @ log.a)


def coverage(error, se):
    return np.mean(np.abs(error) < 1.645 * se)


@pytest.fixture(scope="module")
def forms():
    log = grades()
    return log, irtlib.TwoPL().fit(log.responses)


def test_six_grades_on_linked_forms_are_recovered(forms):
    log, fit = forms
    assert fit.converged and fit.population.design == "assigned" and fit.findings
    assert correlation(fit, log) > 0.92
    assert coverage(fit.items.b - log.b, fit.items.b_se) >= 0.8
    assert coverage(fit.students.theta - log.theta, fit.students.se) == pytest.approx(0.9, abs=0.03)
    assert fit.students.theta.mean() == pytest.approx(0, abs=0.01)
    assert fit.students.theta.var() + np.mean(fit.students.se**2) == pytest.approx(1, abs=0.02)
    assert fit.bank.prior == (0, 1)
    assert (np.diff(fit.history) >= 0).all()


@pytest.mark.parametrize("model", [irtlib.TwoPL(population="single"), irtlib.TwoPL(prior=None)])
def test_one_population_can_be_asked_for(forms, model):
    fit = model.fit(forms[0].responses)
    assert fit.population.design == "single" and not fit.findings
    assert correlation(fit, forms[0]) < 0.7


def test_an_unknown_setting_is_refused():
    with pytest.raises(irtlib.DataError, match="population must be one of"):
        irtlib.TwoPL(population="many")


@pytest.mark.parametrize(
    ("log", "verdict"),
    [
        (grades(pool=100, shared=20), "assigned"),
        (grades(n_grades=12, each=250, reach=1.5, sd=0.35), "assigned"),
        (grades(pool=400, shared=100, each=200, length=10), "assigned"),
        (staged(by_grade=True), "assigned"),
        (routed_grades(), "mixed"),
    ],
    ids=["pools", "twelve grades", "thin pools", "common block", "grades and routing"],
)
def test_other_assignments_are_recovered(log, verdict):
    fit = irtlib.TwoPL().fit(log.responses)
    assert fit.population.design == verdict
    assert correlation(fit, log) > 0.92
    assert slope_ratio(fit, log) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("model", [irtlib.Rasch, irtlib.ThreePL])
def test_other_models_follow_the_design(model):
    log = grades(n_grades=4, each=200)
    assert correlation(model().fit(log.responses), log) > 0.92


@pytest.mark.parametrize(
    "log",
    [staged(), staged(first=10), staged(at_random=0.1), staged(at_random=0.5), adaptive(n=1000)],
    ids=["5 routing", "10 routing", "a tenth at random", "half at random", "maximum information"],
)
def test_questions_chosen_from_the_answers_keep_one_prior(log):
    fit = irtlib.TwoPL().fit(log.responses)
    assert fit.population.design == "adaptive" and fit.population.adaptive
    assert slope_ratio(fit, log) == pytest.approx(1, abs=0.1)


def test_forcing_the_design_on_a_two_stage_test_inflates_its_slopes():
    log = staged()
    assert slope_ratio(irtlib.TwoPL(population="assigned").fit(log.responses), log) > 1.3


def test_the_population_can_be_found_without_a_fit(forms):
    log, fit = forms
    found = irtlib.em.find_population(log.responses)
    assert_allclose(found.priors(log.responses), fit.population.priors(log.responses), atol=0.03)
    assert irtlib.em.find_population(adaptive(n=500, stratified=True).responses).adaptive


def test_random_booklets_are_fitted_as_one_population():
    timss = irtlib.datasets.load("timss11")
    assert not forms_differ(timss, find_design(timss))
    assert find_design(grades(n_grades=1, each=3000, pool=200, sd=1).responses) is None
    log = grades(reach=0, sd=1, each=200)
    default, single = (irtlib.TwoPL(population=p).fit(log.responses) for p in ("auto", "single"))
    assert default.students.equals(single.students)


def test_a_small_but_significant_difference_between_forms_is_left_alone():
    log = grades(n_grades=2, each=20_000, shared=10, reach=0.1, sd=1)
    assert not forms_differ(log.responses, find_design(log.responses))


def test_unlinked_forms_are_taken_as_equally_able():
    first, second = grades(0, 2, 300, reach=0.7), grades(1, 2, 300, reach=0.7)
    other = second.responses.to_frame()
    other = other.assign(student_id="x" + other.student_id, question_id="x" + other.question_id)
    with pytest.warns(UserWarning, match="2 unlinked groups"):
        fit = irtlib.TwoPL().fit(pd.concat([first.responses.to_frame(), other]))
    theta = fit.students.theta
    assert theta.groupby(theta.index.str[0]).mean().abs().max() < 0.02
    assert np.corrcoef(theta[first.responses.student_ids], first.theta)[0, 1] > 0.92


@pytest.mark.parametrize("pool", [20, 100])
def test_the_order_of_rows_and_columns_plays_no_part(pool):
    frame = grades(n_grades=3, each=300, pool=pool, shared=pool // 4).responses.to_frame()
    one, other = irtlib.TwoPL().fit(frame), irtlib.TwoPL().fit(frame.sort_values("question_id"))
    assert_allclose(other.students.loc[one.students.index], one.students, atol=1e-3)


def test_scoring_reproduces_the_fit_and_survives_saving(forms, tmp_path):
    log, fit = forms
    fit.save(tmp_path / "forms.irt")
    loaded = irtlib.load(tmp_path / "forms.irt")
    assert_allclose(loaded.score(log.responses), fit.students)
    one = log.responses.take(log.responses.student == 2999)
    assert_allclose(loaded.score(one), fit.students[-1:], atol=1e-4)
    assert_allclose(fit.score(log.responses, "map").theta, fit.students.theta, atol=0.03)
    assert fit.bank.score(log.responses).se.mean() > 1.15 * fit.students.se.mean()


def test_a_student_with_few_questions_or_none_gets_a_prior_within_reason(forms):
    log, fit = forms
    rows = np.flatnonzero(log.responses.question == 94)[:1]
    lone = log.responses.take(rows)
    lone = replace(lone, student_ids=lone.student_ids.append(pd.Index(["absent"])))
    means, _ = fit.population.priors(lone)
    assert means[0] == pytest.approx(fit.population.priors(log.responses)[0].max())
    assert fit.score(lone).loc["absent", "theta"] == 0


def test_short_records_on_rare_forms_leave_every_prior_a_reasonable_width():
    rng = np.random.default_rng(0)
    topic = rng.choice(20, 4000, p=softmax(-np.arange(20) / 5))
    theta = rng.normal(rng.normal(0, 0.6, 20)[topic], 0.8)
    strays = rng.random((4000, 3)) < 0.1
    topics = np.where(strays, rng.integers(20, size=(4000, 3)), topic[:, None])
    log = as_log(rng, theta, slopes(rng, 60), rng.normal(size=60), 3 * topics + np.arange(3))
    fit = irtlib.TwoPL(population="assigned").fit(log.responses)
    _, sds = fit.population.priors(log.responses)
    assert fit.converged and sds.max() < 1.6 * sds.min()
