import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit

import irtlib
from irtlib.em.ability import standard_errors
from irtlib.em.ability.item_prior import TAILS

MODELS = [irtlib.Rasch, irtlib.TwoPL, irtlib.ThreePL]


def coverage(estimate, se, truth):
    return np.mean(np.abs(np.asarray(estimate) - truth) < 1.645 * np.asarray(se))


@pytest.mark.parametrize("accelerate", [True, False])
@pytest.mark.parametrize(
    "name", ["lsat6_rasch", "lsat7_rasch", "lsat6_2pl", "lsat7_2pl", "timss11_2pl"]
)
def test_matches_r_mirt(reference, name, accelerate):
    expected = reference(name)
    model = {"rasch": irtlib.Rasch, "2pl": irtlib.TwoPL}[expected["model"]]
    fit = model(prior=None, accelerate=accelerate).fit(irtlib.datasets.load(expected["data"]))
    theirs = pd.DataFrame(expected["items"]).set_index("question_id").astype(float)
    ours = fit.items.loc[theirs.index]
    assert fit.converged
    assert fit.n_parameters == expected["n_parameters"]
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=0.01)
    assert fit.bank.prior.sd**2 == pytest.approx(expected["ability_variance"], abs=0.005)
    assert_allclose(ours.a, theirs.a, atol=0.005)
    assert_allclose(ours.a * ours.b, theirs.a * theirs.b, atol=0.005)
    sloped = theirs.a.abs() > 0.1  # a flat item has no meaningful difficulty
    assert_allclose(ours.b[sloped], theirs.b[sloped], atol=0.005)
    assert_allclose(ours.a_se[sloped], theirs.se_a[sloped].fillna(0), rtol=0.02)
    assert_allclose(ours.b_se[sloped], theirs.se_b[sloped], rtol=0.02)
    scores = pd.DataFrame(expected["scores_distinct_patterns"])
    students = fit.students.loc[scores.student_id.astype(str), ["theta", "se"]]
    assert_allclose(students, scores[["eap", "posterior_sd"]], atol=0.005)


@pytest.mark.parametrize("guessing", [0.2, 0.5])
def test_3pl_recovers_simulated_truth(simulate, guessing):
    wide, items, theta = simulate(10_000, 40, c=guessing)
    fit = irtlib.ThreePL().fit(wide)
    error = fit.items[["a", "b", "c"]] - items
    assert fit.converged
    assert (np.sqrt((error**2).mean()) < [0.15, 0.15, 0.03]).all()
    assert 0.87 < coverage(fit.students.theta, fit.students.se, theta) < 0.93


@pytest.mark.parametrize("students", [25, 2000])
@pytest.mark.parametrize("model", [irtlib.TwoPL, irtlib.ThreePL])
def test_penalized_objective_rises_to_a_flat_top(simulate, literal_log_likelihood, model, students):
    wide, _, _ = simulate(students, 12, c=0.2 * (model is irtlib.ThreePL))
    fit = model().fit(wide)
    centre, spread = fit.item_prior.to_numpy().T
    top = np.column_stack([fit.bank.a, -fit.bank.a * fit.bank.b, logit(fit.bank.c)])
    top = top[:, : len(centre)]

    def objective(x):
        c = expit(x[:, 2]) if len(centre) == 3 else 0.0
        penalty = TAILS / 2 * np.log1p(((x - centre) / spread) ** 2 / TAILS).sum()
        return literal_log_likelihood(wide, x[:, 0], -x[:, 1] / x[:, 0], c) - penalty

    nudges = 1e-4 * np.eye(top.size).reshape(-1, *top.shape)
    gradient = [(objective(top + nudge) - objective(top - nudge)) / 2e-4 for nudge in nudges]
    assert (np.diff(fit.history) >= 0).all()
    assert fit.history.iloc[-1] == pytest.approx(objective(top), abs=0.01)
    assert np.abs(gradient).max() < 1e-4 * students


@pytest.mark.parametrize("questions", [20, 1500])
def test_ability_intervals_cover(simulate, questions):
    wide, _, theta = simulate(1000, questions)
    students = irtlib.TwoPL().fit(wide).students
    assert 0.87 < coverage(students.theta, students.se, theta) < 0.93


def test_ability_intervals_cover_in_small_classes(simulate):
    covered = []
    for seed in range(40):
        wide, _, theta = simulate(25, 20, seed)
        students = irtlib.TwoPL().fit(wide).students
        covered.append(coverage(students.theta, students.se, theta))
    assert 0.87 < np.mean(covered) < 0.93


