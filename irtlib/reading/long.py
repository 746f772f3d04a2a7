"""A table with one row for each answer."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError
from irtlib.core.responses import Responses
from irtlib.reading.attempts import Attempts
from irtlib.reading.marking import Marking
from irtlib.reading.roster import groups
from irtlib.reading.source import Source, other_columns
from irtlib.reading.times import look_like_durations


def read_long(
    table: Source,
    marking: Marking,
    attempts: Attempts,
    pair: tuple[int, int],
    correct: str | None,
    assignment: str | None,
    ignore: Sequence[str],
    group: str | None,
) -> Responses:
    chosen = None if marking.key is None else table.find("choice", "answer", "response")
    if chosen is None or correct is not None:
        chosen = _require(table, correct, "correct", "correct")
    if len({*pair, chosen}) < 3:
        raise DataError("student=, question= and correct= must name three different columns.")
    students = table.column(pair[0])
    if students.dtype.kind not in "iu" and students.array.isna().any():
        table.frame = table.frame.dropna(how="all")  # a sheet's empty rows, in a DataFrame
        students = table.column(pair[0])
    student, student_ids = table.ids(students, "student_id")
    question, question_ids = table.ids(table.column(pair[1]), "question_id")
    marks, choice = marking.mark(table, table.column(chosen), question, question_ids)
    marking.settle_empty_cells(table, marks, student)

    rows: slice | np.ndarray = slice(None)
    if marks.min(initial=0) < 0:
        rows = np.flatnonzero(marks >= 0)
        table.notes.append(f"Rows with no answer were dropped: {len(marks) - len(rows):,}.")
    must_choose = attempts.repeats != "all" and _has_repeats(student[rows], question[rows])
    used = {*pair, chosen, *map(table.require, ignore)}
    extra = _other_columns(table, used, assignment)
    times = attempts.times(table, used, needed=must_choose)
    named_time = extra.pop("time", None)
    if named_time is not None and times is not None and times.name != "time":
        extra["original_time"] = named_time
    in_doubt = attempts.in_doubt(table, times, student)
    if times is not None and in_doubt and look_like_durations(times):
        extra["original_time"] = table.typed_column(table.require(str(times.name)))
        table.notes.append(
            f"The column {times.name!r} may be the time taken, so it orders nothing and is kept as "
            f'original_time. If it says when, give time="{times.name}".'
        )
    elif times is not None:
        extra["time"] = times
    if choice is not None:
        extra["choice"] = pd.Series(choice)
    if must_choose:
        rows = np.arange(len(marks))[rows]
        rows = attempts.choose(table, rows, _pair_codes(student, question), times, in_doubt)
    kept = other_columns({name: cells.array[rows] for name, cells in extra.items()})
    roster = None
    if group is not None:
        found = groups(table.column(table.require(group)), student, student_ids)
        roster = pd.DataFrame({"group": found}, student_ids)
    return Responses(
        student_ids, question_ids, student[rows], question[rows], marks[rows], kept, roster=roster
    )


def find_pair(table: Source, student: str | None, question: str | None) -> tuple[int, int]:
    """The positions of the columns of students and of questions."""
    return (
        _require(table, student, "student_id", "student"),
        _require(table, question, "question_id", "question"),
    )


def _other_columns(table: Source, used: set[int], assignment: str | None) -> dict[str, pd.Series]:
    extra = {}
    assignments = table.find("assignment_id") if assignment is None else table.require(assignment)
    reserved = ("", "student_id", "question_id", "correct")
    for at, name in enumerate(table.names):
        if at == assignments:
            extra["assignment_id"] = table.column(at)
        elif at not in used and name not in reserved:
            extra.setdefault(name, table.typed_column(at))
    return extra


def _require(table: Source, given: str | None, usual: str, option: str) -> int:
    return table.require(usual if given is None else given, f"Say which it is with {option}=.")


def _pair_codes(student: np.ndarray, question: np.ndarray) -> np.ndarray:
    width = int(question.max(initial=0)) + 1
    fits = (int(student.max(initial=0)) + 1) * width < 2**31
    codes = np.multiply(student, width, dtype=np.int32 if fits else np.int64)
    codes += question
    return codes


def _has_repeats(student: np.ndarray, question: np.ndarray) -> bool:
    codes = _pair_codes(student, question)
    codes.sort()  # far quicker and smaller than a hash table
    return bool((codes[1:] == codes[:-1]).any())
