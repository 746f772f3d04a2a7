"""What each value means: right, wrong, not presented, or a question for the user."""

import numpy as np
import pandas as pd
import pytest

from irtlib import DataError, IrtWarning, ItemBank, read_responses

pytestmark = pytest.mark.filterwarnings("error")


def column(values):
    return pd.DataFrame({"student_id": range(len(values)), "question_id": "q", "correct": values})


@pytest.mark.parametrize(
    "values",
    [
        ["TRUE", "false"],
        ["yes", "No"],
        ["Correct", " incorrect"],
        ["1.0", "0.0"],
        ["1,00", "0"],
        [True, False],
        [1.0, 0.0],
        [True, "0"],
    ],
)
def test_spellings_of_right_and_wrong(values, saved):
    for source in (column(values), saved(column(values).to_csv(index=False))):
        assert read_responses(source).correct.tolist() == [1, 0]


def test_nan_and_na_are_not_presented(saved, answers):
    expected = [("0", "0", 1), ("0", "1", 0), ("1", "0", 1)]
    marks = np.array([[1, 0], [1, np.nan]])
    assert answers(marks) == answers([[1, 0], [1, None]]) == expected
    assert answers(pd.DataFrame(marks).astype("Int64")) == expected
    assert answers(np.ma.masked_invalid(marks)) == expected
    assert answers(saved("id,0,1\n0,1,0\n1,1,NA\n")) == expected


def test_empty_cells_of_a_sparse_file_are_not_presented(saved, answers):
    path = saved("id,q1,q2,q3\na,1,,\nb,,0,\nc,,,1\n")
    assert answers(path) == [("a", "q1", 1), ("b", "q2", 0), ("c", "q3", 1)]


def test_empty_cells_of_a_half_full_file_get_a_warning(saved):
    with pytest.warns(IrtWarning, match="count as not presented: 2"):
        assert len(read_responses(saved("id,q1,q2\na,1,\nb,,0\n"))) == 2


@pytest.mark.parametrize("shape", ["wide.csv", "long.csv", "wide.xlsx"])
def test_empty_cells_of_an_exam_must_be_declared(shape, tmp_path):
    ids = [f"q{j}" for j in range(20)]
    exam = pd.DataFrame([[1] * 10 + [None] * 10, [1] * 14 + [0] * 6], columns=ids)
    exam.insert(0, "student_id", ["skipper", "trier"])
    if shape == "long.csv":
        exam = exam.melt("student_id", var_name="question_id", value_name="correct")
    path = tmp_path / shape
    (exam.to_excel if shape.endswith("xlsx") else exam.to_csv)(path, index=False)
    with pytest.raises(DataError, match=r'10 cells are empty.*blank="wrong"'):
        read_responses(path)
    bank = ItemBank(pd.DataFrame({"question_id": ids, "a": 1, "b": np.linspace(-1, 1, 20)}))
    as_wrong = bank.score(read_responses(path, blank="wrong"))
    as_absent = bank.score(read_responses(path, blank="not_presented"))
    assert (as_wrong["theta"].idxmax(), as_wrong["n"].tolist()) == ("trier", [20, 20])
    assert (as_absent["theta"].idxmax(), as_absent["n"].tolist()) == ("skipper", [10, 20])


def test_a_question_that_everyone_skipped_is_wrong_if_blanks_are(saved, answers):
    path = saved("id,q1,q2,Remarks\na,1,,\n")
    assert answers(path, blank="wrong") == [("a", "q1", 1), ("a", "q2", 0)]


@pytest.mark.parametrize("blank", [None, "wrong"])
def test_an_absent_student_is_kept_with_no_answers(blank, saved):
    for text in ("id,q1,q2\na,1,0\nb,,\n", "student_id,question_id,correct\na,q,1\nb,q,NA\n"):
        responses = read_responses(saved(text), blank=blank)
        assert list(responses.student_ids) == ["a", "b"]
        assert not responses.student.any()


@pytest.mark.parametrize("bad", [2, -1, 9, 0.5, "A", np.inf])
def test_other_values_are_listed_with_counts_row_and_remedies(bad, saved):
    frame = column([1, bad, 1, bad, bad])
    for source, row in ((frame, 1), (saved(frame.to_csv(index=False)), 3)):
        with pytest.raises(DataError, match=rf"'{bad}' \(count 3\).* row {row};.*missing=.*key="):
            read_responses(source)


def test_declared_codes(saved):
    frame = column([1, -1, 9, 0, 8])
    for source in (frame, frame.astype({"correct": float}), saved(frame.to_csv(index=False))):
        assert read_responses(source, missing=[-1, "9"], wrong=8).correct.tolist() == [1, 0, 0]


