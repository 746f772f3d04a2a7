"""What every bank is: a table P[score, item, state], and a prior over the states.

A *state* is what a student can be: an ability, or a profile of skills. A question's *scores* are
numbered from 0, lowest first, and right-or-wrong is the case of two. Posteriors, EM's expected
counts, information, item fit and adaptive tests are all products with this table.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from irtlib.core.answers import positions
from irtlib.core.errors import DataError, some
from irtlib.core.parallel import map_parts, slices
from irtlib.core.responses import Responses
from irtlib.reading import read_responses

TABLE_BLOCK = 2**15  # items x states that are worked out at once, within the processor's cache


class Grid(NamedTuple):
    """States, and the logarithm of each one's prior probability."""

    states: np.ndarray
    log_prior: np.ndarray


class Bank(ABC):
    """Items whose probability of each score is known in every state."""

    measures: ClassVar[str]  # what a state is
    question_ids: pd.Index
    points: np.ndarray  # [score, item]: what each score is worth; NaN where an item lacks it
    content: np.ndarray | None  # each item's area
    columns: pd.DataFrame  # whatever else the bank's table said of each item
    prior: Any

    @abstractmethod
    def log_p(self, states: np.ndarray, items: np.ndarray) -> np.ndarray:
        """log P as [score, ...], for states and positions of items that broadcast together."""

    @abstractmethod
    def grid(self, length: int, prior: Any = None) -> Grid:
        """States that can hold the posterior after any `length` answers.

        `prior` is a user's, in place of the bank's.
        """

    @abstractmethod
    def read_truth(self, truth: Any) -> np.ndarray:
        """The state of each simulated student, from what the user gave."""

    @abstractmethod
    def score(self, responses: Any) -> pd.DataFrame:
        """What the answers say of each student."""

    def __len__(self) -> int:
        return len(self.question_ids)

    @property
    def has_points(self) -> bool:
        """Whether any item is scored other than by 0 and 1."""
        return len(self.points) > 2 or bool((self.points != [[0], [1]]).any())

    @property
    def out_of(self) -> np.ndarray:
        """Each item's highest points."""
        return np.fmax.reduce(self.points)

    def p(self, states: np.ndarray, items: np.ndarray) -> np.ndarray:
        """P itself, in the shape of :meth:`log_p`."""
        return np.exp(self.log_p(states, items))

    def log_table(self, states: np.ndarray, items: np.ndarray | None = None) -> np.ndarray:
        """The table, as log P[score, item, state], of all items or of those at some positions."""
        rows = np.arange(len(self)) if items is None else items
        return tabulate(
            lambda part: self.log_p(states, rows[part, None]),
            (len(self.points), len(rows), len(states)),
        )

    def log_likelihood(
        self, states: np.ndarray, items: np.ndarray, scores: np.ndarray
    ) -> np.ndarray:
        """log P of the scores given. All three broadcast together."""
        return at_scores(self.log_p(states, items), scores)

    def draw(self, states: np.ndarray, items: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        """Simulated scores, each from one uniform number: the lower it is, the higher the score."""
        scores, at_least = np.zeros(np.shape(uniform), np.int8), 0.0
        for p in self.p(states, items)[:0:-1]:
            at_least = at_least + p
            scores += uniform < at_least
        return scores

    def scores_of(self, items: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The score that each answer's points stand for. See :func:`scores_of`."""
        if (beyond := ~((points >= 0) & (points <= self.out_of[items]))).any():
            j = items[beyond][0]
            raise DataError(
                f"Question {self.question_ids[j]!r} is out of {self.out_of[j]:g}, and cannot earn "
                f"{points[beyond][0]:g}. See {some(self.question_ids[np.unique(items[beyond])])}."
            )
        return scores_of(self.points, items, points)

    def read(self, source: Any) -> Responses:
        """Responses, as points or as right or wrong, whichever this bank's items take."""
        if not self.has_points:
            return read_responses(source).right_or_wrong()
        if isinstance(source, Responses):
            return source
        if isinstance(source, np.ndarray | list | tuple):  # its columns have no names
            return read_responses(source, points=self.out_of.max())
        return read_responses(source, points=dict(zip(self.question_ids, self.out_of, strict=True)))

    def match(self, source: Any) -> tuple[Responses, np.ndarray]:
        """Responses with scores in place of points, and where their questions are in the bank."""
        responses = self.read(source)
        items = np.maximum(positions(responses, self.question_ids), 0)  # -1 was never answered
        if self.has_points:
            scores = self.scores_of(items[responses.question], responses.correct)
            responses = replace(responses, correct=scores, out_of=None)
        return responses, items


def tabulate(rows: Callable[[slice], np.ndarray], shape: tuple[int, int, int]) -> np.ndarray:
    """A table [score, item, state], from a function that gives some of its items."""
    parts = slices(0, shape[1], TABLE_BLOCK // max(shape[2], 1))
    if len(parts) == 1:
        return rows(parts[0])
    table = np.empty(shape)

    def fill(part: slice) -> None:
        table[:, part] = rows(part)

    list(map_parts(fill, parts))
    return table


def scores_of(worth: np.ndarray, items: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Number the points by the scores, whose `worth` is [score, item].

    Points between two scores get a fraction, and count partly as each: of the scores 0, 2 and 4,
    three points are score 1.5. Under the partial credit model, that gives their exact likelihood.
    """
    scores = np.zeros(len(points))
    for lower, gap in zip(worth[:-1], np.diff(worth, axis=0), strict=True):
        scores += np.fmin(np.fmax((points - lower[items]) / gap[items], 0), 1)  # NaN adds 0
    whole = scores.astype(np.int8)
    return whole if (whole == scores).all() else scores


def at_scores(table: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Pick from a table [score, ...] by scores that broadcast against its other axes."""
    if scores.dtype.kind == "f":
        parts = (np.maximum(1 - np.abs(scores - k), 0) * row for k, row in enumerate(table))
        return reduce(np.add, parts)
    picked = table[0]
    for k in range(1, len(table)):
        picked = np.where(scores == k, table[k], picked)
    return picked


def as_numbers(truth: Any) -> np.ndarray:
    """What the user gave as the truth of a simulation, as an array."""
    try:
        return np.asarray(truth, dtype=float)
    except (TypeError, ValueError) as error:
        raise DataError(f"truth must hold numbers: {error}.") from error
