import numpy as np
import pandas as pd
import pytest

import irtlib
from irtlib.datasets import simulate_log
from irtlib.experiment import QuestionMean


def beta_binomial_log(a, b):
    """Ten answers to each of 3,000 questions whose success rates are Beta(a, b)."""
    rng = np.random.default_rng(0)
    return (rng.random((10, 3000)) < rng.beta(a, b, 3000)).astype(int)


@pytest.mark.parametrize(("a", "b"), [(1.4, 0.6), (10, 6), (600, 400)])
def test_baseline_finds_the_posterior_mean_rates(a, b):
    table = beta_binomial_log(a, b)
    expected = (a + table.sum(axis=0)) / (a + b + 10)
    assert abs(QuestionMean().fit(table).items["p"] - expected).mean() < 0.01


def test_a_saved_baseline_gives_new_questions_the_overall_rate(tmp_path):
    table = beta_binomial_log(2, 1)
    fit = QuestionMean().fit(table)
    fit.save(tmp_path / "fit")
    questions = [fit.items.index[7], "new"]
    pairs = pd.DataFrame({"student_id": fit.students.index[0], "question_id": questions})
    with pytest.warns(irtlib.IrtWarning, match="1 of 2"):
        found = irtlib.load(tmp_path / "fit").predict(pairs)
    np.testing.assert_allclose(found, [fit.items["p"].iloc[7], table.mean()], atol=1e-4)


def test_evaluate_reads_a_file_and_matches_by_id(tmp_path):
    train = {"student_id": list("abcab"), "question_id": list("xxxyy"), "correct": [1, 1, 1, 0, 0]}
    fit, path = QuestionMean().fit(pd.DataFrame(train)), tmp_path / "test.csv"
    path.write_text("student_id,question_id,correct\nc,y,0\nb,x,1\n")
    found, p = irtlib.evaluate(fit, path), fit.items["p"]
    assert found["log_loss"] == pytest.approx(-np.log([1 - p["y"], p["x"]]).mean())
    assert found["auc"] == 1


def test_the_true_model_lies_between_the_baseline_and_the_truth():
    log = simulate_log(800, 100)
    train, _, test = irtlib.split(log.responses)
    truth = log.responses.to_frame().assign(p=log.probability).merge(test.to_frame())
    with pytest.warns(irtlib.IrtWarning, match="has not seen"):
        baseline = irtlib.evaluate(QuestionMean().fit(train), test)["log_loss"]
        fitted = irtlib.evaluate(irtlib.TwoPL().fit(train), test)["log_loss"]
    assert irtlib.metrics.log_loss(truth.correct, truth.p) < fitted < baseline - 0.03


def test_a_diagnostic_fit_can_be_evaluated():
    train, _, test = irtlib.split(irtlib.datasets.load("ecpe"))
    dina = irtlib.evaluate(irtlib.DINA(irtlib.datasets.load("ecpe_q")).fit(train), test)
    assert dina["auc"] > irtlib.evaluate(QuestionMean().fit(train), test)["auc"] + 0.02
