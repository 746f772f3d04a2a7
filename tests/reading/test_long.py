"""Logs: column names, ids, repeated attempts and times."""

import numpy as np
import pandas as pd
import pytest

from irtlib import DataError, IrtWarning, read_responses
from irtlib.experiment import split, with_opportunity
from irtlib.reading import read_pairs

pytestmark = pytest.mark.filterwarnings("error")


def attempts(**columns):
    """Three attempts by one student, of which only the second row is right."""
    return pd.DataFrame({"student_id": "s", "question_id": "q", "correct": [0, 1, 0], **columns})


def test_other_column_names(saved, answers):
    path = saved("Export\nUser,Problem,OK,Quiz,When\na,x,1,007,2024-01-02\n")
    names = {"student": "user", "question": "Problem", "correct": "ok"}
    assert answers(path, **names) == [("a", "x", 1)]
    extra = read_responses(path, assignment="quiz", time="when", **names).extra
    assert (extra["assignment_id"][0], extra["time"][0]) == ("007", pd.Timestamp("2024-01-02"))
    with pytest.raises(DataError, match=r"named 'pupil'.*'User', 'Problem', 'OK'"):
        read_responses(path, **names | {"student": "pupil"})


def test_ids_are_text_in_order_of_first_appearance(tmp_path):
    def ids(values):
        frame = pd.DataFrame({"student_id": values, "question_id": range(len(values))})
        return list(read_responses(frame.assign(correct=1)).student_ids)

    assert ids([9, 7, 9]) == ids([9.0, 7.0]) == ids(pd.Categorical([9, 7])) == ["9", "7"]
    assert ids([7, "7", 7.0, "007", 7.5]) == ["7", "007", "7.5"]
    assert ids([2**63 - 1, 2**63 - 2]) == [str(2**63 - 1), str(2**63 - 2)]
    floats = pd.DataFrame({"student_id": [7.0, 20240001.0], "question_id": 1, "correct": 1})
    floats.to_excel(tmp_path / "a.xlsx")
    floats.to_csv(tmp_path / "a.csv")
    for name in ("a.xlsx", "a.csv"):
        assert list(read_responses(tmp_path / name).student_ids) == ["7", "20240001"]


def test_invisible_differences_do_not_split_a_student(saved):
    text = "student_id,question_id,correct\nZoë O'Neil,1,1\nZoe\u0308\xa0O’Neil,2,0\n"
    assert list(read_responses(saved(text)).student_ids) == ["Zoë O'Neil"]


@pytest.mark.parametrize("absent", [None, np.nan, ""])
def test_a_row_without_an_id(absent):
    with pytest.raises(DataError, match="Row 1 of the table has no student_id"):
        read_responses(attempts(student_id=["a", absent, "b"]))


def test_empty_rows_of_a_data_frame_are_dropped(answers):
    frame = attempts(student_id=[1, 2, 3])
    assert answers(frame.reindex([0, 9, 1, 2])) == answers(frame)


def test_the_first_attempt_counts_and_the_rest_are_reported():
    frame = attempts(correct=[0, 1, 1])
    with pytest.warns(IrtWarning, match="dropped: 2 of 3"):
        first = read_responses(frame)
    with pytest.warns(IrtWarning, match="last attempt"):
        last = read_responses(frame, repeats="last")
    assert (first.correct.tolist(), last.correct.tolist()) == ([0], [1])
    assert "dropped: 2 of 3" in first.notes[-1]
    assert read_responses(frame, repeats="all").correct.tolist() == [0, 1, 1]


def test_an_unanswered_row_is_no_attempt():
    assert read_responses(attempts(correct=[np.nan, 1, np.nan])).correct.tolist() == [1]


