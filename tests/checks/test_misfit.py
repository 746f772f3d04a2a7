import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import irtlib
from irtlib import checks, datasets
from irtlib.checks import misfit
from irtlib.checks.states import States


def test_leave_one_out_matches_integration(simulate, monkeypatch):
    monkeypatch.setattr(misfit, "BLOCK_CELLS", 200)
    bank = datasets.simulate_bank(8, guessing=True)
    data = simulate(bank, 6, each=4)
    data = data.take(np.random.default_rng(0).permutation(len(data)))
    p, variance, position = misfit.leave_one_out(States.of(bank, data))
    assert variance == pytest.approx(p * (1 - p), abs=1e-8)

    theta = np.linspace(-8, 8, 801)
    curves = bank.probability(theta)[data.question_ids].to_numpy().T[data.question]
    factors = np.where(data.correct[:, None], curves, 1 - curves)
    for row in range(len(data)):
        others = (data.student == data.student[row]) & (np.arange(len(data)) != row)
        density = stats.norm.pdf(theta) * factors[others].prod(axis=0)
        density /= integrate.simpson(density)
        assert p[row] == pytest.approx(integrate.simpson(density * curves[row]), abs=1e-5)
        assert position[row] == pytest.approx(integrate.simpson(density * theta), abs=1e-5)


@pytest.mark.parametrize(
    ("model", "n_students", "n_items", "each", "repeats"),
    [
        (irtlib.TwoPL(), 1000, 20, None, 25),
        (irtlib.TwoPL(), 150, 25, None, 20),
        (irtlib.TwoPL(), 10_000, 500, 10, 1),
        (irtlib.ThreePL(), 2000, 25, None, 20),
    ],
)
def test_p_values_are_uniform_under_the_model(simulate, model, n_students, n_items, each, repeats):
    p_values = []
    for seed in range(repeats):
        bank = datasets.simulate_bank(
            n_items, guessing=isinstance(model, irtlib.ThreePL), seed=seed
        )
        data = simulate(bank, n_students, seed, each)
        p_values += checks.item_fit(model.fit(data).bank, data)["p_value"].dropna().tolist()
    assert len(p_values) > 450
    assert 0.025 < np.mean(np.less(p_values, 0.05)) < 0.08
    assert stats.kstest(p_values, "uniform").statistic < 0.08


def test_dina_fits_its_own_answers_but_not_the_real_ones():
    q, real = datasets.load("ecpe_q"), datasets.load("ecpe")
    bank, p_values = irtlib.DINA(q).fit(real).bank, []
    for seed in range(15):
        profiles = np.random.default_rng(seed).choice(bank.profiles, 2000, p=bank.prior)
        data = datasets.simulate_responses(bank, profiles, seed=seed)
        p_values += checks.item_fit(irtlib.DINA(q).fit(data).bank, data)["p_value"].tolist()
    assert 0.025 < np.mean(np.less(p_values, 0.05)) < 0.08
    assert (checks.item_fit(bank, real)["p_value"] < 0.05).mean() > 0.3


def test_a_curve_that_dips_is_found():
    bank, rng = datasets.simulate_bank(20), np.random.default_rng(0)
    theta = rng.normal(size=1500)
    y = datasets.simulate_responses(bank, theta).to_wide()
    y["q21"] = 1.0 * (rng.random(1500) < np.where(np.abs(theta) < 0.6, 0.3, 0.7))
    table = checks.item_fit(irtlib.TwoPL().fit(y).bank, y)
    assert table.index[table["p_value"] < 1e-4].tolist() == ["q21"]
    assert table["rmsd"].idxmax() == "q21"


def test_the_order_of_the_rows_changes_nothing():
    data = datasets.load("lsat7")  # sorted by pattern, and full of ties
    bank = irtlib.TwoPL().fit(data).bank
    shuffled = data.take(np.random.default_rng(0).permutation(len(data)))
    pd.testing.assert_frame_equal(
        checks.item_fit(bank, data), checks.item_fit(bank, shuffled).loc[data.question_ids]
    )


def test_a_small_class_is_drawn_but_not_tested(simulate):
    bank = datasets.simulate_bank(10)
    data = simulate(bank, 25)
    assert checks.item_fit(bank, data)["p_value"].isna().all()
    groups = checks.observed_curves(bank, data)
    right = (groups["n"] * groups["observed"]).groupby(level=0, sort=False).sum()
    assert np.allclose(right, checks.item_statistics(data)["right"])
    assert (groups.groupby(level=0).size() == 3).all()


def points_bank(family, seed):
    """Twelve simulated questions, out of 1, 2 and 4 points."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(0, 0.5, (12, 1)) + np.array([-1.0, -0.3, 0.4, 1.0])
    steps[np.arange(4) >= np.tile([1, 2, 4], 4)[:, None]] = np.nan
    items = pd.DataFrame(steps, columns=["b1", "b2", "b3", "b4"])
    return irtlib.ItemBank(items.assign(a=rng.lognormal(0, 0.2, 12), family=family))


@pytest.mark.parametrize("model", [irtlib.TwoPL(), irtlib.Graded()])
def test_p_values_are_uniform_on_points(simulate, model):
    p_values = []
    for seed in range(40):
        data = simulate(points_bank(model.family, seed), 800, seed)
        p_values += checks.item_fit(model.fit(data).bank, data)["p_value"].tolist()
    assert 0.025 < np.mean(np.less(p_values, 0.05)) < 0.08
    assert stats.kstest(p_values, "uniform").statistic < 0.08


def test_faults_are_found_on_points():
    rng = np.random.default_rng(0)
    theta = rng.normal(size=1500)
    y = datasets.simulate_responses(points_bank("partial_credit", 0), theta).to_wide()
    y["dips"] = rng.binomial(3, np.where(np.abs(theta) < 0.6, 0.3, 0.7)) / 2
    y["echo"] = np.where(rng.random(1500) < 0.5, y["2"], y["2"].sample(frac=1, random_state=0))
    data = irtlib.read_responses(y, points=True, keep=["dips", "echo"])
    bank = irtlib.TwoPL().fit(data).bank
    assert checks.item_fit(bank, data)["rmsd"].idxmax() == "dips"
    assert set(checks.local_dependence(bank, data).iloc[0, :2]) == {"2", "echo"}
    first = checks.dimensionality(bank, data).loc[1]
    assert first["observed"] > first["highest"]
    groups = checks.observed_curves(bank, data).loc["dips"]
    assert np.average(groups["observed"], weights=groups["n"]) == pytest.approx(y.dips.mean() / 1.5)
