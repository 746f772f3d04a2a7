"""Estimates, stopping, and the agreement of simulation, replay and session."""

from threading import get_ident

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_expit, softmax
from threadpoolctl import threadpool_limits

import irtlib
from irtlib import cat, datasets
from irtlib.cat import running

LOG = ["student_id", "question_id", "correct"]
TRUTH = {"bank": "thetas", "marked": "thetas", "dina": "profiles", "skills": "vectors"}
RULES = [
    *((kind, rule) for kind in ("bank", "marked") for rule in cat.ABILITY_RULES),
    *(("dina", rule) for rule in cat.DIAGNOSIS_RULES),
    *(("skills", rule) for rule in cat.MULTIDIMENSIONAL_RULES),
]


@pytest.mark.parametrize(("kind", "rule"), RULES)
@pytest.mark.parametrize("controlled", [False, True])
def test_session_replay_and_simulation_agree(request, finish, kind, rule, controlled):
    bank = request.getfixturevalue(kind)
    truth = request.getfixturevalue(TRUTH[kind])[:5]
    design = cat.Design(rule, max_items=12)
    if controlled:
        design = design.replace(
            randomesque=3, acceptance=dict.fromkeys(bank.question_ids[::2], 0.5)
        )
        if kind != "dina":
            bounds = {"algebra": (4, 5), "number": (0, 3)}
            design = design.replace(content_bounds=bounds, enemies="stem")
    log = cat.simulate(bank, cat.Design("random", max_items=999), truth, seed=3).steps[LOG]
    steps = cat.simulate(bank, design, truth, seed=3).steps
    pd.testing.assert_frame_equal(cat.replay(bank, design, log, seed=3).steps, steps)
    for i, (student, answers) in enumerate(log.groupby("student_id")):
        session = cat.Session(bank, design, seed=3, examinee=i)
        finish(session, answers.set_index("question_id").correct)
        expected = steps[steps.student_id == student].drop(columns="student_id")
        pd.testing.assert_frame_equal(session.steps, expected.reset_index(drop=True))


def test_tables_have_the_promised_shape(bank, dina, thetas, profiles):
    result = cat.simulate(bank, cat.Design(), pd.Series(thetas[:2], index=[7, "007"]))
    assert result.examinees.index.tolist() == ["7", "007"]
    assert list(result.examinees) == ["theta", "se", "length", "reason"]
    assert list(result.steps) == ["student_id", "step", "question_id", "correct", "theta", "se"]
    assert result.steps.step.tolist() == 2 * list(range(1, 21))
    seen = result.steps.question_id.value_counts().reindex(bank.question_ids, fill_value=0)
    assert result.exposure.tolist() == (seen / 2).tolist()
    result = cat.simulate(dina, cat.Design("pwkl", max_items=40), profiles[:5])
    assert list(result.examinees) == ["profile", "length", "reason"]
    assert result.examinees.profile.tolist() == ["".join(map(str, row)) for row in profiles[:5]]


@pytest.mark.parametrize("method", cat.ESTIMATORS)
@pytest.mark.parametrize("family", [None, "partial_credit", "graded"])
def test_estimates_are_the_banks_own_scores(make_bank, make_marked, thetas, method, family):
    bank = make_marked(family) if family else make_bank(prior=(0.5, 1.3))
    interim = cat.simulate(bank, cat.Design(estimate=method, max_items=8), 2 * thetas)
    final = cat.simulate(bank, cat.Design("random", "map", 8, final_estimate=method), 2 * thetas)
    for result in (interim, final):
        scores = bank.score(result.steps[LOG], method=method)[["theta", "se"]]
        np.testing.assert_allclose(result.examinees[["theta", "se"]], scores, atol=1e-3, rtol=1e-3)


def test_selection_uses_the_eap_while_ml_is_infinite(bank):
    ml, eap = (
        cat.simulate(bank, cat.Design(estimate=m, stop_se=5, min_items=6), [40.0])
        for m in ("ml", "eap")
    )
    assert ml.steps.question_id[:6].tolist() == eap.steps.question_id.tolist()
    assert np.isposinf(ml.steps[["theta", "se"]]).all(axis=None)
    assert ml.examinees.reason.item() == "max_items"


