"""Banks, Q-matrices and features come in by the same reader, and results go out as text."""

import csv

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irtlib import DataError, IrtWarning
from irtlib.reading import read_responses, read_table, write_table

BANK = pd.DataFrame(
    {"a": [1.25, 0.5, 1.0], "b": [-0.75, 2.0, 0.0], "tags": ["1;2", "3", None]},
    pd.Index(["007", "NA", "mean"], name="question_id"),
)


@pytest.mark.parametrize(
    "text",
    [
        "question_id,a,b,tags\n007,1.25,-0.75,1;2\nNA,0.5,2,3\nmean,1,0,\n",
        'Bank\n\nQuestion ID;a;b;tags\n007;1,25;−0,75;"1;2"\nNA;,5;2;3\n;;;\nmean;1;0;\n',
        ",a,b,tags\n007,1.25,-0.75,1;2\nNA,0.5,2,3\nmean,1,0\n",
        ",question_id,a,b,tags\n0,007,1.25,-0.75,1;2\n1,NA,0.5,2,3\n2,mean,1,0,\n",
    ],
)
def test_spellings_of_a_bank(text, saved):
    pd.testing.assert_frame_equal(read_table(saved(text)), BANK)


def test_the_id_is_a_column_or_the_index(tmp_path):
    BANK.to_excel(tmp_path / "bank.xlsx")
    for source in (BANK, BANK.reset_index(), BANK.rename_axis("item"), BANK.rename_axis(None)):
        pd.testing.assert_frame_equal(read_table(source), BANK)
    pd.testing.assert_frame_equal(read_table(tmp_path / "bank.xlsx"), BANK)
    assert list(read_table(np.eye(2)).index) == ["0", "1"]


def test_true_and_false_are_numbers_but_codes_are_not(saved):
    table = read_table(saved("question_id,skill,profile\nq1,TRUE,011\nq2,false,110\n"))
    assert table.to_dict("list") == {"skill": [1, 0], "profile": ["011", "110"]}


def test_a_row_of_totals_is_no_question(saved):
    with pytest.warns(IrtWarning, match="'Total'"):
        table = read_table(saved("question_id,x,y\nq1,1,0\nq2,1,1\nTotal,2,1\n"))
    assert list(table.index) == ["q1", "q2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question_id,a\nq1,1\nq1,2\n", "'q1' is repeated"),
        ("question_id,a\nq1,1\n,2\n", "Row 3 .* no question_id"),
        ("item,a\nq1,1\n", "are 'item', 'a'"),
        ("question_id,a,a\nq1,1,2\n", "More than one column"),
        ("question_id,a\n", "no rows"),
    ],
)
def test_bad_tables(text, message, saved):
    with pytest.raises(DataError, match=message):
        read_table(saved(text))


def test_no_text_is_a_formula_and_numbers_stay_numbers(tmp_path):
    ids = ["=1+1", "+a", "-5", "@SUM(A1)", "\t=x", "'=y", "'plain", "<script>", "a\r=b", "Zoë"]
    frame = pd.DataFrame({"=b": -0.1 / 3, "note": ids}, pd.Index(ids, name="question_id"))
    write_table(frame, tmp_path / "t.csv")
    with open(tmp_path / "t.csv", newline="", encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    texts = header + [cell for row in rows for cell in (row[0], row[2])]
    assert not any(text.startswith(tuple("=+-@\t\r")) for text in texts)
    assert {float(row[1]) for row in rows} == {-0.1 / 3}
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.csv"), frame, check_exact=True)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.text("ab0 ,;\"'=-\té\n|", min_size=1).map(str.rstrip).filter(bool),
        min_size=1,
        max_size=8,
        unique=True,
    )
)
def test_any_ids_read_back_the_same(tmp_path_factory, ids):
    path = tmp_path_factory.getbasetemp() / "ids.csv"
    log = pd.DataFrame({"student_id": ids, "question_id": ids[::-1], "correct": 1})
    write_table(log, path)
    pd.testing.assert_frame_equal(read_responses(path).to_frame(), log)


def test_row_numbers_never_stand_in_for_a_column_of_ids(saved):
    bank = pd.DataFrame({"item_id": [1, 2], "a": 1.0, "b": [0.5, 1.5]})
    for source in (bank, bank[::-1], saved(bank.to_csv())):
        with pytest.raises(DataError, match=r"named 'question_id'.*'item_id'"):
            read_table(source)
        assert read_table(source, "item_id").loc["1", "b"] == 0.5


@pytest.mark.parametrize("name", ["Ana", "Lee, Ana"])
def test_every_kind_of_column_is_written_as_pandas_would(name, tmp_path):
    frame = pd.DataFrame(
        {
            "name": [name, None, "Bo"],
            "x": [0.1 + 0.2, np.nan, -np.inf],
            "whole": [1.0, 2.0, np.nan],
            "count": pd.array([1, None, 3], "Int64"),
            "flag": [True, False, True],
            "day": pd.to_datetime(["2024-03-01", None, "2024-03-02"]),
            "kind": pd.Categorical(["a", None, "a"]),
            "mixed": [1, "b", None],
        }
    )
    write_table(frame, tmp_path / "t.csv")
    expected = frame.to_csv(index=False, lineterminator="\r\n")
    assert (tmp_path / "t.csv").read_bytes().decode() == expected


def test_ids_that_were_appended_to_none(tmp_path):
    ids = pd.array(pa.chunked_array([[], ["a", "b"]], pa.large_string()), "str")
    write_table(pd.DataFrame({"id": ids, "n": [1, 2]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == b"id,n\r\na,1\r\nb,2\r\n"


def test_a_row_that_is_only_near_the_mean_is_kept(saved):
    rows = "question_id,p\nq1,0.612\nq2,0.655\nQuestion mean,"
    assert len(read_table(saved(rows + "0.601"))) == 3
    with pytest.warns(IrtWarning, match="summary"):
        assert len(read_table(saved(rows + "0.63"))) == 2
