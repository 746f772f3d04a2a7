"""A class that all but agrees on another option puts the key in doubt, and sound keys stay."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irtlib

pytestmark = pytest.mark.filterwarnings("ignore::irtlib.IrtWarning")


def concerns(seed):
    """27 students on 20 questions whose answer is A, where the easy first one is keyed B."""
    rng = np.random.default_rng(seed)
    a, b = rng.lognormal(0.1, 0.3, 20), np.append(-1.8, rng.normal(-0.3, 1, 19))
    right = rng.random((27, 20)) < expit(a * (rng.normal(size=(27, 1)) - b))
    wrong = np.column_stack([rng.choice(list("BCD"), 27, p=rng.dirichlet([2] * 3)) for _ in b])
    data = irtlib.read_responses(np.where(right, "A", wrong), key="B" + "A" * 19)
    table = irtlib.report.review_questions(irtlib.Rasch().fit(data), data)
    return table["concern"][data.question_ids].to_numpy()


def test_97_of_100_wrong_keys_are_caught():
    alarms = np.array([concerns(seed) for seed in range(100)]) == "Check the key"
    assert alarms[:, 0].sum() >= 97
    assert alarms[:, 1:].mean() < 0.01


@pytest.mark.parametrize(
    ("choices", "in_doubt"),
    [
        ("D" * 23 + "BCCA", True),  # even though the best student chose the key
        ("D" * 15 + "BCBC" + "A" * 8, False),  # a misconception, which the strong students avoid
        ("DDDBCDDBCDABCDBCDABCDABCDBA", False),  # merely hard
    ],
)
def test_a_popular_wrong_option(choices, in_doubt):
    others = np.where(np.arange(27)[:, None] > np.arange(2, 26, 2), "A", "B")  # weakest first
    sheet = pd.DataFrame(others).add_prefix("q").assign(q99=list(choices))
    data = irtlib.read_responses(sheet, key="A" * 13)
    table = irtlib.report.review_questions(irtlib.TwoPL().fit(data), data)
    assert (table.loc["q99", "concern"] == "Check the key") == in_doubt
