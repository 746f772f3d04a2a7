import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irtlib
from irtlib import checks, datasets


def test_on_a_complete_test_the_figures_are_the_textbook_ones():
    responses = datasets.load("lsat7")
    y = responses.to_wide()
    table = checks.item_statistics(responses)
    assert np.allclose(table["proportion"], y.mean())
    assert np.allclose(table["item_rest"], [y[j].corr(y.sum(axis=1) - y[j]) for j in y])
    assert np.array_equal(checks.raw_scores(responses)["right"], y.sum(axis=1))
    covariance = y.cov().to_numpy()
    alpha = 5 / 4 * (1 - covariance.trace() / covariance.sum())
    assert checks.alpha(responses) == pytest.approx(alpha)


def test_item_rest_allows_for_the_questions_that_students_met():
    # The abler half gets a harder form, so that their raw scores are the lower ones.
    rng = np.random.default_rng(0)
    theta = rng.normal(size=(2000, 1))
    hard = theta + rng.normal(size=theta.shape) > 0
    b = np.repeat([0, -2, 3], [1, 10, 10])
    y = pd.DataFrame(1.0 * (rng.random((2000, 21)) < expit(1.5 * (theta - b))))
    y = y.where((b == 0) | (hard == (b > 0)))
    assert y[0].corr(y.drop(columns=0).mean(axis=1)) < 0
    assert checks.item_statistics(y)["item_rest"].iloc[0] > 0.2
    assert np.isnan(checks.alpha(y))


def test_what_does_not_vary_has_no_correlation():
    table = checks.item_statistics(np.array([[1, 1, 0], [1, 0, 1], [1, 1, 1], [1, 0, 0]]))
    assert table["item_rest"].isna().tolist() == [True, False, False]


def test_distractors():
    sheet = pd.DataFrame({"student_id": list("wxyz"), "q1": list("AABC"), "q2": list("DDDA")})
    table = checks.distractors(irtlib.read_responses(sheet, key="AD")).loc["q1"]
    assert table.to_dict("list") == {
        "key": [True, False, False],
        "n": [2, 1, 1],
        "share": [0.5, 0.25, 0.25],
        "rest": [1, 1, 0],
    }
    with pytest.raises(irtlib.DataError, match="key"):
        checks.distractors(datasets.load("lsat6"))


def test_reliability_is_the_squared_correlation_with_the_truth():
    bank, theta = datasets.simulate_bank(12), np.random.default_rng(0).normal(size=20_000)
    students = bank.score(datasets.simulate_responses(bank, theta))
    truth = np.corrcoef(theta, students["theta"])[0, 1] ** 2
    assert checks.reliability(students) == pytest.approx(truth, abs=0.01)


def test_points():
    rng = np.random.default_rng(0)
    most = np.array([1, 4, 10, 2])
    y = rng.binomial(2 * most, rng.beta(2, 2, (60, 1))) / 2
    responses = irtlib.read_responses(y, points=dict(enumerate(most)))
    total = y.sum(axis=1)
    students = checks.raw_scores(responses)
    assert np.allclose(students[["points", "proportion"]].T, [total, total / 17])
    assert (students["out_of"] == 17).all() and (students["right"] == (y == most).sum(axis=1)).all()
    rest = [np.corrcoef(y[:, j], total - y[:, j])[0, 1] for j in range(4)]
    assert np.allclose(checks.item_statistics(responses)["item_rest"], rest)
    assert checks.alpha(responses) == pytest.approx(4 / 3 * (1 - y.var(axis=0).sum() / total.var()))
