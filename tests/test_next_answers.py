"""`predict_next` and `with_answers`, for each fit in which ability stands still."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import irtlib
from irtlib.datasets import simulate_log

APP = simulate_log(500, 30, 40, n_skills=2, n_topics=2)
Q = pd.get_dummies(APP.items["skill"], prefix="skill").astype(int)
# Each model, and how near it should come to scoring the whole record again.
MODELS = {
    "TwoPL": (irtlib.TwoPL(), 0.003),
    "ThreePL": (irtlib.ThreePL(), 0.005),
    "DINA": (irtlib.DINA(Q), 1e-5),
    "BayesianTwoPL": (irtlib.BayesianTwoPL(), 0.01),
    "Hierarchical": (irtlib.Hierarchical(APP.item_features, dims=3), 0.02),
    "QuestionMean": (irtlib.experiment.QuestionMean(), 1e-12),
}
LOG = APP.responses.to_frame().head(900)
PLACE = LOG.groupby("student_id").cumcount()


@pytest.fixture(scope="module", params=MODELS)
def fit(request):
    return MODELS[request.param][0].fit(APP.responses)


def test_a_prediction_is_what_scoring_the_earlier_answers_gives(fit):
    expected = fit.with_students(LOG[PLACE < 6]).predict(LOG[PLACE == 6])
    assert np.abs(fit.predict_next(LOG)[PLACE == 6] - expected).mean() < MODELS[fit.model][1]


def test_no_answer_changes_its_own_or_an_earlier_prediction(fit):
    before = fit.predict_next(LOG)
    after = fit.predict_next(LOG.assign(correct=LOG["correct"] ^ (PLACE >= 4)))
    np.testing.assert_array_equal(before[PLACE <= 4], after[PLACE <= 4])
    np.testing.assert_allclose(fit.predict_next(LOG[PLACE <= 4]), before[PLACE <= 4], atol=1e-12)


def test_time_orders_the_rows_and_repeats_are_kept(fit, tmp_path):
    twice = pd.concat([LOG, LOG.assign(time=LOG["time"] + 10**8)])
    twice[::-1].to_csv(tmp_path / "log.csv", index=False)
    p = fit.predict_next(twice.drop(columns="time"))
    np.testing.assert_allclose(fit.predict_next(tmp_path / "log.csv")[::-1], p)
    expected = irtlib.metrics.summary(twice["correct"], p)
    np.testing.assert_allclose(irtlib.evaluate(fit, twice, sequential=True), expected)


def test_an_unseen_question_gets_the_prior(fit):
    log = LOG[PLACE < 3].assign(question_id=LOG["question_id"].where(PLACE > 0, "new"))
    with pytest.warns(irtlib.IrtWarning, match="has not seen"):
        p, (prior,) = fit.predict_next(log), fit.predict([("nobody", "new")])
        assert len(fit.with_answers(log).students) == len(fit.students)
    np.testing.assert_allclose(p[log["question_id"] == "new"], prior, atol=1e-4)


def test_added_answers_join_a_students_history(fit, tmp_path):
    early = LOG["time"] < LOG["time"].median()
    fit.with_students(LOG[early]).save(tmp_path / "state.irt")
    added = irtlib.load(tmp_path / "state.irt").with_answers(LOG[~early])
    whole = fit.with_students(LOG)
    assert added.students["n"].to_dict() == whole.students["n"].to_dict()
    assert added.students.columns.equals(whole.students.columns)
    assert np.abs(added.predict(LOG) - whole.predict(LOG)).mean() < MODELS[fit.model][1]


def test_points_are_followed_but_not_evaluated():
    rng = np.random.default_rng(0)
    marks = np.clip(np.round(1.5 + rng.normal(size=(300, 1)) + rng.normal(size=(300, 5))), 0, 3)
    exam = irtlib.read_responses(marks, points=3)
    fit, last = irtlib.Graded().fit(exam), exam.question == 4
    earlier = fit.with_students(exam.take(~last))
    np.testing.assert_allclose(
        fit.predict_next(exam)[last], earlier.predict(exam.take(last)), atol=1e-3
    )
    added = earlier.with_answers(exam.take(last))
    np.testing.assert_allclose(added.students["theta"], fit.students["theta"], atol=0.1)
    assert all((part.out_of == 3).all() for part in irtlib.split(exam))
    for judge in (lambda log: irtlib.evaluate(fit, log), irtlib.experiment.run_experiment):
        with pytest.raises(irtlib.DataError, match="pass_mark"):
            judge(exam)


@pytest.fixture(scope="module")
def long_record():
    """A 2PL fit, and 400 attempts by one new student, which pass through every grid."""
    bank = irtlib.datasets.simulate_bank(20)
    rng = np.random.default_rng(0)
    fit = irtlib.TwoPL().fit(irtlib.datasets.simulate_responses(bank, rng.normal(size=300)))
    asked = {"question_id": rng.choice(bank.question_ids, 400), "correct": rng.random(400) < 0.8}
    return fit, pd.DataFrame({"student_id": "new", **asked})


@pytest.mark.parametrize("seen", [15, 16, 63, 64, 255, 256, 399])
def test_a_long_record_is_followed_as_closely_as_it_is_scored(long_record, seen):
    fit, log = long_record
    rescored = fit.with_students(irtlib.read_responses(log[:seen], repeats="all"))
    assert fit.predict_next(log)[seen] == pytest.approx(rescored.predict(log)[seen], abs=1e-5)


@pytest.mark.parametrize(("theta", "se"), [(0.3, 0.9), (-1.0, 0.02), (8.0, 0.5)])
def test_added_answers_update_a_normal_prior_wherever_it_lies(long_record, theta, se):
    fit, log = long_record
    known = replace(fit, students=pd.DataFrame({"theta": theta, "se": se, "n": 5}, ["new"]))
    nodes, asked = np.linspace(-12, 12, 24_001), fit.items.loc[log["question_id"][:10]]
    right = irtlib.information.probability(nodes[:, None], asked["a"].values, asked["b"].values)
    weights = np.where(log["correct"][:10], right, 1 - right).prod(axis=1)
    weights *= np.exp(-(((nodes - theta) / se) ** 2) / 2)
    mean = np.average(nodes, weights=weights)
    sd = np.sqrt(np.average((nodes - mean) ** 2, weights=weights))
    after = known.with_answers(log[:10]).students.loc["new"]
    assert after.tolist() == pytest.approx([mean, sd, 15], abs=1e-3 * se)
