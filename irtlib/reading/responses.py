"""Read right-or-wrong answers from a long or a wide table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError
from irtlib.core.responses import Responses
from irtlib.reading.attempts import Attempts
from irtlib.reading.cells import plain
from irtlib.reading.long import find_pair, read_long
from irtlib.reading.marking import Marking
from irtlib.reading.source import Source
from irtlib.reading.wide import read_wide


def read_responses(
    source: Any,
    *,
    student: str | None = None,
    question: str | None = None,
    correct: str | None = None,
    time: str | None = None,
    time_format: str | None = None,
    assignment: str | None = None,
    repeats: str = "first",
    answer_columns: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    blank: str | None = None,
    missing: Any = None,
    wrong: Any = None,
    key: Any = None,
    points: Any = None,
    pass_mark: Any = None,
    group: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Responses:
    """Read responses, long (a row for each answer) or wide (a row for each student).

    Parameters
    ----------
    source : path, DataFrame, 2-D array or Responses
        A file may be CSV, TSV, either of them gzipped, a spreadsheet, Parquet or Feather.
        A flat list, array, Series or dict is one student's answers.
    student, question, correct : str, optional
        The columns, if they are not named student_id, question_id and correct. Case, spaces
        and punctuation do not matter. A wide table needs `student` at most.
    time, assignment : str, optional
        The columns that say when an answer was given and in which assignment.
    time_format : str, optional
        How dates are written, such as ``"%d/%m/%Y"``, where that is ambiguous.
    repeats : {"first", "last", "all"}
        Which of a student's attempts at one question count.
    answer_columns : list of str, optional
        The questions of a wide table. By default, all columns but ids, names and totals.
    ignore : list of str
        Columns to leave out.
    blank : {"wrong", "not_presented"}, optional
        What an empty cell means. Required if a nearly full file has any.
    missing, wrong : value or list, optional
        Codes that mean "not presented", such as -1 or 9, and codes that mean "wrong".
    key : mapping, list, str, table or path, optional
        The right option for each question: by id, or in column order, such as ``"BADC"``.
        ``"A|C"`` accepts either. The chosen options are kept in the column ``choice``.
    points : True, number, mapping, list, table or path, optional
        Read the answers as points. Give the maximum of all questions or of each, or True to take
        the highest score seen.
    group : str, optional
        The column of each student's group.
    pass_mark : number, mapping, list, table or path, optional
        The fewest points that count as right, for all questions or for each.
    sheet : str, optional
        The sheet of a workbook. By default, the largest.
    encoding : str, optional
        That of a text file, if it is not UTF-8, UTF-16 or Windows-1252.

    Returns
    -------
    Responses
        Its ``notes`` say what was read and what was dropped.

    Raises
    ------
    DataError
        If the input is unreadable or ambiguous. The message names the option that settles it.

    Examples
    --------
    >>> import irtlib
    >>> irtlib.read_responses([[1, 0, None], [1, 1, 0]])
    <Responses: 5 answers by 2 students to 3 questions>
    >>> quiz = {"name": ["Ana", "Bo"], "q1": ["B", "A"], "q2": ["C", "C"]}
    >>> irtlib.read_responses(quiz, key="BC").correct.tolist()
    [1, 1, 0, 1]
    """
    if isinstance(source, Responses):
        return source
    marking = Marking(key, pass_mark, missing, wrong, blank, None if points is False else points)
    attempts = Attempts(time, time_format, repeats)
    headings = [student or "student_id", question or "question_id"]
    table = Source(_as_rows(source), headings, sheet, encoding)
    for row, at in table.summary_rows().items():
        if table.plain_names[at] != "questionid" or (table.frame.loc[row] == "").any():
            table.drop_summary(row, at)
    if 0 in table.frame.shape:
        raise DataError(f"There are no answers in {table.label}.")
    ignore = [ignore] if isinstance(ignore, str) else ignore
    ignore = ignore if group is None else [*ignore, group]
    is_long = question is not None or correct is not None or table.find("question_id") is not None
    if is_long:
        pair = find_pair(table, student, question)
        responses = read_long(table, marking, attempts, pair, correct, assignment, ignore, group)
    else:
        responses = read_wide(table, marking, attempts, student, answer_columns, ignore, group)
    summary = (
        f"Read {len(responses):,} answers by {len(responses.student_ids):,} students to "
        f"{len(responses.question_ids):,} questions from {table.label}, which has one row for "
        f"each {'answer' if is_long else 'student'}."
    )
    return replace(marking.state_points(responses), notes=(summary, *table.notes))


def _as_rows(source: Any) -> Any:
    """One student's answers as a table of one row, and anything else as it is."""
    if isinstance(source, Mapping | list | tuple):
        values = source.values() if isinstance(source, Mapping) else source
        return [source] if all(map(pd.api.types.is_scalar, values)) else source
    if isinstance(source, pd.Series) and source.index.nlevels == 1:
        return source if plain(source.index.name) == "studentid" else source.to_frame().T
    is_flat = isinstance(source, np.ndarray) and source.ndim == 1 and not source.dtype.names
    return source[None] if is_flat else source


def read_pairs(
    source: Any,
    *,
    student: str | None = None,
    question: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> tuple[pd.Index, pd.Index, np.ndarray, np.ndarray]:
    """Read the student and the question of every row, in order and with repeats.

    Parameters
    ----------
    source : path, DataFrame, list of pairs or Responses
    student, question, sheet, encoding : str, optional
        As in :func:`irtlib.read_responses`.

    Returns
    -------
    student_ids, question_ids : Index
        The distinct ids.
    student, question : array
        Each row's position in them.

    Examples
    --------
    >>> from irtlib.reading import read_pairs
    >>> student_ids, _, student, _ = read_pairs([("ana", "q1"), ("bo", "q1"), ("ana", "q2")])
    >>> student_ids.tolist(), student.tolist()
    (['ana', 'bo'], [0, 1, 0])
    """
    if isinstance(source, Responses):
        return source.student_ids, source.question_ids, source.student, source.question
    table = Source(source, [student or "student_id", question or "question_id"], sheet, encoding)
    if table.names == ["0", "1"]:  # a list of pairs
        student, question = student or "0", question or "1"
    student_column, question_column = find_pair(table, student, question)
    students, student_ids = table.ids(table.column(student_column), "student_id")
    questions, question_ids = table.ids(table.column(question_column), "question_id")
    return student_ids, question_ids, students, questions
