import numpy as np
import pytest
from scipy import stats

from irtlib import DataError, IrtWarning, metrics

Y = [1, 0, 1, 1, 0]
P = [0.9, 0.6, 0.6, 0.3, 0.2]


def test_a_case_worked_by_hand():
    found = metrics.summary(Y, P)
    assert list(found.index) == ["auc", "log_loss", "accuracy", "brier", "ece"]
    assert found["auc"] == pytest.approx((2 + 1.5 + 1) / 6)
    assert found["log_loss"] == pytest.approx(-np.log(0.9 * 0.4 * 0.6 * 0.3 * 0.8) / 5)
    assert found["accuracy"] == pytest.approx(3 / 5)
    assert found["brier"] == pytest.approx((0.01 + 0.36 + 0.16 + 0.49 + 0.04) / 5)
    assert found["ece"] == pytest.approx((0.1 + 2 * 0.1 + 0.7 + 0.2) / 5)


@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_auc_is_the_mann_whitney_statistic_with_ties(decimals):
    rng = np.random.default_rng(decimals)
    p = rng.random(500)
    y, p = rng.random(500) < p, p.round(decimals)
    u = stats.mannwhitneyu(p[y], p[~y]).statistic
    assert metrics.auc(y, p) == pytest.approx(u / y.sum() / (~y).sum())


def test_auc_of_a_constant_is_one_half():
    assert metrics.auc(Y, [0.7] * 5) == 0.5


def test_auc_of_one_class_is_nan_with_a_warning():
    with pytest.warns(IrtWarning, match="all right or all wrong"):
        assert np.isnan(metrics.auc([1, 1], [0.2, 0.9]))


def test_log_loss_of_certain_predictions():
    assert metrics.log_loss([1, 0], [1, 0]) == 0
    assert metrics.log_loss([0, 1], [1, 0]) == pytest.approx(15 * np.log(10))


def test_calibration_matches_scipys_bins():
    rng = np.random.default_rng(0)
    p = np.append(rng.random(2000), [0, 0.5, 1])
    y = rng.random(len(p)) < p**2
    table = metrics.calibration(y, p, bins=8)
    expected = stats.binned_statistic(p, [p, y], bins=8, range=(0, 1)).statistic
    np.testing.assert_allclose(table[["predicted", "observed"]].T, expected)
    assert metrics.ece(y, p) == pytest.approx(1 / 2 - 1 / 3, abs=0.025)


def test_clustered_se_counts_students_not_answers():
    values = np.random.default_rng(0).normal(size=50)
    assert metrics.clustered_se(values, np.arange(50)) == pytest.approx(stats.sem(values))
    copies = metrics.clustered_se(values.repeat(7), np.arange(50).repeat(7))
    assert copies == pytest.approx(stats.sem(values))
    assert np.isnan(metrics.clustered_se(values, ["one"] * 50))


def test_clustered_se_holds_when_a_few_students_give_most_answers():
    rng, covered = np.random.default_rng(0), []
    for _ in range(1500):
        student = np.arange(30).repeat(1 + rng.lognormal(2, 1, 30).astype(int))
        values = rng.normal(size=30)[student]
        covered.append(abs(values.mean()) < 1.645 * metrics.clustered_se(values, student))
    assert 0.85 < np.mean(covered) < 0.95


@pytest.mark.parametrize(
    ("y", "p", "message"),
    [
        ([], [], "one or more"),
        ([1, 0], [0.5], "shapes"),
        (P, Y, "come first"),
        ([1, 0], [0.5, np.nan], "NaN"),
        ([1, 0], [0.5, 1.2], "between 0 and 1"),
    ],
)
def test_bad_input(y, p, message):
    with pytest.raises(DataError, match=message):
        metrics.summary(y, p)
