"""The models of one ability on partial credit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

import irtlib
from irtlib.em.ability import standard_errors

MODELS = [irtlib.Rasch, irtlib.TwoPL, irtlib.ThreePL, irtlib.Graded]


def marks(students, steps, seed=0, graded=False, mean=0.0):
    """Points from 0 to each of `steps`, written without the package: (table, items, abilities)."""
    rng = np.random.default_rng(seed)
    theta, wide, items = rng.normal(mean, 1, students), {}, {}
    for j, count in enumerate(steps):
        a, b = rng.lognormal(0, 0.25), rng.normal(0, 0.6) + np.linspace(-1, 1, count + 2)[1:-1] * 2
        z = a * (theta[:, None] - b)
        p = softmax(np.pad(z, ((0, 0), (1, 0))).cumsum(axis=1), axis=1)
        at_least = expit(z) if graded else 1 - p.cumsum(axis=1)[:, :-1]
        wide[f"q{j}"] = (rng.random((students, 1)) < at_least).sum(axis=1).astype(float)
        items[f"q{j}"] = {"a": a, **{f"b{k + 1}": value for k, value in enumerate(b)}}
    return pd.DataFrame(wide), pd.DataFrame(items).T.rename_axis("question_id"), theta


def points(wide, out_of=True):
    return irtlib.read_responses(wide, points=out_of)


@pytest.mark.parametrize("accelerate", [True, False])
@pytest.mark.parametrize(
    ("name", "model"), [("pcm", irtlib.Rasch), ("gpcm", irtlib.TwoPL), ("graded", irtlib.Graded)]
)
def test_matches_r_mirt(reference, name, model, accelerate):
    expected = reference(f"timss11_two_countries_{name}")
    data = points(irtlib.datasets.load("timss11_two_countries").to_wide().filter(like="M0"))
    fit = model(prior=None, accelerate=accelerate).fit(data)
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=0.01)
    assert fit.bank.prior.sd**2 == pytest.approx(expected["ability_variance"], abs=0.005)
    for theirs in expected["items"]:
        ours = fit.items.loc[theirs["question_id"]]
        assert ours.a == pytest.approx(theirs["a"], abs=0.005)
        assert ours.a_se == pytest.approx(theirs["se_a"] or 0, rel=0.02)
        steps = ["b"] if len(theirs["b"]) == 1 else ["b1", "b2"]
        for step, b, se in zip(steps, theirs["b"], theirs["se_b"], strict=True):
            assert ours[step] == pytest.approx(b, abs=0.005)
            if (name, step) == ("gpcm", "b1"):
                continue  # R's figure differs from the Hessian's, which the next test checks
            assert se is None or ours[f"{step}_se"] == pytest.approx(se, rel=0.02)
    first, curve = expected["first_students"], expected["test_information"]
    assert_allclose(fit.students.theta[:25], first["eap"], atol=0.005)
    assert_allclose(fit.students.se[:25], first["eap_se"], atol=0.005)
    assert_allclose(fit.score(data, "wle").theta[:25], first["wle"], atol=0.005)
    assert_allclose(fit.bank.information(curve["theta"]).sum(axis=1), curve["value"], rtol=0.002)


def test_the_errors_of_steps_equal_a_numerical_hessian():
    wide = irtlib.datasets.load("timss11_two_countries").to_wide()
    wide = wide[["M032757", "M032760A", "M032761", "M032692"]].astype(int)
    items = irtlib.TwoPL(prior=None).fit(points(wide)).items
    top, theta = items[["a", "b1", "b2"]].to_numpy().ravel(), np.linspace(-6, 6, 121)
    patterns, times = np.unique(wide, axis=0, return_counts=True)

    def at(x):
        likelihood = np.exp(-(theta**2) / 2)
        for (a, *b), given in zip(x.reshape(4, 3), patterns.T, strict=True):
            z = np.vstack([0 * theta, a * (theta - np.c_[b])]).cumsum(axis=0)
            likelihood = likelihood * softmax(z, axis=0)[given]
        return times @ np.log(likelihood.sum(axis=1))

    nudges = 1e-3 * np.eye(12)
    hessian = [
        [at(top + u + v) - at(top + u - v) - at(top - u + v) + at(top - u - v) for u in nudges]
        for v in nudges
    ]
    expected = np.sqrt(np.diag(np.linalg.inv(-np.array(hessian) / 4e-6)))
    assert_allclose(items[["a_se", "b1_se", "b2_se"]].to_numpy().ravel(), expected, rtol=0.01)


@pytest.mark.parametrize("graded", [False, True])
def test_a_mixed_test_is_recovered_and_its_intervals_cover(graded, monkeypatch):
    wide, items, theta = marks(2000, [1, 2, 4, 6] * 10, graded=graded)
    model = irtlib.Graded() if graded else irtlib.TwoPL()
    cheap = model.fit(points(wide))
    monkeypatch.setattr(standard_errors, "FULL_BUDGET", np.inf)
    fit = model.fit(points(wide))
    assert_allclose(cheap.items.filter(like="_se"), fit.items.filter(like="_se"), rtol=0.08)
    z = (fit.items[items.columns] - items) / fit.items[items.columns + "_se"].to_numpy()
    assert 0.83 < (z.stack().dropna().abs() < 1.645).mean() < 0.97
    assert 0.87 < np.mean(np.abs(fit.students.theta - theta) < 1.645 * fit.students.se) < 0.93


@pytest.mark.parametrize("prior", ["learned", None])
def test_rasch_ranks_students_as_their_totals_do(prior):
    wide, _, _ = marks(300, [1, 1, 2, 4, 4, 40])
    wide = (wide * [1, 2, 0.5, 1, 2.5, 0.25]).replace({"q3": {2: 3}})  # nobody earns 2 on q3
    fit = irtlib.Rasch(prior=prior).fit(points(wide))
    assert_allclose(fit.students.theta.rank(), wide.sum(axis=1).rank())


@pytest.mark.parametrize("model", [irtlib.TwoPL, irtlib.Graded])
def test_the_slope_is_per_point(model):
    wide, _, _ = marks(500, [1, 1, 2, 3, 4])
    worth = np.array([2, 1, 0.5, 10, 1])
    fit, scaled = model().fit(points(wide)), model().fit(points(wide * worth))
    assert_allclose(scaled.items.a * worth, fit.items.a, rtol=1e-6)
    assert_allclose(scaled.items[["b", "b1", "b_se"]], fit.items[["b", "b1", "b_se"]], atol=1e-6)
    assert_allclose(scaled.students, fit.students, atol=1e-6)


@pytest.mark.parametrize("method", ["eap", "map", "ml", "wle"])
@pytest.mark.parametrize("model", MODELS)
def test_points_that_nobody_earned_are_scored_between_their_neighbours(model, method):
    wide, _, _ = marks(200, [4, 3, 1, 1, 2])
    fit = model().fit(points(wide.replace({"q0": {2: 3}})))
    assert fit.items.scores["q0"] == "0 1 3 4"
    new = pd.DataFrame({"q0": [1, 2, 2.5, 3], "q1": 1, "q2": 1, "q3": 0, "q4": 1})
    assert (np.diff(fit.score(new, method).theta) > 0).all()
    with pytest.raises(irtlib.DataError, match=r"'q0'.* is out of 4"):
        fit.score(new.assign(q0=9))


@pytest.mark.parametrize("model", MODELS)
def test_the_table_and_the_saved_fit_score_as_the_fit_does(model, tmp_path):
    wide, _, _ = marks(40, [1, 1, 2, 4, 10])
    data = points(
        wide.mask(wide.index.to_numpy()[:, None] % 7 == np.arange(5)) / 2, [1, 1, 1, 3, 5]
    )
    fit = model().fit(data)
    assert fit.converged
    irtlib.reading.write_table(fit.items, tmp_path / "items.csv")
    fit.save(tmp_path / "fit.irt")
    for scorer in irtlib.ItemBank(tmp_path / "items.csv"), irtlib.load(tmp_path / "fit.irt"):
        assert_allclose(scorer.score(data), fit.students, atol=1e-8)


def test_only_right_or_wrong_questions_have_a_floor():
    items = irtlib.ThreePL().fit(points(marks(500, [1, 1, 2, 3, 1])[0])).items
    assert list(items.c > 0) == list(items.c_se > 0) == [True, True, False, False, True]


@pytest.mark.parametrize("graded", [False, True])
def test_anchors_with_points_set_the_scale(graded):
    wide, items, _ = marks(2000, [3, 1, 2, 4, 4, 2, 1, 3], graded=graded, mean=0.8)
    anchors = items[:3].assign(family="graded" if graded else "partial_credit")
    right, wrong = (irtlib.Graded, irtlib.TwoPL) if graded else (irtlib.TwoPL, irtlib.Graded)
    fit = right().fit(points(wide), anchors=anchors)
    assert fit.bank.prior == pytest.approx((0.8, 1), abs=0.08)
    assert_allclose(fit.items.b2[:3], items.b2[:3], atol=0)
    assert ((fit.items.b2 - items.b2).abs() <= 3 * fit.items.b2_se)[items.b2.notna()].all()
    with pytest.raises(irtlib.DataError, match="family"):
        wrong().fit(points(wide), anchors=anchors)


@pytest.mark.parametrize("family", ["partial_credit", "graded"])
def test_simulated_points_follow_the_bank(family):
    items = {"a": [1.2, 0.7], "b1": [-1, 0.3], "b2": [0.5, None], "scores": ["0 1 2", "0 2"]}
    bank = irtlib.ItemBank(pd.DataFrame(items).assign(family=family))
    wide = irtlib.datasets.simulate_responses(bank, np.zeros(40_000)).to_wide()
    z = np.array([1.2, -0.6])
    p = -np.diff([1, *expit(z), 0]) if family == "graded" else softmax([0, *z.cumsum()])
    assert_allclose(np.bincount(wide["0"].astype(int)) / 40_000, p, atol=0.01)
    assert_allclose(bank.probability(0.0).iloc[0], [p @ [0, 0.5, 1], expit(-0.42)])
    assert set(wide["1"]) == {0, 2}


def test_predictions_are_expected_shares_of_the_points():
    wide, _, _ = marks(1000, [4, 3, 1, 2, 2])
    data = points(wide)
    predicted = pd.Series(irtlib.TwoPL().fit(data).predict(data)).groupby(data.question).mean()
    assert_allclose(predicted, wide.mean() / wide.max(), atol=0.005)


@pytest.mark.parametrize("model", MODELS)
def test_a_question_marked_backwards_is_flagged(model):
    wide, _, _ = marks(500, [4, 3, 1, 2, 2, 4, 3, 1])
    flags = model().fit(points(wide.assign(q0=4 - wide.q0))).items.flag
    assert flags[flags != ""].to_dict() == {"q0": "negatively discriminating"}
