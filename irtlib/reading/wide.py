"""A table with one row for each student and one column for each question."""

import re

import numpy as np
import pandas as pd

from irtlib.core import limits
from irtlib.core.errors import DataError, some
from irtlib.core.responses import Responses
from irtlib.reading import attempts, marking, roster
from irtlib.reading.cells import as_number
from irtlib.reading.columns import IF_LONG, Columns, classify, find_questions, find_student
from irtlib.reading.headings import PERSON, role
from irtlib.reading.ids import distinct_ids, read_ids
from irtlib.reading.options import Options
from irtlib.reading.rows import keep_students
from irtlib.reading.source import Source

QUESTION_ID = re.compile(r"(q|item|question)[\W_]?\d+\w?", re.IGNORECASE)
STUDENT_ID = re.compile(rf"(?!subject){PERSON}\d+")


def read_wide(table: Source, options: Options, exported: dict[str, float]) -> Responses:
    """If the table is an export, `exported` holds the maxima of its last columns."""
    limits.check("students x questions", len(table.rows) * len(table.names), limits.TABLE_CELLS)
    columns = classify(table, options, range(len(table.names) - len(exported), len(table.names)))
    _check_way_round(table, options, columns)
    labelled = keep_students(table, options, columns)
    if not len(table.rows):
        raise DataError(f"There are no answers in {table.label}.")
    if options.points is None and options.key is None and (exported or "points" in labelled):
        options.points = np.nan

    others = columns.of("other", "words", "detail", "topic")
    is_timed = bool(exported) or attempts.is_timed(table, options, others + columns.of("ignored"))
    id_columns = columns.student or find_student(table, options, columns, may_repeat=is_timed)
    for at in id_columns:
        columns.roles[at] = "ignored"
    answers = find_questions(table, options, columns)
    if not answers:
        raise DataError(f"No column is left to be a question. {table.listing()}")
    if left_out := sorted(set(range(len(table.names))) - {*id_columns, *answers}):
        names = some((table.names[at] or "(unnamed)" for at in left_out), 20)
        table.notes.append(f"Columns that are not questions were left out: {names}.")
    question_ids = table.headings(answers, "question_id")
    if options.key is None and options.pass_mark is None and "key" in labelled:
        key = [labelled["key"][at] for at in answers]
        options.key = None if set(map(as_number, key)) == {1} else key  # all ones mark nothing
    if not exported:
        _check_one_version(table, options)

    student, student_ids = _students(table, options, columns, id_columns, is_timed)
    details = columns.of("class", "name", "first name", "last name")
    people = roster.read(table, options, details, student, student_ids)
    question = np.arange(len(answers), dtype=np.int32)
    marks = marking.mark(table, options, table.block(answers), question, question_ids)
    if len(student_ids) < len(student):
        roster.check_same_student(table, id_columns, details, student)
        begun = np.flatnonzero((marks.state == marking.GIVEN).any(axis=1))
        free = [at for at in others if at not in answers]
        rows = attempts.choose(table, options, free, begun, student, marks.values)
        table.keep_rows(rows)
        student, marks = student[rows], marks.take(rows)
    given = marking.find_answers(table, options, marks, student[:, None])
    out_of = None
    if options.points is not None or options.pass_mark is not None:
        stated: list = labelled.get("points") or [exported.get(name) for name in table.names]
        out_of = np.array([as_number(stated[at]) for at in answers], float)
    return Responses(
        student_ids,
        question_ids,
        np.repeat(student, len(question))[given],
        np.tile(question, len(student))[given],
        marks.values.ravel()[given],
        marking.other_columns({}, marks, given),
        out_of=out_of,
        roster=people,
    )


def _students(
    table: Source, options: Options, columns: Columns, id_columns: list[int], is_timed: bool
) -> tuple[np.ndarray, pd.Index]:
    """Timed rows with one id or address are retakes. Rows with one name may be two people."""
    is_account = len(id_columns) == 1 and role(table.names[id_columns[0]]) in ("id", "account")
    is_no_log = columns.listed or columns.series or options.key is not None
    if is_timed and is_no_log and (is_account or options.student):
        return read_ids(table, id_columns, "student_id")
    advice = f"Give the columns of distinct ids with student=. {IF_LONG}"
    student_ids = distinct_ids(table, id_columns, "student_id", advice)
    return np.arange(len(student_ids), dtype=np.int32), student_ids


def _check_way_round(table: Source, options: Options, columns: Columns) -> None:
    """Ask if the columns are labelled like students, or only the rows like questions."""
    if options.student or columns.listed or table.find("student_id") is not None:
        return
    is_transposed = all(map(STUDENT_ID.fullmatch, table.plain_names[-2:]))
    if columns.roles[0] == "item" and len(table.names) > 3:
        is_transposed |= table.column(0).is_unique
    elif len(table.rows) > 1 and not QUESTION_ID.fullmatch(table.names[-1]):
        in_index = table.rows.dtype.kind == "O" or 0 in columns.series
        labels = table.rows[:20] if in_index else table.column(0, slice(20))
        alike = [label for label in labels if QUESTION_ID.fullmatch(str(label))]
        is_transposed |= 2 * len(alike) > len(labels)
    if is_transposed:
        raise DataError(
            f"The rows of {table.label} seem to be questions. If its columns are students, "
            f"give transpose=True. If its rows are, name their ids with student=. {IF_LONG} "
            f"{table.listing()}"
        )


def _check_one_version(table: Source, options: Options) -> None:
    at = table.find("Key Version")
    if at is not None and at not in map(table.find, options.ignore) and len(table.coded(at)[1]) > 1:
        raise DataError(
            f"{table.label} holds several key versions, in which a column may be different "
            'questions. Read each apart, or give ignore="Key Version" if they share one order.'
        )