def test_a_skip_that_counts_as_wrong_is_an_attempt(saved, answers):
    path = saved(attempts(correct=["", 1, 0]).to_csv(index=False))
    with pytest.warns(IrtWarning, match="dropped: 2 of 3"):
        assert answers(path, blank="wrong") == [("s", "q", 0)]


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(
    "columns",
    [
        {"order": [10, 9, 100]},
        {"attempt": [2, 1, 3]},
        {"Timestamp": [1.7e9, 1.6e9, np.nan]},
        {"timestamp": ["2024-02-01", "2024-01-31 23:00", "2024-02-03T00:00:01"]},
        {"timestamp": ["2024-01-01T09:00Z", "2024-01-01T10:00+02:00", "2024-01-01T05:00-06:00"]},
        {"time": pd.to_datetime(["2024-02-01", "2024-01-31", "2024-03-01"])},
        {"time": ["10:00", "9:30", "13:00"]},
        {"date": ["01/02/2024", "02/01/2024", "13/03/2024"]},
        {"date": ["2/1/2024", "1/2/2024", "3/13/2024"]},
        {"date": ["01.02.2024", "02.01.2024", "03.03.2024 10:00"]},
        {"date": ["1 Feb 2024", "2 Jan 2024", "1 Apr 2024"]},
        {"time": ["1/5/2024 1:00 PM", "1/5/2024 9:00 AM", "1/5/2024 12:30 PM"]},
        {"date": ["2024-01-02", "2024-01-01", "2024-01-01"], "time": ["08:00", "09:00", "10:00"]},
        {"timestamp": [5, 4, 6], "time": [1, 30, 2]},
        {"timestamp": [5, 4, 6], "attempt": ["second", "first", "third"]},
        {"order": ["1,000", "999", "12,000"]},
        {"order": ["1.000", "999", "1.001"]},
        {"order": ["1,5", "1,25", "2"]},
        {"order": ["1.125", "1", "2"]},
        {"timestamp": [1700000000000002, 1700000000000001, 1700000000000003]},
        {"timestamp": [f"2024-03-04 09:0{minute} EST" for minute in (2, 1, 3)]},
        {"timestamp": ["2024-10-27 02:10 CET", "2024-10-27 02:50 CEST", "2024-10-27 04:00 CET"]},
        {"time": [1.7e9, 1.6e9, 1.8e9]},
        {"time": [8, 41, 5], "attempt": [2, 1, 3]},
        {"time": [8, 41, 5], "order": [20, 10, 30]},
        {"time": [8, 41, 5], "when": ["2024-01-02", "2024-01-01", "2024-01-03"]},
    ],
)
def test_time_decides_which_attempt_is_first(columns, as_file, saved):
    frame = attempts(**columns)
    with pytest.warns(IrtWarning, match="by (time|attempt)"):
        responses = read_responses(saved(frame.to_csv(index=False)) if as_file else frame)
    assert responses.correct.tolist() == [1]


def test_doubtful_times_are_an_error_only_where_they_matter():
    dates = ["01/02/2024", "02/01/2024", "03/03/2024"]
    with pytest.raises(DataError, match=r"'01/02/2024' in row 0 .* time_format="):
        read_responses(attempts(date=dates))
    with pytest.raises(DataError, match="'soon' in row 2"):
        read_responses(attempts(date=["2024-01-01", "2024-01-02", "soon"]))
    with pytest.warns(IrtWarning):
        assert read_responses(attempts(date=dates), time_format="%d/%m/%Y").correct == [1]
    unrepeated = read_responses(attempts(date=dates, question_id=[1, 2, 3]))
    assert "time" not in unrepeated.extra
    assert "'date' was not used" in unrepeated.notes[-1]


SECONDS = np.array([41, 8, 12, 15, 9, 22, 118, 11, 17, 30, 14, 19])


@pytest.mark.parametrize(
    "taken",
    [
        SECONDS,
        SECONDS * 100.5,
        [f"{s // 60}:{s % 60:02}" for s in SECONDS],
        SECONDS.astype("m8[s]"),
    ],
)
def test_a_time_that_may_be_a_duration_never_picks_the_attempt(taken):
    log = pd.DataFrame({"student_id": "s", "question_id": "q", "correct": [0] + [1] * 11})
    log["time"] = taken
    with pytest.raises(DataError, match=r'how long it took.* time="time".* ignore="time"'):
        read_responses(log)
    with pytest.warns(IrtWarning):
        assert read_responses(log, ignore="time").correct == [0]
        assert read_responses(log, time="time").correct == [1]
    every = read_responses(log, repeats="all")
    assert "may be the time taken" in every.notes[-1]
    assert list(every.extra) == ["original_time"]
    assert with_opportunity(every).extra["opportunity"].tolist() == list(range(1, 13))
    with pytest.raises(DataError, match=r"needs a .time. column.*original_time"):
        split(every, by="time")


@pytest.mark.parametrize(
    ("columns", "named"),
    [
        ({"time": [20, 10, 35]}, "time"),
        ({"timestamp": [5, 4, 6], "attempt": [1, 2, 3]}, "timestamp"),
        ({"date": ["2024-01-01", "2024-01-02", "2024-01-03"], "order": [2, 1, 3]}, "order"),
    ],
)
def test_orders_that_keep_different_answers_are_asked_about(columns, named):
    with pytest.raises(DataError, match="time="):
        read_responses(attempts(**columns))
    with pytest.warns(IrtWarning, match="by time"):
        assert read_responses(attempts(**columns), time=named).correct == [1]
    with pytest.warns(IrtWarning):  # where the score is the same, so is the result
        assert read_responses(attempts(**columns, correct=[1, 1, 0])).correct == [1]


def test_a_duration_does_not_pick_the_retake_of_a_wide_table(saved, answers):
    path = saved("student_id,time,q1,q2\na,0:50,0,0\na,0:20,1,1\n")
    with pytest.raises(DataError, match="how long it took"):
        read_responses(path)
    with pytest.warns(IrtWarning, match="in row order"):
        assert answers(path, ignore="time") == [("a", "q1", 0), ("a", "q2", 0)]