def test_3pl_errors_equal_a_numerical_hessian(simulate, literal_log_likelihood):
    wide, _, _ = simulate(30_000, 5, seed=1, a=2.0, c=0.25)
    wide.loc[::3, "q0"] = np.nan
    fit = irtlib.ThreePL(prior=None).fit(wide)
    top = fit.items[["a", "b", "c"]].to_numpy().T.ravel()
    nudges = 1e-4 * np.eye(len(top))

    def at(x):
        return literal_log_likelihood(patterns, *x.reshape(3, -1), times=times)

    patterns, times = np.unique(wide.fillna(2), axis=0, return_counts=True)
    hessian = [
        [at(top + u + v) - at(top + u - v) - at(top - u + v) + at(top - u - v) for u in nudges]
        for v in nudges
    ]
    expected = np.sqrt(np.diag(np.linalg.inv(-np.array(hessian) / 4e-8)))
    assert fit.converged
    assert_allclose(fit.items[["a_se", "b_se", "c_se"]].to_numpy().T.ravel(), expected, rtol=0.02)


@pytest.mark.parametrize("model", MODELS)
def test_cheap_errors_are_close_to_the_full_ones(simulate, monkeypatch, model):
    wide, _, _ = simulate(3000, 40, c=0.2 * (model is irtlib.ThreePL))
    monkeypatch.setattr(standard_errors, "FULL_BUDGET", np.inf)
    full = model().fit(wide).items.filter(like="_se")
    tolerance = 0.1 if model is irtlib.ThreePL else 0.03  # as the manual states
    monkeypatch.setattr(standard_errors, "FULL_BUDGET", 0)
    assert_allclose(model().fit(wide).items.filter(like="_se"), full, rtol=tolerance)


@pytest.mark.parametrize(("students", "share"), [(6000, 0.06), (700, 0.025)])
def test_cheap_errors_cover_on_a_large_sparse_bank(simulate, students, share):
    wide, items, _ = simulate(students, 800)
    wide = wide.mask(np.random.default_rng(1).random(wide.shape) > share)
    fitted = irtlib.TwoPL().fit(wide).items
    assert 0.87 < coverage(fitted.a, fitted.a_se, items.a) < 0.93
    assert 0.87 < coverage(fitted.b, fitted.b_se, items.b) < 0.93


def test_short_and_very_long_records_in_one_log(simulate):
    wide, _, theta = simulate(3000, 1200)
    share = np.where(np.arange(3000) % 30 == 0, 1, 0.01)[:, None]
    fit = irtlib.TwoPL().fit(wide.mask(np.random.default_rng(1).random(wide.shape) > share))
    assert fit.converged
    assert 0.87 < coverage(fit.students.theta, fit.students.se, theta) < 0.93


def test_very_steep_items(simulate):
    wide, _, theta = simulate(3000, 20, a=np.repeat([1.0, 6.0], 10))
    fit = irtlib.TwoPL().fit(wide)
    assert_allclose([fit.items.a[:10].mean(), fit.items.a[10:].mean()], [1, 6], rtol=0.06)
    assert 0.87 < coverage(fit.students.theta, fit.students.se, theta) < 0.93


@pytest.mark.parametrize("prior", ["learned", None])
@pytest.mark.parametrize("model", [irtlib.Rasch, irtlib.TwoPL])
def test_anchors_set_the_scale(simulate, tmp_path, model, prior):
    wide, items, _ = simulate(2000, 10, a=1.0 if model is irtlib.Rasch else None, mean=1, sd=1.5)
    fit = model(prior=prior).fit(wide, anchors=items[:5])
    assert fit.converged
    assert fit.bank.prior == pytest.approx((1, 1.5), abs=0.1)
    assert fit.items[["a", "b"]][:5].equals(items[["a", "b"]][:5])
    assert (np.abs(fit.items.b - items.b) <= 3 * fit.items.b_se).all()
    fit.items.to_csv(tmp_path / "items.csv")
    from_table = irtlib.ItemBank(tmp_path / "items.csv").score(wide)
    assert_allclose(from_table.theta, fit.students.theta)
    assert (from_table.se < fit.students.se).all()  # a table does not hold the error of the link


def test_anchors_must_be_answered(simulate):
    wide, items, _ = simulate(100, 10)
    for unanswered in (wide.drop(columns=["q0", "q1"]), wide.assign(q0=np.nan, q1=np.nan)):
        with pytest.raises(irtlib.DataError, match="anchor"):
            irtlib.TwoPL().fit(unanswered, anchors=items[:2])


@pytest.mark.parametrize("model", MODELS)
def test_one_sided_questions(simulate, model):
    wide, _, _ = simulate(200, 15)
    wide = wide.assign(q15=1.0, q16=0.0, q17=[1.0] + [np.nan] * 199)
    items = model().fit(wide).items
    odd = items.loc[["q15", "q16", "q17"]]
    assert np.isfinite(odd[["a", "b", "a_se", "b_se"]]).all(axis=None)
    assert (odd.b_se > 2 * items.b_se.median()).all()
    assert list(odd.flag) == ["all right", "all wrong", "few answers; all right"]
    assert list(odd.n) == [200, 200, 1]
    with pytest.raises(irtlib.DataError, match="'q15', 'q16', 'q17'"):
        model(prior=None).fit(wide)


