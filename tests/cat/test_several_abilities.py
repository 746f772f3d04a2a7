import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import irtlib
from irtlib import cat

LOG = ["student_id", "question_id", "correct"]
CORRELATED = ([0.5, 0, 0, -0.5], 0.4 * np.eye(4) + 0.6)


def test_30_adaptive_items_beat_random_ones_and_their_intervals_cover(make_skills):
    truth = np.random.default_rng(1).normal(size=(1500, 4))
    designs = {rule: cat.Design(rule, max_items=30) for rule in cat.MULTIDIMENSIONAL_RULES}
    study = cat.overview(cat.compare(make_skills(400), designs, truth))
    assert (study.rmse[["fisher", "entropy"]] <= 0.75 * study.rmse["random"]).all()
    assert study.coverage.between(0.87, 0.93).all()


def test_the_belief_is_close_to_exact_quadrature_in_two_dimensions(skills):
    prior = ([0.3, 0], [[1, 0.5], [0.5, 1.2]])
    items = skills.items.drop(columns=["delta_3", "delta_4"])
    bank = irtlib.MultidimensionalBank(items, prior)
    truth = np.random.default_rng(1).multivariate_normal(*prior, 100)
    result = cat.simulate(bank, cat.Design("entropy"), truth)
    nodes = np.stack(np.meshgrid(*2 * [np.linspace(-6, 6, 81)]), axis=-1).reshape(-1, 2)
    p, exact = expit(nodes @ bank.delta.T - bank.beta), []
    for _, test in result.steps.groupby("student_id", sort=False):
        asked = p[:, bank.question_ids.get_indexer(test.question_id)]
        w = np.where(test.correct, asked, 1 - asked).prod(axis=1)
        w *= stats.multivariate_normal(*prior).pdf(nodes)
        mean = w @ nodes / w.sum()
        exact.append([mean, np.sqrt(w @ (nodes - mean) ** 2 / w.sum())])
    mean, sd = np.swapaxes(exact, 0, 1)
    gap = (result.examinees[["theta", "theta_2"]].to_numpy() - mean) / sd
    assert np.sqrt((gap**2).mean()) < 0.1
    assert np.abs(result.examinees[["se", "se_2"]].to_numpy() / sd - 1).mean() < 0.05


@pytest.mark.parametrize("aim", [None, (1.0, 0.0, 2.0, 0.0)])
@pytest.mark.parametrize("rule", ["entropy", "fisher"])
def test_each_rule_leaves_the_smallest_determinant(make_skills, rule, aim):
    bank, u = make_skills(prior=CORRELATED), np.eye(4) if aim is None else np.array([aim])
    session = cat.Session(bank, cat.Design(rule, max_items=10, aim=aim))
    while not session.done:
        mean, cov = session.posterior
        left = {}
        for name, delta, beta in zip(bank.question_ids, bank.delta, bank.beta, strict=True):
            k = (1 + np.pi * delta @ cov @ delta / 8) ** -0.5 if rule == "entropy" else 1
            p = expit(k * (delta @ mean - beta))
            information = k**2 * p * (1 - p) * np.outer(delta, delta)
            if rule == "entropy":
                after = cov - cov @ information @ cov
            else:
                after = np.linalg.inv(np.linalg.inv(cov) + information)
            left[name] = np.linalg.det(u @ after @ u.T)
        assert session.next_item() == pd.Series(left).drop(session.steps.question_id).idxmin()
        session.answer(len(session.steps) % 3 > 0)


@pytest.mark.parametrize("aim", ["theta_2", "number", (1, 1, 1, 1)])
def test_an_aim_is_measured_better_and_stops_the_test(make_skills, aim):
    bank = make_skills(prior=CORRELATED)
    truth = np.random.default_rng(1).multivariate_normal(*CORRELATED, 1000)
    topic = bank.delta[bank.content == "number"].mean(axis=0)
    named = {"theta_2": np.eye(4)[1], "number": topic / np.sqrt(topic @ CORRELATED[1] @ topic)}
    u = np.array(named.get(aim, aim))
    target = 0.4 * np.sqrt(u @ CORRELATED[1] @ u)
    result = cat.simulate(bank, cat.Design("entropy", max_items=60, aim=aim, stop_se=target), truth)
    tested, names = result.examinees, ["theta", "theta_2", "theta_3", "theta_4"]
    np.testing.assert_allclose(tested.theta_aim, tested[names] @ u, atol=1e-9)
    assert (result.steps.se_aim <= target).sum() == (tested.reason == "se").sum() > 900
    assert 0.87 < (abs(tested.theta_aim - truth @ u) <= 1.645 * tested.se_aim).mean() < 0.93
    if aim == "theta_2":
        designs = {"all": cat.Design(), "one": cat.Design(aim=aim)}
        study = cat.overview(cat.compare(bank, designs, truth))
        assert study.rmse_aim["one"] == pytest.approx(study.rmse_2["one"])
        assert study.rmse_2["one"] < 0.85 * study.rmse_2["all"]
        assert study.rmse["one"] > study.rmse["all"]


