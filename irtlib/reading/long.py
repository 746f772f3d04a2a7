"""A table with one row for each answer."""

import re

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, some
from irtlib.reading import clocks, roster
from irtlib.reading.cells import as_number, as_numbers
from irtlib.reading.headings import LONG
from irtlib.reading.ids import Layout, read_ids
from irtlib.reading.options import Options
from irtlib.reading.rows import drop_summaries
from irtlib.reading.source import Source

RESERVED = ("", "student_id", "question_id", "correct")  # no further column may have these names


def is_long(table: Source, options: Options) -> bool:
    """Whether the user or the headings say that each row is one answer."""
    if options.question or options.correct or "questionid" in table.plain_names:
        return True
    if options.answer_columns or "item" not in table.roles:
        return False
    return bool(_usual(table, "question") and (_usual(table, "correct") or _usual(table, "choice")))


def lay_out(table: Source, options: Options) -> Layout:
    students = [*map(table.require, options.student)] or [find(table, None, "student")]
    questions = find(table, options.question, "question")
    answers = find(table, options.correct, "correct" if options.key is None else "choice")
    if len({*students, questions, answers}) < len(students) + 2:
        raise DataError("student=, question= and correct= must name three different columns.")
    table.assign("ignored", map(table.require, options.ignore))
    table.assign("student", students)
    table.assign("question", [questions, answers])

    drop_summaries(table, lambda row: "" in (table.row(row)[at] for at in (students[0], questions)))
    if not table.is_text and table.column(students[0]).hasnans:  # pandas keeps a sheet's empty rows
        table.keep_rows(table.frame(range(len(table.names))).notna().any(axis=1).to_numpy())
    student, student_ids = read_ids(table, students, "student_id")
    question, question_ids = read_ids(table, [questions], "question_id")

    # With one row for each student, names such as "id" and "content" may be a wide table's.
    vague_student = not options.student and table.plain_names[students[0]] in ("id", "name")
    vague_question = not options.question and not table.plain_names[questions].endswith("id")
    if len(student_ids) == len(student) and (vague_student or vague_question):
        raise DataError(
            f"No {table.names[students[0]]!r} has a second row. If each row is one answer, give "
            f"student= and question=; if it is one student, give answer_columns=. {table.listing()}"
        )
    if any(isinstance(given, list) for given in options.per_question):
        _check_order(question_ids)
    out_of = _maxima(table, options, question, question_ids)
    return Layout([answers], student, student_ids, question[:, None], question_ids, out_of)


def find(table: Source, given: str | None, what: str) -> int:
    """The column that the user named, or else the one with a usual name for `what`."""
    option = "correct" if what == "choice" else what
    advice = f"Say which it is with {option}=."
    found = _usual(table, what) if given is None else []
    if len(found) > 1:
        names = some(table.names[at] for at in found)
        raise DataError(f"Any of {names} may be the column meant in {table.label}. {advice}")
    usual = option if option == "correct" else f"{option}_id"
    return found[0] if found else table.require(usual if given is None else given, advice)


def other_columns(table: Source, options: Options, layout: Layout) -> dict[str, pd.Series]:
    """The free columns, with those that have a meaning under their usual names."""
    named = options.assignment
    assignments = table.find("assignment_id") if named is None else table.require(named)
    extra = {} if assignments is None else {"assignment_id": table.column(assignments)}
    for at in table.free():
        if at != assignments and table.names[at] not in RESERVED:
            cells = table.column(at)
            extra.setdefault(table.names[at], as_numbers(cells) if table.is_text else cells)
    times = clocks.read_times(table, options, layout.student)
    if "time" in extra and (times is None or times.name != "time"):
        extra["original_time"] = extra.pop("time")
    return extra if times is None else extra | {"time": times}


def _usual(table: Source, what: str) -> list[int]:
    for pattern in map(re.compile, LONG[what]):
        if found := [at for at, name in enumerate(table.plain_names) if pattern.fullmatch(name)]:
            return found
    return []


def _check_order(question_ids: pd.Index) -> None:
    """A list can go by position only if the questions are numbered and appear in that order."""
    numbers = [[*map(int, re.findall(r"\d+", name))] for name in question_ids]
    if len({re.sub(r"\d+", "", name) for name in question_ids}) > 1 or numbers != sorted(numbers):
        raise DataError(
            "The rows of a long table give its questions no order, so a list cannot be matched to "
            f"{some(question_ids)}. Give key=, points= or pass_mark= by question id: as a mapping, "
            'as a file, or like "q1=B,q2=A".'
        )


def _maxima(
    table: Source, options: Options, question: np.ndarray, question_ids: pd.Index
) -> np.ndarray | None:
    """Each question's maximum, if a column states it. The answers are then points."""
    at = table.find("out_of", "max_points", "points_possible", "possible_points")
    if at is None or at not in table.free() or options.key is not None:
        return None
    maxima, torn = roster.one_each(table, [at], question)
    if len(torn):
        raise DataError(
            f"The column {table.names[at]!r} gives {some(question_ids[torn])} several maxima. If "
            "it is not each question's maximum, name it in ignore=."
        )
    table.assign("ignored", [at])
    options.expect_points()
    return np.array([*map(as_number, maxima)], float)
