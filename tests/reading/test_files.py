"""Every format, and every way that a spreadsheet saves one, gives the same responses."""

import gzip
import json
import re
import tracemalloc

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from irtlib import DataError, IrtWarning, read_responses
from irtlib.core import limits

pytestmark = pytest.mark.filterwarnings("error")

ROWS = [("Zoë", "q1", 1), ("Zoë", "q2", 0), ("007", "q1", 0), ("007", "q2", 1)]
ROWS += [("NA", "q1", 1), ("NA", "q2", 1), ("1e5", "q1", 0), ("1e5", "q2", 0)]
LONG = pd.DataFrame(ROWS, columns=["student_id", "question_id", "correct"])
WIDE = pd.DataFrame(
    {"student_id": ["Zoë", "007", "NA", "1e5"], "q1": [1, 0, 1, 0], "q2": [0, 1, 1, 0]}
)
both_shapes = pytest.mark.parametrize("frame", [LONG, WIDE], ids=["long", "wide"])

WRITERS = {
    "a.csv": lambda frame, path: frame.to_csv(path, index=False),
    "indexed.csv": lambda frame, path: frame.to_csv(path),
    "a.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "a.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "a.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "offset.xlsx": lambda frame, path: frame.to_excel(path, startrow=3, startcol=2),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "indexed.parquet": lambda frame, path: frame.set_index("student_id").to_parquet(path),
    "a.feather": lambda frame, path: frame.to_feather(path),
    "a.dta": lambda frame, path: frame.to_stata(path, write_index=False),
    "new.dta": lambda frame, path: frame.to_stata(path, write_index=False, version=118),
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "a.json": lambda frame, path: frame.to_json(path, orient="records"),
    "write.table": lambda frame, path: frame.to_csv(path, sep=" ", index_label=False, quoting=2),
    "write.csv": lambda frame, path: frame.to_csv(path, index_label=False),
    "misnamed.xls": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
}
SPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(";1", ";1,0"),
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "title": lambda text: "Midterm, spring term\n\n" + text,
    "padded title": lambda text: "Midterm,,\nExported:,Monday,\n,,\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n,,\n  \n"),
    "spaces": lambda text: text.replace(",", " , "),
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "no last newline": str.strip,
    "headings": lambda text: text.replace("student_id", "Student ID").replace("corr", "CORR"),
    "spaces before quotes": lambda text: re.sub(r",(\w+)", r', "\1"', text),
    "separated by spaces": lambda text: text.replace(",", "  "),
    "footer": lambda text: text + "\nExported on 4 March 2024\n",
    "totals": lambda text: text + "Total,,4\n",
}


@both_shapes
@pytest.mark.parametrize("name", WRITERS)
def test_formats(frame, name, tmp_path, answers):
    WRITERS[name](frame, tmp_path / name)
    assert answers(tmp_path / name) == ROWS


@both_shapes
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spreadsheet_spellings(frame, spelling, encoding, saved, answers):
    text = SPELLINGS[spelling](frame.to_csv(index=False, lineterminator="\n"))
    assert answers(saved(text, encoding=encoding)) == ROWS


@both_shapes
def test_tables_in_memory(frame, answers):
    texts = {name: "category" for name in frame if frame[name].dtype.kind == "O"}
    for source in (frame, frame.astype(object), frame.astype(texts), frame.convert_dtypes()):
        assert answers(source) == ROWS
    assert answers(frame.set_index("student_id")) == ROWS
    assert answers(frame.to_dict("list")) == answers(pa.table(frame)) == ROWS


@pytest.mark.parametrize("name", ["Вера", "李雷", "−×÷ ℃", "Ñ", "€5"])
def test_utf8_is_never_taken_for_another_encoding(name, saved, answers):
    assert answers(saved(f"student_id,q1\n{name},1\n")) == [(name, "q1", 1)]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("title", ["Ñ", "€5", "§±©", "Encoding: cp1252"])
def test_only_the_bytes_tell_the_encoding(title, encoding, saved):
    """A roster is not prose, and a title is no declaration."""
    rows = "".join(f"ÑÉ{i},{i % 2},1\n" for i in range(400))
    path = saved(f"{title}\nstudent_id,q1,q2\n{rows}", encoding=encoding)
    assert read_responses(path).student_ids[0] == "ÑÉ0"


def test_a_named_encoding(saved, answers):
    path = saved("student_id,q1\nВера,1\n", encoding="cp1251")
    assert answers(path, encoding="cp1251") == [("Вера", "q1", 1)]


