from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import irtlib
from irtlib import experiment
from irtlib.datasets import simulate_bank, simulate_log, simulate_responses

PAIR = ["student_id", "question_id"]


@pytest.fixture(scope="module")
def log():
    truth = np.random.default_rng(0).normal(size=600)
    return simulate_responses(simulate_bank(60), truth, answers_per_student=30)


def pairs(responses):
    return set(responses.to_frame()[PAIR].itertuples(index=False, name=None))


def test_training_curve_follows_the_checkpoints_and_leaves_the_fit_alone(log):
    train, valid, test = irtlib.split(log)
    fit, curve = experiment.training_curve(irtlib.BayesianTwoPL(), train, valid, validation=valid)
    logged = fit.history.loc[curve.table["step"], "validation_loss"]
    np.testing.assert_allclose(curve.table["log_loss"], logged, atol=1e-4)
    alone = irtlib.BayesianTwoPL().fit(train, validation=valid)
    np.testing.assert_array_equal(fit.predict(test), alone.predict(test))


def test_data_size_curve_falls_to_the_full_fit(log):
    train, _, test = irtlib.split(log)
    table = experiment.data_size_curve(irtlib.TwoPL(), train, test, (1, 0.05, 0.25)).table
    assert table["training_answers"].tolist() == np.ceil(np.r_[0.05, 0.25, 1] * len(train)).tolist()
    assert table["log_loss"].is_monotonic_decreasing
    full = irtlib.evaluate(irtlib.TwoPL().fit(train), test)
    assert table["log_loss"].iloc[-1] == pytest.approx(full["log_loss"])


@pytest.mark.parametrize("by", ["response", "new_students"])
def test_answers_seen_curve_falls_on_one_set_of_answers(log, by):
    train, _, test = irtlib.split(log, by, fractions=(0.6, 0.1, 0.3))
    curve = experiment.answers_seen_curve(irtlib.TwoPL().fit(train), train, test)
    assert curve.table["answers_seen"].tolist() == [0, 1, 2, 4, 8, 16]
    assert curve.table["log_loss"].is_monotonic_decreasing
    assert (curve.predictions.groupby(PAIR).size() == 6).all()
    unseen = curve.predictions.query("answers_seen == 0")
    assert (unseen.groupby("question_id")["probability"].std().dropna() < 1e-9).all()


def test_answers_seen_are_exactly_k_and_never_the_predicted_pair(log, monkeypatch):
    repeats = replace(log, question=log.question % 20)
    train, _, test = irtlib.split(repeats, "new_students")
    fit, shown = experiment.QuestionMean().fit(train), []
    monkeypatch.setattr(fit, "with_students", lambda answers: shown.append(answers) or fit)
    curve = experiment.answers_seen_curve(fit, train, test, [2, 5])
    assert [set(np.bincount(answers.student)) for answers in shown] == [{2}, {5}]
    assert pairs(shown[0]) < pairs(shown[1])
    assert not pairs(shown[1]) & set(curve.predictions[PAIR].itertuples(index=False, name=None))


def test_opportunities_follow_time_within_student_and_topic():
    rows = pd.DataFrame({"student_id": list("aaab"), "question_id": [1, 2, 3, 1], "correct": 1})
    timed, topics = rows.assign(time=[30, 10, 20, 40]), pd.Series({1: "x", 2: "x", 3: "y"})
    for arguments, expected in [
        ((rows,), [1, 2, 3, 1]),
        ((timed,), [3, 1, 2, 1]),
        ((timed, topics), [2, 1, 1, 1]),
    ]:
        assert experiment.with_opportunity(*arguments).extra["opportunity"].tolist() == expected
    with pytest.raises(irtlib.DataError, match="'3'"):
        experiment.with_opportunity(timed, topics.iloc[:2])


@pytest.mark.parametrize("learning", [0, 0.5])
def test_practice_curve_shows_learning_only_when_there_is_some(learning):
    log = simulate_log(1500, 300, n_topics=2, learning=learning)
    topics = log.item_features.set_index("question_id")["topic"]
    train, _, test = irtlib.split(experiment.with_opportunity(log.responses, topics))
    table = experiment.practice_curve(irtlib.TwoPL().fit(train), test).table
    assert table["n"].sum() == len(test)
    z = ((table["observed"] - table["predicted"]) / table["se"])[table["n"] > 100]
    if learning:
        late = z[table["opportunity"] >= 12]
        assert z.iloc[0] < -4
        assert late.sum() / np.sqrt(len(late)) > 3
    else:
        assert z.abs().max() < 3.5


def test_bad_input(log):
    train, _, test = irtlib.split(log)
    fit = experiment.QuestionMean().fit(train)
    with pytest.raises(irtlib.DataError, match="with_opportunity"):
        experiment.practice_curve(fit, test)
    with pytest.raises(irtlib.DataError, match="No student has 100"):
        experiment.answers_seen_curve(fit, train, test, [100])
    with pytest.raises(irtlib.DataError, match="shares"):
        experiment.data_size_curve(experiment.QuestionMean(), train, test, [50])
