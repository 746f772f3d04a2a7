import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyro
import pytest
import torch
from scipy.special import expit

import irtlib
from irtlib.datasets import simulate_log

LEARNING = 0.4


def halves(log):
    return log.take(log.student % 4 > 0), log.take(log.student % 4 == 0)


@pytest.fixture(scope="module")
def app():
    return simulate_log(1000, 120, 60, n_skills=2, n_topics=4, learning=LEARNING, seed=3)


@pytest.fixture(scope="module")
def fit(app):
    return irtlib.Dynamic(app.item_features, dims=4, steps=300).fit(halves(app.responses)[0])


@pytest.fixture(scope="module")
def test(app):
    return halves(app.responses)[1]


def test_the_learning_rate_is_recovered_at_the_right_level(fit):
    assert fit.converged
    assert fit.learning["topic"] == pytest.approx(LEARNING, abs=0.07)
    assert fit.learning.drop("topic").abs().max() < 0.07


def test_intervals_for_current_ability_cover(app, fit, test):
    table = fit.mastery(test).reset_index()
    skill = app.items["skill"].groupby(app.item_features["topic"].to_numpy()).first()
    start = app.students.loc[table["student_id"]].to_numpy()[table.index, skill[table["topic"]] - 1]
    error = table["theta"] - start - LEARNING * np.log1p(table["n"])
    assert 0.85 < np.mean(error.abs() < 1.645 * table["se"]) < 0.95
    assert table["n"].sum() == len(test)


def test_intervals_for_slopes_cover_on_a_thin_log():
    app = simulate_log(400, 300, 20, seed=2)
    items = irtlib.Dynamic(dims=1, steps=150).fit(app.responses).items.query("n > 0")
    error = items["a"] - app.items["a"][items.index]
    assert 0.85 < np.mean(error.abs() < 1.645 * items["a_se"]) < 0.95


def test_parts_that_are_only_noise_stay_small(fit):
    assert fit.parts.loc[["fast form", "(question)"], "size"].max() < 0.15


def test_it_beats_a_static_model_where_students_learn(app, fit, test):
    static = irtlib.TwoPL().fit(halves(app.responses)[0])
    ours, theirs = (irtlib.evaluate(one, test, sequential=True) for one in (fit, static))
    assert ours["log_loss"] < theirs["log_loss"] - 0.01 and ours["ece"] < 0.02


def test_it_is_no_worse_where_nobody_learns():
    train, test = halves(simulate_log(600, 60, 40, seed=1).responses)
    fits = irtlib.Dynamic(steps=200).fit(train), irtlib.TwoPL().fit(train)
    ours, theirs = (irtlib.evaluate(one, test, sequential=True)["log_loss"] for one in fits)
    assert ours < theirs + 0.002
    assert fits[0].learning.abs().max() < 0.05
    assert fits[0].items["a"].mean() == pytest.approx(fits[1].items["a"].mean(), abs=0.1)
    assert fits[0].mastery().index.unique("topic").tolist() == ["(all)"]


def test_it_learns_to_forget_with_elapsed_time():
    rng, shape = np.random.default_rng(0), (400, 30)
    gap = rng.choice([60, 60, 86_400], shape)
    gap[:, 0] = 86_400  # a first answer has no practice behind it either
    logit = rng.normal(size=(400, 1)) + np.where(gap > 60, -1, 1)
    log = pd.DataFrame(
        {
            "student_id": np.arange(400).repeat(30),
            "question_id": "word",
            "correct": (rng.random(shape) < expit(logit)).ravel(),
            "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(gap.cumsum(1).ravel(), "s"),
        }
    )
    fit = irtlib.Dynamic(dims=1, steps=150).fit(log)
    means = log.assign(p=fit.predict_next(log)).groupby(gap.ravel())[["p", "correct"]].mean()
    assert fit.time_unit == 60 and fit.students["n"].eq(30).all()
    np.testing.assert_allclose(means["p"], means["correct"], atol=0.03)


def test_no_answer_changes_its_own_or_an_earlier_prediction(fit, test):
    log = test.to_frame()
    place = log.groupby("student_id").cumcount()
    before = fit.predict_next(log)
    after = fit.predict_next(log.assign(correct=log["correct"] ^ (place >= 8)))
    np.testing.assert_array_equal(before[place <= 8], after[place <= 8])
    assert (before != after)[place > 8].mean() > 0.99
    np.testing.assert_allclose(fit.predict_next(log[place <= 8]), before[place <= 8], atol=1e-6)
    np.testing.assert_allclose(fit.predict_next(log[::-1])[::-1], before, atol=1e-6)