def test_quoted_separators_and_short_rows(saved, answers):
    path = saved('name,q1,q2\n"Doe, J.\nJr",1,0\nAl,1\nBo,0,1\n')
    assert answers(path, blank="wrong")[1:4] == [
        ("Doe, J.\nJr", "q2", 0),
        ("Al", "q1", 1),
        ("Al", "q2", 0),
    ]


def test_a_line_longer_than_the_csv_module_allows(saved):
    names = [f"question_{'x' * 700}_{j}" for j in range(200)]
    path = saved(",".join(names) + "\n" + ",".join(["1"] * 200) + "\n")
    assert list(read_responses(path).question_ids) == names


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"student_id,question_id,correct\n", "no answers"),
        (b"name,q1,q2\nAl,1,0\nDoe, J,1,0\nBo,0,0\n", "Row 3 has more cells"),
        (b'student_id,question_id,correct,note\na,q,1,"oh\nb,q,0,\n', "row 2 is never closed"),
        (gzip.compress(LONG.to_csv().encode())[:-12], "damaged"),
        (LONG.to_parquet()[:-30], "damaged"),
        (b"PK\x03\x04 not a workbook", "damaged"),
        (np.random.default_rng(0).bytes(3000), "encoding"),
    ],
    ids=["empty", "header", "spilled", "quote", "gzip", "parquet", "xlsx", "noise"],
)
def test_broken_files_are_named_as_such(content, message, saved):
    with pytest.raises(DataError, match=message):
        read_responses(saved(content))


@pytest.mark.parametrize("source", ["no_such_file.csv", ".", None, 3, np.zeros((2, 2, 2)), [], {}])
def test_what_is_not_a_table(source):
    with pytest.raises(DataError):
        read_responses(source)


def test_sheets(tmp_path, answers):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        WIDE[:1].to_excel(book, sheet_name="Resit", index=False)
        WIDE.to_excel(book, sheet_name="Exam", index=False)
        book.book.create_sheet("Empty")
    with pytest.warns(IrtWarning, match="'Exam', not 'Resit'"):
        assert answers(path) == ROWS
    assert answers(path, sheet="Resit") == ROWS[:2]
    with pytest.raises(DataError, match="The sheets are 'Resit', 'Exam'"):
        read_responses(path, sheet="Final")


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.xlsx", "a.parquet", "a.feather"])
def test_the_unpacked_size_is_limited(name, tmp_path, monkeypatch):
    path = tmp_path / name
    WRITERS[name](pd.concat([LONG] * 400, ignore_index=True), path)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", min(path.stat().st_size + 1, 10**5))
    with pytest.raises(DataError, match="Too large"):
        read_responses(path)


def test_a_small_file_that_unpacks_vastly_is_refused(saved, tmp_path):
    with pytest.raises(DataError, match="Too large"):
        read_responses(saved(gzip.compress(b"s,q,1\n" * 2**20) * 50))
    with pytest.raises(DataError, match="Too large"):
        read_responses(saved(",".join(map(str, range(5000))) + "\n" * 10**5))
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(DataError, match="Too large"):
        read_responses(tmp_path / "far.xlsx")


def test_a_gzip_is_held_no_more_than_twice(saved):
    """Once as bytes and, for a moment, once as text. Arrow's own memory is not traced."""
    rows = (f"{'s' * 200}{i},q,1\n" for i in range(150_000))
    data = "".join(["student_id,question_id,correct\n", *rows]).encode()
    path = saved(gzip.compress(data, 1))
    tracemalloc.start()
    try:
        assert len(read_responses(path)) == 150_000
        assert tracemalloc.get_traced_memory()[1] < 2.5 * len(data)
    finally:
        tracemalloc.stop()


def test_thousands_of_columns(saved):
    marks = np.random.default_rng(0).integers(2, size=(5, 2500))
    path = saved(pd.DataFrame(marks).add_prefix("q").to_csv() + "Total" + ",3" * 2500)
    np.testing.assert_array_equal(read_responses(path).to_wide(), marks)


def test_a_long_text_repeated_in_parquet_is_held_once(tmp_path):
    student = pa.DictionaryArray.from_arrays(np.zeros(2000, "i4"), ["x" * 10**4])
    table = pa.table({"student_id": student, "question_id": range(2000), "correct": [1] * 2000})
    pq.write_table(table.append_column("note", student), tmp_path / "a", store_schema=False)
    assert read_responses(tmp_path / "a").extra.memory_usage(deep=True).sum() < 10**5