HARD = {
    "long": ({"n": 600, "a": 2.5, "b": np.linspace(-0.5, 0.5, 600)}, 600, [0.1, -0.2]),
    "steep": ({"a": 60.0, "c": 0}, 20, [0.3, -1.1, 5]),
    "extreme": ({"b": np.linspace(-14, 14, 120), "a": 3.0}, 60, [-13, 13, 30]),
    "wide prior": ({"prior": (2, 6)}, 10, [-9, 0, 12]),
    "narrow, wrong prior": ({"prior": (-2, 0.15), "a": 2.5}, 80, [3, -2]),
    "negative and flat slopes": ({"a": np.resize([-1.5, 0, 1], 120)}, 120, [-1, 2]),
}


@pytest.mark.parametrize("case", HARD)
@pytest.mark.parametrize("rule", ["fisher", "kl", "entropy"])
def test_eap_is_right_in_hard_cases(make_bank, case, rule):
    settings, length, truth = HARD[case]
    bank = make_bank(**settings)
    result = cat.simulate(bank, cat.Design(rule, max_items=length), truth)
    (mean, sd), assessed = bank.prior, result.examinees
    for student, test in result.steps.groupby("student_id"):
        theta, se = assessed.loc[student, ["theta", "se"]]
        reach = max(25 * se, 8 * sd if length < 100 else 0)
        grid = theta + np.linspace(-reach, reach, 1001 if length > 100 else 10_001)
        j = bank.question_ids.get_indexer(test.question_id)
        z, c = bank.a[j] * (grid[:, None] - bank.b[j]), bank.c[j]
        log_right = np.logaddexp(np.log(c + 1e-300), np.log1p(-c) + log_expit(z))
        log_likelihood = np.where(test.correct, log_right, log_expit(-z)).sum(axis=1)
        w = softmax(log_likelihood - ((grid - mean) / sd) ** 2 / 2)
        assert theta == pytest.approx(w @ grid, abs=0.002 * se)
        assert se == pytest.approx(np.sqrt(w @ (grid - theta) ** 2), rel=0.002)


@pytest.mark.parametrize(
    ("settings", "reasons", "met"),
    [
        ({"stop_se": 0.35}, {"se"}, lambda steps: steps.se <= 0.35),
        ({"stop": lambda bank, state: state.theta > 1}, {"custom"}, lambda steps: steps.theta > 1),
    ],
)
def test_tests_stop_at_the_first_step_that_meets_the_rule(bank, thetas, settings, reasons, met):
    result = cat.simulate(bank, cat.Design(min_items=3, max_items=15, **settings), thetas)
    full = cat.simulate(bank, cat.Design(max_items=15), thetas).steps
    first = full[met(full) & (full.step >= 3)].groupby("student_id").step.min()
    first = first.reindex(result.examinees.index)
    assert result.examinees.length.tolist() == first.fillna(15).tolist()
    assert set(result.examinees.reason[first.notna()]) == reasons
    assert set(result.examinees.reason[first.isna()]) == {"max_items"}


@pytest.mark.parametrize(("cut", "confidence"), [(-1, 0.95), (1, 0.95), (-1, 0.99), (0, 0.8)])
@pytest.mark.parametrize("prior", [(0, 1), (2, 0.5)])
def test_a_cut_score_keeps_its_error_rate_whatever_the_population(cut, confidence, prior):
    bank = irtlib.ItemBank(datasets.simulate_bank(200, guessing=True).items, prior)
    away = np.repeat([-2, -1.5, -0.5, 0.5, 1.5], 1000)
    design = cat.Design(cut_score=cut, confidence=confidence)
    reason = cat.simulate(bank, design, cut + away).examinees.reason
    wrong = (reason == np.where(away < 0, "pass", "fail")).groupby(away).mean()
    assert wrong.max() <= 1 - confidence
    if prior == (0, 1):
        assert (reason != "max_items").groupby(away).mean()[[-1.5, 1.5]].min() >= 0.7


def test_a_cut_score_by_hand(make_bank, finish):
    """After n right answers the ratio is mean(P^n above the cut) / max(P^n below it)."""
    bank, above = make_bank(a=1.0, b=0.0, c=0.0), 1 / (1 + np.exp(-0.25 * np.arange(1, 5)))
    n = next(n for n in range(1, 20) if (above**n).mean() >= 10 * (1 - above[0]) ** n)
    for answer, reason in (1, "pass"), (0, "fail"):
        session = cat.Session(bank, cat.Design(cut_score=0, confidence=0.9, indifference=0.25))
        finish(session, dict.fromkeys(bank.question_ids, answer))
        assert (session.reason, len(session.steps)) == (reason, n)


