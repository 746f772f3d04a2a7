"""Which columns of a wide table are questions, and that a long table is never taken for one."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest

from irtlib import DataError, IrtWarning, read_responses

pytestmark = pytest.mark.filterwarnings("error")

MARKS = np.array([[1, 0, 1], [0, 0, 1], [1, 1, 1], [0, 1, 0], [1, 0, 0], [0, 1, 1]])
QUESTIONS = pd.DataFrame(MARKS, columns=["q1", "q2", "q3"])
NAMES = ["Al Ng", "Bo Li", "Cy Wu", "Di Oh", "Ed Ma", "Flo Xu"]
NUMBERS = [str(number) for number in range(101, 107)]
ROW_NUMBERS = list("012345")
FIRST, LAST = zip(*map(str.split, NAMES), strict=True)


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(
    ("before", "after", "ids"),
    [
        ({}, {}, ROW_NUMBERS),
        ({"ID": range(101, 107)}, {}, NUMBERS),
        ({"Matrikel": range(101, 107)}, {}, NUMBERS),
        ({"id": range(6)}, {}, ROW_NUMBERS),
        ({"Schüler": NAMES}, {}, NAMES),
        ({"Unnamed: 0": NAMES}, {}, NAMES),
        ({"No.": range(1, 7), "Name": NAMES}, {"Total": MARKS.sum(1)}, NAMES),
        ({"Name": NAMES, "Student No": range(101, 107)}, {"Score (%)": 50.5}, NUMBERS),
        ({"Section": list("AABBCC")}, {"student_id": NAMES, "Correct": MARKS.sum(1)}, NAMES),
        ({"Surname": LAST, "First name": FIRST, "Grade/3.00": 2}, {}, NAMES),
    ],
)
def test_ids_and_totals_are_not_questions(before, after, ids, as_file, saved):
    frame = pd.DataFrame({**before, **QUESTIONS, **after})
    wide = read_responses(saved(frame.to_csv(index=False)) if as_file else frame).to_wide()
    assert list(wide.index) == ids
    assert list(wide.columns) == ["q1", "q2", "q3"]
    np.testing.assert_array_equal(wide, MARKS)


@pytest.mark.parametrize("name", [None, "student_id", "anything"])
def test_the_index_holds_the_ids(name):
    frame = QUESTIONS[:2].set_axis(pd.Index([1, 0], name=name))
    assert list(read_responses(frame).student_ids) == ["1", "0"]


def test_an_array_and_its_file_agree(saved, answers):
    expected = [(str(i), str(j), y) for (i, j), y in np.ndenumerate(MARKS)]
    for array in (MARKS, MARKS.astype(bool), MARKS.astype("f4"), np.asfortranarray(MARKS)):
        assert answers(array) == expected
    for options in ({}, {"index": False}, {"index": False, "header": False}):
        assert answers(saved(pd.DataFrame(MARKS).to_csv(**options))) == expected


def test_long_and_wide_agree(answers):
    rng = np.random.default_rng(0)
    marks = np.where(rng.random((30, 8)) < 0.7, np.nan, rng.integers(0, 2, (30, 8)))
    long = read_responses(marks).to_frame()
    for values in ({"values": "correct"}, {}):
        wide = long.pivot(index="student_id", columns="question_id", **values)
        assert sorted(answers(wide)) == sorted(answers(long)) == sorted(answers(marks))


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "user,item,won\na,x,1\na,y,0\nb,x,1\n",
        "user,item,won\n0,0,1\n0,1,0\n1,0,1\n1,1,1\n",
        "who,what,ok\n1,1,1\n1,2,0\n2,1,1\n2,2,1\n",
        "who,what,ok\nann,add,1\nbob,sub,0\ncyd,mul,1\n",
        "student_id,question,won\na,1,1\nb,0,0\n",
        "student_id,skill,correct\na,add,1\nb,sub,0\n",
        "student_id,frage,richtig\na,0,1\na,1,0\n",
        "log,wer,was,ok,hint,late\nr1,ann,add,1,0,0\nr2,ann,sub,0,1,0\nr3,bob,add,1,0,1\n",
        "id,wer,was,ok\n1,10,7,1\n2,10,8,0\n3,11,7,1\n",
    ],
)
def test_a_long_table_is_never_taken_for_a_wide_one(text, as_file, saved):
    columns = ", ".join(map(repr, text.split("\n")[0].split(",")))
    with pytest.raises(DataError, match=columns) as error:
        read_responses(saved(text) if as_file else pd.read_csv(io.StringIO(text)))
    assert "question=" in str(error.value)


@pytest.mark.parametrize("column", ["q1", "q3"])
@pytest.mark.parametrize("cells", [[0, 1, 9, 1, 1, 0], range(6), NAMES])
def test_a_question_with_bad_values_is_never_dropped(column, cells):
    with pytest.raises(DataError, match=f"questions are '{column}'"):
        read_responses(QUESTIONS.assign(**{column: cells}))


def test_doubtful_columns_are_reported_and_can_be_chosen():
    frame = QUESTIONS.assign(student_id=NAMES, female=MARKS[:, 0], tutor="Ms Roe", campus="North")
    with pytest.warns(IrtWarning, match="'female', 'tutor', 'campus'"):
        frame = frame.assign(q4=1, q5=0)
        assert len(read_responses(frame).question_ids) == 5
    assert len(read_responses(frame, ignore=["female", "tutor", "campus"]).question_ids) == 5
    chosen = read_responses(frame, answer_columns=["female", "q2"])
    assert list(chosen.question_ids) == ["female", "q2"]
    assert list(chosen.student_ids) == NAMES


def test_summary_rows_are_not_students(saved):
    text = "Student,q1,q2\nPoints Possible,1,1\nMax,1,0\nAl,0,0\nMean,0.5,0\n% correct,50,0\n"
    responses = read_responses(saved(text))
    assert list(responses.student_ids) == ["Max", "Al"]
    assert sum("is a summary" in note for note in responses.notes) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,q1,q2\nAl,1,0\nAl,0,0\n", "'Al' is repeated"),
        ("Schüler,q1,q2\nAl,1,0\nAl,0,0\nBo,1,1\n", "'Al' is repeated"),
        ("name,q1,q1\nAl,1,0\n", "More than one column .* 'q1'"),
        ("name,q1,q2\nAl,1,0\n,0,0\n", "Row 3 .* has no student_id"),
    ],
)
def test_repeated_or_absent_ids(text, message, saved):
    with pytest.raises(DataError, match=message):
        read_responses(saved(text))


def test_ids_survive_a_second_index_column(saved):
    for ids in (NAMES, NUMBERS):
        text = QUESTIONS.set_axis(ids).reset_index().to_csv()
        assert list(read_responses(saved(text)).student_ids) == ids


def test_a_column_of_marks_without_a_heading_is_reported(saved):
    path = saved("name,q1,,q3\nAl,1,0,1\nBo,0,1,1\n")
    with pytest.raises(DataError, match="could be answers"):
        read_responses(path)
    assert len(read_responses(path, ignore="").question_ids) == 2


def test_namesakes_are_not_retakes(saved):
    with pytest.raises(DataError, match="'Al' is repeated"):
        read_responses(saved("name,attempt,q1,q2\nAl,1,1,0\nAl,1,0,0\n"))


def test_a_scanners_key_row_may_have_an_id_but_a_student_may_be_named_key(saved, answers):
    text = "ID,First name,Last name,q1,q2\n000,,KEY,A,B\n012,Al,Key,A,C\n"
    assert answers(saved(text)) == [("012", "q1", 1), ("012", "q2", 0)]


def test_a_key_row_of_zeros_and_ones_is_not_passed_over(saved, answers):
    path = saved("id,q1,q2\nKey,1,0\nAl,1,0\n")
    with pytest.warns(IrtWarning, match="named like a key"):
        assert ("Al", "q2", 0) in answers(path)
    assert answers(path, key="10") == [("Al", "q1", 1), ("Al", "q2", 1)]


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, lambda row: dict(enumerate(row))])
def test_a_flat_sequence_is_one_student(kind, answers):
    assert answers(kind([1, np.nan, 0])) == [("0", "0", 1), ("0", "2", 0)]


def test_a_series_by_student_is_one_question(answers):
    column = pd.Series([1, 0], pd.Index(["a", "b"], name="student_id"), name="q1")
    assert answers(column) == [("a", "q1", 1), ("b", "q1", 0)]


@pytest.mark.parametrize("odd", [["treatment", "ELL", "major"], ["wave2"], ["Time"]])
def test_marks_unlike_the_series_are_asked_about(odd):
    frame = QUESTIONS.assign(**dict.fromkeys(odd, MARKS[:, 0]))
    with pytest.raises(DataError, match=f"columns {', '.join(map(repr, odd))} of .*ignore=.*keep="):
        read_responses(frame)
    assert list(read_responses(frame, ignore=odd).question_ids) == ["q1", "q2", "q3"]
    assert list(read_responses(frame, keep=odd).question_ids) == ["q1", "q2", "q3", *odd]


def test_parts_of_questions_are_no_doubt():
    names = ["q1", "q2a", "q2b", "b3.1", "b3.2", "essay4"]
    assert list(read_responses(dict.fromkeys(names, MARKS[:, 0])).question_ids) == names


@pytest.mark.parametrize("first", ["Name,Ratio", "Name"])
def test_what_the_key_names_is_a_question(first, saved):
    names = [*first.split(",")[1:], "Time", "Mean", "Percent", "Sum"]
    key = "ABCDA"[: len(names)]
    path = saved(f"Name,{','.join(names)},Total\nAl,{','.join(key)},5\n")
    for given in (key, dict(zip(names, key, strict=True))):
        responses = read_responses(path, key=given)
        assert (list(responses.question_ids), responses.correct.all()) == (names, True)


def test_a_key_leaves_out_what_it_does_not_cover(saved, answers):
    path = saved("id,q1,q2,Room\na,A,B,A\n")
    assert answers(path, key="AC") == [("a", "q1", 1), ("a", "q2", 0)]


@pytest.mark.parametrize("name", ["Sum", "Key", "Max", "Mean", "Min"])
@pytest.mark.parametrize("place", [0, 2, 4])
def test_a_student_named_like_a_summary_is_kept(name, place, saved):
    rows = ["Al,A,B,C", "Bo,A,A,C", "Cy,B,B,C", "Di,A,B,D"]
    rows.insert(place, f"{name},A,B,D")
    text = "\n".join(["name,q1,q2,q3", *rows])
    assert read_responses(saved(text), key="ABC").to_wide().loc[name].tolist() == [1, 1, 0]
    marked = text.translate(str.maketrans("ABCD", "0110"))
    with warnings.catch_warnings(action="ignore"):  # that Key is read as a student
        assert read_responses(saved(marked)).to_wide().loc[name].tolist() == [0, 1, 0]


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize("label", ["Out of", "Points", "Max marks", "Answers"])
def test_a_top_row_is_no_perfect_student(label, as_file, saved, answers):
    text = f"name,q1,q2\n{label},1,1\nAl,1,0\n"
    source = saved(text) if as_file else pd.read_csv(io.StringIO(text))
    assert answers(source) == [("Al", "q1", 1), ("Al", "q2", 0)]


def test_a_perfect_max_may_be_either(saved):
    path = saved("name,q1,q2\nMax,1,1\nAl,1,0\n")
    with pytest.raises(DataError, match=r'keep="Max".*ignore="Max"'):
        read_responses(path)
    assert list(read_responses(path, keep="Max").student_ids) == ["Max", "Al"]
    assert list(read_responses(path, ignore="Max").student_ids) == ["Al"]
    assert len(read_responses(saved("id,name,q1,q2\n7,Max,1,1\n8,Al,1,0\n")).student_ids) == 2


def test_a_row_named_answers_is_the_key(saved, answers):
    assert answers(saved("name,q1,q2\nAnswers,A,B\nAl,A,C\n")) == [("Al", "q1", 1), ("Al", "q2", 0)]


@pytest.mark.parametrize("corner", ["Question", "", "Name"])
def test_students_as_columns(corner, saved):
    frame = QUESTIONS.set_axis(NAMES).T.rename_axis(corner or None)
    for source in (frame, saved(frame.to_csv())):
        with pytest.raises(DataError, match="transpose=True"):
            read_responses(source)
        wide = read_responses(source, transpose=True).to_wide()
        assert (list(wide.index), list(wide.columns)) == (NAMES, ["q1", "q2", "q3"])
        np.testing.assert_array_equal(wide, MARKS)


@pytest.mark.parametrize("shape", ["wide", "long"])
def test_roll_numbers_that_restart_in_each_class(shape):
    frame = QUESTIONS.assign(**{"Roll No": [1, 2, 3] * 2, "Class": list("AAABBB")})
    frame["Date"] = ["2024-03-04"] * 3 + ["2024-03-05"] * 3
    options = {}
    if shape == "long":
        frame = frame.melt(["Roll No", "Class", "Date"], var_name="item", value_name="correct")
        options = {"student": "Roll No"}
    with pytest.raises(DataError, match='student="Class,Roll No"'):
        read_responses(frame, **options)
    wide = read_responses(frame, student="Class,Roll No").to_wide()
    assert list(wide.index) == ["A 1", "A 2", "A 3", "B 1", "B 2", "B 3"]
    np.testing.assert_array_equal(wide, MARKS)


def test_a_table_past_the_limit_is_refused_before_it_is_made():
    ids = np.arange(50_000)
    responses = read_responses({"student_id": ids, "question_id": ids, "correct": ids % 2})
    with pytest.raises(DataError, match="Too large"):
        responses.to_wide()


def test_columns_named_like_students(saved):
    with pytest.raises(DataError, match="transpose=True"):
        read_responses(saved(",Student 1,Student 2\nadd,1,0\nsub,0,0\n"))
