"""Points, their maxima and pass marks; and each student's name and group."""

import numpy as np
import pandas as pd
import pytest

from irtlib import DataError, IrtWarning, read_responses

pytestmark = pytest.mark.filterwarnings("error")

POINTS = [[1, 2.5, 0], [0, 4, 2], [1, 1, 0], [0, 0, 2]]
SHEET = "name;q1;q2;q3\nAl;1;2,5;0\nBo;0;4;2\nCy;1;1;0\nDi;0;0;2\n"


@pytest.mark.parametrize(
    ("points", "out_of"),
    [
        (True, [1, 4, 2]),
        (5, [5, 5, 5]),
        ([1, 5, 2], [1, 5, 2]),
        ("1,5,2", [1, 5, 2]),
        ({"q2": 5}, [1, 5, 2]),
    ],
)
def test_a_maximum_is_stated_or_the_highest_seen(points, out_of, saved):
    responses = read_responses(saved(SHEET), points=points)
    assert responses.to_wide().to_numpy().tolist() == POINTS
    assert responses.out_of.tolist() == out_of


@pytest.mark.parametrize("points", [None, True])
def test_a_row_states_the_maxima(points, saved):
    responses = read_responses(saved(SHEET.replace("Al", "Out of;1;5;3\nAl")), points=points)
    assert (responses.out_of.tolist(), len(responses)) == ([1, 5, 3], 12)


def test_points_that_are_all_out_of_one_are_right_or_wrong():
    responses = read_responses([[1, 0], [0, 0]], points=True)
    assert (responses.out_of, responses.correct.dtype) == (None, np.int8)
    assert read_responses([[1, 0.5], [0, 1]], points=True).out_of.tolist() == [1, 1]


@pytest.mark.parametrize("points", [None, True, 4])
@pytest.mark.parametrize("code", [9, 99, -1])
def test_a_code_is_not_points(points, code):
    cells = [*POINTS, [1, code, 0]]
    with pytest.raises(DataError, match="missing="):
        read_responses(cells, points=points)
    assert read_responses(cells, points=True, missing=code).out_of.tolist() == [1, 4, 2]


def test_nine_points_among_sevens_are_points():
    assert read_responses([[9, 99], [7, 40]], points=True).out_of.tolist() == [9, 99]


@pytest.mark.parametrize("row", ["Sum;2;7,5;4", "Mean;0,5;1,9;1", "Total;9;9;9"])
def test_a_summary_is_not_points(row, saved):
    assert read_responses(saved(SHEET + row), points=True).out_of.tolist() == [1, 4, 2]


def test_a_total_in_another_language_is_asked_about(saved):
    with pytest.raises(DataError, match='ignore="Summe"'):
        read_responses(saved(SHEET + "Summe;2;7,5;4"), points=True)


def test_a_first_column_of_points_is_no_id():
    frame = pd.DataFrame({"essay": [14, 19, 12, 17, 11, 20], "proof": 3, "graph": 2})
    assert list(read_responses(frame, points=True).question_ids) == list(frame)


def test_a_key_with_points_weighs_the_questions():
    responses = read_responses([["A", "B"], ["A", "C"]], key="AB", points=[1, 3])
    assert (responses.correct.tolist(), responses.out_of.tolist()) == ([1, 3, 1, 0], [1, 3])


def test_one_pass_mark_must_suit_every_question(saved):
    with pytest.raises(DataError, match="Nobody reaches the pass mark on 'q1'"):
        read_responses(saved(SHEET), pass_mark=2)
    responses = read_responses(saved(SHEET), pass_mark={"q2": 2, "q3": 2})
    assert responses.to_wide().sum(axis=1).tolist() == [2, 2, 1, 1]
    assert (responses.out_of, responses.pass_mark.tolist()) == (None, [1, 2, 2])
    assert responses.uncut.to_wide().to_numpy().tolist() == POINTS


def test_options_given_with_responses_are_applied_or_refused():
    responses = read_responses(POINTS, points=True)
    cut = read_responses(responses, pass_mark={1: 3})
    assert cut.to_wide().sum().tolist() == [2, 1, 2]
    assert read_responses(cut, pass_mark=1).to_wide().sum().tolist() == [2, 3, 2]
    assert read_responses(responses, points=5).out_of.tolist() == [5, 5, 5]
    for option, value in {"blank": "wrong", "repeats": "first", "missing": 0, "key": "A"}.items():
        with pytest.raises(DataError, match=f"already read, so {option}="):
            read_responses(responses, **{option: value})


def test_points_and_groups_survive_a_frame(saved):
    frame = pd.DataFrame(POINTS).assign(room=list("xyxy"))
    responses = read_responses(frame, points=5, group="room")
    for source in (responses.to_frame(), saved(responses.to_frame().to_csv())):
        again = read_responses(source, group="group")
        pd.testing.assert_frame_equal(again.to_frame(), responses.to_frame())
    assert again.roster["group"].tolist() == list("xyxy")


def test_a_student_has_one_group():
    log = pd.DataFrame({"student_id": list("aabb"), "question_id": [1, 2] * 2, "correct": 0})
    with pytest.raises(DataError, match="gives 'b' several"):
        read_responses(log.assign(room=list("xxxy")), group="room")
    with pytest.warns(IrtWarning, match="group is empty.*1 of them"):
        roster = read_responses(log.assign(room=[np.nan, 7, np.nan, np.nan]), group="room").roster
    assert roster["group"].to_dict() == {"a": "7", "b": "(blank)"}


def test_names_stand_beside_the_ids(saved):
    roster = read_responses(saved("Surname,First name,ID,q1,q2\nNg,Al,7,1,0\n")).roster
    assert roster["name"].to_dict() == {"7": "Al Ng"}
    assert read_responses(saved(SHEET), points=True).roster is None


def test_a_total_under_any_name_is_no_question(saved):
    text = "name,essay,proof,Gesamt\nAl,1,0,1\nBo,2,2,4\nCy,2,3,5\n"
    with pytest.raises(DataError, match=r"columns 'Gesamt' of.*ignore="):
        read_responses(saved(text), points=True)


def test_a_rubric_is_not_taken_for_a_log(saved):
    path = saved("name,content,style,score\nAl,3,2,5\nBo,1,2,3\n")
    with pytest.raises(DataError, match="answer_columns="):
        read_responses(path, points=True)
    assert len(read_responses(path, points=True, answer_columns=["content", "style"])) == 4


def test_rows_of_a_key_and_of_points(saved):
    responses = read_responses(saved("name,q1,q2\nKey,A,B\nPoints,1,3\nAl,A,C\nBo,A,B\n"))
    assert (responses.correct.tolist(), responses.out_of.tolist()) == ([1, 0, 1, 3], [1, 3])


def test_a_key_alone_gives_right_or_wrong(saved):
    responses = read_responses(saved("name,q1,q2\nOut of,1,3\nAl,A,C\nBo,A,B\n"), key="AB")
    assert (responses.correct.tolist(), responses.out_of) == ([1, 0, 1, 1], None)


def test_the_highest_and_the_lowest_are_no_students(saved):
    responses = read_responses(saved(SHEET + "Highest;1;4;2\nLowest;0;0;0"), points=True)
    assert responses.to_wide().to_numpy().tolist() == POINTS


def test_a_mean_at_the_foot_of_a_data_frame_is_asked_about():
    frame = pd.DataFrame([*POINTS, np.mean(POINTS, 0).round(2)]).add_prefix("q")
    with pytest.raises(DataError, match='ignore="Mittel"'):
        read_responses(frame.assign(name=["Al", "Bo", "Cy", "Di", "Mittel"]), points=True)
