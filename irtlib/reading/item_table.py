"""Read the columns of a table that has one row for each item."""

from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, some


def heading(name: object) -> str:
    """A column's name, without the case or the spaces that a bank's table may give it."""
    return str(name).strip().lower()


def content_areas(table: pd.DataFrame) -> np.ndarray | None:
    """Each item's content area as text, if the table gives them."""
    if "content" not in table:
        return None
    return table["content"].astype("str").fillna("").to_numpy(dtype=object)


def numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    """A column of item parameters, all of which must be finite numbers."""
    values = pd.to_numeric(table[column], errors="coerce").to_numpy(float, na_value=np.nan)
    refuse(table.index, ~np.isfinite(values), f"{column} must be a finite number")
    return values


def refuse(question_ids: pd.Index, bad: Any, rule: str) -> None:
    """Raise an error that names the items which break a rule."""
    if bad.any():
        raise DataError(f"{rule}. See {some(question_ids[bad])}.")
