import numpy as np
import pandas as pd
import pytest

import irtlib
from irtlib import checks, datasets


def test_q3_is_the_pairwise_correlation_of_residuals(simulate):
    bank = datasets.simulate_bank(6)
    data = simulate(bank, 300, each=4)
    y, theta = data.to_wide(), np.linspace(-7, 7, 141)
    p = bank.probability(theta).to_numpy()
    posterior = np.exp((y == 1) @ np.log(p).T + (y == 0) @ np.log(1 - p).T - theta**2 / 2)
    posterior = posterior.to_numpy(float) / posterior.to_numpy(float).sum(axis=1, keepdims=True)
    expected = (y - posterior @ p).corr()
    pairs = checks.local_dependence(bank, data)
    assert len(pairs) == 15
    for pair in pairs.itertuples():
        assert pair.q3 == pytest.approx(expected.loc[pair.first, pair.second], abs=1e-4)
        assert pair.n == len(y[[pair.first, pair.second]].dropna())


def test_a_question_asked_twice_stands_out(simulate):
    y = simulate(datasets.simulate_bank(20), 1000).to_wide()
    y["q21"] = y["q3"].where(np.arange(1000) % 3 > 0, y["q4"])
    top = checks.local_dependence(irtlib.TwoPL().fit(y).bank, y).iloc[0]
    assert {top["first"], top["second"]} == {"q3", "q21"}
    assert top["excess"] > 0.4


def test_a_large_log_is_cut_to_its_core(simulate):
    bank = datasets.simulate_bank(30)
    y = simulate(bank, 400).to_wide()
    y.iloc[:300, 5:] = np.nan
    pairs = checks.local_dependence(bank, y, max_questions=5, max_students=250)
    assert {*pairs["first"], *pairs["second"]} == set(y.columns[:5])
    assert (pairs["n"] == 250).all()


def test_one_dimension_is_seldom_rejected(simulate):
    rejected = 0
    for seed in range(40):
        data = simulate(datasets.simulate_bank(12, seed=seed), 300, seed)
        first = checks.dimensionality(irtlib.TwoPL().fit(data).bank, data, seed=seed).loc[1]
        rejected += first["observed"] > first["highest"]
    assert rejected <= 5


def test_a_second_dimension_is_found():
    bank, rng = datasets.simulate_bank(10), np.random.default_rng(0)
    abilities = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 1500).T
    halves = [
        datasets.simulate_responses(bank, theta, seed=k).to_wide().add_prefix(f"{k}")
        for k, theta in enumerate(abilities)
    ]
    y = pd.concat(halves, axis=1)
    spectrum = checks.dimensionality(irtlib.TwoPL().fit(y).bank, y)
    assert spectrum.loc[1, "observed"] > 1.2 * spectrum.loc[1, "highest"]
    assert spectrum.loc[2, "observed"] < 1.05 * spectrum.loc[2, "highest"]


def test_the_log_of_an_adaptive_test_gets_no_verdict():
    bank, truth = datasets.simulate_bank(60), np.random.default_rng(0).normal(size=500)
    steps = irtlib.cat.simulate(bank, irtlib.cat.Design("a_stratified", max_items=12), truth).steps
    log = steps[["student_id", "question_id", "correct"]]
    with pytest.warns(irtlib.IrtWarning, match="no test of local dependence"):
        assert checks.local_dependence(bank, log).empty
    with pytest.warns(irtlib.IrtWarning, match="no test of dimensionality"):
        spectrum = checks.dimensionality(bank, log, replicates=2)
    assert spectrum[["simulated", "highest"]].isna().all(axis=None)
