"""A table with one row for each student and one column for each question."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from irtlib.core import limits
from irtlib.core.errors import some, warn
from irtlib.core.responses import Responses
from irtlib.reading.attempts import ATTEMPT_NAMES, Attempts
from irtlib.reading.exports import unpack_export
from irtlib.reading.marking import Marking
from irtlib.reading.roster import groups
from irtlib.reading.source import Source, other_columns
from irtlib.reading.wide_columns import DIGITS, IF_LONG, find_columns, names_an_account

KEY_ROW = r"[\W\d]*((answer.?)?key|correct.?answers?)\W*"


def read_wide(
    table: Source,
    marking: Marking,
    attempts: Attempts,
    student: str | None,
    answer_columns: Sequence[str] | None,
    ignore: Sequence[str],
    group: str | None,
) -> Responses:
    limits.check("students x questions", table.frame.size, limits.TABLE_CELLS)
    keyed = marking.key is not None
    points: list[int] = []
    text: set[int] = set()
    if table.is_text and not keyed:
        points, text = unpack_export(table, keep_points=marking.pass_mark is not None)
    ignored = {*map(table.require, ignore), *text}
    chosen = [*map(table.require, answer_columns or [])] or sorted({*points} - ignored)
    id_columns, answers = find_columns(table, student, chosen, ignored, keyed)
    if left_out := sorted({*range(len(table.names))} - {*id_columns, *answers}):
        names = some((table.names[at] or "(unnamed)" for at in left_out), 20)
        table.notes.append(f"Columns that are not questions were left out: {names}.")
    question_ids = table.headings(answers, "question_id")
    if table.is_text and id_columns:
        marking = _take_key_row(table, marking, id_columns[0], answers)
    surely_wide = bool(chosen) or keyed or all(DIGITS.search(table.names[at]) for at in answers)
    if surely_wide and _has_retakes(table, attempts, id_columns, answers):
        rows, student_ids = _choose_retakes(table, attempts, id_columns[0], answers, ignored)
    else:
        advice = f"Give a column of distinct ids with student=. {IF_LONG} {table.listing()}"
        student_ids = table.distinct_ids(_students(table, id_columns), "student_id", advice)
        rows = np.arange(len(student_ids), dtype=np.int32)

    adjacent = answers == list(range(answers[0], answers[-1] + 1))  # then nothing is copied
    cells = table.frame
    if answers != list(range(len(table.names))):
        cells = cells.iloc[:, slice(answers[0], answers[-1] + 1) if adjacent else answers]
    columns = np.arange(len(answers), dtype=np.int32)
    marks, choice = marking.mark(table, cells.to_numpy(), columns, question_ids)
    marks = np.ascontiguousarray(marks)
    marking.settle_empty_cells(table, marks, rows[:, None])
    given = slice(None) if marks.min(initial=0) >= 0 else marks.ravel() >= 0
    roster = None
    if group is not None:
        found = groups(table.column(table.require(group)), rows, student_ids)
        roster = pd.DataFrame({"group": found}, student_ids)
    return Responses(
        student_ids,
        question_ids,
        np.repeat(rows, len(columns))[given],
        np.tile(columns, len(rows))[given],
        marks.ravel()[given],
        other_columns({} if choice is None else {"choice": choice[given]}),
        roster=roster,
    )


def _students(table: Source, id_columns: list[int]) -> pd.Series | pd.Index:
    """One column, a first and a last name joined, or else the rows' numbers."""
    if not id_columns:
        return pd.RangeIndex(len(table.frame)) if table.is_text else table.frame.index
    first, *others = map(table.column, id_columns)
    if not others:
        return first
    return first.astype("str").str.cat(others[0].astype("str"), sep=" ", na_rep="").str.strip()


def _has_retakes(
    table: Source, attempts: Attempts, id_columns: list[int], answers: list[int]
) -> bool:
    """Whether an account has several rows, which are timed or numbered. Namesakes are not one."""
    if not id_columns or not names_an_account(table, id_columns[0]):
        return False
    if table.column(id_columns[0]).is_unique:
        return False
    numbered = table.find(*ATTEMPT_NAMES) is not None
    return numbered or attempts.find_time(table, {*id_columns, *answers}) is not None


def _choose_retakes(
    table: Source, attempts: Attempts, id_column: int, answers: list[int], ignored: set[int]
) -> tuple[np.ndarray, pd.Index]:
    """Drop the rows that do not count, and return the student of each other row, and the ids."""
    student, student_ids = table.ids(table.column(id_column), "student_id")
    cells = table.frame.iloc[:, answers]
    kept = np.flatnonzero((cells.notna() & ~cells.isin([""])).any(axis=1))  # those begun
    if attempts.repeats != "all":
        times = attempts.times(table, {id_column, *answers, *ignored}, needed=True)
        kept = attempts.choose(
            table, kept, student, times, attempts.in_doubt(table, times, student)
        )
    table.frame = table.frame.iloc[kept]
    return student[kept], student_ids


def _take_key_row(table: Source, marking: Marking, id_column: int, answers: list[int]) -> Marking:
    """Take out a row named "Key", which is no student, and mark by it if no other key is given."""
    others = [table.column(at) for at in sorted({*range(len(table.names))} - {*answers})]
    is_key = table.column(id_column).str.fullmatch(KEY_ROW, case=False)
    is_key |= sum(others[1:], others[0]).str.fullmatch(KEY_ROW, case=False)  # as in 0000, KEY
    if is_key.sum() != 1:
        return marking
    key = table.frame[is_key].iloc[0, answers].tolist()
    cells = table.frame.iloc[:, answers].to_numpy().ravel()
    if marking.key is None and {"0", "1", "", "NA"}.issuperset(cells):
        warn(
            f"Row {is_key.idxmax()} is named like a key, but the answers are already 0 or 1, so it "
            "is read as a student. If 0 and 1 are chosen options, give the right ones in key=."
        )
        return marking
    table.frame = table.frame[~is_key]
    table.notes.append(f"Row {is_key.idxmax()} is the answer key.")
    if marking.key is None and marking.pass_mark is None:
        return replace(marking, key=key)
    return marking