def test_repeats_match_a_plain_sort():
    rng = np.random.default_rng(0)
    sizes = {"student_id": 40, "question_id": 30, "correct": 2, "time": 50}
    log = pd.DataFrame({name: rng.integers(size, size=2000) for name, size in sizes.items()})
    for keep in ("first", "last"):
        by_time = log.sort_values("time", kind="stable")
        expected = by_time.drop_duplicates(["student_id", "question_id"], keep=keep).sort_index()
        with pytest.warns(IrtWarning):
            found = read_responses(log, time="time", repeats=keep).to_frame()
        np.testing.assert_array_equal(found.astype(int), expected)


def test_pairs_beyond_32_bits_are_not_taken_for_repeats():
    ids = np.arange(2**16 + 1)
    log = pd.DataFrame({"student_id": ids, "question_id": ids % 2**16, "correct": 1})
    assert len(read_responses(log)) == len(ids)


def test_other_columns_are_kept_and_the_input_is_untouched():
    frame = attempts(question_id=[1, 2, 3], hints=[4, 5, 6], assignment_id="a")[::-1]
    before = frame.copy()
    responses = read_responses(frame)
    assert responses.to_frame()["hints"].tolist() == [6, 5, 4]
    assert read_responses(responses) is responses
    pd.testing.assert_frame_equal(read_responses(responses.to_frame()).extra, responses.extra)
    pd.testing.assert_frame_equal(frame, before)


def test_pairs_keep_every_row():
    pairs = pd.DataFrame({"Student ID": [2, 1, 2], "question_id": ["b", "a", "b"]})
    student_ids, question_ids, student, question = read_pairs(pairs)
    assert (list(student_ids[student]), list(question_ids[question])) == (list("212"), list("bab"))
    assert len(read_pairs(pairs[:0])[2]) == 0


@pytest.mark.parametrize("name", ["DateAnswered", "submitted", "when"])
def test_any_column_of_dates_orders_the_attempts(name, saved, answers):
    dates = ["2024-03-05", "2024-03-04", "2024-03-06"]
    log = attempts(**{"due_date": sorted(dates), name: dates})
    for source in (log, log.astype({name: "M8[s]"}), saved(log.to_csv(index=False))):
        with pytest.warns(IrtWarning, match="by time"):
            assert answers(source) == [("s", "q", 1)]


def test_ids_that_differ_in_case_are_kept_apart_with_a_warning(saved, answers):
    with pytest.warns(IrtWarning, match="'al', 'AL' differ only in case"):
        read = answers(saved("student_id,question_id,correct\nal,q,1\nAL,q,0\n"))
    assert read == [("al", "q", 1), ("AL", "q", 0)]


def test_pairs_may_be_a_list():
    students, questions, student, question = read_pairs([("a", "x"), ("b", "x"), ("a", 7)])
    assert list(students[student] + questions[question]) == ["ax", "bx", "a7"]


def test_an_ignored_time_of_day_is_not_joined_to_the_date():
    log = attempts(date="2024-03-04", time=["10:00", "09:00", "11:00"])
    assert read_responses(log, ignore="time", repeats="all").extra["time"].nunique() == 1


def test_twelve_hour_clocks(saved):
    times = ["03/14/2024 01:05 PM", "03/14/2024 12:30 AM", "03/14/2024 09:00 AM"]
    read = read_responses(saved(attempts(timestamp=times).to_csv()), repeats="all")
    assert list(read.extra["time"].dt.hour) == [13, 0, 9]


@pytest.mark.parametrize(
    "header",
    ["user_id,item_id,correct", "user_id,problem_id,correct", "id,item,resp", "User,Item,Score"],
)
def test_the_fields_usual_names(header, saved, answers):
    path = saved(f"{header}\n1,7,1\n1,8,0\n2,7,0\n")
    assert answers(path) == [("1", "7", 1), ("1", "8", 0), ("2", "7", 0)]


@pytest.mark.parametrize(
    ("header", "option"), [("user_id,item_id,problem_id", "question="), ("id,kid,item", "student=")]
)
def test_usual_names_that_leave_a_doubt(header, option, saved):
    with pytest.raises(DataError, match=option):
        read_responses(saved(f"{header},correct\n1,5,7,1\n2,5,8,0\n"))


def test_a_student_named_sum_is_kept(saved, answers):
    path = saved("student_id,question_id,correct\nAl,q,0\nSum,q,1\nTotal,,1\n")
    assert answers(path) == [("Al", "q", 0), ("Sum", "q", 1)]


@pytest.mark.parametrize("order", [["q1", "q10", "q2"], ["q2", "q10", "q1"], ["b", "c", "a"]])
def test_the_order_of_rows_never_matches_a_key(order):
    log = pd.DataFrame({"student_id": "s", "question_id": order, "answer": list("ABC")})
    with pytest.raises(DataError, match=r"no order.*key="):
        read_responses(log, key="ACB")
    key = ",".join(map("=".join, zip(order, "ABD", strict=True)))
    assert read_responses(log, key=key).correct.tolist() == [1, 1, 0]
    in_order = log.assign(question_id=["q1", "q2", "q10"])
    assert read_responses(in_order, key="ABD").correct.tolist() == [1, 1, 0]
