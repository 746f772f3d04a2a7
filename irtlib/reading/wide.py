"""A table with one row for each student and one column for each question."""

import re
from dataclasses import replace

import numpy as np

from irtlib.core import limits
from irtlib.core.errors import DataError, some
from irtlib.core.responses import Responses
from irtlib.reading import attempts, marking, roster
from irtlib.reading.cells import as_number
from irtlib.reading.columns import IF_LONG, Columns
from irtlib.reading.exports import unpack_export
from irtlib.reading.headings import PERSON, role
from irtlib.reading.options import Options
from irtlib.reading.rows import take_out_rows
from irtlib.reading.source import Source

QUESTION_ID = re.compile(r"(q|item|question)[\W_]?\d+\w?", re.IGNORECASE)
STUDENT_ID = re.compile(rf"(?!subject){PERSON}\d+")


def read_wide(table: Source, options: Options) -> Responses:
    limits.check("students x questions", len(table.rows) * len(table.names), limits.TABLE_CELLS)
    exported = unpack_export(table) if table.is_text and options.key is None else {}
    if exported and options.points is None:
        options.points = np.nan
    last_columns = range(len(table.names) - len(exported), len(table.names))
    columns = Columns(table, options, last_columns)
    _check_way_round(table, columns)
    labelled = take_out_rows(table, options, columns)
    if not len(table.rows):
        raise DataError(f"There are no answers in {table.label}.")
    if "points" in labelled and options.points is None and options.key is None:
        options.points = np.nan

    others = columns.of("other", "words", "detail", "topic")
    may_retake = bool(exported) or attempts.is_timed(table, options, others + columns["ignored"])
    id_columns = columns.find_student(may_retake)
    if not (answers := columns.find_questions()):
        raise DataError(f"No column is left to be a question. {table.listing()}")
    if left_out := sorted({*range(len(table.names))} - {*id_columns, *answers}):
        names = some((table.names[at] or "(unnamed)" for at in left_out), 20)
        table.notes.append(f"Columns that are not questions were left out: {names}.")
    question_ids = table.headings(answers, "question_id")
    if options.key is None and "key" in labelled and not options.has_points:
        key = [labelled["key"][at] for at in answers]
        options.key = None if {*map(as_number, key)} == {1} else key  # all ones mark nothing
    _check_one_version(table, options)
    stated: list = labelled.get("points") or [exported.get(name) for name in table.names]

    # Two people may share a name, but not an id or an address.
    is_account = len(id_columns) == 1 and role(table.names[id_columns[0]]) in ("id", "account")
    is_wide = columns.is_settled or columns.series or options.key is not None
    if may_retake and is_wide and (is_account or options.student):
        student, student_ids = table.ids(roster.joined(table, id_columns), "student_id")
    else:
        advice = f"Give the columns of distinct ids with student=. {IF_LONG} {table.listing()}"
        student_ids = table.distinct_ids(roster.joined(table, id_columns), "student_id", advice)
        student = np.arange(len(student_ids), dtype=np.int32)
    people = roster.read(table, options, columns, id_columns, student, student_ids)

    question = np.arange(len(answers), dtype=np.int32)
    marks = marking.mark(table, options, table.block(answers), question, question_ids)
    if len(student_ids) < len(student):
        roster.check_same_student(table, id_columns, columns.of("class", "name"), student)
        begun = np.flatnonzero((marks.state == marking.GIVEN).any(axis=1))
        free = [at for at in others if at not in answers]
        rows = attempts.choose(table, options, free, begun, student, marks.values)
        table.keep_rows(rows)
        student, marks = student[rows], marks.take(rows)
    marking.settle_empty_cells(table, options, marks, student[:, None])
    given = (
        np.flatnonzero(marks.state.ravel() == marking.GIVEN)
        if np.count_nonzero(marks.state)
        else slice(None)
    )
    responses = Responses(
        student_ids,
        question_ids,
        np.repeat(student, len(question))[given],
        np.tile(question, len(student))[given],
        marks.values.ravel()[given],
        marking.other_columns({}, marks, given),
        roster=people,
    )
    if not options.has_points:
        return responses
    return replace(responses, out_of=np.array([as_number(stated[at]) for at in answers], float))


def _check_way_round(table: Source, columns: Columns) -> None:
    """Ask if the rows, and not the columns, are labelled like questions."""
    if columns.options.student or columns.is_settled or table.find("student_id") is not None:
        return
    if all(map(STUDENT_ID.fullmatch, table.plain_names[-2:])):
        is_transposed = True
    elif columns["item"] == [0] and len(table.names) > 3:
        is_transposed = table.column(0).is_unique
    elif QUESTION_ID.fullmatch(table.names[-1]) or len(table.rows) < 2:
        return
    else:
        in_index = table.rows.dtype.kind == "O" or 0 in columns.series
        labels = table.rows[:20] if in_index else table.column(0, slice(20))
        alike = [label for label in labels if QUESTION_ID.fullmatch(str(label))]
        is_transposed = 2 * len(alike) > len(labels)
    if is_transposed:
        raise DataError(
            f"The rows of {table.label} seem to be questions. If its columns are students, "
            f"give transpose=True. If its rows are, name their ids with student=. {IF_LONG} "
            f"{table.listing()}"
        )


def _check_one_version(table: Source, options: Options) -> None:
    at = table.find("Key Version")
    if at is None or at in map(table.find, options.ignore) or len(table.coded(at)[1]) < 2:
        return
    if not any(" (version " in name for name in table.names):
        raise DataError(
            f"{table.label} holds several key versions, in which a column may be different "
            'questions. Read each apart, or give ignore="Key Version" if they share one order.'
        )
