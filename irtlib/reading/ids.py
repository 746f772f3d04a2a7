"""Whose answer each cell is, and to what. Ids are text."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, some, warn
from irtlib.reading.cells import TEXT, as_ids
from irtlib.reading.source import Source

TYPOGRAPHY = str.maketrans("\xa0’", " '")  # what typing and pasting add, and no reader can see


class Layout(NamedTuple):
    """Where a table's answers are: cells [row, column], of which a long table has one column."""

    columns: list[int]
    student: np.ndarray  # each row's position in student_ids
    student_ids: pd.Index
    question: np.ndarray  # likewise, for each column or, in a long table, as [row, 1]
    question_ids: pd.Index
    out_of: np.ndarray | None  # each question's maximum, if the table states any

    @property
    def is_long(self) -> bool:
        return self.question.ndim == 2


def read_ids(table: Source, positions: list[int], name: str) -> tuple[np.ndarray, pd.Index]:
    """Each row's position among the distinct ids, and those ids in order of appearance."""
    codes, distinct = table.coded(positions)
    ids = as_ids(distinct, name)  # only the distinct values are turned into text
    is_numeric = distinct.dtype.kind in "iuf"
    if codes.min(initial=0) < 0 or (not is_numeric and (ids == "").any()):
        blank = np.append(ids == "", True)[codes]
        raise DataError(
            f"Row {table.rows[blank.argmax()]} of {table.label} has no {name} "
            f"(rows without one: {blank.sum():,})."
        )
    if not is_numeric and distinct.dtype != TEXT:  # 7 and "7" are one id
        codes, ids = _merge(codes, ids, ids)
    if table.is_text and not ids.str.isdigit().all():
        codes, ids = _as_meant(codes, ids)
    return codes.astype(np.int32, copy=False), ids


def distinct_ids(table: Source, positions: list[int], name: str, advice: str = "") -> pd.Index:
    """The ids of a table that must have one row for each. With none, rows go by their number."""
    if not positions and (table.is_text or isinstance(table.rows, pd.RangeIndex)):
        return as_ids(np.arange(len(table.rows)) if table.is_text else table.rows, name)
    codes, ids = read_ids(table, positions, name)
    if len(ids) < len(codes):
        repeated = some(ids[np.bincount(codes) > 1])
        advice = advice and f" {advice} {table.listing()}"
        raise DataError(f"The {name} {repeated} is repeated in {table.label}.{advice}")
    return ids


def _as_meant(codes: np.ndarray, ids: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Ids as they were before a keyboard or a spreadsheet changed them."""
    if not ids.str.isascii().all():
        codes, ids = _merge(codes, ids, ids.str.normalize("NFC").str.translate(TYPOGRAPHY))
    if ids[0].endswith(".0") and ids.str.fullmatch(r"(0|[1-9]\d*)\.0").all():  # saved as floats
        ids = ids.str.removesuffix(".0")
    lower = ids.str.lower()
    if not lower.equals(ids) and lower.has_duplicates:
        alike = some(ids[lower.duplicated(keep=False)], 6)
        warn(f"The {ids.name}s {alike} differ only in case. They are kept apart.")
    return codes, ids


def _merge(codes: np.ndarray, ids: pd.Index, meanings: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Make one id, spelled as it first was, of those with the same meaning."""
    return pd.factorize(meanings)[0][codes], ids[~meanings.duplicated()]
