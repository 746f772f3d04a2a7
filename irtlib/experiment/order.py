"""Put a log's answers in order, and count them within groups."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, some
from irtlib.core.responses import Responses
from irtlib.core.sequence import times_of
from irtlib.reading import read_responses


def with_opportunity(responses: Any, topics: pd.Series | None = None) -> Responses:
    """Add the column ``opportunity``: 1 for a student's first answer, 2 for the next, and so on.

    Answers are taken in order of ``time``, or of rows if there is no such column. Call this before
    splitting.

    Parameters
    ----------
    responses : Responses, DataFrame or path
    topics : Series, optional
        Each question's topic, by question_id. Each topic then has its own count.

    Returns
    -------
    Responses

    Examples
    --------
    >>> import irtlib
    >>> log = irtlib.experiment.with_opportunity([[1, 0, 1], [None, 1, 1]])
    >>> log.extra["opportunity"].tolist()
    [1, 2, 3, 1, 2]
    """
    log = read_responses(responses)
    group = log.student
    if topics is not None:
        topics = topics.set_axis(topics.index.astype(str)).reindex(log.question_ids)
        if topics.isna().any():
            raise DataError(f"No topic is given for questions {some(topics.index[topics.isna()])}.")
        group = pair_codes(log.student, pd.factorize(topics)[0][log.question])
    order = np.argsort(time_ranks(log), stable=True) if "time" in log.extra else np.arange(len(log))
    return replace(log, extra=log.extra.assign(opportunity=1 + rank_within(group, order)))


def pair_codes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the different (first, second) pairs 0, 1, ..., in sorted order."""
    return np.unique(first.astype(np.int64) << 32 | second, return_inverse=True)[1]


def rank_within(group: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Each row's place in its group, from 0, when the rows are taken in `order`."""
    rank = np.empty(len(group), np.int64)
    rank[order] = pd.Series(order).groupby(group[order], sort=False).cumcount()
    return rank


def time_ranks(log: Responses) -> np.ndarray:
    """The time column as 0, 1, ..., with equal ranks for equal times."""
    extra_column(log, "time")
    return np.unique(times_of(log), return_inverse=True)[1]


def extra_column(log: Responses, name: str) -> pd.Series:
    if name not in log.extra:
        raise DataError(
            f"This needs a {name!r} column, which these responses lack. Their other columns: "
            f"{some(log.extra.columns) or 'none'}. Name it when reading the file."
        )
    return log.extra[name]
