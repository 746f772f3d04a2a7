"""What the dynamic model is trained on: a log in order, and what is known of its questions."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from irtlib.core import limits
from irtlib.core.responses import Responses
from irtlib.core.sequence import in_order, times_of
from irtlib.sparse.dynamic.layout import Layout, lay_out
from irtlib.sparse.dynamic.tracker import Record, as_record
from irtlib.sparse.features import _entries, encode


class Task(NamedTuple):
    log: Responses
    record: Record
    time_unit: float
    question_ids: pd.Index
    layout: Layout
    x: sparse.csr_array  # [question, feature], with a last row for an unseen question
    block: np.ndarray  # of each feature; block 0 is the questions' own indicators
    topics: pd.DataFrame


def set_task(log: Responses, table: pd.DataFrame | None, dims: int) -> Task:
    table = pd.DataFrame(index=log.question_ids) if table is None else table
    features = encode(table, log.question_ids)
    layout, ids, time_unit = lay_out(features, dims), features.question_ids, _usual_gap(log)
    limits.check("cells of covariance", len(log.student_ids) * layout.parts**2, limits.TABLE_CELLS)
    x = sparse.vstack([features.x, 0 * features.x[:1]], format="csr")
    x = sparse.hstack([sparse.eye_array(x.shape[0], dtype=x.dtype), x], format="csr")
    block = np.r_[np.zeros(x.shape[0], int), 1 + pd.factorize(features.names["block"])[0]]
    record, _ = as_record(log, ids, time_unit)
    return Task(log, record, time_unit, ids, layout, x, block, _topics(table.reindex(ids), layout))


def _usual_gap(log: Responses) -> float:
    """The median time between a student's answers. In that unit, seconds and days give one fit."""
    rows = in_order(log)
    gaps = np.diff(times_of(log)[rows])[np.diff(log.student[rows]) == 0]
    return float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else np.nan


def _topics(table: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Every question's topics, with those that are too small or too large to be features."""
    rows = [
        (str(column), str(entry).strip(), question)
        for column in table
        if str(column) in ("topic", *layout.levels)
        for question, cell in table[column].reset_index(drop=True).dropna().convert_dtypes().items()
        for entry in _entries(cell)
    ]
    topics = pd.DataFrame(rows, columns=["column", "topic", "question"])
    return topics[topics["topic"] != ""].drop_duplicates(ignore_index=True)
