"""What every model returns: plain tables and arrays, which can predict, score and be saved."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from irtlib import storage
from irtlib.errors import warn
from irtlib.reading import read_pairs


@dataclass(eq=False, repr=False, kw_only=True)
class Fit(ABC):
    """A fitted model.

    Attributes
    ----------
    model : str
        The model's name.
    items : DataFrame
        Estimates, their errors and the number of answers ``n``, indexed by id.
    students : DataFrame
        Likewise.
    history : Series or DataFrame
        The objective at each step of the fit.
    converged : bool
        False if the fit ran out of steps.
    """

    kind: ClassVar[str]  # names the subclass in a saved file; the fields are its content

    model: str
    items: pd.DataFrame
    students: pd.DataFrame
    history: pd.Series | pd.DataFrame
    converged: bool

    def predict(self, pairs: Any) -> np.ndarray:
        """P(correct) for each row of student_id, question_id, in the same order.

        The probability is averaged over what the fit does not know. A student or a question
        that it has not seen gets the prior's prediction, with a warning.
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

    @abstractmethod
    def score(self, responses: Any) -> pd.DataFrame:
        """A table like ``students`` for new responses, with the items held fixed."""

    def with_students(self, responses: Any) -> Self:
        """A copy that predicts for these students, scored with the items held fixed."""
        return replace(self, students=self.score(responses))

    def save(self, path: storage.PathLike) -> None:
        """Write the fit, whole or not at all, for :func:`irtlib.load`."""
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
