"""From a table to responses, in the same steps whether it is long or wide.

The two shapes differ only in how they say whose answer a cell is, and to what.
"""

from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError
from irtlib.core.responses import Responses
from irtlib.reading import attempts, long, marking, roster, wide
from irtlib.reading.exports import unpack_export
from irtlib.reading.ids import Layout
from irtlib.reading.options import Options
from irtlib.reading.source import Source

NO_COLUMNS = pd.DataFrame()  # most responses have no more, and a copy is quicker than a new one


def read_answers(table: Source, options: Options) -> Responses:
    if not (table.names and len(table.rows)):
        raise DataError(f"There are no answers in {table.label}.")
    if options.transpose:
        wide.transpose(table)
    is_named = options.key is not None or options.question or options.correct
    exported = {} if is_named else unpack_export(table)
    _assign_named_columns(table, options)
    is_long = not exported and long.is_long(table, options)
    layout = long.lay_out(table, options) if is_long else wide.lay_out(table, options, exported)

    people = roster.read(table, options, layout)
    marks = marking.mark(table, options, layout)
    given = _find_answers(table, options, layout, marks)
    extra = long.other_columns(table, options, layout) if is_long else {}
    columns = {name: cells.array[given] for name, cells in extra.items()}
    if marks.choices is not None:
        columns["choice"] = marks.choices[given]
    student, question = layout.student, layout.question.ravel()
    if not is_long:
        student, question = np.repeat(student, len(question)), np.tile(question, len(student))
    correct = marks.values.ravel()[given]
    summary = (
        f"Read {len(correct):,} answers by {len(layout.student_ids):,} students to "
        f"{len(layout.question_ids):,} questions from {table.label}, which has one row for "
        f"each {'answer' if is_long else 'student'}."
    )
    return Responses(
        layout.student_ids,
        layout.question_ids,
        student[given],
        question[given],
        correct,
        pd.DataFrame(columns) if columns else NO_COLUMNS.copy(deep=False),
        (summary, *table.notes),
        layout.out_of,
        people,
    )


def _find_answers(table: Source, options: Options, layout: Layout, marks: marking.Marks) -> Any:
    """The cells that count, row after row."""
    if layout.is_long:  # an empty cell that counts as wrong is an attempt
        marking.settle_empty_cells(table, options, layout, marks)
        if unanswered := np.count_nonzero(marks.state):
            table.notes.append(f"Rows with no answer were dropped: {unanswered:,}.")
    attempts.drop_repeats(table, options, layout, marks)
    if not layout.is_long:  # the empty cells of a dropped retake do not matter
        marking.settle_empty_cells(table, options, layout, marks)
    is_full = not np.count_nonzero(marks.state)
    return slice(None) if is_full else np.flatnonzero(marks.state == marking.GIVEN)


def _assign_named_columns(table: Source, options: Options) -> None:
    """What the user names wins over what a heading suggests."""
    if len(options.student) == 1 and options.student[0] not in table.names:
        options.student = str(options.student[0]).split(",")
    table.assign("ignored", map(table.find, options.ignore))
    table.assign("ignored", [table.require(options.group)] if options.group else [])
    table.assign("student", map(table.require, options.student))
