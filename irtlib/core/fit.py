"""What every model returns: plain tables and arrays, which can predict, score and be saved."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from irtlib.core import storage
from irtlib.core.errors import warn
from irtlib.core.responses import Responses
from irtlib.core.sequence import read_attempts, warn_of_unseen
from irtlib.reading import read_pairs


@dataclass(eq=False, repr=False, kw_only=True)
class Fit(ABC):
    """A fitted model: what every model's ``fit`` returns.

    Attributes
    ----------
    model : str
        The model's name.
    items : DataFrame
        Estimates, their errors and the number of answers ``n``, indexed by question_id.
    students : DataFrame
        Likewise, by student_id.
    history : Series or DataFrame
        The objective at each step of the fit.
    converged : bool
        False if the fit ran out of steps.

    Examples
    --------
    >>> import irtlib
    >>> irtlib.TwoPL().fit(irtlib.datasets.load("lsat7"))
    <TwoPL fit to 5,000 answers by 1,000 students to 5 questions, converged>
    """

    kind: ClassVar[str]  # names the subclass in a saved file; the fields are its content

    model: str
    items: pd.DataFrame
    students: pd.DataFrame
    history: pd.Series | pd.DataFrame
    converged: bool

    def predict(self, pairs: Any) -> np.ndarray:
        """P(correct), averaged over what the fit does not know.

        A student or a question that it has not seen gets the prior's prediction, with a warning.

        Parameters
        ----------
        pairs : Responses, DataFrame or path
            Rows of student_id and question_id.

        Returns
        -------
        array
            One probability for each row, in the same order.

        Examples
        --------
        >>> import irtlib
        >>> lsat = irtlib.datasets.load("lsat7")
        >>> pairs = lsat.to_frame()[["student_id", "question_id"]].tail(3)
        >>> irtlib.TwoPL().fit(lsat).predict(pairs).round(2).tolist()
        [0.91, 0.73, 0.9]
        """
        return self._predict(*self._locate(pairs, self.items.index))

    def _locate(self, pairs: Any, known_questions: pd.Index) -> tuple[np.ndarray, np.ndarray]:
        """Each row's position in `students` and in `known_questions`, which begin with `items`."""
        student_ids, question_ids, student, question = read_pairs(pairs)
        student = self.students.index.get_indexer(student_ids)[student]
        question = known_questions.get_indexer(question_ids)[question]
        if (unseen := (student < 0) | (question < 0) | (question >= len(self.items))).any():
            warn(
                f"{unseen.sum():,} of {len(unseen):,} rows name a student or a question that the "
                "fit has not seen. They get the prior's prediction."
            )
        return student, question

    @abstractmethod
    def _predict(self, student: np.ndarray, question: np.ndarray) -> np.ndarray:
        """P(correct) by position in `students` and `items`; -1 stands for an unseen id."""

    def predict_next(self, responses: Any) -> np.ndarray:
        """P(correct) for each row, from that student's earlier rows alone.

        Every student starts from the prior, whatever the fit knows of them. Earlier means earlier
        in ``time`` if there is such a column, and otherwise higher in the table. A question that
        the fit has not seen gets the prior's prediction, with a warning.

        Parameters
        ----------
        responses : Responses, DataFrame or path
            A log. A DataFrame or a file keeps its repeats.

        Returns
        -------
        array
            One probability for each row, in the same order.

        Examples
        --------
        >>> import irtlib
        >>> lsat = irtlib.datasets.load("lsat7")
        >>> irtlib.TwoPL().fit(lsat).predict_next(lsat.to_frame().tail(5)).round(2).tolist()
        [0.83, 0.69, 0.85, 0.7, 0.9]
        """
        return self._follow(self._read_log(responses))

    def with_answers(self, responses: Any) -> Self:
        """A copy that has also seen these answers, which come after any that it knows of.

        The items are held fixed. Students keep their history, and new ones are added. Save the
        copy to go on from there another day.

        Parameters
        ----------
        responses : Responses, DataFrame or path
            The new answers only. A DataFrame or a file keeps its repeats.

        Returns
        -------
        Fit

        Examples
        --------
        >>> import irtlib
        >>> fit = irtlib.TwoPL().fit(irtlib.datasets.load("lsat7"))
        >>> today = {"student_id": ["1"], "question_id": fit.items.index[:1], "correct": [1]}
        >>> fit.with_answers(today).students["n"].head(2).tolist()
        [6, 5]
        """
        return self._add(self._read_log(responses))

    def _read_log(self, responses: Any) -> Responses:
        log = read_attempts(responses, self._has_points)
        warn_of_unseen(log, self.items.index)
        return log

    @property
    def _has_points(self) -> bool:
        """Whether the fit predicts a share of each question's points."""
        return "scores" in self.items

    @abstractmethod
    def _follow(self, log: Responses) -> np.ndarray:
        """`predict_next`, for a log that has been read."""

    @abstractmethod
    def _add(self, log: Responses) -> Self:
        """`with_answers`, for a log that has been read."""

    @abstractmethod
    def score(self, responses: Any) -> pd.DataFrame:
        """Score new responses, with the items held fixed.

        Parameters
        ----------
        responses : Responses, DataFrame or path
            Answers to questions that the fit knows.

        Returns
        -------
        DataFrame
            A table like ``students``.
        """

    def with_students(self, responses: Any) -> Self:
        """A copy that predicts for other students, scored with the items held fixed.

        Parameters
        ----------
        responses : Responses, DataFrame or path
            Their answers.

        Returns
        -------
        Fit
            The same items, with these students in place of the fit's own.
        """
        return replace(self, students=self.score(responses))

    def save(self, path: storage.PathLike) -> None:
        """Write the fit, whole or not at all, for :func:`irtlib.load`.

        Parameters
        ----------
        path : str or Path
            A file that is already there is replaced.
        """
        content = {field.name: getattr(self, field.name) for field in fields(self)}
        storage.save(path, {"kind": self.kind, "fields": content})

    def _summary(self) -> str:
        return (
            f"{self.model} fit to {self.students['n'].sum():,} answers by "
            f"{len(self.students):,} students to {len(self.items):,} questions, "
            f"{'converged' if self.converged else 'not converged'}"
        )

    def __repr__(self) -> str:
        return f"<{self._summary()}>"

    def _repr_html_(self) -> str:
        shown = self.items.head().to_html(float_format="{:.2f}".format, border=0)
        return f"<p>{self._summary()}. The first questions:</p>{shown}"
