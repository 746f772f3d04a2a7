"""Simulated quiz results in the layouts of course platforms."""

import pandas as pd
import pytest

from irtlib import DataError, IrtWarning, read_responses

pytestmark = pytest.mark.filterwarnings("error")

# The heading, a row for a student with points x of 1 and y of 2, and the two questions' ids.
LAYOUTS = {
    "canvas": (
        "name,id,sis_id,section,submitted,attempt,11: Add,1.0,12: Halve,2.0,n correct,score",
        "Al Ng,{who},,A,2024-03-{day} 09:00:00 UTC,1,four,{x},one,{y},1,1.0",
        ["11: Add", "12: Halve"],
    ),
    "moodle": (
        "Surname,First name,Email address,Started on,Grade/3.00,Q. 1 /1.00,Q. 2 /2.00",
        "Ng,Al,{who},{day} March 2024  9:00 AM,1.00,{x},{y}",
        ["Q. 1", "Q. 2"],
    ),
    "gradescope": (
        "Name,SID,Total Score,Max Points,Submission ID,Submission Time,View Count,"
        "1: Add (1.0 pts),2.1: Halve (2.0 pts)",
        "Al Ng,{who},1.0,3.0,9{day},2024-03-{day} 09:00:00 -0400,0,{x},{y}",
        ["1: Add", "2.1: Halve"],
    ),
    "blackboard": (
        "Username,Date,Question 1,Answer 1,Possible Points 1,Auto Score 1,Manual Score 1,"
        "Question 2,Answer 2,Possible Points 2,Auto Score 2,Manual Score 2",
        "{who},2024-03-{day},Add,four,1,{x},,Halve,one,2,0,{y}",
        ["Add", "Halve"],
    ),
    "forms": (
        "Timestamp,Username,Total score,Add,Add [Score],Add [Feedback],Halve,Halve [Score],Why,"
        "Why [Score]",
        "2024/03/{day} 9:00:00 AM,{who},1.00 / 3,four,{x} / 1,,one,{y} / 2,because,-- / 0",
        ["Add", "Halve"],
    ),
}


@pytest.fixture(params=LAYOUTS)
def export(request, saved):
    heading, row, questions = LAYOUTS[request.param]

    def write(*students):
        rows = [row.format(who=who, day=day, x=x, y=y) for who, day, x, y in students]
        return saved("\n".join([heading, *rows])), *questions

    return write


def test_an_export_is_read_as_points(export, answers):
    path, add, halve = export(("a", 14, "1.00", "0.50"), ("b", 14, "0.00", "1.00"))
    assert answers(path) == [("a", add, 1), ("a", halve, 0.5), ("b", add, 0), ("b", halve, 1)]
    assert read_responses(path).out_of.tolist() == [1, 2]
    assert answers(path, ignore=add) == [("a", halve, 0.5), ("b", halve, 1)]
    assert answers(path, answer_columns=[add]) == [("a", add, 1), ("b", add, 0)]
    assert read_responses(path, answer_columns=[add]).out_of is None


def test_a_pass_mark_wins(export, answers):
    path, add, halve = export(("a", 14, "0.00", "1.00"))
    assert answers(path, pass_mark=1) == [("a", add, 0), ("a", halve, 1)]
    assert answers(path, pass_mark={halve: 2}) == [("a", add, 0), ("a", halve, 0)]
    with pytest.raises(DataError, match="Nobody reaches"):
        read_responses(path, pass_mark=2)


def test_a_dash_is_an_empty_cell(export, answers):
    path, _, halve = export(("a", 14, "1.00", "-"), ("b", 14, "0.00", "2.00"))
    with pytest.raises(DataError, match="blank="):
        read_responses(path)
    assert ("a", halve, 0) in answers(path, blank="wrong")


def test_the_first_retake_with_answers_counts(export, answers):
    path, add, halve = export(("a", 16, "1.00", "2.00"), ("a", 15, 0, 0), ("a", 14, "-", "-"))
    for repeats, mark in (("first", 0), ("last", 1)):
        with pytest.warns(IrtWarning, match="1 of 2 rows.*by time"):
            assert answers(path, repeats=repeats) == [("a", add, mark), ("a", halve, 2 * mark)]
    assert len(answers(path, repeats="all")) == 4


def test_a_gradebook_keeps_only_its_questions(saved, answers):
    text = (
        "Student,ID,Q1,Q2,Quizzes Current Score,Unposted Final Score\n"
        "Points Possible,,1.00,1.00,(read only),(read only)\nAl,7,1.00,0.00,50,50\n"
    )
    assert answers(saved(text)) == [("7", "Q1", 1), ("7", "Q2", 0)]


