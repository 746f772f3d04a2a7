"""A log as a sequence: every attempt, in the order in which each student made them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, warn
from irtlib.core.parallel import slices
from irtlib.core.responses import Responses
from irtlib.reading import read_responses


def read_attempts(source: Any, points: bool = False) -> Responses:
    """Read a log with its repeats, as points or else as right or wrong."""
    if points:
        return read_responses(source, repeats="all", points=True)
    return read_responses(source, repeats="all").right_or_wrong()


def times_of(log: Responses) -> np.ndarray:
    """Each answer's time as a number, with dates in seconds. NaN if the log has no times."""
    if "time" not in log.extra:
        return np.full(len(log), np.nan)
    time = log.extra["time"]
    if time.dtype.kind == "M":
        time = time - pd.Timestamp(0, tz=time.dt.tz)
    if time.dtype.kind == "m":
        time = time.dt.total_seconds()
    numbers = time.to_numpy(float, na_value=np.nan)
    if missing := np.sum(~np.isfinite(numbers)):
        raise DataError(
            f"Cannot put the answers in order: the time is missing in {missing:,} rows."
        )
    return numbers


def in_order(log: Responses) -> np.ndarray:
    """The rows, student by student, in order of time. Where times tie or are absent, of rows."""
    if "time" not in log.extra:
        return np.argsort(log.student, stable=True)
    return np.lexsort((times_of(log), log.student))


def warn_of_unseen(log: Responses, question_ids: pd.Index) -> None:
    if unseen := np.sum((question_ids.get_indexer(log.question_ids) < 0)[log.question]):
        warn(
            f"{unseen:,} of {len(log):,} rows name a question that the fit has not seen. They get "
            "the prior's prediction."
        )


def lock_step(log: Responses, most: int) -> Iterator[tuple[np.ndarray, Iterator[np.ndarray]]]:
    """Walk through many students' answers side by side.

    Yields up to `most` students, and the rows of their first answers, of their second, and so on.
    The longest records come first, so the rows of each step belong to the first few students.
    """
    rows, lengths = in_order(log), np.bincount(log.student, minlength=len(log.student_ids))
    starts, longest_first = lengths.cumsum() - lengths, np.argsort(-lengths, stable=True)

    def steps(students: np.ndarray) -> Iterator[np.ndarray]:
        first, shortfall = starts[students], -lengths[students]
        for step, answering in enumerate(shortfall.searchsorted(-np.arange(-shortfall[0]))):
            yield rows[first[:answering] + step]

    for block in slices(0, len(lengths), most):
        yield longest_first[block], steps(longest_first[block])


def with_newcomers(known: pd.Index, log: Responses) -> tuple[pd.Index, np.ndarray]:
    """The known students and then the log's new ones, and where each of the log's is among them."""
    ids = known.append(log.student_ids.difference(known, sort=False)).rename("student_id")
    return ids, ids.get_indexer(log.student_ids)


def only_questions(log: Responses, question_ids: pd.Index) -> Responses:
    """The answers to these questions, with every student still listed."""
    rows = (question_ids.get_indexer(log.question_ids) >= 0)[log.question]
    kept = log.take(rows)
    return replace(kept, student_ids=log.student_ids, student=log.student[rows], roster=log.roster)