def test_a_space_before_a_quoted_cell_that_holds_the_separator(saved, answers):
    path = saved('name, "Add, then halve", "Say ""hi"", twice"\n"Doe, J", 1, 0\n')
    assert answers(path) == [("Doe, J", "Add, then halve", 1), ("Doe, J", 'Say "hi", twice', 0)]


def test_a_name_with_an_unquoted_comma_is_not_a_row_name(saved):
    with pytest.raises(DataError, match="Row 2 has more cells"):
        read_responses(saved("name,q1,q2\nDoe, J,1,0\nRoe, K,0,1\nPoe, L,0,1\n"))


@pytest.mark.parametrize("text", ["1 0 1\n0 0 1\n", " 1  0 1 \n 0  0 1 \n", "1\t0\t1\n0\t0\t1"])
def test_marks_with_no_header(text, saved):
    assert read_responses(saved(text)).to_wide().to_numpy().tolist() == [[1, 0, 1], [0, 0, 1]]


def test_ids_and_codes_with_no_header(saved):
    text = "".join(f"{i} 1 -9 1\n" for i in range(1, 6))
    wide = read_responses(saved(text), missing=-9).to_wide()
    assert (list(wide.index), wide.sum().tolist()) == (list("12345"), [5, 0, 5])


def test_json_lines_with_nested_responses(saved, answers):
    lines = [{"subject_id": "007", "responses": {"a": 1, "b": 0}}]
    lines += [{"subject_id": "8", "responses": {"c": 1, "a": 0}}]
    expected = [("007", "a", 1), ("007", "b", 0), ("8", "a", 0), ("8", "c", 1)]
    assert answers(saved("\n".join(map(json.dumps, lines)))) == expected


@pytest.mark.parametrize("mark", [b"\xef\xbb\xbf", b""])
def test_utf8_with_a_stray_byte_is_not_garbled(mark, saved):
    path = saved(mark + "name,q1,q2\nZoë,1,0\nRen".encode() + b"\xe9,0,1\n")
    with pytest.raises(DataError, match=r"Part of it is UTF-8.*encoding="):
        read_responses(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "UTF8", "utf-16-le", "latin1", "mac_roman"])
def test_any_encoding_that_python_knows(encoding, saved, answers):
    path = saved("student_id,q1\nZoë,1\n", encoding=encoding)
    assert answers(path, encoding=encoding) == [("Zoë", "q1", 1)]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_spreadsheets_errors_are_not_empty_cells(name, tmp_path, answers):
    def write(cell):
        WRITERS[name](pd.DataFrame({"id": ["a"], "q1": [0], "q2": [cell]}), tmp_path / name)
        return tmp_path / name

    assert answers(write("#N/A"), blank="wrong") == [("a", "q1", 0)]
    with pytest.raises(DataError, match="#REF!"):
        read_responses(write("#REF!"), blank="wrong")


def test_a_column_of_lists_is_kept(tmp_path):
    LONG.assign(tags=[["a", "b"], []] * 4).to_parquet(tmp_path / "a")
    assert [len(tags) for tags in read_responses(tmp_path / "a").extra["tags"]] == [2, 0] * 4


@pytest.mark.parametrize(
    ("sheet", "option"), [("Answer key", "key"), ("Sheet2", "key_sheet"), ("Sheet2", "both")]
)
def test_a_key_on_the_second_sheet(sheet, option, tmp_path):
    path = tmp_path / "quiz.xlsx"
    with pd.ExcelWriter(path) as book:
        choices = {"name": ["Al", "Bo", "Cy"], "q1": list("ABA"), "q2": list("CCD")}
        pd.DataFrame(choices).to_excel(book, sheet_name="Answers", index=False)
        pd.DataFrame({"q1": ["A"], "q2": ["C"]}).to_excel(book, sheet_name=sheet, index=False)
    options = {"key": path, "key_sheet": sheet}
    options = options if option == "both" else {option: options[option]}
    assert read_responses(path, sheet="Answers", **options).correct.tolist() == [1, 1, 0, 1, 1, 0]


def test_a_file_of_many_blocks(saved, monkeypatch):
    monkeypatch.setattr("irtlib.reading.grid.BLOCK_CELLS", 16)
    marks = np.random.default_rng(0).integers(2, size=(60, 3))
    text = pd.DataFrame(marks).add_prefix("q").to_csv(lineterminator="\n")
    text = "A title\n" * 12 + text.replace("\n3", ",\n3")
    for separator in ", ":
        path = saved(text.replace(",", separator).replace(" q0", "id q0"))
        np.testing.assert_array_equal(read_responses(path).to_wide(), marks)