def test_with_no_aim_every_ability_must_reach_stop_se(skills, vectors):
    steps = cat.simulate(skills, cat.Design(max_items=80, stop_se=0.7), vectors[:50]).steps
    met = steps.filter(regex="^se").max(axis=1) <= 0.7
    assert met.tolist() == (~steps.student_id.duplicated(keep="last")).tolist()


def test_score_ignores_the_order_of_rows_and_agrees_with_the_test(make_skills, vectors):
    bank = make_skills(prior=CORRELATED)
    in_order = cat.Design(lambda bank, state: -np.arange(120), max_items=60, stop_se=0.6)
    result = cat.simulate(bank, in_order, vectors)
    assert result.examinees.length.nunique() > 5
    scores = bank.score(result.steps[LOG].sample(frac=1, random_state=0))
    expected = result.examinees.drop(columns="reason").rename(columns={"length": "n"})
    pd.testing.assert_frame_equal(scores.loc[expected.index], expected)


def test_simulated_answers_follow_the_curves(skills):
    theta = np.array([1.0, -1, 0.5, 0])
    answers = irtlib.datasets.simulate_responses(skills, np.tile(theta, (4000, 1)))
    expected = expit(skills.delta @ theta - skills.beta)
    np.testing.assert_allclose(answers.to_wide().mean(), expected, atol=0.035)
    np.testing.assert_allclose(skills.probability(theta), [expected])


def test_a_bank_goes_through_a_file_and_bad_ones_are_refused(skills, tmp_path):
    skills.items.to_csv(tmp_path / "bank.csv")
    back = irtlib.MultidimensionalBank(tmp_path / "bank.csv")
    np.testing.assert_allclose(back.delta, skills.delta)
    cat.Session.from_json(cat.Session(skills, cat.Design(enemies="stem")).to_json(), back)
    for items, prior, cause in [
        (skills.items.drop(columns="delta_2"), None, "delta_2"),
        (skills.items.assign(beta="hard"), None, "beta must"),
        (skills.items, (0, 1), "prior"),
        (skills.items, (0, np.ones((4, 4)) - np.eye(4)), "positive definite"),
    ]:
        with pytest.raises(irtlib.DataError, match=cause):
            irtlib.MultidimensionalBank(items, prior)
    with pytest.raises(irtlib.DataError, match=r"\[students, 4\]"):
        cat.simulate(skills, cat.Design(), [0.0, 1.0])


def test_a_bank_that_hierarchical_calibrated_covers_the_general_ability():
    app = irtlib.datasets.simulate_log(2000, 400, 40, n_skills=4)
    fit = irtlib.Hierarchical(app.item_features).fit(app.responses, seed=0)
    with pytest.raises(irtlib.DataError, match="MultidimensionalBank"):
        irtlib.ItemBank(fit.items)
    delta, cov = np.eye(4)[app.items.skill - 1] * app.items[["a"]].to_numpy(), 0.7 * np.eye(4) + 0.3
    items = pd.DataFrame(delta, app.items.index, range(1, 5)).add_prefix("delta_")
    true_bank = irtlib.MultidimensionalBank(items.assign(beta=app.items.a * app.items.b))
    truth = np.random.default_rng(1).multivariate_normal(np.zeros(4), cov, 3000, method="cholesky")
    average = delta.mean(axis=0)
    general = truth @ average / np.sqrt(average @ cov @ average)
    for aim in None, "theta":
        design = cat.Design("entropy", max_items=30, aim=aim)
        tested = cat.simulate(fit.bank, design, truth, true_bank=true_bank).examinees
        assert 0.85 <= (abs(tested.theta - general) <= 1.645 * tested.se).mean() < 0.95
