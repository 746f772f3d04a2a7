"""A table with one row for each answer."""

import re

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, some
from irtlib.core.responses import Responses
from irtlib.reading import attempts, marking, roster
from irtlib.reading.cells import as_number
from irtlib.reading.headings import LONG, role
from irtlib.reading.ids import read_ids
from irtlib.reading.options import Options
from irtlib.reading.rows import drop_summaries
from irtlib.reading.source import MissingColumn, Source

RESERVED = ("", "student_id", "question_id", "correct")  # no further column may have these names


def is_long(table: Source, options: Options) -> bool:
    """Whether the user or the headings say that each row is one answer."""
    if options.question or options.correct or "questionid" in table.plain_names:
        return True
    if options.answer_columns or "item" not in map(role, table.names[:100]):
        return False
    return bool(_usual(table, "question") and (_usual(table, "correct") or _usual(table, "choice")))


def read_long(table: Source, options: Options) -> Responses:
    students = [*map(table.require, options.student)] or [find(table, None, "student")]
    questions = find(table, options.question, "question")
    answers = find(table, options.correct, "correct" if options.key is None else "choice")
    if len({*students, questions, answers}) < len(students) + 2:
        raise DataError("student=, question= and correct= must name three different columns.")
    _drop_other_rows(table, students[0], questions)
    student, student_ids = read_ids(table, students, "student_id")
    question, question_ids = read_ids(table, [questions], "question_id")
    if len(student_ids) == len(student):
        _check_is_long(table, options, students[0], questions)
    if any(isinstance(given, list) for given in options.per_question):
        _check_order(question_ids)
    named = options.ignore + ([options.group] if options.group else [])
    used = {*students, questions, answers, *map(table.require, named)}
    out_of = _maxima(table, options, used, question, question_ids)
    free = [at for at in range(len(table.names)) if at not in used]
    people = roster.read(table, options, free, student, student_ids)

    codes, distinct = table.block([answers])
    marks = marking.mark(table, options, (codes.ravel(), distinct), question, question_ids)
    rows = marking.find_answers(table, options, marks, student)
    if isinstance(rows, np.ndarray) and len(rows) < len(student):
        table.notes.append(f"Rows with no answer were dropped: {len(student) - len(rows):,}.")
    if options.repeats != "all" and _has_repeats(student[rows], question[rows]):
        pairs, rows = _pair_codes(student, question), np.arange(len(student))[rows]
        roster.check_same_student(table, students, free, pairs)
        rows = attempts.choose(table, options, free, rows, pairs, marks.values)
    extra = _extra(table, options, free, student)
    return Responses(
        student_ids,
        question_ids,
        student[rows],
        question[rows],
        marks.values[rows],
        marking.other_columns(extra, marks, rows),
        out_of=out_of,
        roster=people,
    )


def find(table: Source, given: str | None, what: str) -> int:
    """The column that the user named, or else the one with a usual name for `what`."""
    option = "correct" if what == "choice" else what
    advice = f"Say which it is with {option}=."
    if given is not None:
        return table.require(given, advice)
    found = _usual(table, what)
    if len(found) > 1:
        names = some(table.names[at] for at in found)
        raise DataError(f"Any of {names} may be the column meant in {table.label}. {advice}")
    if not found:
        usual = "correct" if option == "correct" else f"{option}_id"
        raise MissingColumn(f"No column is named {usual!r}. {table.listing()} {advice}")
    return found[0]


def _usual(table: Source, what: str) -> list[int]:
    for pattern in map(re.compile, LONG[what]):
        if found := [at for at, name in enumerate(table.plain_names) if pattern.fullmatch(name)]:
            return found
    return []


def _check_is_long(table: Source, options: Options, students: int, questions: int) -> None:
    """With one row for each student, names such as "id" and "content" may be a wide table's."""
    vague_student = not options.student and table.plain_names[students] in ("id", "name")
    vague_question = not options.question and not table.plain_names[questions].endswith("id")
    if vague_student or vague_question:
        raise DataError(
            f"No {table.names[students]!r} has a second row. If each row is one answer, give "
            f"student= and question=; if it is one student, give answer_columns=. {table.listing()}"
        )


def _drop_other_rows(table: Source, students: int, questions: int) -> None:
    """Drop totals, which lack a student or a question, and a sheet's empty rows in a DataFrame."""
    drop_summaries(table, lambda row: not (table.row(row)[students] and table.row(row)[questions]))
    if not table.is_text and table.coded(students)[0].min() < 0:
        table.keep_rows(table.frame.notna().any(axis=1).to_numpy())


def _check_order(question_ids: pd.Index) -> None:
    """A list can go by position only if the questions are numbered and appear in that order."""
    numbers = [[*map(int, re.findall(r"\d+", name))] for name in question_ids]
    stems = {re.sub(r"\d+", "", name) for name in question_ids}
    if len(numbers) > 1 and (len(stems) > 1 or numbers != sorted(numbers)):
        raise DataError(
            "The rows of a long table give its questions no order, so a list cannot be matched to "
            f"{some(question_ids)}. Give key=, points= or pass_mark= by question id: as a mapping, "
            'as a file, or like "q1=B,q2=A".'
        )


def _maxima(
    table: Source, options: Options, used: set[int], question: np.ndarray, question_ids: pd.Index
) -> np.ndarray | None:
    """Each question's maximum, if a column states it. The answers are then points."""
    at = table.find("out_of", "max_points", "points_possible", "possible_points")
    if at is None or at in used or options.key is not None:
        return None
    used.add(at)
    maxima, torn = roster.one_each(table, [at], question)
    if len(torn):
        raise DataError(
            f"The column {table.names[at]!r} gives {some(question_ids[torn])} several maxima. If "
            "it is not each question's maximum, name it in ignore=."
        )
    options.points = np.nan if options.points is None else options.points
    return np.array([*map(as_number, maxima)], float)


def _extra(
    table: Source, options: Options, free: list[int], student: np.ndarray
) -> dict[str, pd.Series]:
    """The other columns, with those that have a meaning under their usual names."""
    named = options.assignment
    assignments = table.find("assignment_id") if named is None else table.require(named)
    extra = {} if assignments is None else {"assignment_id": table.column(assignments)}
    for at in free:
        if at != assignments and table.names[at] not in RESERVED:
            extra.setdefault(table.names[at], table.typed_column(at))
    times = attempts.read_times(table, options, free, student)
    if "time" in extra and (times is None or times.name != "time"):
        extra["original_time"] = extra.pop("time")
    return extra if times is None else extra | {"time": times}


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