def test_a_diagnosis_stopped_at_a_posterior_is_right_that_often(dina, profiles):
    tested = cat.simulate(dina, cat.Design("gdi", max_items=50, stop_posterior=0.9), profiles)
    assert set(tested.examinees.reason) == {"posterior"}
    right = tested.examinees.profile == ["".join(map(str, row)) for row in profiles]
    assert 0.89 < right.mean() < 0.98


@pytest.mark.parametrize("rule", cat.ABILITY_RULES)
def test_a_test_longer_than_a_bank_of_identical_items(make_bank, rule):
    bank = make_bank(5, a=1.0, b=0.0, c=0.0)
    result = cat.simulate(bank, cat.Design(rule, max_items=10**12, randomesque=2), [0, 1])
    assert result.exposure.tolist() == [1] * 5
    assert result.examinees[["length", "reason"]].values.tolist() == [[5, "bank_empty"]] * 2


def test_items_that_never_slip(make_dina, profiles):
    for rule in ("pwkl", "mpwkl", "entropy"):
        result = cat.simulate(make_dina(noise=0), cat.Design(rule, max_items=40), profiles[:20])
        assert result.examinees.profile.tolist() == ["".join(map(str, p)) for p in profiles[:20]]


def test_replay_offers_only_what_was_answered(bank):
    log = pd.DataFrame(
        [("a", "q3", 1), ("b", "new", 1), ("a", "q9", 0), ("c", "q1", 0)], columns=LOG
    )
    with pytest.warns(irtlib.IrtWarning, match="'new'"):
        result = cat.replay(bank, cat.Design(content_bounds={"algebra": (1, 20)}), log)
    assert sorted(result.steps[LOG].values.tolist()) == sorted(log.drop(1).values.tolist())
    assert result.examinees.length.tolist() == [2, 0, 1]
    assert set(result.examinees.reason) == {"bank_empty"}
    assert result.examinees.loc["b", ["theta", "se"]].tolist() == pytest.approx([0, 1], abs=1e-5)


def test_examinees_answer_by_the_true_bank(bank, thetas):
    easy = irtlib.ItemBank(bank.items.assign(b=bank.b - 1).iloc[::-1])
    shifted = cat.simulate(bank, cat.Design(), thetas, true_bank=easy).examinees.theta
    assert (shifted - thetas).mean() == pytest.approx(0.9, abs=0.1)
    with pytest.raises(irtlib.DataError, match="not in true_bank"):
        cat.simulate(bank, cat.Design(), thetas, true_bank=irtlib.ItemBank(bank.items[:5]))


@pytest.mark.parametrize(("kind", "rule"), RULES)
def test_blocks_change_nothing(request, monkeypatch, kind, rule):
    bank = request.getfixturevalue(kind)
    truth = request.getfixturevalue(TRUTH[kind])[:60]
    design = cat.Design(rule, max_items=10, randomesque=2)
    whole = cat.simulate(bank, design, truth).steps
    monkeypatch.setattr(running, "BLOCK_CELLS", 2 * 256 * 7)
    pd.testing.assert_frame_equal(cat.simulate(bank, design, truth).steps, whole, rtol=1e-10)


def test_intervals_cover_with_a_bank_calibrated_on_a_sparse_log():
    rng = np.random.default_rng(0)
    true_bank = datasets.simulate_bank(1000)
    log = datasets.simulate_responses(true_bank, rng.normal(size=800), answers_per_student=20)
    bank, truth = irtlib.TwoPL().fit(log).bank, rng.normal(size=3000)
    tested = cat.simulate(bank, cat.Design(), truth, true_bank=true_bank).examinees
    assert (np.abs(tested.theta - truth) <= 1.645 * tested.se).mean() >= 0.85


def test_a_function_of_the_users_is_called_from_their_own_thread_alone(bank, thetas, monkeypatch):
    threads = set()

    def nearest(bank, state):
        threads.add(get_ident())
        return -abs(bank.b - state.theta[:, None])

    monkeypatch.setattr(running, "BLOCK_CELLS", 2 * 256 * 7)
    with threadpool_limits(2, "blas"):
        cat.simulate(bank, cat.Design(nearest, max_items=3), thetas[:60])
    assert threads == {get_ident()}
