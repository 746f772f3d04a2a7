"""A table with one row for each student and one column for each question."""

import re

import numpy as np

from irtlib.core import limits
from irtlib.core.errors import DataError, some
from irtlib.reading import columns
from irtlib.reading.cells import as_number
from irtlib.reading.clocks import find_clocks
from irtlib.reading.columns import IF_LONG
from irtlib.reading.headings import PERSON, role
from irtlib.reading.ids import Layout, distinct_ids, read_ids
from irtlib.reading.options import Options
from irtlib.reading.rows import keep_students
from irtlib.reading.source import Source

QUESTION_ID = re.compile(r"(q|item|question)[\W_]?\d+\w?", re.IGNORECASE)
STUDENT_ID = re.compile(rf"(?!subject){PERSON}\d+")


def lay_out(table: Source, options: Options, exported: dict[str, float]) -> Layout:
    """If the table is an export, `exported` holds its questions and their maxima."""
    limits.check("students x questions", len(table.rows) * len(table.names), limits.TABLE_CELLS)
    options.answer_columns = options.answer_columns or list(exported)
    columns.classify(table, options)
    _check_way_round(table, options)
    labelled = keep_students(table, options)
    if exported or "points" in labelled:
        options.expect_points()

    is_known = "question" in table.roles or options.key is not None  # so it is surely no log
    others = table.free() + table.having("ignored")
    is_timed = bool(exported or (others and find_clocks(table, options, others)))
    ids = [*map(table.require, options.student)] or columns.find_student(table, options, is_timed)
    table.assign("student", ids)
    answers = columns.find_questions(table, options)
    if not answers:
        raise DataError(f"No column is left to be a question. {table.listing()}")
    table.assign("question", answers)
    if left_out := sorted({*range(len(table.names))} - {*ids, *answers}):
        names = some((table.names[at] or "(unnamed)" for at in left_out), 20)
        table.notes.append(f"Columns that are not questions were left out: {names}.")
    if options.key is None and options.pass_mark is None and "key" in labelled:
        key = [labelled["key"][at] for at in answers]
        options.key = None if set(map(as_number, key)) == {1} else key  # all ones mark nothing
    if not exported:
        _check_one_version(table, options)

    # Timed rows with one id or address are retakes. Rows with one name may be two people.
    is_account = len(ids) == 1 and role(table.names[ids[0]]) in ("id", "account")
    if is_timed and is_known and (is_account or options.student):
        student, student_ids = read_ids(table, ids, "student_id")
    else:
        advice = f"Give the columns of distinct ids with student=. {IF_LONG}"
        student_ids = distinct_ids(table, ids, "student_id", advice)
        student = np.arange(len(student_ids), dtype=np.int32)
    out_of = None
    if options.points is not None:
        stated: list = labelled.get("points") or [*map(exported.get, table.names)]
        out_of = np.array([as_number(stated[at]) for at in answers], float)
    question = np.arange(len(answers), dtype=np.int32)
    question_ids = table.headings(answers, "question_id")
    return Layout(answers, student, student_ids, question, question_ids, out_of)


def transpose(table: Source) -> None:
    """Make the first column, or else a DataFrame's index, the header."""
    frame = table.frame(range(len(table.names))).set_axis(table.names, axis=1)
    if table.has_index or table.holds_text(0):
        frame = frame.iloc[:, 1:].set_axis(table.column(0).tolist())
        frame = frame.rename_axis(columns="student_id")
    table.hold(frame.T, table.is_text)


def _check_way_round(table: Source, options: Options) -> None:
    """Ask if the columns are labelled like students, or only the rows like questions."""
    if options.student or options.answer_columns or "studentid" in table.plain_names:
        return
    is_transposed = all(map(STUDENT_ID.fullmatch, table.plain_names[-2:]))
    if role(table.names[0]) == "item" and len(table.names) > 3:
        is_transposed |= table.column(0).is_unique
    elif len(table.rows) > 1 and not QUESTION_ID.fullmatch(table.names[-1]):
        in_index = table.rows.dtype.kind == "O" or table.roles[0] == "question"
        labels = table.rows if in_index else table.column(0)
        if labels.dtype.kind == "O":
            alike = [label for label in labels.values[:20] if QUESTION_ID.fullmatch(str(label))]
            is_transposed |= 2 * len(alike) > min(len(labels), 20)
    if is_transposed:
        raise DataError(
            f"The rows of {table.label} seem to be questions. If its columns are students, "
            f"give transpose=True. If its rows are, name their ids with student=. {IF_LONG} "
            f"{table.listing()}"
        )


def _check_one_version(table: Source, options: Options) -> None:
    at = table.find("Key Version")
    if at is None or at in map(table.find, options.ignore):
        return
    if table.column(at).nunique() > 1:
        raise DataError(
            f"{table.label} holds several key versions, in which a column may be different "
            'questions. Read each apart, or give ignore="Key Version" if they share one order.'
        )
