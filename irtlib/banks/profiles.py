"""Attribute profiles, and the Q-matrix that says which of them an item tells apart.

Profiles are numbered as binary numbers: 000, 001, 010 and so on. See "Cognitive diagnosis".
"""

from typing import Any

import numpy as np
import pandas as pd

from irtlib.core import limits
from irtlib.core.errors import DataError, some
from irtlib.reading import read_table
from irtlib.reading.item_table import heading, refuse


def read_q_matrix(source: Any) -> pd.DataFrame:
    """A checked Q-matrix of zeros and ones, indexed by question_id."""
    table = read_table(source)
    others = ("slip", "guess", "content")
    table = table[[name for name in table if heading(name) not in others]]
    table = table.rename(columns=str)
    if table.empty:
        raise DataError("A Q-matrix needs a row for each question and a column for each attribute.")
    cells = pd.to_numeric(pd.Series(table.to_numpy().ravel()), errors="coerce")
    q = cells.to_numpy(float, na_value=np.nan).reshape(table.shape)
    if len(text := table.columns[np.isnan(q).all(axis=0)]):
        raise DataError(
            f"A Q-matrix holds only 0 and 1, but its columns {some(text)} hold no numbers. "
            "Remove each column that is not an attribute."
        )
    if table.shape[1] > limits.ATTRIBUTES:
        raise DataError(
            f"The Q-matrix has {table.shape[1]} attributes; the limit is {limits.ATTRIBUTES}. "
            "If its columns are questions, it is transposed."
        )
    limits.check("questions x profiles", len(table) * 2 ** table.shape[1], limits.TABLE_CELLS)
    if taken := {"profile", "n", "flag"} & set(table.columns):
        raise DataError(f"An attribute cannot be named {some(taken)}: the results use that name.")
    valid = np.isin(q, (0, 1))
    if not valid.all():
        columns, questions = table.columns[~valid.all(axis=0)], table.index[~valid.all(axis=1)]
        raise DataError(
            f"A Q-matrix holds only 0 and 1. See the columns {some(columns)}, in the rows of "
            f"{some(questions)}."
        )
    refuse(table.index, ~q.any(axis=1), "A row of the Q-matrix is all zero: it needs an attribute")
    return pd.DataFrame(q.astype(np.int64), table.index, table.columns)


def all_profiles(attributes: int) -> np.ndarray:
    """Every 0/1 profile, as an array [profile, attribute]."""
    return (np.arange(2**attributes)[:, None] >> np.arange(attributes)[::-1]) & 1


def profile_numbers(profiles: np.ndarray) -> np.ndarray:
    """The number of each row of 0s and 1s: its place in :func:`all_profiles`."""
    return profiles.astype(int) @ 2 ** np.arange(profiles.shape[1])[::-1]


def look_alikes(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Class the profiles whose columns are equal: each class's first, and each profile's class."""
    member, _ = pd.factorize(np.array([column.tobytes() for column in table.T], dtype=object))
    return np.unique(member, return_index=True)[1], member


def varying(profiles: np.ndarray, member: np.ndarray) -> np.ndarray:
    """[class, attribute]: whether the class has profiles both with and without the attribute."""
    having = np.column_stack([np.bincount(member, has) for has in profiles.T])
    return (having > 0) & (having < np.bincount(member)[:, None])
