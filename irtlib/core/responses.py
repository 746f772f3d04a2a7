"""Scored answers in long form: what every model is fitted to."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from irtlib.core import limits
from irtlib.core.errors import DataError, some


@dataclass(frozen=True, eq=False, repr=False)
class Responses:
    """One entry per answer. Make one with :func:`irtlib.read_responses`.

    Attributes
    ----------
    student_ids : Index
        The students' ids as text, in order of first appearance. Some may have no answers.
    question_ids : Index
        The questions' ids, likewise.
    student : ndarray of int32
        Each answer's position in ``student_ids``.
    question : ndarray of int32
        Each answer's position in ``question_ids``.
    correct : ndarray
        1 or 0, as int8. If ``out_of`` is set, the points earned, as floats.
    extra : DataFrame
        Any other columns, such as ``time``, row for row.
    notes : tuple of str
        What was read and what was dropped, in plain words.
    out_of : ndarray or None
        Each question's maximum, if the answers are points.
    roster : DataFrame or None
        Each student's ``name`` and ``group``, where known, indexed like ``student_ids``.
    pass_mark : ndarray or None
        Each question's pass mark, if points were cut to right or wrong.
    uncut : Responses or None
        The same answers as points, if they were cut.

    Examples
    --------
    >>> import irtlib
    >>> responses = irtlib.read_responses([[1, 0], [None, 1]])
    >>> len(responses), responses.student.tolist(), responses.correct.tolist()
    (3, [0, 0, 1], [1, 0, 1])
    """

    student_ids: pd.Index
    question_ids: pd.Index
    student: np.ndarray
    question: np.ndarray
    correct: np.ndarray
    extra: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: tuple[str, ...] = ()
    out_of: np.ndarray | None = None
    roster: pd.DataFrame | None = None
    pass_mark: np.ndarray | None = None
    uncut: Responses | None = None

    def __len__(self) -> int:
        return len(self.correct)

    def __repr__(self) -> str:
        return (
            f"<Responses: {len(self):,} answers by {len(self.student_ids):,} students "
            f"to {len(self.question_ids):,} questions>"
        )

    def to_frame(self) -> pd.DataFrame:
        """The columns student_id, question_id and correct, and any others that were kept.

        Points come with the column out_of, and groups with the column group.

        Examples
        --------
        >>> import irtlib
        >>> irtlib.read_responses([[1, 0]]).to_frame()
          student_id question_id  correct
        0          0           0        1
        1          0           1        0
        """
        columns = {
            "student_id": self.student_ids.take(self.student),
            "question_id": self.question_ids.take(self.question),
            "correct": self.correct.astype(np.int64 if self.out_of is None else float),
            **{name: column.array for name, column in self.extra.items()},
        }
        if self.out_of is not None:
            columns["out_of"] = self.out_of[self.question]
        if self.roster is not None and "group" in self.roster:
            columns["group"] = self.roster["group"].array.take(self.student)
        return pd.DataFrame(columns)

    def to_wide(self) -> pd.DataFrame:
        """A table [student, question], with NaN where a question was not presented.

        Examples
        --------
        >>> import irtlib
        >>> irtlib.read_responses([[1, 0], [None, 1]]).to_wide().to_numpy().tolist()
        [[1.0, 0.0], [nan, 1.0]]
        """
        shape = len(self.student_ids), len(self.question_ids)
        limits.check("students x questions", shape[0] * shape[1], limits.TABLE_CELLS)
        table = np.full(shape, np.nan)
        table[self.student, self.question] = self.correct
        return pd.DataFrame(table, index=self.student_ids, columns=self.question_ids)

    def take(self, rows: np.ndarray) -> Responses:
        """The answers picked by a mask or by positions, with only the ids that they use.

        Parameters
        ----------
        rows : array of bool or of int

        Returns
        -------
        Responses

        Examples
        --------
        >>> import irtlib
        >>> responses = irtlib.datasets.load("lsat7")
        >>> responses.take(responses.question < 2)
        <Responses: 2,000 answers by 1,000 students to 2 questions>
        """
        student, students = pd.factorize(self.student[rows])
        question, questions = pd.factorize(self.question[rows])
        extra = self.extra.iloc[rows].reset_index(drop=True) if self.extra.size else pd.DataFrame()
        return Responses(
            self.student_ids.take(students),
            self.question_ids.take(questions),
            student.astype(np.int32),
            question.astype(np.int32),
            self.correct[rows],
            extra,
            out_of=None if self.out_of is None else self.out_of[questions],
            roster=None if self.roster is None else self.roster.iloc[students],
            pass_mark=None if self.pass_mark is None else self.pass_mark[questions],
            uncut=None if self.uncut is None else self.uncut.take(rows),
        )

    def right_or_wrong(self) -> Responses:
        """These answers as 1 or 0, for a model that knows no partial credit."""
        if self.out_of is None:
            return self
        right = self.correct == self.out_of[self.question]
        if (partial := ~right & (self.correct > 0)).any():
            raise DataError(
                f"The questions {some(self.question_ids[np.unique(self.question[partial])])} give "
                "partial credit, and only right or wrong will do here. Say how many points count "
                "as right with pass_mark=."
            )
        return replace(self, correct=right.astype(np.int8), out_of=None)
