import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import irtlib

Q = pd.DataFrame({"question_id": ["x", "y", "z"], "add": [1, 0, 1], "carry": [0, 1, 1]})


def test_tables_of_both_rules():
    slip = pd.Series({"z": 0.3, "x": 0.1, "y": 0.2})
    dina = irtlib.DiagnosticBank(Q, slip=slip, guess=0.25)
    dino = irtlib.DiagnosticBank(Q.assign(slip=[0.1, 0.2, 0.3], guess=0.25), rule="dino")
    assert list(dina.labels) == ["00", "01", "10", "11"]
    assert_allclose(dina.table[[0, 2]], [[0.25, 0.25, 0.9, 0.9], [0.25, 0.25, 0.25, 0.7]])
    assert_allclose(dino.table[2], [0.25, 0.7, 0.7, 0.7])


def test_score_is_bayes_rule():
    bank = irtlib.DiagnosticBank(Q, slip=0.1, guess=0.2, prior=[0.4, 0.1, 0.2, 0.3])
    scores = bank.score(pd.DataFrame({"x": [1, np.nan], "z": [0, np.nan]}))
    joint = np.array([0.4 * 0.2 * 0.8, 0.1 * 0.2 * 0.8, 0.2 * 0.9 * 0.8, 0.3 * 0.9 * 0.1])
    mastery = np.array([joint[2] + joint[3], joint[1] + joint[3]]) / joint.sum()
    assert list(scores.profile) == ["10", "00"]
    assert_allclose(scores[["add", "carry", "n"]], [[*mastery, 2], [0.5, 0.4, 0]])


@pytest.mark.parametrize("slip", [[0.1, np.nan, 0.1], [0.1, 1.2, 0.1], pd.Series({"x": 0, "z": 0})])
def test_bad_parameters_name_the_item(slip):
    with pytest.raises(irtlib.DataError, match="'y'"):
        irtlib.DiagnosticBank(Q, slip=slip, guess=0.2)
