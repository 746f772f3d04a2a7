"""Read answers from a long or a wide table: the one door by which they enter."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError
from irtlib.core.responses import Responses
from irtlib.reading.answers import read_answers
from irtlib.reading.cells import plain
from irtlib.reading.ids import read_ids
from irtlib.reading.long import find
from irtlib.reading.options import Options
from irtlib.reading.points import apply_points
from irtlib.reading.source import Source


def read_responses(
    source: Any,
    *,
    student: str | Sequence[str] | None = None,
    question: str | None = None,
    correct: str | None = None,
    group: str | None = None,
    time: str | None = None,
    time_format: str | None = None,
    assignment: str | None = None,
    repeats: str | None = None,
    answer_columns: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    transpose: bool = False,
    blank: str | None = None,
    missing: Any = None,
    wrong: Any = None,
    key: Any = None,
    key_sheet: str | None = None,
    points: Any = None,
    pass_mark: Any = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Responses:
    """Read responses, long (a row for each answer) or wide (a row for each student).

    Parameters
    ----------
    source : path, DataFrame, 2-D array or Responses
        A flat list, array, Series or dict is one student's answers. A Responses takes only
        `points` and `pass_mark`.
    student, question, correct : str, optional
        The columns, if they have unusual names. `student` may be several, as in "Class,Roll No".
    group, time, assignment : str, optional
        The columns that give a student's group, and when and in which assignment they answered.
    time_format : str, optional
        How dates are written, such as ``"%d/%m/%Y"``, where that is ambiguous.
    repeats : {"first", "last", "all"}, optional
        Which of a student's attempts at one question count. By default, the first.
    answer_columns : list of str, optional
        The questions of a wide table. By default, all columns but ids, names and totals.
    ignore, keep : list of str
        Columns, or labels of a wide table's rows, to leave out or to count despite their names.
    transpose : bool
        Whether the students are the columns.
    blank : {"wrong", "not_presented"}, optional
        What an empty cell means. Required if a nearly full file has any.
    missing, wrong : value or list, optional
        Codes that mean "not presented", such as -1 or 9, and codes that mean "wrong".
    key : mapping, list, str, table or path, optional
        The right option for each question: by id, or in column order, such as ``"BADC"``.
        ``"A|C"`` accepts either. The chosen options are kept in the column ``choice``.
    key_sheet : str, optional
        The key's sheet in the workbook that `key` names, or else in `source`.
    points : True, number, mapping, list, table or path, optional
        Read points, out of this maximum for all questions or for each. Where nothing states a
        maximum, it is the highest score seen.
    pass_mark : number, mapping, list, table or path, optional
        The fewest points that count as right, for all questions or for those that need it.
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
    >>> irtlib.read_responses([[1, 2.5], [0, 4]], points=True).out_of.tolist()
    [1.0, 4.0]
    """
    arguments = {name: value for name, value in locals().items() if name != "source"}
    if key is None and key_sheet is not None:
        arguments["key"] = source
    options = Options(**arguments)
    if isinstance(source, Responses):
        return _read_again(source, options)
    headings = [*(options.student or ["student_id"]), question or "question_id"]
    table = Source(_as_rows(source), headings, sheet, encoding)
    return apply_points(read_answers(table, options), options)


def _read_again(read: Responses, options: Options) -> Responses:
    """Apply the options that still can be, and refuse those that needed the table."""
    given = {name for name, value in vars(options).items() if value not in (None, False, [])}
    if options.repeats == "all":
        given.remove("repeats")
    if refused := sorted(given - {"points", "pass_mark"}):
        raise DataError(
            f"These responses are already read, so {'=, '.join(refused)}= cannot apply. Give it "
            "when reading the file, or read responses.to_frame()."
        )
    if options.pass_mark is not None and read.uncut is not None:
        read = replace(read.uncut, extra=read.extra)
    if options.pass_mark is not None and read.out_of is None:
        read = replace(read, out_of=np.ones(len(read.question_ids)))
    return apply_points(read, options)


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
    students, student_ids = read_ids(table, [find(table, student, "student")], "student_id")
    questions, question_ids = read_ids(table, [find(table, question, "question")], "question_id")
    return student_ids, question_ids, students, questions
