"""Tables with one row for each id: banks, Q-matrices, item features and results."""

import re
from typing import Any

import numpy as np
import pandas as pd

from irtlib.core.errors import DataError, warn
from irtlib.core.storage import PathLike, whole_or_nothing
from irtlib.reading.cells import FORMULA, as_number, as_numbers
from irtlib.reading.source import Source

ID_NAME = re.compile("(question|item|problem|exercise|task)(id|no|number|code)?|q?id")


def read_table(
    source: Any,
    id_column: str = "question_id",
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table with one row for each id, such as a bank, a Q-matrix or item features.

    Parameters
    ----------
    source : path, DataFrame or array
        Any format that :func:`irtlib.read_responses` reads. Without `id_column`, the ids are a
        DataFrame's index or a file's unnamed first column.
    id_column : str
        The column of ids, in any case and spacing. Failing that, it is question_id.
    sheet, encoding : str, optional
        As in :func:`irtlib.read_responses`.

    Returns
    -------
    DataFrame
        Indexed by text id. A file's columns of numbers are numbers, and its empty cells NaN.

    Examples
    --------
    >>> from irtlib.reading import read_table
    >>> read_table({"Item": [7, 8], "b": [-0.5, 1.0]}, "item")["b"].to_dict()
    {'7': -0.5, '8': 1.0}
    """
    table = Source(source, [id_column, "question_id"], sheet, encoding)
    for row, at in table.summary_rows().items():
        if _sums_the_others(table.frame, row):  # a question may well be named "mean"
            table.drop_summary(row, at)
            warn(table.notes[-1])
    frame, names = table.frame, table.names
    if not len(frame):
        raise DataError(f"There are no rows in {table.label}.")
    position = table.find(id_column, "question_id")
    if position is None and table.index_columns == 1:
        position = 0
    if position is None and _ids_are_elsewhere(table):
        advice = "If the ids are the column names, the table is transposed."
        table.require(id_column, f"Name the column of ids {id_column}. {advice}")
    if position is None and names and not names[0]:
        position = 0
    index = table.distinct_ids(
        frame.index if position is None else table.column(position), id_column
    )
    kept = [at for at, name in enumerate(names) if name and at != position]
    frame = frame.iloc[:, kept].set_axis(table.headings(kept), axis=1).set_axis(index)
    if table.is_text:
        frame = pd.DataFrame({name: as_numbers(cells) for name, cells in frame.items()}, index)
        frame = frame.replace("", None)
    return frame


def _sums_the_others(frame: pd.DataFrame, row: int) -> bool:
    numbers = frame.map(as_number).astype(float).dropna(axis=1)
    others, found = numbers.drop(index=row), numbers.loc[row]
    adds_up = any(np.allclose(found, way, atol=0.051) for way in (others.sum(), others.mean()))
    return adds_up and len(others) > 1


def _ids_are_elsewhere(table: Source) -> bool:
    """Whether the index, or an unnamed first column, is absent or only counts the rows."""
    if table.frame.empty:
        return False
    unnamed = not table.names[0]
    if table.is_text and not unnamed:
        return True
    index = table.typed_column(0) if unnamed else table.frame.index
    if index.dtype.kind in "iu" and any(map(ID_NAME.fullmatch, table.plain_names)):
        return True
    first = table.column(0)
    counts_rows = not unnamed and isinstance(index, pd.RangeIndex)
    return counts_rows and first.dtype == "str" and first.is_unique


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """Write a table as CSV, whole or not at all. The index is written if it has a name.

    Text that a spreadsheet would run as a formula gets an apostrophe in front, which irtlib's
    readers take off again. Numbers are written in full.

    Parameters
    ----------
    frame : DataFrame
    path : path
        Its folder is made if need be.

    Examples
    --------
    >>> from irtlib.reading import read_table, write_table
    >>> write_table(read_table({"question_id": ["=1+1"], "b": [0.5]}), "items.csv")
    >>> read_table("items.csv")["b"].to_dict()
    {'=1+1': 0.5}
    """
    table = spreadsheet_safe(frame)
    texts = [
        table.columns,
        *(cells.unique() for _, cells in table.items() if cells.dtype.kind == "O"),
    ]
    is_ascii = all(str(text).isascii() for distinct in texts for text in distinct)
    encoding = "utf-8" if is_ascii else "utf-8-sig"  # Excel garbles accents without the mark
    with whole_or_nothing(path) as scratch:
        table.to_csv(scratch, index=False, encoding=encoding, lineterminator="\r\n")


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """The table as it is written: a named index is a column, and no text is a formula."""
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index()
    table = frame.rename(columns=_guard)
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "O":
            codes, values = pd.factorize(column, use_na_sentinel=False)
            table.isetitem(position, values.map(_guard).take(codes).array)
    return table


def _guard(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and re.match(FORMULA, value) else value
