"""Pilot questions, and the cycle by which they join a bank."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import irtlib
from irtlib import cat

LOG = ["student_id", "question_id", "correct"]


def split(bank, n_new):
    """The calibrated part of a bank, and the ids of the rest."""
    return irtlib.ItemBank(bank.to_frame().iloc[n_new:]), list(bank.question_ids[:n_new])


@pytest.mark.parametrize("stop_se", [None, 0.5])
def test_pilot_questions_change_nothing_else_and_are_spread_evenly(bank, thetas, stop_se):
    old, new = split(bank, 7)
    plain = cat.Design(max_items=10, stop_se=stop_se)
    alone = cat.simulate(old, plain, thetas, true_bank=bank)
    mixed = cat.simulate(old, plain.replace(pilot=new, pilot_count=3), thetas, true_bank=bank)
    pd.testing.assert_frame_equal(mixed.examinees, alone.examinees)
    steps, columns = mixed.steps, [*LOG, "theta", "se"]
    assert steps[~steps.pilot][columns].values.tolist() == alone.steps[columns].values.tolist()
    before = steps.groupby("student_id").theta.shift(fill_value=0)
    assert (steps.theta == before)[steps.pilot].all()
    pilot = steps[steps.pilot]
    assert pilot.groupby("student_id").question_id.nunique().tolist() == [3] * 400
    counts = pilot.question_id.value_counts()
    assert sorted(counts.index) == sorted(new) and counts.max() - counts.min() <= 1
    if stop_se is None:
        assert sorted(pilot.step.unique()) == list(range(1, 14))
        assert stats.chisquare(pilot.step.value_counts()).pvalue > 0.001


@pytest.mark.parametrize("kind", ["bank", "marked"])
def test_session_replay_and_simulation_ask_the_same_pilot_questions(request, finish, thetas, kind):
    bank = request.getfixturevalue(kind)
    old, new = split(bank, 7)
    design = cat.Design(max_items=10, stop_se=0.5, pilot=new, pilot_count=2)
    log = cat.simulate(bank, cat.Design("random", max_items=999), thetas[:9], seed=3).steps[LOG]
    steps = cat.simulate(old, design, thetas[:9], seed=3, true_bank=bank).steps
    pd.testing.assert_frame_equal(cat.replay(old, design, log, seed=3).steps, steps)
    for i, (student, answers) in enumerate(log.groupby("student_id")):
        session = cat.Session(old, design, seed=3, examinee=i)
        finish(session, answers.set_index("question_id").correct)
        expected = steps[steps.student_id == student].drop(columns="student_id")
        pd.testing.assert_frame_equal(session.steps, expected.reset_index(drop=True))


def test_live_sessions_draw_their_own_pilot_questions_among_those_not_excluded(bank, finish):
    design = cat.Design(max_items=1, pilot=["x", "y", "z"])
    answers, seen = dict.fromkeys([*bank.question_ids, *design.pilot], 1), set()
    for _ in range(30):
        steps = finish(cat.Session(bank, design, exclude=["z"]), answers).steps
        seen.add(steps.question_id[steps.pilot].item())
    assert seen == {"x", "y"}


def test_a_simulation_needs_the_truth_about_pilot_questions(bank):
    with pytest.raises(irtlib.DataError, match="true_bank"):
        cat.simulate(bank, cat.Design(pilot=["new"]), [0.0])


def test_the_cycle_calibrates_pilot_questions_without_bias_and_their_intervals_cover():
    errors, misses = [], []
    for seed in range(4):
        bank = irtlib.datasets.simulate_bank(200, seed=seed)
        old, new = split(bank, 50)
        truth = np.random.default_rng(10 + seed).normal(0.4, 1.2, 5000)  # not the bank's prior
        design = cat.Design(max_items=15, pilot=new, pilot_count=5)
        log = cat.simulate(old, design, truth, seed, true_bank=bank).steps[LOG]
        found = irtlib.TwoPL().fit(log, anchors=old).items.loc[new]
        errors.append(found[["a", "b"]] - bank.items.loc[new, ["a", "b"]])
        misses.append(errors[-1].abs() > 1.645 * found[["a_se", "b_se"]].to_numpy())
    assert pd.concat(errors).mean().abs().max() < 0.03
    assert pd.concat(misses).mean().between(0.05, 0.15).all()
