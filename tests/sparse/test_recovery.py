"""Fits to simulated data, against the truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irtlib
from irtlib.datasets import simulate_log, simulate_responses

pytestmark = pytest.mark.filterwarnings("ignore:.*has not seen")


def coverage(estimate, se, truth):
    return np.mean(np.abs(estimate - truth) < 1.645 * se)


@pytest.mark.parametrize("shape", [(2000, 2500, 20), (2000, 300, 20), (1000, 400, 400)])
def test_ninety_percent_intervals_cover(two_pl_data, shape):
    bank, theta, responses = two_pl_data(*shape)
    fit = irtlib.BayesianTwoPL().fit(responses)
    assert 0.87 <= coverage(fit.students["theta"], fit.students["se"], theta) <= 0.93
    assert coverage(fit.items["b"], fit.items["b_se"], bank.b) >= 0.87
    assert 0.85 <= coverage(fit.items["a"], fit.items["a_se"], bank.a) <= 0.95


@pytest.mark.parametrize("shape", [(5000, 200, 5), (2000, 500, 5)])
def test_intervals_for_slopes_cover_with_five_answers_a_student(two_pl_data, shape):
    bank, _, responses = two_pl_data(*shape)
    items = irtlib.BayesianTwoPL().fit(responses).items
    assert 0.85 <= coverage(items["a"], items["a_se"], bank.a) <= 0.95


@pytest.mark.parametrize(
    ("low", "high", "students", "each"),
    [(0.2, 2.2, 1500, 20), (0.2, 2.2, 5000, 5), (0.8, 1.6, 2000, 20)],
)
def test_errors_follow_how_much_the_slopes_differ(low, high, students, each):
    rng, covered = np.random.default_rng(0), []
    for _ in range(3):  # the spread is estimated once for each log, so one log is one draw
        truth = pd.DataFrame({"a": rng.uniform(low, high, 200), "b": rng.normal(size=200)})
        bank, theta = irtlib.ItemBank(truth), rng.normal(size=students)
        answers = simulate_responses(bank, theta, answers_per_student=each)
        items = irtlib.BayesianTwoPL().fit(answers).items
        covered.append(coverage(items["a"], items["a_se"], bank.items["a"]))
    assert 0.85 <= np.mean(covered) <= 0.95


def test_the_slopes_of_a_thin_log_keep_some_spread(two_pl_data):
    fit = irtlib.BayesianTwoPL().fit(two_pl_data(2000, 500, 5)[2])
    assert fit.scales.loc["(free)", "delta_1"] > 0.22  # the truth is 0.35


def test_it_agrees_with_em_on_plenty_of_data(two_pl_data):
    responses = two_pl_data(2000, 30)[2]
    ours, em = irtlib.BayesianTwoPL().fit(responses), irtlib.TwoPL().fit(responses)
    np.testing.assert_allclose(ours.items[["a", "b"]], em.items[["a", "b"]], atol=0.08)
    np.testing.assert_allclose(ours.students["theta"], em.students["theta"], atol=0.05)


def test_a_thinly_calibrated_bank_gives_honest_adaptive_tests(two_pl_data):
    true, _, responses = two_pl_data(800, 1000, 20)  # 16 answers a question
    bank = irtlib.BayesianTwoPL().fit(responses).bank
    rng = np.random.default_rng(1)
    theta = rng.normal(size=500)
    answers = rng.random((500, 1000)) < expit(true.a * (theta[:, None] - true.b))
    answers = pd.DataFrame(answers.astype(int), columns=true.question_ids)
    result = irtlib.cat.replay(bank, irtlib.cat.Design(max_items=20), answers).examinees
    assert coverage(result["theta"], result["se"], theta) >= 0.85


def test_needed_dimensions_are_found():
    log = simulate_log(1500, 200, 60, n_skills=4, seed=0)
    train, _, test = irtlib.split(log.responses, by="response")
    models = irtlib.BayesianTwoPL(), irtlib.Factorization(), irtlib.Hierarchical(log.item_features)
    fits = [model.fit(train) for model in models]
    one, free, featured = (irtlib.evaluate(fit, test) for fit in fits)
    assert [fit.dims for fit in fits] == [1, 4, 4]
    assert free["auc"] > one["auc"] + 0.02
    assert featured["auc"] > one["auc"] + 0.03
    assert featured["ece"] < 0.02
    average_skill = log.students.mean(axis=1)[fits[2].students.index]
    assert fits[2].students["theta"].corr(average_skill) > 0.75


def test_unneeded_dimensions_shrink_away():
    log = simulate_log(1000, 200, 40, seed=0)
    assert irtlib.Factorization().fit(log.responses).dims == 1
    assert irtlib.Hierarchical(log.item_features).fit(log.responses).dims == 1


@pytest.mark.parametrize("columns", ["topic|tags", "embedding"])
def test_features_predict_questions_that_nobody_answered(columns, tmp_path):
    log = simulate_log(600, 400, 40, embedding_dims=40, seed=0)
    held_out = log.responses.question % 3 == 0
    train, test = log.responses.take(~held_out), log.responses.take(held_out)
    features = log.item_features.filter(regex=f"question_id|{columns}")
    irtlib.Hierarchical(features, dims=2).fit(train).save(tmp_path / "fit")
    fit = irtlib.load(tmp_path / "fit")
    true_beta = (log.items["a"] * log.items["b"])[test.question_ids]
    assert fit.loadings["beta"].corr(true_beta) > 0.45  # the features explain about half of it
    blind = irtlib.evaluate(irtlib.BayesianTwoPL().fit(train), test)
    assert irtlib.evaluate(fit, test)["log_loss"] < blind["log_loss"] - 0.01


def test_tags_keep_their_scale_when_every_question_is_well_measured():
    log = simulate_log(1500, 300, 60, seed=0)
    fit = irtlib.Hierarchical(log.item_features, dims=1).fit(log.responses)
    # The truth is about 0.5. A guide in which u ignored w would give under 0.05.
    assert 0.2 < fit.scales.loc["tags", "beta"] < 0.8


def test_minibatches_reach_the_same_fit(two_pl_data):
    responses = two_pl_data(1000, 100, 30)[2]
    whole = irtlib.BayesianTwoPL().fit(responses)
    batched = irtlib.BayesianTwoPL(batch_size=8000).fit(responses)
    assert batched.converged
    np.testing.assert_allclose(batched.items["a"], whole.items["a"], atol=0.03)
    np.testing.assert_allclose(batched.theta.mean, whole.theta.mean, atol=0.03)


def test_minibatches_find_the_same_dimensions(log):
    whole, batched = (irtlib.Factorization(batch_size=n).fit(log.responses) for n in (10**6, 2000))
    assert whole.dims == batched.dims == 2
    assert np.abs(whole.predict(log.responses) - batched.predict(log.responses)).mean() < 0.005


def test_learned_priors_and_averaging_each_help(two_pl_data):
    train, _, test = irtlib.split(two_pl_data(1500, 3000, 20)[2], by="response")
    learned, fixed = (irtlib.BayesianTwoPL(prior=p).fit(train) for p in ("learned", "fixed"))
    assert irtlib.evaluate(learned, test)["auc"] > irtlib.evaluate(fixed, test)["auc"] + 0.01
    averaged, plug_in = learned.predict(test), learned.predict(test, plug_in=True)
    assert (np.abs(averaged - 0.5) <= np.abs(plug_in - 0.5) + 1e-4).all()
    assert np.abs(averaged - plug_in).max() > 0.02


def test_faulty_questions_are_finite_and_flagged(two_pl_data):
    wide = two_pl_data(400, 30)[2].to_wide()
    wide["easy"], wide["hard"], wide["miskeyed"] = 1, 0, 1 - wide["q1"]
    wide["flat"] = np.random.default_rng(0).random(400) < 0.8
    long = wide.astype(int).stack().rename("correct").reset_index()
    long.loc[len(long)] = ["s1", "lonely", 1]
    items = irtlib.BayesianTwoPL().fit(long).items
    assert np.isfinite(items[["a", "b", "a_se", "b_se"]]).all(axis=None)
    expected = {"easy": "all right", "hard": "all wrong", "lonely": "few answers"}
    for question, flag in (expected | {"miskeyed": "negatively", "flat": "barely"}).items():
        assert flag in items.loc[question, "flag"]
    assert (items["flag"][:30] == "").all()
    assert items.loc["lonely", "b_se"] > 3 * items["b_se"][:30].median()


def test_new_questions_are_calibrated_when_hard_ones_are_served_more():
    rng = np.random.default_rng(0)
    theta, b = rng.normal(size=(400, 1)), rng.normal(size=1000)
    served = rng.random((400, 1000)) < np.where(b > 0, 0.15, 0.05)
    answers = irtlib.read_responses(np.where(served, rng.logistic(theta - b) > 0, np.nan))
    new = answers.question % 2 == 0
    fit = irtlib.BayesianTwoPL().fit(answers.take(~new))
    with pytest.warns(irtlib.IrtWarning):
        predicted = fit.predict(answers.take(new))
    assert answers.correct.mean() < 0.45
    assert predicted.mean() == pytest.approx(answers.correct.mean(), abs=0.02)


def test_feature_weights_are_learned_when_questions_have_many_answers():
    timss, features = irtlib.datasets.load("timss11"), irtlib.datasets.load("timss11_items")
    domain = features.set_index("question_id")[["content_domain"]]
    fit = irtlib.Hierarchical(domain, dims=1).fit(timss)
    # With dozens of well-measured questions in a domain, its weight is nearly their mean intercept.
    means = fit.loadings["beta"].groupby(domain["content_domain"]).mean()
    weights = fit.weights.loc["content_domain", "beta"][means.index]
    assert np.ptp(means) > 0.8
    np.testing.assert_allclose(weights - weights.mean(), means - means.mean(), atol=0.15)
