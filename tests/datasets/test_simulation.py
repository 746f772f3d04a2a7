import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import irtlib
from irtlib.datasets import simulate_bank, simulate_log, simulate_responses


def test_bank_has_the_stated_distributions():
    bank = simulate_bank(3000, guessing=True, n_contents=3)
    assert stats.kstest(np.log(bank.a), "norm", (0.1, 0.3)).pvalue > 0.001
    assert stats.kstest(bank.b, "norm").pvalue > 0.001
    assert bank.c.mean() == pytest.approx(0.2, abs=0.01)
    assert pd.Series(bank.content).value_counts().tolist() == [1000] * 3
    assert not simulate_bank(5).c.any()


def test_success_rates_follow_the_3pl():
    bank = simulate_bank(6, guessing=True)
    rates = simulate_responses(bank, np.full(20_000, 0.5)).to_wide().mean()
    expected = bank.c + (1 - bank.c) * expit(bank.a * (0.5 - bank.b))
    np.testing.assert_allclose(rates, expected, atol=0.012)


def test_success_rates_follow_dina():
    q = pd.DataFrame({"question_id": ["x", "y", "z"], "add": [1, 0, 1], "carry": [0, 1, 1]})
    bank = irtlib.DiagnosticBank(q, slip=[0.1, 0.1, 0.1], guess=[0.2, 0.25, 0.3])
    rates = simulate_responses(bank, [[1, 0]] * 20_000).to_wide().mean()
    np.testing.assert_allclose(rates, [0.9, 0.25, 0.3], atol=0.012)
    with pytest.raises(irtlib.DataError, match="0/1 profiles"):
        simulate_responses(bank, [[1, 0, 1]])


@pytest.mark.parametrize("each", [1, 10, 25])
def test_students_get_different_questions_evenly(each):
    log = simulate_responses(simulate_bank(40), np.zeros(4000), answers_per_student=each)
    assert (log.to_wide().notna().sum(axis=1) == each).all()
    assert stats.chisquare(np.bincount(log.question)).pvalue > 0.001


def test_a_huge_table_is_never_built():
    log = simulate_responses(simulate_bank(50_000), np.zeros(200_000), answers_per_student=2)
    assert len(log) == 400_000


def test_one_seed_gives_one_log():
    first, again, other = (simulate_log(50, 40, seed=s).responses.to_frame() for s in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize(("n_skills", "learning"), [(1, 0), (3, 0.3)])
def test_log_follows_its_stated_truth(n_skills, learning):
    log = simulate_log(n_skills=n_skills, learning=learning)
    rows = log.responses.to_frame().merge(log.item_features, how="left")
    rows = rows.join(log.items, on="question_id")
    theta = log.students.loc[rows.student_id].to_numpy()[np.arange(len(rows)), rows.skill - 1]
    earlier = rows.groupby(["student_id", "topic"]).time.rank() - 1
    p = expit(rows.a * (theta + learning * np.log1p(earlier) - rows.b))
    np.testing.assert_allclose(log.probability, p)
    assert irtlib.metrics.ece(rows.correct, p) < 0.01


def test_log_looks_like_an_app():
    log = simulate_log(embedding_dims=2)
    rows = log.responses.to_frame().merge(log.item_features)
    assert list(log.item_features) == ["question_id", "topic", "tags", "embedding_1", "embedding_2"]
    assert log.item_features.tags.str.fullmatch(r"tag\d+(;tag\d+)?").all()
    assert not rows.duplicated(["student_id", "question_id"]).any()
    assert (rows.groupby("assignment_id")[["student_id", "topic"]].nunique() == 1).all(axis=None)
    for column in ("student_id", "question_id"):
        counts = rows[column].value_counts()
        assert counts.max() > 5 * counts.median()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: simulate_bank(0), "n_items"),
        (lambda: simulate_responses(simulate_bank(3), [0, np.nan]), "finite"),
        (lambda: simulate_responses(simulate_bank(3), [0], answers_per_student=4), "has 3"),
        (lambda: simulate_log(n_skills=20), "n_skills <= n_topics"),
        (lambda: simulate_log(10**9), "Too large"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(irtlib.DataError, match=message):
        call()
