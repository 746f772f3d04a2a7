"""What holds for the fit of each of the three models."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irtlib
from irtlib.sparse.posterior import Normals, by_student, infer_abilities, predictive


def test_higher_theta_means_abler(fit, answers):
    share_right = answers.groupby("student_id")["correct"].mean()
    assert fit.students["theta"].corr(share_right) > 0.8
    assert fit.students["n"].sum() == fit.items["n"].sum() == len(answers)


def test_save_then_load_predicts_and_scores_the_same(fit, answers, tmp_path):
    fit.save(tmp_path / "fit")
    loaded = irtlib.load(tmp_path / "fit")
    np.testing.assert_array_equal(loaded.predict(answers), fit.predict(answers))
    pd.testing.assert_frame_equal(loaded.score(answers), fit.students)
    pd.testing.assert_frame_equal(loaded.weights, fit.weights, check_index_type=False)
    pd.testing.assert_frame_equal(loaded.history, fit.history)


def test_a_saved_fit_needs_no_torch(log, answers, tmp_path):
    irtlib.Hierarchical(log.item_features, dims=2).fit(answers).save(tmp_path / "fit")
    answers.to_csv(tmp_path / "log.csv", index=False)
    code = (
        "import sys, irtlib; irtlib.Factorization(); fit = irtlib.load('fit');"
        "fit.predict('log.csv'); fit.score('log.csv'); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0


def test_turning_a_wrong_answer_right_never_lowers_theta(fit, answers):
    assert (fit.items["a"] > 0).all()
    for seed in range(5):
        one_each = answers.query("correct == 0").groupby("student_id").sample(random_state=seed)
        better = answers.assign(correct=answers["correct"] | answers.index.isin(one_each.index))
        gain = fit.score(better)["theta"] - fit.students["theta"]
        assert (gain[one_each["student_id"]] > 0).all()


def test_unseen_ids_get_the_prior(fit):
    pairs = pd.DataFrame({"student_id": ["new", "s1", "s1"], "question_id": ["q1", "new", "q1"]})
    with pytest.warns(irtlib.IrtWarning, match="2 of 3 rows"):
        p = fit.predict(pairs)
    rng, row = np.random.default_rng(0), fit.question_ids.get_loc("q1")
    item = rng.normal(fit.item.mean[row], np.sqrt(fit.item.var[row]), (10**5, fit.dims + 1))
    z = (rng.normal(size=(10**5, fit.dims)) * item[:, 1:]).sum(axis=1) - item[:, 0]
    assert p[0] == pytest.approx(expit(z).mean(), abs=0.005)
    assert fit.item.mean[-1, 0] == pytest.approx(fit.loadings["beta"].mean(), abs=0.1)
    assert fit.item.var[-1, 0] == pytest.approx(fit.loadings["beta"].var(), rel=0.3)


def test_a_student_with_no_answers_gets_the_prior(fit, answers):
    responses = irtlib.read_responses(answers)
    scores = fit.score(replace(responses, student_ids=responses.student_ids.insert(300, "absent")))
    assert scores.loc["absent", ["theta", "se", "n"]].tolist() == pytest.approx([0, 1, 0])
    np.testing.assert_allclose(scores[:-1], fit.students, atol=1e-6)


def test_new_students_are_predicted_as_if_they_had_been_fitted(fit, answers):
    renamed = answers.assign(student_id="new " + answers["student_id"])
    difference = fit.with_students(renamed).predict(renamed) - fit.predict(answers)
    assert np.abs(difference).mean() < 0.005


def test_the_bank_has_the_fits_dimensions(fit, answers):
    if fit.model == "BayesianTwoPL":
        pd.testing.assert_frame_equal(fit.bank.score(answers), fit.students)
        return
    assert fit.bank.dims == 2
    assert irtlib.MultidimensionalBank(fit.items).items.equals(fit.bank.items)
    columns = ["theta", "se", "theta_2", "se_2"]
    apart = (fit.bank.score(answers)[columns] - fit.students[columns]).abs().mean()
    assert apart.max() < fit.students["se"].mean() / 4  # the two approximate in different ways
    with pytest.raises(irtlib.DataError, match="MultidimensionalBank"):
        irtlib.ItemBank(fit.items)


def test_the_predictive_is_the_mean_over_posterior_draws():
    rng = np.random.default_rng(0)
    theta = Normals(rng.normal(size=(5, 2)), rng.uniform(0.1, 0.5, (5, 2)))
    item = Normals(rng.normal(size=(5, 3)), rng.uniform(0.01, 0.1, (5, 3)))
    t, i = (rng.normal(m, np.sqrt(v), (10**5, *m.shape)) for m, v in (theta, item))
    sampled = expit((t * i[..., 1:]).sum(axis=-1) - i[..., 0]).mean(axis=0)
    rows = np.arange(5)
    np.testing.assert_allclose(predictive(theta, item, rows, rows), sampled, atol=0.005)


def test_abilities_in_two_dimensions_match_the_exact_posterior():
    rng = np.random.default_rng(0)
    items, y = rng.normal([0, 1, 0.5], [1, 0.2, 0.6], (15, 3)), rng.integers(2, size=(6, 15))
    grid = np.stack(np.meshgrid(*[np.linspace(-5, 5, 81)] * 2), axis=-1).reshape(-1, 2)
    z = grid @ items[:, 1:].T - items[:, 0]
    log_prior = -(((grid - [0.5, 0]) / [0.7, 1]) ** 2).sum(axis=1) / 2
    posterior = np.exp(y @ z.T - np.logaddexp(0, z).sum(axis=1) + log_prior)
    posterior /= posterior.sum(axis=1, keepdims=True)
    theta = infer_abilities(
        by_student(irtlib.read_responses(y)),
        Normals(items, 0 * items),
        np.zeros(6),
        np.full(6, 0.5),
        np.full(6, 0.7),
    )
    np.testing.assert_allclose(theta.mean, posterior @ grid, atol=0.03)
    np.testing.assert_allclose(theta.var, posterior @ grid**2 - (posterior @ grid) ** 2, rtol=0.06)
