from itertools import combinations

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client

from irtlib import cat

BOUNDS = {"algebra": (3, 5)}
DESIGNS = {
    "free": cat.Design(max_items=10, stop_se=0.45),
    "balanced": cat.Design("kl", "ml", 10, randomesque=2, content_bounds=BOUNDS),
}


def test_the_table_agrees_with_the_steps(bank):
    truth = np.repeat([-1.3, 0.0, 1.3], 30)
    table = cat.compare(bank, DESIGNS, truth, seed=4)
    result = cat.simulate(bank, DESIGNS["free"], truth, seed=4)
    tested, rate = result.examinees, result.exposure
    error, by_student = tested.theta - truth, result.steps.groupby("student_id", sort=False)
    tests = by_student.question_id.agg(set)
    algebra = tests.map(lambda test: (bank.items.content[list(test)] == "algebra").sum())
    assert cat.overview(table).loc["free"].dropna().to_dict() == pytest.approx(
        {
            "bias": error.mean(),
            "rmse": np.sqrt((error**2).mean()),
            "coverage": (error.abs() <= 1.644854 * tested.se).mean(),
            "length": tested.length.mean(),
            "max_exposure": 1,
            "unused_items": (rate == 0).sum(),
            "chi_square": ((rate - rate.mean()) ** 2 / rate.mean()).sum(),
            "overlap": np.mean([len(x & y) for x, y in combinations(tests, 2)]) / rate.sum(),
            "content_violations": 1 - algebra.between(3, 5).mean(),
        }
    )
    assert cat.overview(table).loc["balanced", "content_violations"] == 0
    bias = table.query("design == 'free' and metric == 'bias'").set_index(["by", "at"]).value
    assert bias["ability"].to_dict() == pytest.approx(error.groupby(truth).mean().to_dict())
    assert bias["position", 2] == pytest.approx((by_student.theta.nth(1) - truth).mean())
    assert bias["position", 10] == pytest.approx(error.mean())
    infinite = table.query("metric == 'infinite' and by == 'position'").value
    assert infinite.iloc[0] == 1 and infinite.iloc[-1] < 0.1


def test_recovery_agrees_with_the_profiles(dina, profiles):
    design = cat.Design("pwkl", max_items=5)
    found = cat.simulate(dina, design, profiles).examinees.profile
    same = np.array([[int(digit) for digit in label] for label in found]) == profiles
    row = cat.overview(cat.compare(dina, {"pwkl": design}, profiles)).iloc[0]
    assert row.profile_recovery == pytest.approx(same.all(axis=1).mean())
    assert row.attribute_recovery == pytest.approx(same.mean())


def test_monte_carlo_errors_match_the_spread_between_studies(bank):
    designs = {"x": cat.Design(max_items=8, stop_se=0.5, randomesque=4)}
    tables = [
        cat.compare(bank, designs, np.random.default_rng(seed).normal(size=300), seed)
        for seed in range(60)
    ]
    overall = pd.concat(tables).query("by == 'overall'").groupby("metric")
    assert (overall.value.std() / overall.mc_se.mean()).between(0.6, 1.35).all()


def test_workers_change_nothing(bank, thetas):
    alone = cat.compare(bank, DESIGNS, thetas, n_jobs=1)
    with joblib.parallel_config(backend="threading"):
        pd.testing.assert_frame_equal(cat.compare(bank, DESIGNS, thetas, n_jobs=3), alone)


def test_a_dask_cluster_gives_the_same_table(bank, thetas):
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **options) as client, joblib.parallel_config(backend="dask"):
        table = cat.compare(bank, DESIGNS, thetas)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(done.values()) > 0
    pd.testing.assert_frame_equal(table, cat.compare(bank, DESIGNS, thetas))


def test_a_small_study_runs_in_place(bank, thetas):
    seen = []
    cat.simulate(bank, cat.Design(stop=lambda bank, state: seen.append(1) or state.se < 0), thetas)
    assert len(seen) == 20


def test_violations_of_stated_bounds_are_counted_in_a_long_test(bank, thetas):
    design = cat.Design("random", max_items=60)
    steps = cat.simulate(bank, design, thetas).steps
    algebra = (steps.question_id.map(bank.items.content) == "algebra").groupby(steps.student_id)
    table = cat.compare(bank, {"long": design}, thetas, content_bounds={"algebra": (13, 17)})
    share = cat.overview(table).content_violations.item()
    assert 0.1 < share == pytest.approx(1 - algebra.sum().between(13, 17).mean())
