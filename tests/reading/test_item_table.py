"""Other programs' tables of items give the same curves, or a question."""

import numpy as np
import pandas as pd
import pytest

from irtlib import DataError
from irtlib.reading import read_table
from irtlib.reading.item_table import read_items

A, B, C = np.array([1.25, 0.5]), np.array([-0.75, 2.0]), np.array([0.2, 0.1])
IDS = pd.Index(["q1", "q2"], name="question_id")


@pytest.fixture(params=["frame", "file", "file from R"])
def given(request, tmp_path):
    def give(columns):
        table = pd.DataFrame(columns, IDS)
        if request.param == "frame":
            return table
        label = "" if request.param == "file from R" else "question_id"
        table.to_csv(tmp_path / "bank.csv", index_label=label)
        return tmp_path / "bank.csv"

    return give


@pytest.mark.parametrize(
    "columns",
    [
        {"A": A, " B": B, "c": C},
        {"a": A, "b": B, "c": C, "d": 1},
        {"a": A, "b": B, "g": C, "u": 1},
        {"a": A / 1.702, "b": B, "c": C, "D": 1.702},
        {"a": A / 1.7, "b": B, "c": C, "d": 1, "D": 1.7},
        {"a1": A, "d": -A * B, "g": C, "u": 1},
        {"a1": A, "d": -A * B, "logit(g)": np.log(C / (1 - C)), "logit(u)": 999},
        {"a": A, "b": B, "d": -A * B, "g": C, "logit-g": np.log(C / (1 - C)).round(2)},
        {"Gussng": C, "Dffclt": B, "Dscrmn": A},
        {"Discrimination (a)": A, "Difficulty (b)": B, "Guessing (c)": C},
        {"a": A, "b": B, "guess": C, "difficulty": [1, 5], "c_se": 0.5, "D": ["Paris", "Rome"]},
    ],
    ids=lambda columns: ",".join(columns),
)
def test_other_spellings_of_one_bank(columns, given):
    items = read_items(given(columns))
    np.testing.assert_allclose(items[["a", "b", "c"]].T, [A, B, C])
    assert list(items.index) == ["q1", "q2"]
    pd.testing.assert_frame_equal(read_items(items), items)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": A, "b": B, "c": C, "d": [1, 0.85]}, "ceilings.*'q2'"),
        ({"a": A, "b": B, "g": C, "u": 0.85}, "ceilings"),
        ({"a1": A, "d": B, "logit(u)": 1.7}, "ceilings"),
        ({"a": A, "b": B, "d": [3, -4]}, "'d' is not a ceiling"),
        ({"a": A, "b": B, "g": C, "guess": 0.25}, "'g', 'guess'"),
        ({"a": A, "A": 1, "b": B}, "'a', 'A'"),
        ({"a1": A, "a2": A, "d": B}, "MultidimensionalBank"),
        ({"a1": A, "d1": B, "d2": B}, "thresholds"),
        ({"a": A, "b": ["1", "hard"]}, "b must be.*'q2'"),
        ({"a": A, "p": B}, "a and b.*'p'"),
    ],
)
def test_a_table_in_doubt_is_refused(columns, message, given):
    with pytest.raises(DataError, match=message):
        read_items(given(columns))


def test_thresholds_and_the_prior_are_kept(given):
    columns = {"a": A, "B1": B, "b2": [1, None], "scores": ["0;1;2", "0;2"], "prior_sd": 2}
    items = read_items(given(columns))
    np.testing.assert_array_equal(items[["b1", "b2", "prior_sd"]].T, [B, [1, np.nan], [2, 2]])
    assert list(items["scores"]) == ["0;1;2", "0;2"]


def test_codes_are_text(tmp_path):
    path = tmp_path / "bank.csv"
    path.write_text("question_id;a;b;Content;stem\nq1;1,5;0;1.1;2.1\nq2;1;0;1.10;2.10\n")
    items = read_items(path)
    assert items.loc["q2"].tolist() == [1, 0, "1.10", "2.10"] and items.loc["q1", "a"] == 1.5
    assert list(read_table(path)["Content"]) == ["1.1", "1.10"]
    path.write_text("question_id,a,b,content\nq1,1,0,1\nq2,1,0,\n")
    for source in (path, pd.read_csv(path)):
        assert list(read_items(source)["content"]) == ["1", ""]
