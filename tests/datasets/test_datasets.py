from importlib import resources

import numpy as np
import pandas as pd
import pytest

from irtlib import DataError, datasets


@pytest.mark.parametrize(
    ("name", "students", "questions", "answers"),
    [
        ("lsat6", 1000, 5, 5000),
        ("lsat7", 1000, 5, 5000),
        ("timss11", 4668, 174, 115_983),
        ("ecpe", 2922, 28, 2922 * 28),
        ("fraction_subtraction", 536, 20, 536 * 20),
    ],
)
def test_sizes_are_those_of_the_data_page(name, students, questions, answers):
    responses = datasets.load(name)
    found = len(responses.student_ids), len(responses.question_ids), len(responses)
    assert found == (students, questions, answers)


@pytest.mark.parametrize(("name", "columns"), list(zip(datasets.TABLES, (3, 3, 8), strict=True)))
def test_each_table_covers_its_questions(name, columns):
    table, responses = datasets.load(name), datasets.load(name.rpartition("_")[0])
    assert sorted(table["question_id"]) == sorted(responses.question_ids)
    assert table.shape[1] == 1 + columns


def test_timss_keeps_its_booklets():
    assert datasets.load("timss11").extra["assignment_id"].nunique() == 14


def test_an_unknown_name_lists_the_known():
    with pytest.raises(DataError, match="'lsat6'"):
        datasets.load("lsat")


@pytest.mark.parametrize(
    ("name", "group", "questions"),
    [("mathexam", "sitting", 13), ("timss11_two_countries", "country", 11)],
)
def test_grouped_data_sets_match_their_files(name, group, questions):
    table = pd.read_csv(resources.files("irtlib.data") / f"{name}.csv")
    responses = datasets.load(name)
    np.testing.assert_array_equal(responses.to_wide(), table.iloc[:, 1 : questions + 1])
    assert responses.roster["group"].tolist() == table[group].tolist()
    assert (responses.out_of is None) == (name == "mathexam")