@pytest.mark.parametrize("model", MODELS)
def test_flat_and_miskeyed_questions_are_flagged(simulate, model):
    wide, _, _ = simulate(1000, 20)
    wide = wide.assign(q20=(np.random.default_rng(1).random(1000) < 0.8) * 1.0, q0=1 - wide.q0)
    flags = model().fit(wide).items.flag
    assert flags["q0"] == "negatively discriminating"
    assert flags["q20"] == "barely discriminating"
    assert (flags.drop(["q0", "q20"]) == "").all()


def test_a_question_entered_twice_is_flagged(simulate):
    wide, _, _ = simulate(2000, 20)
    flags = irtlib.TwoPL().fit(wide.assign(q20=wide.q0)).items.flag
    assert flags[flags != ""].to_dict() == dict.fromkeys(["q0", "q20"], "suspiciously steep")


def test_unlinked_groups_are_named():
    rows = [(s, q, (s + q) % 2) for s in range(4) for q in (s // 2 * 2, s // 2 * 2 + 1)]
    log = pd.DataFrame(rows, columns=["student_id", "question_id", "correct"])
    with pytest.warns(irtlib.IrtWarning, match="2 unlinked.*'0', '1'.*'2', '3'.*equally able"):
        irtlib.TwoPL().fit(log)


@pytest.mark.parametrize("model", MODELS)
def test_a_student_without_answers_gets_the_prior_and_changes_nothing(simulate, model):
    wide, _, _ = simulate(30, 10)
    fit, padded = model().fit(wide), model().fit(wide.reindex(range(31)))
    assert padded.students.iloc[-1].tolist() == [*padded.bank.prior, 0]
    assert_allclose(padded.students[:-1], fit.students, atol=1e-8)
    assert_allclose(padded.items[["a_se", "b_se"]], fit.items[["a_se", "b_se"]], atol=1e-8)


def test_too_few_iterations():
    with pytest.warns(irtlib.IrtWarning, match="did not converge"):
        fit = irtlib.TwoPL(max_iterations=1).fit(irtlib.datasets.load("lsat7"))
    assert not fit.converged


def test_an_infinite_slope_is_not_called_converged():
    guttman = np.tril(np.ones((5, 4)), -1).repeat(10, axis=0)
    with pytest.warns(irtlib.IrtWarning, match="no maximum"):
        assert not irtlib.TwoPL(prior=None).fit(guttman).converged


def test_predictions_average_over_the_posterior(simulate):
    wide, _, _ = simulate(5000, 20)
    fit = irtlib.TwoPL().fit(wide)
    pairs = pd.DataFrame({"student_id": [3, "new", 3], "question_id": ["q1", "q1", "new"]})
    with pytest.warns(irtlib.IrtWarning, match="2 of 3 rows"):
        predicted = fit.predict(pairs)
    z, weight = np.polynomial.hermite_e.hermegauss(30)
    theta, se, _ = fit.students.loc["3"]
    known = weight @ fit.bank.probability(theta + se * z) / weight.sum()
    assert_allclose(predicted[:2], [known["q1"], wide.q1.mean()], atol=0.002)
    assert predicted[2] == pytest.approx(known.mean(), abs=0.02)


def test_rasch_flags_a_flat_question_in_a_short_test():
    rng = np.random.default_rng(0)
    chance = 1 / (1 + np.exp(np.linspace(-1.5, 1.5, 6) - rng.normal(size=(1000, 1))))
    chance[:, 0] = 0.8
    flags = irtlib.Rasch().fit(rng.random((1000, 6)) < chance).items.flag
    assert list(flags.str.contains("discriminating")) == [True, *[False] * 5]


@pytest.mark.parametrize("reversed_questions", [6, 8, 12, 14])
@pytest.mark.parametrize("model", MODELS)
def test_many_reversed_questions_put_the_direction_in_doubt(simulate, model, reversed_questions):
    wide, _, _ = simulate(1000, 20)
    wide.iloc[:, :reversed_questions] = 1 - wide.iloc[:, :reversed_questions]
    with pytest.warns(irtlib.IrtWarning, match="direction of the scale is in doubt"):
        flags = model().fit(wide).items.flag
    assert flags.str.startswith("direction in doubt").all()
    assert not flags.str.contains("negatively").any()


def test_the_errors_of_floors_hold_although_the_answers_hide_their_spread():
    covered = []
    for seed in range(20):
        bank = irtlib.datasets.simulate_bank(30, guessing=True, seed=seed)
        theta = np.random.default_rng([seed, 2]).normal(size=500)
        items = (
            irtlib.ThreePL().fit(irtlib.datasets.simulate_responses(bank, theta, seed=seed)).items
        )
        covered.append(np.abs(items["c"] - bank.c) < 1.645 * items["c_se"])
    assert 0.85 < np.mean(covered) < 0.95
