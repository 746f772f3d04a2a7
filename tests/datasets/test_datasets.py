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
