from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import irtlib
from irtlib.datasets import simulate_log
from irtlib.experiment import SPLITS

PAIR = ["student_id", "question_id"]


@pytest.fixture(scope="module")
def log():
    return simulate_log(400, 300, 12).responses


@pytest.fixture(scope="module")
def repeats(log):
    """The same log on a tenth of the questions, so that pairs recur across assignments."""
    return replace(log, question=log.question % 30)


def frames(log, by, **options):
    return [part.to_frame() for part in irtlib.split(log, by, **options)]


def disjoint(parts, columns):
    sets = [set(part[columns].itertuples(index=False)) for part in parts]
    return not any(first & second for first, second in combinations(sets, 2))


def answers(students, questions, **extra):
    return pd.DataFrame({"student_id": students, "question_id": questions, "correct": 1, **extra})


@pytest.mark.parametrize("by", SPLITS)
def test_the_sets_are_the_log_in_the_asked_shares(log, by):
    parts = frames(log, by, fractions=(0.6, 0.15, 0.25))
    together = pd.concat(parts).sort_values(PAIR, ignore_index=True)
    pd.testing.assert_frame_equal(together, log.to_frame().sort_values(PAIR, ignore_index=True))
    shares = [len(part) / len(log) for part in parts]
    np.testing.assert_allclose(shares, [0.6, 0.15, 0.25], atol=0.07)


@pytest.mark.parametrize("by", [by for by in SPLITS if by != "time"])
def test_repeats_of_a_pair_stay_together(repeats, by):
    parts = frames(repeats, by)
    assert parts[0].duplicated(PAIR).any()
    assert disjoint(parts, PAIR)
    assert sum(map(len, parts)) == len(repeats)


@pytest.mark.parametrize(
    ("by", "unit"),
    [
        ("new_students", ["student_id"]),
        ("new_questions", ["question_id"]),
        ("assignment", ["student_id", "assignment_id"]),
    ],
)
def test_units_stay_whole(log, repeats, by, unit):
    assert disjoint(frames(log, by), unit)
    assert disjoint(frames(repeats, by), unit)


def test_an_assignment_set_for_a_class_is_dealt_student_by_student():
    log = answers(np.arange(20).repeat(2), ["x", "y"] * 20, assignment_id="homework")
    assert [len(part) for part in irtlib.split(log, "assignment")] == [32, 4, 4]


def test_time_trains_on_the_past_and_leaves_out_late_repeats(repeats):
    with pytest.warns(irtlib.IrtWarning, match="repeats"):
        train, valid, test = parts = frames(repeats, "time")
    assert train.time.max() < valid.time.min() <= valid.time.max() < test.time.min()
    assert disjoint(parts, PAIR)
    assert len(pd.concat(parts).drop_duplicates(PAIR)) == repeats.to_frame().groupby(PAIR).ngroups


def test_equal_times_stay_together_even_when_one_day_has_most_answers():
    days = pd.to_datetime(["2024-03-02"] * 97 + ["2024-01-05", "2024-02-01", "2024-02-01"])
    parts = irtlib.split(answers(range(100), "q", time=days), "time")
    assert [len(part) for part in parts] == [1, 2, 97]


@pytest.mark.parametrize("fractions", [(0.8, 0.1, 0.1), (0.02, 0.49, 0.49)])
def test_questions_with_three_answers_are_in_every_set(log, fractions):
    train, valid, test = irtlib.split(log, "within_question", fractions=fractions)
    counts = log.to_frame().question_id.value_counts()
    assert set(train.question_ids) == set(counts.index)
    assert set(valid.question_ids) == set(test.question_ids) == set(counts.index[counts >= 3])
    assert train.notes[0].startswith(f"{(counts < 3).sum()} questions with under three")


def test_the_seed_decides(log):
    first, again, other = (frames(log, "response", seed=seed)[2] for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "student"}, "new_students"),
        ({"by": "time"}, "'time' column"),
        ({"by": "assignment"}, "'assignment_id' column"),
        ({"by": "new_students"}, "three students"),
        ({"by": "within_question"}, "a question that three students answered"),
        ({"fractions": (80, 10, 10)}, "sum to 1"),
        ({"fractions": (0.8, 0.2)}, "three positive"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(irtlib.DataError, match=message):
        irtlib.split(answers(["a", "a", "b", "b"], ["x", "y", "x", "y"]), **options)


@pytest.mark.parametrize("times", [[1, 1, 1, 1], [1, 1, 2, 2]])
def test_too_few_times(times):
    with pytest.raises(irtlib.DataError, match="three different times"):
        irtlib.split(answers(range(4), "q", time=times), "time")
