"""A log as a sequence: every attempt, in the order in which each student made them."""

from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, warn
from irtlib.core.responses import Responses
from irtlib.reading import read_responses


def read_attempts(source: Any) -> Responses:
    """Read a log with its repeats."""
    return read_responses(source, repeats="all")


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
    return np.lexsort((times_of(log), log.student))


def warn_of_unseen(log: Responses, question_ids: pd.Index) -> None:
    if unseen := np.sum(~log.question_ids.isin(question_ids)[log.question]):
        warn(
            f"{unseen:,} of {len(log):,} rows name a question that the fit has not seen. They get "
            "the prior's prediction."
        )
