"""Divide a log into training, validation and test sets.

Each way of splitting names a unit that must stay whole, such as a student, and deals the units
out. See "Splits, stopping and learning curves".
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from irtlib.core.errors import DataError, some, warn
from irtlib.core.responses import Responses
from irtlib.experiment.order import extra_column, pair_codes, rank_within, time_ranks
from irtlib.reading import read_responses

TRAIN, VALID, TEST, LEFT_OUT = range(4)
FRACTIONS = (0.8, 0.1, 0.1)
SPLITS = {  # each way, and what a log needs for it to fill three sets
    "within_question": "a question that three students answered",
    "response": "three student-question pairs",
    "assignment": "three assignments that share no student-question pair",
    "time": "first attempts at three different times",
    "new_students": "three students",
    "new_questions": "three questions",
}


def split(
    responses: Any,
    by: str = "within_question",
    *,
    seed: int = 0,
    fractions: Sequence[float] = FRACTIONS,
) -> tuple[Responses, Responses, Responses]:
    """Split responses into (train, valid, test). No student-question pair is in two of them.

    Parameters
    ----------
    responses : Responses, DataFrame or path
    by : str
        ``"response"``
            Answers, at random.
        ``"within_question"``
            Each question's answers, at random, so that it is in all three sets. A question that
            fewer than three students answered goes to training whole; ``train.notes`` counts them.
        ``"assignment"``
            A student's whole assignment (column ``assignment_id``) goes to one set.
        ``"time"``
            The earliest answers train and the latest test (column ``time``). If repeats were
            kept, one that falls in a later set than its first attempt is left out, with a warning.
        ``"new_students"``, ``"new_questions"``
            Whole students, or whole questions.
    fractions : three positive numbers that sum to 1
        The share of the units (answers, assignments, students or questions) in each set.
    seed : int
        One seed gives one result.

    Returns
    -------
    train, valid, test : Responses

    Examples
    --------
    >>> import irtlib
    >>> train, valid, test = irtlib.split(irtlib.datasets.load("lsat7"))
    >>> len(train), len(valid), len(test)
    (4000, 500, 500)
    """
    if by not in SPLITS:
        raise DataError(f"Cannot split by {by!r}. Choose from {some(SPLITS, len(SPLITS))}.")
    shares = np.asarray(fractions, dtype=float)
    if shares.shape != (3,) or not (shares > 0).all() or not np.isclose(shares.sum(), 1):
        raise DataError(f"fractions must be three positive numbers that sum to 1, not {fractions}.")
    log = read_responses(responses)
    part = _by_time(log, shares) if by == "time" else _at_random(log, by, shares, seed)
    sizes = np.bincount(part, minlength=4)
    if not sizes[:LEFT_OUT].all():
        raise DataError(f"Too little data to split by {by!r}: that needs at least {SPLITS[by]}.")

    train, valid, test = (log.take(np.flatnonzero(part == k)) for k in (TRAIN, VALID, TEST))
    notes = []
    if by == "within_question" and (rare := len(train.question_ids) - len(test.question_ids)):
        notes.append(f"{rare:,} questions with under three students are in the training set only.")
    if sizes[LEFT_OUT]:
        notes.append(f"Left out {sizes[LEFT_OUT]:,} repeats of an attempt in an earlier set.")
        warn(notes[-1])
    return replace(train, notes=tuple(notes)), valid, test


def _at_random(log: Responses, by: str, shares: np.ndarray, seed: int) -> np.ndarray:
    if by == "new_students":
        unit = pd.factorize(log.student)[0]
    elif by == "new_questions":
        unit = pd.factorize(log.question)[0]
    elif by == "assignment":
        unit = _assignments(log)
    else:
        unit = pair_codes(log.student, log.question)
    pile = np.zeros(unit.max(initial=0) + 1, np.int32)  # each pile of units is dealt separately
    if by == "within_question":
        pile[unit] = log.question

    n = np.bincount(pile)
    n_test = np.rint(shares[TEST] * n).clip(1, n - 2).astype(int) * (n >= 3)
    n_valid = np.rint(shares[VALID] * n).clip(1, n - n_test - 1).astype(int) * (n >= 3)
    rank = rank_within(pile, np.random.default_rng(seed).permutation(len(pile)))
    part = (rank < (n_valid + n_test)[pile]).astype(np.int8) + (rank < n_test[pile])
    return part[unit]


def _assignments(log: Responses) -> np.ndarray:
    """Number each student's assignments. Those that share a question get one number."""
    name = pd.factorize(extra_column(log, "assignment_id"), use_na_sentinel=False)[0]
    own, pair = pair_codes(log.student, name), pair_codes(log.student, log.question)
    home = np.empty_like(pair)
    home[pair] = own  # any one of the assignments that hold each pair
    away, n = home[pair] != own, own.max() + 1
    links = coo_array((np.ones(away.sum()), (own[away], home[pair[away]])), shape=(n, n))
    return connected_components(links, directed=False)[1][own]


def _by_time(log: Responses, shares: np.ndarray) -> np.ndarray:
    time = time_ranks(log)
    # Answers given at one moment stay together, so cut at the nearest change of time.
    count = np.bincount(time)
    middle = (count.cumsum() - count / 2) / len(log)
    valid_from, test_from = middle.searchsorted(shares.cumsum()[:2])
    test_from = np.clip(test_from, 2, len(count) - 1)
    part = np.digitize(time, [np.clip(valid_from, 1, test_from - 1), test_from])
    # Moving a late repeat to its first attempt's set would train on the future.
    earliest = pd.Series(part).groupby(pair_codes(log.student, log.question)).transform("min")
    return np.where(part == earliest, part, LEFT_OUT)