def test_averages_in_any_language_and_a_student_with_no_attempt(saved):
    text = (
        "Nachname;Vorname;E-Mail-Adresse;Bewertung/2,00;F 1 /1,00;F 2 /1,00\n"
        "Ng;Al;al@x.de;1,00;1,00;0,00\nLi;Bo;bo@x.de;-;-;-\n"
        "Gruppendurchschnitt;;;1,00;1,00;0,00\nGesamtdurchschnitt;;;1,00;1,00;0,00\n"
    )
    responses = read_responses(saved(text))
    assert responses.roster["name"].to_dict() == {"al@x.de": "Al Ng", "bo@x.de": "Bo Li"}
    assert responses.correct.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("emails", "ids"), [(["a@x", "b@x"], ["a@x", "b@x"]), (["anonymous"] * 2, ["1", "2"])]
)
def test_microsoft_forms(emails, ids, saved):
    text = (
        "ID,Email,Total points,Room,Points - Room,Add,Points - Add,Feedback - Add\n"
        "1,{},3,East,,four,3,\n2,{},1,West,,five,1,\n"
    )
    responses = read_responses(saved(text.format(*emails)), group="Room")
    assert responses.to_wide().to_dict() == {"Add": dict(zip(ids, [3, 1], strict=True))}
    assert responses.roster["group"].tolist() == ["East", "West"]


def test_two_questions_with_one_title(saved, answers):
    path = saved("Username,Why?,Why? [Score],Why?,Why? [Score]\na,x,1.00 / 1,y,0.00 / 1\n")
    assert answers(path) == [("a", "Why?", 1), ("a", "Why? (2)", 0)]


def test_shuffled_questions_go_by_their_text(saved):
    text = (
        "Username,Question 1,Auto Score 1,Question 2,Auto Score 2\na,Add,1,Halve,0\nb,Halve,0,Add,1"
    )
    assert read_responses(saved(text)).to_wide().sum().to_dict() == {"Add": 2, "Halve": 0}


def test_key_versions_are_kept_apart(saved, answers):
    text = "StudentID,Key Version,Stu1,PriKey1,Points1,Mark1\n7,A,B,B,1,C\n8,{},B,D,0,X\n"
    assert answers(saved(text.format("A"))) == [("7", "Q1", 1), ("8", "Q1", 0)]
    with pytest.warns(IrtWarning, match="key versions"):
        read = answers(saved(text.format("B")))
    assert read == [("7", "Q1 (version A)", 1), ("8", "Q1 (version B)", 0)]
    with pytest.raises(DataError, match="several key versions"):
        read_responses(saved("StudentID,Key Version,Q1,Q2\n7,A,1,0\n8,B,1,0\n"))


def test_an_export_that_pandas_has_read_is_the_same(export, answers):
    path, *_ = export(("a", 14, "1.00", "0.50"), ("b", 14, "0.00", "1.00"))
    assert answers(pd.read_csv(path)) == answers(path)


def test_headings_that_pandas_has_renamed(saved, answers):
    path = saved("id,11: Add,1.0,12: Halve,1.0\n7,four,1,one,0\n")
    assert answers(pd.read_csv(path)) == [("7", "11: Add", 1), ("7", "12: Halve", 0)]


def test_blackboard_with_a_row_for_each_answer(saved):
    text = (
        "Username,Last Name,Question ID,Question,Answer,Possible Points,Auto Score,Manual Score\n"
        "al,Ng,Question ID 1,Add,four,1,1,\nal,Ng,Question ID 2,Explain,so,3,,2\n"
        "bo,Li,Question ID 1,Explain,no,3,0,1\nbo,Li,Question ID 2,Add,five,1,0,\n"
    )
    responses = read_responses(saved(text))
    assert responses.to_wide().to_dict("list") == {"Add": [1, 0], "Explain": [2, 1]}
    assert responses.out_of.tolist() == [1, 3]


def test_an_anonymous_form_has_no_names(saved, answers):
    path = saved("Id,Email,Name,Add,Points - Add\n1,anonymous,,four,1\n2,anonymous,,five,0\n")
    assert answers(path) == [("1", "Add", 1), ("2", "Add", 0)]


def test_a_scanners_totals_are_no_questions(saved, answers):
    text = "Quiz Name,ZipGrade ID,Num Questions,Percent Correct,Q1,Q2\nMid,7,2,50.0,1,0\n"
    assert answers(saved(text)) == [("7", "Q1", 1), ("7", "Q2", 0)]