def test_answers_added_after_saving_give_what_a_replay_gives(fit, test, tmp_path):
    log = test.to_frame()
    early = log["time"] < log["time"].median()
    fit.with_students(log[early]).save(tmp_path / "state.irt")
    loaded = irtlib.load(tmp_path / "state.irt")
    added, replayed = loaded.with_answers(log[~early]).mastery(), fit.mastery(log)
    pd.testing.assert_frame_equal(added.loc[replayed.index], replayed, atol=1e-5)
    assert loaded.students["n"].sum() == early.sum()
    with pytest.raises(irtlib.DataError, match="older than their last"):
        loaded.with_answers(log[early])


def test_predict_is_the_next_prediction_and_changes_nothing(fit, test):
    log = test.to_frame().drop(columns="time")
    last = ~log["student_id"].duplicated(keep="last") & log["student_id"].duplicated()
    twice = pd.concat([log[last]] * 2)
    found = fit.with_students(log[~last]).predict(twice)
    np.testing.assert_allclose(found, np.tile(fit.predict_next(log)[last], 2), atol=1e-6)


def test_a_hidden_answer_tells_nothing(fit, test):
    hidden, log = np.arange(len(test)) % 3 == 0, test.to_frame()
    flipped = irtlib.read_responses(log.assign(correct=log["correct"] ^ hidden))
    np.testing.assert_array_equal(fit._follow(test, hidden), fit._follow(flipped, hidden))


def test_a_path_runs_from_the_prior_to_the_mastery(fit, test):
    student = test.student_ids[0]
    path = fit.path(test, student)
    np.testing.assert_allclose(path.loc[0], [[0, 1, 0]] * 4, atol=1e-6)
    pd.testing.assert_frame_equal(
        path.tail(4).droplevel(0), fit.mastery(test).loc[student], atol=1e-5
    )
    assert len(irtlib.plot.student_path(path).axes) == 4
    assert fit.mastery(test, by="question_id").loc[student, "n"].sum() == path["n"].tail(4).sum()


def test_the_pyro_model_holds_the_answers_in_row_order(fit, test):
    log = test.to_frame().head(500).sample(frac=1, random_state=0)
    model, guide = fit.to_pyro(log)
    with pyro.get_param_store().scope():
        torch.manual_seed(0)
        sites = ["y", "_RETURN"]
        draws = pyro.infer.Predictive(model, guide=guide, num_samples=30, return_sites=sites)()
    assert draws["y"][0].ravel().tolist() == log["correct"].tolist()
    p = draws["_RETURN"].sigmoid().mean(0).numpy()
    assert np.abs(p - fit.predict_next(log)).mean() < 0.02


def test_a_saved_fit_predicts_without_torch(fit, tmp_path):
    fit.save(tmp_path / "fit.irt")
    code = "import irtlib, sys; irtlib.load('fit.irt').mastery(); assert 'torch' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0


def test_one_seed_gives_one_result_and_too_few_steps_warn():
    log, state = simulate_log(30, 20, 10).responses, torch.get_rng_state()
    with pytest.warns(irtlib.IrtWarning, match="did not converge"):
        first, again, other = (irtlib.Dynamic(steps=5).fit(log, seed) for seed in (0, 0, 1))
    assert first.items.equals(again.items) and not first.items.equals(other.items)
    assert torch.equal(state, torch.get_rng_state())


def test_bad_input(fit, test):
    with pytest.raises(irtlib.DataError, match="dims must be"):
        irtlib.Dynamic(dims=0)
    with pytest.raises(irtlib.DataError, match="pass_mark"):
        irtlib.Dynamic().fit(irtlib.read_responses([[0, 1], [2, 1]], points=2))
    with pytest.raises(irtlib.DataError, match="'topic', 'tags'"):
        fit.mastery(by="chapter")
    with pytest.raises(irtlib.DataError, match="No student 'nobody'"):
        fit.path(test, "nobody")


def test_a_fit_saved_in_format_2_goes_on():
    """The numbers are what it gave before saving. Never regenerate the file."""
    saved = irtlib.load(Path(__file__).parents[2] / "fixtures" / "format_2" / "Dynamic.irt")
    today = saved.with_answers({"student_id": ["s1"], "question_id": ["q2"], "correct": [1]})
    assert today.predict([("s1", "q3")]) == pytest.approx([0.6409], abs=1e-4)
    assert today.mastery().iloc[0].tolist() == pytest.approx([0.3713, 0.8063, 1.0], abs=1e-4)


def test_a_log_too_large_for_its_batches_takes_more_steps(monkeypatch):
    monkeypatch.setattr("irtlib.sparse.dynamic.training.LARGEST_BATCH", 4000)
    with pytest.warns(UserWarning, match="did not converge"):
        fit = irtlib.Dynamic(steps=5).fit(simulate_log(100, 30, 20).responses)
    assert len(fit.history) == 10


def test_a_small_log_converges_in_fewer_steps():
    fit = irtlib.Dynamic(dims=2).fit(simulate_log(40, 20, 15).responses)
    assert fit.converged and len(fit.history) == 300