def test_a_pass_mark(saved):
    assert read_responses(column([1, 2, 2]), pass_mark=2).correct.tolist() == [0, 1, 1]
    path = saved("id;q1;q2\na;0,5;3\nb;1;99\nc;0;2\n")
    assert read_responses(path, pass_mark="1", missing=99).correct.tolist() == [0, 1, 1, 0, 1]
    each = read_responses(path, pass_mark={"q2": 3, "q1": 0.5}, missing=99)
    assert each.correct.tolist() == [1, 1, 1, 0, 0]
    with pytest.raises(DataError, match="lacks 'q2'"):
        read_responses(path, pass_mark={"q1": 1})


CHOICES = "Name,q1,q2,q3\nAl,A,c,B\nBo,b,C,NA\n"


def test_every_form_of_key(saved):
    by_id = {"q3": "B", "q1": "a", "q2": "C"}
    for key in (
        "ACB",
        "A,C|D,B",
        ["A", "C", "B"],
        by_id,
        pd.Series(by_id),
        saved("Question,Answer\nq3,B\nq1,A\nq2,C\n", "pairs.csv"),
        str(saved("topic,key,question_id\nx,B,q3\nx,A,q1\ny,C,q2\n", "table.csv")),
        saved("q1,q2,q3\nA,C,B\n", "row.csv"),
    ):
        frame = read_responses(saved(CHOICES), key=key).to_frame()
        assert frame["correct"].tolist() == [1, 1, 1, 0, 1]
        assert frame["choice"].tolist() == list("ACBBC")


def test_a_key_in_the_sheet_or_beside_a_log(saved):
    responses = read_responses(saved(CHOICES + "KEY,A,C,B\n"))
    assert (list(responses.student_ids), responses.correct.sum()) == (["Al", "Bo"], 4)
    log = saved("student_id,question_id,answer\na,1,TRUE\na,2,3.0\nb,2,4\n")
    key = saved("question_id,key\n1,true\n2,3\n", "key.csv")
    assert read_responses(log, key=key).correct.tolist() == [1, 1, 0]


def test_keys_that_do_not_fit(saved):
    with pytest.raises(DataError, match="2 entries for 3 questions"):
        read_responses(saved(CHOICES), key="AC")
    with pytest.raises(DataError, match="lacks 'q3'"):
        read_responses(saved(CHOICES), key={"q1": "A", "q2": "C"})
    with pytest.raises(DataError, match=r"'9' \(count 1\)"):
        read_responses(saved(CHOICES + "Cy,A,9,B\n"), key="ACB")
    with pytest.raises(DataError, match="No answer matches the key"):
        read_responses(np.ones((10, 3)), key="ACB")


@pytest.mark.parametrize(
    "options", [{"blank": "zero"}, {"repeats": "best"}, {"key": "A", "pass_mark": 1}]
)
def test_bad_options(options):
    with pytest.raises(DataError, match=f"{next(iter(options))}="):
        read_responses(column([1, 0]), **options)


@pytest.mark.parametrize("as_file", [False, True])
def test_ticks_with_no_zeros(as_file, saved):
    ticks = np.where(np.tri(8, 20, -1), 1, np.nan)  # sparse, and the first row is empty
    frame = pd.DataFrame(ticks).add_prefix("q").rename_axis("id")
    source = saved(frame.to_csv()) if as_file else frame
    with pytest.raises(DataError, match=r'no wrong answer.*blank="wrong"'):
        read_responses(source)
    with pytest.warns(IrtWarning, match="Empty rows count as all wrong: 1"):
        wide = read_responses(source, blank="wrong").to_wide()
    np.testing.assert_array_equal(wide, np.nan_to_num(ticks))
    assert len(read_responses(source, blank="not_presented")) == 28


@pytest.mark.parametrize("cells", ["absent,absent", "ABS,ABS", "Absent,"])
def test_an_absent_student_is_not_scored_by_the_key(cells, saved, answers):
    path = saved(f"name,q1,q2\nAl,A,AC\nBo,{cells}\n")
    assert answers(path, key="AB") == [("Al", "q1", 1), ("Al", "q2", 0)]


def test_other_words_among_letters_are_asked_about_and_the_keys_words_are_answers(saved):
    with pytest.raises(DataError, match=r"'krank'.*missing="):
        read_responses(saved("name,q1,q2\nAl,A,B\nBo,krank,krank\n"), key="AB")
    path = saved("name,q1,q2\nAl,abs,max\n")
    assert read_responses(path, key=["abs", "min"]).correct.tolist() == [1, 0]


def test_a_word_among_numbered_options_is_asked_about(saved):
    with pytest.raises(DataError, match="'sick'"):
        read_responses(saved("name,q1,q2\nAl,1,3\nBo,sick,sick\n"), key="13")


def test_letters_with_no_header(saved):
    assert read_responses(saved("A,B,A\nA,C,B\n"), key="ABB").correct.tolist() == [1, 1, 0, 1, 0, 1]
