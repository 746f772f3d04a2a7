"""Answers meet a bank by id, or in order where their columns have no names."""

import numpy as np
import pandas as pd
import pytest

import irtlib
from irtlib.core.answers import Answers


@pytest.mark.parametrize("ids", [["q1", "q2", "q3"], [1, 2, 3]])
def test_an_array_is_scored_in_the_banks_order(ids):
    bank = irtlib.ItemBank({"question_id": ids, "a": 1.0, "b": [-1, 0, 1]})
    with pytest.warns(UserWarning, match="in order"):
        score = bank.score([np.nan, 1, np.nan]).iloc[0]
    assert (score.theta, score.se) == pytest.approx((0.413, 0.911), abs=5e-4)
    with pytest.warns(UserWarning, match="in order"):
        steps = irtlib.cat.replay(bank, irtlib.cat.Design(), [np.nan, 1, np.nan]).steps
    assert list(steps.question_id) == [str(ids[1])]


@pytest.mark.parametrize("ids", [["q1", "q2"], [0, 1, 9]])
def test_another_number_of_items_or_a_missing_id_is_refused(ids):
    with pytest.raises(irtlib.DataError, match="no parameters"):
        irtlib.ItemBank({"question_id": ids, "a": 1.0, "b": 0.0}).score([1, 1, 0])


@pytest.mark.filterwarnings("ignore:.*matched to the items in order")
def test_an_array_is_fitted_in_the_q_matrixs_order():
    q = pd.DataFrame({"add": [1, 0, 1], "halve": [0, 1, 1]}, ["q1", "q2", "q3"])
    marks = np.random.default_rng(0).integers(0, 2, (30, 3))
    named = irtlib.DINA(q).fit(pd.DataFrame(marks, columns=q.index))
    pd.testing.assert_frame_equal(irtlib.DINA(q).fit(marks).students, named.students)


def test_an_array_is_not_matched_by_id_to_anchors_that_may_count_from_1():
    marks = np.random.default_rng(0).integers(0, 2, (50, 8))
    anchors = pd.DataFrame({"question_id": range(1, 9), "a": 1.0, "b": np.linspace(-1, 1, 8)})
    with pytest.raises(irtlib.DataError, match="count from 1"):
        irtlib.TwoPL().fit(marks, anchors=anchors[:3])
    named = irtlib.TwoPL().fit(pd.DataFrame(marks, columns=range(1, 9)), anchors=anchors[:3])
    assert named.items.b.iloc[0] == -1
    with pytest.warns(UserWarning, match="in order"):
        assert irtlib.TwoPL().fit(marks, anchors=anchors).items.b.tolist() == anchors.b.tolist()


@pytest.mark.parametrize("share_answered", [1, 0.5, 0.05])
def test_only_some_students_can_be_worked_on(share_answered):
    rng = np.random.default_rng(0)
    marks = np.where(rng.random((90, 40)) < share_answered, rng.integers(2, size=(90, 40)), np.nan)
    answers, table = Answers(irtlib.read_responses(marks), states=2**13), rng.random((2, 40, 3))
    wanted = np.isin(np.arange(90), [3, 4, 70])
    everyone, some = (
        part.gather(part.map(lambda _, sums: sums, table))
        for part in (answers, answers.only(wanted))
    )
    np.testing.assert_allclose(some, everyone * wanted[:, None])


def test_a_block_too_tall_for_the_cache_is_read_in_tiles_with_the_same_results(monkeypatch):
    log = irtlib.datasets.simulate_log(300, 400, 12, seed=0).responses
    whole = irtlib.TwoPL().fit(log)
    monkeypatch.setattr("irtlib.core.answers.TILE", 32)
    tall = max((block.matrix for block in Answers(log).blocks), key=lambda m: m.shape[0])
    jumps_back = np.count_nonzero(np.diff(tall.col) < 0)  # to the table's top, once for each tile
    assert tall.shape[0] / 32 - 1 <= jumps_back <= tall.shape[0] / 32 + 1
    tiled = irtlib.TwoPL().fit(log)
    pd.testing.assert_frame_equal(tiled.items, whole.items)
    pd.testing.assert_frame_equal(tiled.students, whole.students)
    wanted = np.arange(300) % 7 == 0
    some = Answers(log).only(wanted)
    lengths = some.gather(some.map(lambda _, sums: sums, np.ones((2, some.n_items, 1))))
    np.testing.assert_array_equal(lengths[:, 0], some.per_student * wanted)
